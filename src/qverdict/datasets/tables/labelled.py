"""Read a file as a `Dataset`, with its target, groups and features."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from qverdict.datasets.dataset import Dataset
from qverdict.datasets.samples import as_kind, kind_of
from qverdict.datasets.tables.array_layout import OWN_SPLIT
from qverdict.datasets.tables.cells import fold, spell, to_cell
from qverdict.datasets.tables.files import load_table
from qverdict.datasets.tables.holdout import read_test_folds, read_times
from qverdict.datasets.tables.label_file import BY_IDENTIFIER, with_labels
from qverdict.datasets.tables.labels import labelled_rows, read_groups
from qverdict.datasets.tables.notation import notation_of
from qverdict.datasets.tables.sample_columns import kind_in, select_values
from qverdict.datasets.tables.screening import select_features
from qverdict.datasets.tables.second_file import matching_rows, with_test_rows
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, option
from qverdict.limits import MOST_NUMERIC_CLASSES
from qverdict.phrases import listed

_TARGET_NAMES = ("target", "label", "labels", "class", "outcome")


def read_table(
    path: str | PathLike[str],
    target: str | None = None,
    *,
    kind: str | None = None,
    image_size: int | None = None,
    labels: str | PathLike[str] | None = None,
    transpose: bool = False,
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
    """Read a CSV, TSV, Excel, Parquet, ARFF, libsvm, JSON, NumPy or MATLAB file as labelled rows.

    A column is given by its name, in any letter case, or by its position from 1.

    Parameters
    ----------
    path : path-like
        The file, or a folder of images.
    target : str, optional
        The column of labels. By default the only one named target, label, class or outcome.
    kind : "table", "images", "series" or "states", optional
        What one row is. By default that follows from the file where its shape or type settles it.
        A folder holds images, with one subfolder for each class.
    image_size : int, optional
        Resize the images of a folder to so many pixels a side.
    labels : path-like, optional
        A second file that holds the target, and any column that `group`, `split` or `time` names.
        Its rows are matched with the table's by an identifier that both files have.
    transpose : bool, default False
        The file has a column for each sample and a row for each feature.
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
    drop : sequence of str
        The columns to leave out.
    keep : sequence of str
        The columns to use although they look like identifiers, or like the target.
    text : sequence of str
        Columns of categories, whatever they look like.
    missing : sequence of str
        Further words or numbers that mean a missing cell.
    sheet : str, optional
        A workbook's sheet, by name or position. In a file of arrays, "FEATURES,LABELS".
    header_row : int, optional
        The line or row of the column names, from 1; 0 if there is none.
    decimal : "." or ",", optional
        The decimal mark.
    encoding : str, optional
        A text file's encoding, if it is not Unicode or Windows-1252.
    day_first : bool, optional
        Settles dates such as 01/02/2024, where the column itself does not.

    Returns
    -------
    Dataset
        Features are float64 or category. Labels are int64 or float64 if all are numbers, and
        text otherwise; text that looks like numbers has dtype category. Groups are text.

    Raises
    ------
    InputError
        If the file is unreadable, faulty or ambiguous; `TooLargeError` if it is past the limits.

    Examples
    --------
    >>> from pathlib import Path
    >>> from qverdict.datasets import read_table
    >>> _ = Path("doses.csv").write_text("dose;label\\n1,5;a\\n2,5;b\\n0,5;a\\n3,5;b")
    >>> read_table("doses.csv").X["dose"].tolist()
    [1.5, 2.5, 0.5, 3.5]
    """
    if sum(bool(given) for given in (test, split, time)) > 1:
        raise InputError(
            f"Give only one of {option('test')}, {option('split')} and {option('time')}."
        )

    kind = kind and kind_of(None, kind)
    missing = [spell(to_cell(word)) for word in ([missing] if np.isscalar(missing) else missing)]

    sheet_of_labels, wanted, matched_by = None, list[str](), list[str]()
    if labels is not None:
        sheet_of_labels = load_table(labels, encoding=encoding, day_first=day_first)
        if sheet_of_labels.cells.shape[1] == 1:
            raise InputError(f"{Path(labels).name} has only one column. {BY_IDENTIFIER}")
        if target is None and sheet_of_labels.cells.shape[1] == 2:
            named = [name for name in sheet_of_labels.cells if fold(name) in _TARGET_NAMES]
            target = named[0] if named else sheet_of_labels.cells.nunique().idxmin()
        target = sheet_of_labels.find(target or _obvious_target(sheet_of_labels), option("target"))
        in_roles = [fold(name) for name in (target, group, split, time) if name]
        wanted = [name for name in sheet_of_labels.cells if fold(name) in in_roles]

    def load(file: str | PathLike[str], expect: Sequence[str]) -> Table:
        how = sheet, header_row, encoding, day_first, expect, transpose, kind, image_size
        table = load_table(file, *how)
        if sheet_of_labels is not None:
            table, key = with_labels(table, sheet_of_labels, wanted, Path(labels or "").name)
            matched_by.append(key)
        return replace(table, missing=missing, decimal=decimal)

    table = load(path, expect=_TARGET_NAMES if target is None else [target])
    # Rows that share an identifier share its label too, so they are never split.
    if matched_by and group is None and table.cells[matched_by[0]].duplicated().any():
        group = matched_by[0]
    notes, kind = list(table.notes), kind_in(table, kind)
    if OWN_SPLIT in table.cells and not (test or split or time):
        split = OWN_SPLIT
    if table.unit == "image" and labels is None and "label" not in table.cells:
        raise InputError(
            f"The images in {path} have no labels. Put each class in a subfolder of its own, or "
            f"give a table of file names and labels with {option('labels')}."
        )
    if target is None:
        target = _obvious_target(table)
        notes.append(f"Took {target!r} as the target ({option('target')} chooses another).")
    asked: dict[str, Any] = {"target": target, "group": group, "split": split, "time": time}
    off = [role for role in ("group", "time") if _is_switched_off(asked[role], table)]
    asked |= dict.fromkeys(off)
    roles = {
        role: table.find(name, option(role)) for role, name in asked.items() if name is not None
    }
    for first, second in combinations(roles, 2):
        if roles[first] == roles[second]:
            raise InputError(
                f"{roles[first]!r} cannot be both {option(first)} and {option(second)}. "
                "Choose another."
            )
    target = roles["target"]
    dropped = [table.find(name, option("drop")) for name in drop]
    kept = [table.find(name, option("keep")) for name in keep]
    texts = [table.find(name, option("text")) for name in text]
    # Many numeric classes are read as text, or they would be taken for a continuous target.
    classes = target in table.categories and table.cells[target].nunique() > MOST_NUMERIC_CLASSES
    n_rows = len(table.cells)
    table, y = labelled_rows(table, target, notes, as_text=classes or target in texts)

    if dropped:
        notes.append(f"Left out as asked: {listed(dropped)}.")
    others = {*dropped, *matched_by, *roles.values()} - ({roles.get("time")} & {*kept})
    candidates = [name for name in table.cells if name not in others]
    if kind == "table":
        found = select_features(table, candidates, keep=kept, text={*texts, *table.categories})
    else:
        found = select_values(table, candidates, kept)
    if found.features.empty:
        advice = " ".join(found.notes) or "Check that the cells are separated by commas or tabs."
        raise InputError(f"No column of {Path(path).name} is left as a feature. {advice}")
    folds, about_split = read_test_folds(table, roles["split"]) if split else (None, [])
    data = replace(
        found.dataset(Path(path).name, y),
        X=found.features.reset_index(drop=True),
        groups=read_groups(table, roles["group"]) if "group" in roles else None,
        notes=tuple(dict.fromkeys([*notes, *found.notes, *about_split])),
        time=read_times(table, roles["time"]) if "time" in roles else None,
        test_fold=folds,
        identifiers=None if "group" in off else found.identifiers,
        dates=None if "time" in off else found.dates,
        ungrouped="group" in off,
        unordered="time" in off,
        unused=tuple(table.cells.columns.drop([*found.features, target, OWN_SPLIT], "ignore")),
        n_unlabelled=n_rows - len(y),
        files=tuple(Path(file).expanduser() for file in (path, test, labels) if file is not None),
    )
    data = replace(data, notation=notation_of(table, data))
    data = data if kind == "table" else as_kind(data, kind, table.form)
    if test is None:
        return data
    test = Path(test).expanduser()
    if test.exists() and test.samefile(Path(path).expanduser()):
        raise InputError(f"{option('test')} is the training file itself. Name another file.")
    try:
        return with_test_rows(data, matching_rows(data, load(test, expect=[target])), test.name)
    except InputError as error:
        raise type(error)(f"In the test file {test.name}: {error}") from error


def _is_switched_off(name: Any, table: Table) -> bool:
    """Return True if an option is False, or is "none" and no column has that name."""
    return name is False or (
        name is not None and fold(name) == "none" and "none" not in map(fold, table.cells)
    )


def _obvious_target(table: Table) -> str:
    found = [name for name in table.cells if fold(name) in _TARGET_NAMES]
    if len(found) != 1:
        raise InputError(
            f"Name the column of labels with {option('target')}. {table.describe_columns()}"
        )
    return found[0]
