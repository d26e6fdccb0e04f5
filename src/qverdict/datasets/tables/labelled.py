"""From a file to a data set: the target, the groups and the features."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from qverdict.datasets.dataset import Dataset
from qverdict.datasets.tables.cells import fold
from qverdict.datasets.tables.columns import summarise, type_column
from qverdict.datasets.tables.files import load_table
from qverdict.datasets.tables.phrases import counted, listed
from qverdict.datasets.tables.screening import select_features
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError

_TARGET_NAMES = ("target", "label", "labels", "class", "outcome")


def read_table(
    path: str | PathLike[str],
    target: str | None = None,
    *,
    group: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    text: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, TSV, Excel or Parquet file as features and labels.

    A column is given by its name, in any letter case, or by its position from 1.

    Parameters
    ----------
    path : path-like
    target : str, optional
        The column of labels. By default the only one named target, label, class or outcome.
    group : str, optional
        A column whose equal values must stay on one side of every split.
    drop, keep : sequence of str
        Columns to leave out, and columns to use although they would be screened out.
    text : sequence of str
        Columns of categories, whatever they look like.
    missing : sequence of str
        Further words or numbers that mean a missing cell.
    sheet : str, optional
        A workbook's sheet, by name or position.
    header_row : int, optional
        The line or row of the column names, from 1; 0 if there is none.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        A text file's encoding, if it is not Unicode or Windows-1252.

    Returns
    -------
    Dataset
        Features are float64 or category. Labels are int64 or float64 if all are numbers, and
        text otherwise. Groups are text.

    Raises
    ------
    InputError
        If the file is unreadable, faulty or ambiguous; `TooLargeError` if it is past the limits.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal is {decimal!r}. Give a point or a comma.")
    expect = _TARGET_NAMES if target is None else [target]
    table = load_table(path, sheet=sheet, header_row=header_row, encoding=encoding, expect=expect)
    notes = list(table.notes)
    if target is None:
        target = _obvious_target(table)
        notes.append(f"Took {target!r} as the target (--target chooses another).")
    target = table.find(target, "--target")
    group = None if group is None else table.find(group, "--group")
    if group == target:
        raise InputError(f"{target!r} cannot be both --target and --group. Choose another group.")
    dropped, kept, texts = (
        [table.find(name, flag) for name in names]
        for flag, names in [("--drop", drop), ("--keep", keep), ("--text", text)]
    )

    labels = type_column(
        table, target, as_text=target in texts, as_labels=True, missing=missing, decimal=decimal
    )
    notes += summarise([labels])
    unlabelled = labels.values.isna()
    if unlabelled.all():
        raise InputError(f"The target {target!r} is empty. Choose another with --target.")
    if unlabelled.any():
        rows = table.cells.index[unlabelled].tolist()
        notes.append(
            f"Dropped {counted(len(rows), 'row')} with no label: {table.unit} {listed(rows)}."
        )
        table = replace(table, cells=table.cells[~unlabelled])

    if dropped:
        notes.append(f"Left out as asked: {listed(dropped)}.")
    names = [name for name in table.cells if name not in {target, group, *dropped}]
    X, screened = select_features(
        table, names, keep=kept, text=texts, missing=missing, decimal=decimal
    )
    if X.empty:
        advice = " ".join(screened) or "Check that the cells are separated by commas or tabs."
        raise InputError(f"No column of {Path(path).name} is left as a feature. {advice}")
    return Dataset(
        name=Path(path).name,
        X=X.reset_index(drop=True),
        y=_plain(labels.values.dropna()),
        groups=None if group is None else _groups(table, group, missing),
        notes=tuple(dict.fromkeys([*notes, *screened])),
    )


def _obvious_target(table: Table) -> str:
    found = [name for name in table.cells if fold(name) in _TARGET_NAMES]
    if len(found) != 1:
        raise InputError(f"Name the column of labels with --target. {table.describe_columns()}")
    return found[0]


def _groups(table: Table, name: str, missing: Sequence[str]) -> pd.Series:
    groups = type_column(table, name, as_text=True, missing=missing).values
    if groups.isna().any():
        raise InputError(
            f"The group column {name!r} has no value in {table.unit} "
            f"{listed(groups.index[groups.isna()].tolist())}. Fill in every row's group."
        )
    return _plain(groups)


def _plain(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    if column.dtype != float:
        return column.astype(str)
    whole = (column % 1 == 0).all() and column.abs().max() <= 2**53
    return column.astype("int64") if whole else column
