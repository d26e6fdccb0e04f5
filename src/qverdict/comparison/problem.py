"""A table and its target, checked and in the one form that every model is given."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from qverdict.comparison.target import positive_class, read_target
from qverdict.datasets import Dataset
from qverdict.datasets.tables import Table, screen_features
from qverdict.datasets.tables.holdout import read_times
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from qverdict.metrics import Metric, Scorer
from qverdict.preprocessing.table_encoder import encoded_width
from qverdict.resampling import Rows
from qverdict.stats.sampling import quantile_strata


@dataclass(frozen=True)
class Problem:
    X: pd.DataFrame
    """Columns are float64 or category; a missing cell is NaN."""
    y: np.ndarray
    """Each row's position in `classes`; in a regression, its target."""
    classes: tuple[Any, ...]
    """Empty for a regression."""
    target: str
    groups: np.ndarray | None = None
    """Each row's group, as a number."""
    name: str = "X"
    notes: tuple[str, ...] = ()
    positive: int = 1
    """Of two classes, the one that is looked for."""
    time: np.ndarray | None = None
    """Each row's moment, counted from 0."""
    test_fold: pd.Series | None = None
    """As `Dataset` has it."""

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @cached_property
    def strata(self) -> np.ndarray:
        return self.y if self.classes else quantile_strata(self.y)

    @cached_property
    def digest(self) -> str:
        """A hash of every value, label and group."""
        content = hashlib.sha256(repr((list(self.X.columns), self.classes)).encode())
        content.update(pd.util.hash_pandas_object(self.X, index=False).to_numpy().tobytes())
        for codes in (self.y, self.groups):
            content.update(b"none" if codes is None else codes.astype("<f8").tobytes())
        return content.hexdigest()

    @property
    def rows(self) -> Rows:
        return Rows(self.strata, self.classes, self.target, self.groups, self.time)

    def scorer(self, metric: Metric) -> Scorer:
        return Scorer(metric, len(self.classes), self.positive)


def make_problem(
    X: Any,
    y: Any = None,
    groups: Any = None,
    keep: Sequence[str] = (),
    task: str | None = None,
    *,
    positive: Any = None,
    time: Any = None,
) -> Problem:
    """Check a `Dataset`, or arrays and DataFrames whose rows match by position."""
    if isinstance(X, Dataset) != (y is None):
        raise InputError("Pass features X and labels y, or a Dataset and no y.")
    if isinstance(time, str):
        X, time = _without_column(X, time, "time", keep)
    data = X if isinstance(X, Dataset) else _screened(X, y, keep)
    target = str(data.y.name)
    codes, classes, said = read_target(data.y, task)
    code, about_positive = positive_class(codes, classes, positive)
    width = encoded_width(data.X)
    if width > (most := min(MAX_COLUMNS, MAX_CELLS // len(codes))):
        raise TooLargeError(
            f"With a column for each category the table would have {width:,} columns, and the "
            f"limit for its rows is {most:,}. Drop some of the text columns."
        )
    groups = data.groups if groups is None else groups
    if groups is not None:
        groups = pd.factorize(_column(groups, "groups", len(codes)))[0]
    time = data.time if time is None else time
    if time is not None:
        time = _moments(_column(time, "time", len(codes)))
    notes = (*data.notes, *said, *about_positive)
    features = data.X.reset_index(drop=True)
    return Problem(
        features, codes, classes, target, groups, data.name, notes, code, time, data.test_fold
    )


def _without_column(X: Any, name: str, role: str, keep: Sequence[str]) -> tuple[Any, pd.Series]:
    """A column that serves another purpose is no feature, unless it is in `keep`."""
    frame = X.X if isinstance(X, Dataset) else X
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{role}={name!r} names a column, so X must be a DataFrame.")
    if name in frame.index.names and name not in frame:
        return X, frame.index.get_level_values(name).to_series()
    head = Table.from_frame(frame.head(0))
    place = list(head.cells).index(head.find(name, role))
    rest = frame if name in keep else frame.iloc[:, np.arange(frame.shape[1]) != place]
    return replace(X, X=rest) if isinstance(X, Dataset) else rest, frame.iloc[:, place]


def _moments(time: pd.Series) -> np.ndarray:
    ordered = isinstance(time.dtype, pd.CategoricalDtype) and time.dtype.ordered
    if not (ordered or time.dtype.kind in "iufMm" or isinstance(time.dtype, pd.PeriodDtype)):
        # As text, 10/01/2024 would come before 9/01/2024.
        time = read_times(Table.from_frame(time.to_frame("time").reset_index(drop=True)), "time")
    return pd.factorize(time, sort=True)[0]


def _screened(X: Any, y: Any, keep: Sequence[str]) -> Dataset:
    if sparse.issparse(X):
        raise InputError("X is a sparse matrix. Reduce it, or convert it with X.toarray().")
    if np.ndim(X) != 2:
        raise InputError("X must be a table, with a row for each sample and a column per feature.")
    n_rows, n_columns = np.shape(X)
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise TooLargeError(
            f"X has {n_rows:,} rows and {n_columns:,} columns; the limits are {MAX_ROWS:,} and "
            f"{MAX_COLUMNS:,}, and {MAX_CELLS:,} cells. Compare on fewer rows or columns."
        )
    labels = _column(y, "y", n_rows)
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X, columns=[f"x{k}" for k in range(n_columns)])
    elif labels.name in X.columns and X[labels.name].to_numpy().tolist() == labels.tolist():
        raise InputError(f"The target '{labels.name}' is also a column of X. Drop it from X.")
    features, notes = screen_features(X, keep)
    if features.shape[1] == 0:
        raise InputError(" ".join(["No column is left to serve as a feature.", *notes]))
    name = "y" if labels.name is None else labels.name
    return Dataset("X", features, labels.rename(name), notes=tuple(notes))


def _column(values: Any, name: str, n_rows: int) -> pd.Series:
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
