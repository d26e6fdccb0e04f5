"""Text files with a whole series in each row, as in the UCR archive."""

from qverdict.datasets.tables.table import Table
from qverdict.datasets.tables.text import Text


def read_series_text(text: Text, asked: bool, header_row: int | None) -> Table | None:
    """Return None for a file that is to be read as any other table."""
    return None
