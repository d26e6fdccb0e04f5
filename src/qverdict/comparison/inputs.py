"""Convert the arrays and DataFrames that `compare` takes to a `Dataset`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from qverdict.arrays import aligned, as_pandas, from_one_hot, pairing_notes, row_index
from qverdict.comparison.target import tidied_labels
from qverdict.datasets import Dataset
from qverdict.datasets.samples import as_kind, as_rows, kind_of
from qverdict.datasets.samples.arrays import check_size
from qverdict.datasets.tables import Table
from qverdict.datasets.tables.holdout import read_times
from qverdict.datasets.tables.remedies import offering
from qverdict.datasets.tables.sample_columns import frame_as_kind
from qverdict.datasets.tables.screening import screen_frame
from qverdict.errors import InputError, TooLargeError, option
from qverdict.estimators.given import column_names
from qverdict.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS


def as_dataset(
    X: Any, y: Any, groups: Any, time: Any, keep: Sequence[str], kind: str | None = None
) -> Dataset:
    """Join the inputs, by their index if they are pandas objects, and otherwise by position.

    `groups` and `time` may name columns, or be False. In the result, they and `y` have X's index.
    """
    if isinstance(X, Dataset) != (y is None):
        raise InputError("Pass features X and labels y, or a Dataset and no y.")
    index = row_index(X.X) if isinstance(X, Dataset) else row_index(X, y, groups, time)
    notes = pairing_notes({"y": y, "groups": groups, "time": time}, index)
    if isinstance(X, Dataset):
        fields = ("y", "groups", "time", "test_fold")
        X = replace(X, **{name: aligned(getattr(X, name), name, index) for name in fields})
    X = as_pandas(X)
    y = aligned(y, "y", index)
    groups = as_pandas(aligned(groups, "groups", index))
    time = as_pandas(aligned(time, "time", index))
    keep = [keep] if isinstance(keep, str) else keep
    if isinstance(groups, str):
        X, groups = _without_column(X, groups, "groups", keep)
    if isinstance(time, str):
        X, time = _without_column(X, time, "time", keep)
    if isinstance(X, Dataset):
        data = _of_kind(replace(X, kept=(*X.kept, *keep)), kind)
    elif (kind := kind_of(X, kind)) == "table":
        data = _screened(X, y, keep)
    elif _has_plain_cells(X):
        check_size(len(X), X.shape[1], "row", "Take fewer or smaller samples.")
        labels, about_labels = _labels(y, len(X))
        data = frame_as_kind(X, labels, kind, keep)
        data = replace(data, notes=(*about_labels, *data.notes))
    else:
        rows, form = as_rows(X, kind)
        labels, about_labels = _labels(y, len(rows))
        data = Dataset("X", rows, labels, notes=tuple(about_labels), form=form)
    if groups is not None:
        data = replace(data, groups=None if groups is False else groups, identifiers=None)
        data = replace(data, ungrouped=groups is False)
    if time is not None:
        data = replace(data, time=None if time is False else time, dates=None)
        data = replace(data, unordered=time is False)
    columns = {
        name: column_of(values, name, len(data.X)).set_axis(data.X.index)
        for name in ("y", "groups", "time")
        if (values := getattr(data, name)) is not None
    }
    return replace(data, notes=(*data.notes, *notes), **columns)


def _without_column(X: Any, name: str, role: str, keep: Sequence[str]) -> tuple[Any, pd.Series]:
    """Return the features and the column `name`, which stays a feature only if it is in `keep`."""
    frame = X.X if isinstance(X, Dataset) else X
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{role}={name!r} names a column, so X must be a DataFrame.")
    if name not in frame:
        if name in frame.index.names:
            return X, frame.index.get_level_values(name).to_series()
        for aside in (X.identifiers, X.dates) if isinstance(X, Dataset) else ():
            if aside is not None and name in aside:
                return X, aside[name]
    head = Table.from_frame(frame.head(0))
    place = list(head.cells).index(head.find(name, role))
    rest = frame if name in keep else frame.iloc[:, np.arange(frame.shape[1]) != place]
    return replace(X, X=rest) if isinstance(X, Dataset) else rest, frame.iloc[:, place]


def moments(time: pd.Series) -> np.ndarray:
    ordered = isinstance(time.dtype, pd.CategoricalDtype) and time.dtype.ordered
    if not (ordered or time.dtype.kind in "iufMm" or isinstance(time.dtype, pd.PeriodDtype)):
        # As text, 10/01/2024 would come before 9/01/2024.
        table = Table.from_frame(time.to_frame("time").reset_index(drop=True))
        with offering(in_pandas=True):
            time = read_times(table, "time")
    return pd.factorize(time, sort=True)[0]


def _has_plain_cells(X: Any) -> bool:
    """Return True for a DataFrame of real numbers and text, and not of amplitudes or arrays."""
    if not (isinstance(X, pd.DataFrame) and X.size):
        return False
    return all(np.isscalar(cell) and not np.iscomplexobj(cell) for cell in X.iloc[0])


def _of_kind(data: Dataset, asked: str | None) -> Dataset:
    own = data.form.kind if data.form else "table"
    if (kind := kind_of(None, asked or own)) == own:
        return data
    if data.form:
        raise InputError(f"The data set holds {own}. Read it again with {option('kind', kind)}.")
    return as_kind(data, kind)


def _labels(y: Any, n_rows: int) -> tuple[pd.Series, list[str]]:
    return _tidied(column_of(from_one_hot(y), "y", n_rows))


def _tidied(labels: pd.Series) -> tuple[pd.Series, list[str]]:
    return tidied_labels(labels.rename("y" if labels.name is None else labels.name))


def _screened(X: Any, y: Any, keep: Sequence[str]) -> Dataset:
    if sparse.issparse(X):
        raise InputError("X is a sparse matrix. Reduce it, or convert it with X.toarray().")
    if np.ndim(X) != 2:
        raise InputError("X must be a table, with a row for each sample and a column per feature.")
    n_rows, n_columns = np.shape(X)
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise TooLargeError(
            f"X has {n_rows:,} rows and {n_columns:,} columns; the limits are {MAX_ROWS:,} and "
            f"{MAX_COLUMNS:,}, and {MAX_CELLS:,} cells. Leave out rows at random, or columns by a "
            "rule that does not look at the target, such as the lowest variance."
        )
    labels = column_of(from_one_hot(y), "y", n_rows)
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X, columns=column_names(X))
    elif labels.name in X.columns and X[labels.name].to_numpy().tolist() == labels.tolist():
        raise InputError(f"The target '{labels.name}' is also a column of X. Drop it from X.")
    found = screen_frame(X, keep)
    if found.features.shape[1] == 0:
        raise InputError(" ".join(["No column is left to serve as a feature.", *found.notes]))
    labels, notes = _tidied(labels)
    data = found.dataset("X", labels)
    return replace(data, notes=(*notes, *data.notes))


def column_of(values: Any, name: str, n_rows: int) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{name} must hold one value for each of the {n_rows:,} rows of X, "
            f"but its shape is {np.shape(values)}."
        )
    column = pd.Series(values if np.ndim(values) == 1 else np.ravel(values))
    if column.isna().any():
        raise InputError(
            f"{name} is missing in {column.isna().sum()} rows, first at index "
            f"{column.isna().idxmax()}. Drop those rows."
        )
    return column
