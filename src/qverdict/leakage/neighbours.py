"""Whether the rows of a dated table depend on their neighbours in time."""

from collections.abc import Iterator
from enum import Enum

import numpy as np
import pandas as pd

_WINDOWS = (1, 10)
_LEAST_CORRELATION, _LEAST_Z = 0.1, 4.0
_MOST_COLUMNS = 20


class Order(Enum):
    IRRELEVANT = "Neighbours' targets are no more alike than any others."
    SORTED = "The dates only follow the target, as when classes were recorded one after another."
    DEPENDENT = "Neighbours give a row's target away."


def order_in(time: np.ndarray, X: pd.DataFrame, y: np.ndarray, n_classes: int) -> Order:
    """Return how the target depends on the order in `time`. `X` must not hold the date column."""
    if _is_sorted(y[np.argsort(time, kind="stable")], n_classes):
        return Order.SORTED if n_classes or not _features_drift(time, X) else Order.DEPENDENT
    # Rows of one date come in a random order, since the file may be sorted by class within it.
    order = np.lexsort([np.random.default_rng(0).random(len(y)), time])
    targets = np.eye(n_classes)[y] if n_classes else pd.Series(y).rank().to_numpy()[:, None]
    alike = (_is_autocorrelated(targets[order], series[order]) for series in _candidate_series(X))
    return Order.DEPENDENT if any(alike) else Order.IRRELEVANT


def _is_sorted(y: np.ndarray, n_classes: int) -> bool:
    """Return True if each class is one unbroken run, or a continuous target is monotonic."""
    steps = np.diff(y)
    if n_classes:
        return bool(np.count_nonzero(steps) < n_classes)
    return bool(steps.min() >= 0 or steps.max() <= 0)


def _candidate_series(X: pd.DataFrame) -> Iterator[np.ndarray]:
    """Yield codes that split the rows into series: one series, then by each text column (shop)."""
    yield np.zeros(len(X), int)
    for _, column in list(X.select_dtypes(exclude=float).items())[:_MOST_COLUMNS]:
        if 10 * column.nunique() <= len(column):
            yield pd.factorize(column)[0]


def _is_autocorrelated(values: np.ndarray, series: np.ndarray) -> bool:
    """Return True if time-ordered values correlate with the last few values of their series."""
    order = np.argsort(series, kind="stable")
    values, series = values[order], series[order]
    centred = values - pd.DataFrame(values).groupby(series).transform("mean").to_numpy()
    totals = np.cumsum(np.vstack([0 * centred[:1], centred]), axis=0)
    for window in (w for w in _WINDOWS if w < len(values)):
        within = series[window:] == series[:-window]
        own = centred[window:][within]
        before = (totals[window:-1] - totals[: -window - 1])[within]
        correlation = np.vdot(own, before) / (np.linalg.norm(own) * np.linalg.norm(before) or 1.0)
        if correlation > max(_LEAST_CORRELATION, _LEAST_Z / np.sqrt(within.sum() or 1)):
            return True
    return False


def _features_drift(time: np.ndarray, X: pd.DataFrame) -> bool:
    """Return True if features drift in time, beyond the smooth trend from sorting by the target."""
    numbers = X.select_dtypes(float).iloc[np.argsort(time, kind="stable"), :_MOST_COLUMNS].dropna()
    if len(numbers) < 10:
        return False
    ranks = numbers.rank().to_numpy()
    trend = np.vander(np.linspace(-1, 1, len(numbers)), 4)
    rest = ranks - trend @ np.linalg.lstsq(trend, ranks)[0]
    rising = (np.diff(ranks, axis=0) >= 0).all(axis=0).any()
    return bool(rising) or _is_autocorrelated(rest, np.zeros(len(rest), int))
