"""The columns of labels and of groups."""

from dataclasses import replace

import pandas as pd

from qverdict.datasets.tables.columns import summarise, type_column
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, option
from qverdict.phrases import counted, listed


def labelled_rows(
    table: Table, target: str, notes: list[str], as_text: bool = False
) -> tuple[Table, pd.Series]:
    """Return the table without its unlabelled rows, and the labels. Appends to `notes`."""
    labels = type_column(table, target, as_text=as_text, as_labels=True, find_codes=True)
    notes += summarise([labels])
    unlabelled = labels.values.isna()
    if unlabelled.all():
        raise InputError(f"The target {target!r} is empty. Choose another with {option('target')}.")
    if unlabelled.any():
        rows = table.cells.index[unlabelled].tolist()
        notes.append(
            f"Dropped {counted(len(rows), 'row')} with no label: {table.unit} {listed(rows)}."
        )
        table = replace(table, cells=table.cells[~unlabelled])
    return table, marked_as_classes(_with_plain_dtype(labels.values.dropna()))


def marked_as_classes(y: pd.Series) -> pd.Series:
    """Return text labels that look like numbers as categories, so that they stay classes."""
    if y.dtype.kind in "iuf" or not all(map(read_number, y.unique())):
        return y
    return y.astype("category")


def read_groups(table: Table, name: str) -> pd.Series:
    # To merge two groups is harmless, while to split one would leak.
    groups = type_column(table, name, as_text=True, spellings="merge").values
    if groups.isna().any():
        raise InputError(
            f"The group column {name!r} has no value in {table.unit} "
            f"{listed(groups.index[groups.isna()].tolist())}. Fill in every row's group."
        )
    return _with_plain_dtype(groups)


def _with_plain_dtype(column: pd.Series) -> pd.Series:
    """Return the column, indexed from 0, as text, as int64 if all are whole, or else as float64."""
    column = column.reset_index(drop=True)
    if column.dtype != float:
        return column.astype(str)
    whole = (column % 1 == 0).all() and column.abs().max() <= 2**53
    return column.astype("int64") if whole else column
