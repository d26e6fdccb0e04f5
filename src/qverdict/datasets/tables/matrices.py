"""Read a file that has one row for each row of a table, such as a kernel matrix."""

from os import PathLike

import pandas as pd

from qverdict.datasets.tables.columns import type_column
from qverdict.datasets.tables.files import load_table
from qverdict.datasets.tables.screening import names_a_row_number


def read_matrix(path: str | PathLike[str], n_rows: int, is_square: bool) -> pd.DataFrame:
    """Return the typed cells, without a header or a column of row numbers.

    A header such as pandas' 0, 1, 2 looks like data, so the number of rows tells which it is.
    """
    table = load_table(path)
    if abs(len(table.cells) - n_rows) == 1:
        table = load_table(path, header_row=int(len(table.cells) > n_rows))
    names = list(table.cells)
    if is_square:
        has_index = len(names) == n_rows + 1
    else:
        has_index = len(names) > 1 and names[0] != "column 1" and names_a_row_number(names[0])
    return pd.DataFrame({name: type_column(table, name).values for name in names[has_index:]})
