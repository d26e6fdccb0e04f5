"""A second file, of test rows, read as the training file was."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.dataset import Dataset
from qverdict.datasets.tables.cells import fold
from qverdict.datasets.tables.columns import type_column
from qverdict.datasets.tables.labels import labelled_rows, marked_as_classes, read_groups
from qverdict.datasets.tables.matching import columns_of, match_columns, matcher, ranges_of
from qverdict.datasets.tables.notation import with_notation
from qverdict.datasets.tables.sample_columns import match_samples
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, TooLargeError, option
from qverdict.limits import MAX_ROWS, MOST_NUMERIC_CLASSES
from qverdict.phrases import listed


def with_test_rows(data: Dataset, test: Dataset, name: str) -> Dataset:
    """Return `data` with the rows of `test` appended, and marked as its only test fold."""
    if len(data.y) + len(test.y) > MAX_ROWS:
        raise TooLargeError(
            f"Together with the training rows there are over {MAX_ROWS:,} rows, which is the limit."
        )
    X = _stacked(data.X, test.X)
    # The same label in another spelling, or as text beside a stray word, is the same class.
    labels = _spelt_as(data.y, test.y)
    if _are_coded_differently(data.y, labels):
        raise InputError(
            f"Its labels ({listed(labels.unique())}) are not those of the training rows "
            f"({listed(data.y.unique())}). Write the labels alike in both files. If they are "
            f"meant to differ, put all rows in one file and give {option('split')}."
        )
    return replace(
        data,
        X=X.astype({name: "category" for name in X if X[name].dtype != float}),
        y=marked_as_classes(_stacked(data.y, labels.infer_objects())).rename(data.y.name),
        groups=_stacked(data.groups, test.groups),
        identifiers=_stacked(data.identifiers, test.identifiers),
        dates=None,
        n_unlabelled=data.n_unlabelled + test.n_unlabelled,
        notes=(*data.notes, *(f"{name}: {note}" for note in test.notes)),
        test_fold=pd.Series(np.repeat([-1, 0], [len(data.y), len(test.y)]), name=f"from {name}"),
    )


def _are_coded_differently(training: pd.Series, test: pd.Series) -> bool:
    """Return True if two files name their classes differently, as 1 and 2 against 0 and 1.

    Either the files share no label, or each has as many labels as the other and some that the other
    lacks. Rare labels do not count, since a file can lack those by chance.
    """
    n_labels = training.nunique()
    if training.dtype.kind in "iuf" and n_labels > min(MOST_NUMERIC_CLASSES, len(training) / 2):
        return False
    unseen, absent = ~test.isin(training), ~training.isin(test)
    common = max(unseen.mean(), absent.mean()) >= 0.5 / n_labels
    return bool(unseen.all() or (common and test.nunique() == n_labels))


def _spelt_as(training: pd.Series, test: pd.Series) -> pd.Series:
    """Return the test values, each in the training rows' spelling if it occurs there."""
    find = matcher(training.unique())
    found = {value: find(value) for value in test.unique()}
    return test.astype(object).map(lambda value: value if found[value] is None else found[value])


def _stacked(training: Any, test: Any) -> Any:
    return None if training is None else pd.concat([training, test], ignore_index=True)


def matching_rows(data: Dataset, table: Table) -> Dataset:
    """Return the rows of `table` as a data set with the columns and types of `data`."""
    notes = list(table.notes)
    target = table.find(str(data.y.name), "The target")
    table = with_notation(table, data.notation)
    if data.y.dtype.kind in "iuf":
        ranges = ranges_of(data.y.to_frame())
        labels = match_columns(table, {str(data.y.name): None}, data.notation, ranges)
        notes += labels.warnings
        table = replace(table, cells=table.cells.assign(**{target: labels.features.to_numpy()}))
    elif len(set(map(fold, data.y.unique()))) < data.y.nunique():
        # The test rows alone may not show that letter case tells the classes apart.
        table = replace(table, categories=table.categories | {target})
    n_rows = len(table.cells)
    table, y = labelled_rows(table, target, notes)
    if data.form:
        values = replace(table, cells=table.cells.drop(columns=target))
        matched = match_samples(values, columns_of(data.X), data.notation, data.form, None)
    else:
        matched = match_columns(table, columns_of(data.X), data.notation, ranges_of(data.X))
    groups = None
    if data.groups is not None:
        groups = read_groups(table, table.find(str(data.groups.name), option("group")))
        groups = _spelt_as(data.groups, groups)
    identifiers = pd.DataFrame(index=range(len(y)))
    present = {fold(name): name for name in table.cells}
    for name in () if data.identifiers is None else data.identifiers:
        if fold(name) in present:
            column = type_column(table, present[fold(name)], as_text=True).values
            identifiers[name] = column.astype(object).to_numpy()
    found = Dataset("", matched.features, y, groups, (*notes, *matched.notes))
    return replace(found, identifiers=identifiers, n_unlabelled=n_rows - len(y))
