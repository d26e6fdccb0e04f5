"""Checks that raise `TooLargeError` for a table or file that is past the limits."""

from qverdict import limits
from qverdict.errors import TooLargeError, option

MARGIN = 1_000
"""Rows or columns allowed for titles, footers and gaps until the table itself has been found."""


def check_size(source: str, *, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    if rows > limits.MAX_ROWS:
        raise TooLargeError(
            f"{source} has more than {limits.MAX_ROWS:,} rows. "
            "Save a random sample of its rows, and use that."
        )
    if cells > limits.MAX_CELLS:
        raise TooLargeError(
            f"{source} has more than {limits.MAX_CELLS:,} cells. Save fewer rows or columns."
        )
    if columns > limits.MAX_COLUMNS:
        raise TooLargeError(
            f"{source} has more than {limits.MAX_COLUMNS:,} columns. "
            "Leave some out by a rule that does not look at the target, such as the lowest "
            f"variance. If each column is a sample, give {option('transpose', True)}."
        )


def check_bytes(source: str, size: int, most: int) -> None:
    if size > most:
        raise TooLargeError(
            f"{source} holds more than {most / 1e6:,.0f} MB of data. "
            f"Save at most {limits.MAX_ROWS:,} rows and {limits.MAX_COLUMNS:,} columns of it, "
            "without long texts, as CSV."
        )
