"""From a file to a data set: the target, the groups and the features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.dataset import Dataset
from qverdict.datasets.tables.cells import fold, to_cell
from qverdict.datasets.tables.columns import summarise, type_column
from qverdict.datasets.tables.files import load_table
from qverdict.datasets.tables.holdout import read_test_folds, read_times
from qverdict.datasets.tables.matching import as_numbers, columns_of, match_columns
from qverdict.datasets.tables.phrases import counted, listed
from qverdict.datasets.tables.screening import select_features
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, TooLargeError, option
from qverdict.limits import MAX_ROWS

_TARGET_NAMES = ("target", "label", "labels", "class", "outcome")


def read_table(
    path: str | PathLike[str],
    target: str | None = None,
    *,
    group: str | None = None,
    test: str | PathLike[str] | None = None,
    split: str | None = None,
    time: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    text: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
) -> Dataset:
    """Read a CSV, TSV, Excel or Parquet file as features and labels.

    A column is given by its name, in any letter case, or by its position from 1.

    Parameters
    ----------
    path : path-like
    target : str, optional
        The column of labels. By default the only one named target, label, class or outcome.
    group : str, optional
        A column whose equal values must stay on one side of every split. By default, a comparison
        takes a repeated identifier; "none" stops that.
    test : path-like, optional
        A second file, of test rows. It is read with the same options, and has no say in which
        columns are features.
    split : str, optional
        A column that says train or test, or numbers the folds.
    time : str, optional
        A column of dates or numbers. Models are tested on later rows than they were trained on.
        By default, a comparison does so if rows depend on their neighbours; "none" stops that.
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
    day_first : bool, optional
        Settles dates such as 01/02/2024 in `time`, where the column itself does not.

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
    if sum(bool(given) for given in (test, split, time)) > 1:
        raise InputError(
            f"Give only one of {option('test')}, {option('split')} and {option('time')}."
        )
    load = partial(load_table, sheet=sheet, header_row=header_row, encoding=encoding)
    table = load(path, expect=_TARGET_NAMES if target is None else [target])
    notes = list(table.notes)
    if target is None:
        target = _obvious_target(table)
        notes.append(f"Took {target!r} as the target (--target chooses another).")
    asked: dict[str, Any] = {"target": target, "group": group, "split": split, "time": time}
    off = [role for role in ("group", "time") if _is_off(asked[role], table)]
    asked |= dict.fromkeys(off)
    roles = {
        role: table.find(name, f"--{role}") for role, name in asked.items() if name is not None
    }
    for first, second in combinations(roles, 2):
        if roles[first] == roles[second]:
            raise InputError(
                f"{roles[first]!r} cannot be both --{first} and --{second}. Choose another."
            )
    target = roles["target"]
    dropped, kept, texts = (
        [table.find(name, flag) for name in names]
        for flag, names in [("--drop", drop), ("--keep", keep), ("--text", text)]
    )
    table, y = _labelled(table, target, target in texts, missing, decimal, notes)

    if dropped:
        notes.append(f"Left out as asked: {listed(dropped)}.")
    others = {*dropped, *roles.values()} - ({roles.get("time")} & {*kept})
    found = select_features(
        table,
        [n for n in table.cells if n not in others],
        keep=kept,
        text=texts,
        missing=missing,
        decimal=decimal,
    )
    if found.features.empty:
        advice = " ".join(found.notes) or "Check that the cells are separated by commas or tabs."
        raise InputError(f"No column of {Path(path).name} is left as a feature. {advice}")
    folds, about_split = read_test_folds(table, roles["split"]) if split else (None, [])
    data = Dataset(
        name=Path(path).name,
        X=found.features.reset_index(drop=True),
        y=y,
        groups=_groups(table, roles["group"], missing) if "group" in roles else None,
        notes=tuple(dict.fromkeys([*notes, *found.notes, *about_split])),
        time=read_times(table, roles["time"], missing, decimal, day_first)
        if "time" in roles
        else None,
        test_fold=folds,
        identifiers=None if "group" in off else found.identifiers,
        dates=None if "time" in off else found.dates,
        kept=found.kept,
    )
    if test is None:
        return data
    if Path(test).expanduser().exists() and Path(test).expanduser().samefile(
        Path(path).expanduser()
    ):
        raise InputError(
            f"{option('test')} is the training file itself. Name a file of other rows."
        )
    try:
        return with_test_rows(
            data, _matching(data, load(test, expect=[target]), missing, decimal), Path(test).name
        )
    except InputError as error:
        raise type(error)(f"In the test file {Path(test).name}: {error}") from error


def _is_off(name: Any, table: Table) -> bool:
    return name is False or (
        name is not None and fold(name) == "none" and "none" not in map(fold, table.cells)
    )


def with_test_rows(data: Dataset, later: Dataset, name: str) -> Dataset:
    """One table, in which the rows of `later` are for testing only."""
    if len(data.y) + len(later.y) > MAX_ROWS:
        raise TooLargeError(f"With the training rows there are over {MAX_ROWS:,}, the limit.")
    X = pd.concat([data.X, later.X], ignore_index=True)
    # The same label in another spelling, or as text beside a stray word, is the same class.
    spellings = {fold(to_cell(label)): label for label in data.y.unique()}
    labels = later.y.astype(object).map(lambda label: spellings.get(fold(to_cell(label)), label))
    if data.y.dtype.kind not in "iuf" and not labels.isin(spellings.values()).any():
        raise InputError(
            f"Its labels ({listed(labels.unique())}) are not those of the training rows "
            f"({listed(spellings.values())}). Spell them alike."
        )
    both = [data.groups, later.groups]
    return replace(
        data,
        X=X.astype({name: "category" for name in X if X[name].dtype != float}),
        y=pd.concat([data.y, labels.infer_objects()], ignore_index=True).rename(data.y.name),
        groups=None if data.groups is None else pd.concat(both, ignore_index=True),
        identifiers=None
        if data.identifiers is None
        else pd.concat([data.identifiers, later.identifiers], ignore_index=True),
        dates=None,
        notes=(*data.notes, *(f"{name}: {note}" for note in later.notes)),
        test_fold=pd.Series(np.repeat([-1, 0], [len(data.y), len(later.y)]), name=f"from {name}"),
    )


def _matching(data: Dataset, table: Table, missing: Sequence[str], decimal: str | None) -> Dataset:
    """The rows of `table`, typed as those of `data` were."""
    notes, target = list(table.notes), table.find(str(data.y.name), "The target")
    table, y = _labelled(table, target, False, missing, decimal, notes)
    if data.y.dtype.kind in "iuf" and y.dtype.kind not in "iuf":
        as_numbers(table, target, y.set_axis(table.cells.index))
    X, matched = match_columns(table, columns_of(data.X), missing, decimal)
    groups = None
    if data.groups is not None:
        groups = _groups(table, table.find(str(data.groups.name), "--group"), missing)
        spellings = {fold(name): name for name in data.groups.unique()}
        groups = groups.map(lambda name: spellings.get(fold(name), name))
    identifiers, present = pd.DataFrame(index=range(len(y))), {fold(n): n for n in table.cells}
    for name in () if data.identifiers is None else data.identifiers:
        if fold(name) in present:
            column = type_column(table, present[fold(name)], as_text=True, missing=missing).values
            identifiers[name] = column.astype(object).to_numpy()
    return Dataset("", X, y, groups, (*notes, *matched), identifiers=identifiers)


def _labelled(
    table: Table,
    target: str,
    as_text: bool,
    missing: Sequence[str],
    decimal: str | None,
    notes: list[str],
) -> tuple[Table, pd.Series]:
    """The rows that have a label, and their labels."""
    labels = type_column(
        table, target, as_text=as_text, as_labels=True, missing=missing, decimal=decimal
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
    return table, _plain(labels.values.dropna())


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
