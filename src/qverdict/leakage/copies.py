"""Duplicate rows, which must stay on one side of every split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from qverdict.leakage.geometry import distinct_rows, rounding_steps, sample_of

_MANY_VALUES = 20
_SAMPLE_ROWS, _MOST_COLUMNS = 5_000, 50
_FEWEST_ROWS, _FEWEST_ORIGINALS = 30, 8


def find_copies(X: pd.DataFrame, y: np.ndarray, n_classes: int) -> np.ndarray | None:
    """Return group codes that are equal for duplicate rows, or None if duplicates need no care.

    Tables with few possible rows, such as three yes/no columns, have duplicates by chance, and
    those are split as usual. Duplicates count as chance if shuffling each column on its own leaves
    at least half as many, unless a class was oversampled.
    """
    codes = pd.DataFrame(np.column_stack([pd.factorize(c.array)[0] for _, c in X.items()]))
    rows = distinct_rows(codes.to_numpy())[1]
    repeats = pd.DataFrame({"row": rows, "y": y}).duplicated().sum()
    if not repeats:
        return None
    if repeats > 2 * _repeats_by_chance(X, codes) and not _rounded_together(X, codes, y):
        return rows
    return rows if n_classes and _is_oversampled(codes.to_numpy(), y) else None


def _rounded_together(X: pd.DataFrame, codes: pd.DataFrame, y: np.ndarray) -> bool:
    """Return True if rounding explains the duplicates.

    That is so if as many pairs of rows differ only in their last digits, and those share a
    target as often.
    """
    rows = sample_of(np.arange(len(X)), _SAMPLE_ROWS)
    fine = [k for k, (_, c) in enumerate(X.items()) if c.dtype == float and codes[k].max() >= 10]
    if not 0 < len(fine) <= _MOST_COLUMNS:
        return False
    values = X.iloc[rows, fine]
    values = values.fillna(values.min()).fillna(0).to_numpy()
    steps = values / rounding_steps(values, 9)

    def pairs(*equal: np.ndarray) -> np.ndarray:
        """Count the pairs with equal `equal` that are the same, and that are one step apart."""
        kinds = distinct_rows(np.column_stack([codes.drop(columns=fine).iloc[rows], *equal]))[1]
        tree = KDTree(np.column_stack([steps, 2 * kinds]))
        return np.diff([len(rows), *tree.count_neighbors(tree, [0.1, 1.1], p=np.inf)]) / 2

    gaps = X.iloc[rows, fine].isna().to_numpy()
    (same, close), (same_agree, close_agree) = pairs(gaps), pairs(gaps, y[rows])
    return 0 < same <= close and same_agree <= same * close_agree / close + 1.5 * np.sqrt(same)


def _is_oversampled(codes: np.ndarray, y: np.ndarray) -> bool:
    """Return True if some class is many copies of a few scattered rows, and another class is not.

    A class that follows a rule has few distinct rows too, but leaves the whole table as even as it
    was. A class of typical answers has a few common rows among many rare ones.
    """
    classes = [codes[y == code] for code in np.flatnonzero(np.bincount(y) >= _FEWEST_ROWS)]
    if len(classes) < 2 or _crowding(codes) < 1.25:
        return False
    crowding = [_crowding(rows) for rows in classes]
    for rows, crowded in zip(classes, crowding, strict=True):
        counts = np.bincount(distinct_rows(rows)[1])
        even = counts.mean() >= 2 and counts.mean() ** 2 > np.mean(counts**2) / 2
        if even and len(counts) >= _FEWEST_ORIGINALS and crowded > 1.75 * max(min(crowding), 1):
            return True
    return False


def _crowding(codes: np.ndarray) -> float:
    """Return how many times more pairs of rows are equal than if the columns were independent."""
    counts = np.bincount(distinct_rows(codes)[1])
    chance = np.prod([np.sum((np.bincount(c + 1) / len(c)) ** 2) for c in codes.T])
    # Ten pairs are added to both sides, so that a handful of pairs proves nothing.
    return float((counts @ (counts - 1) / 2 + 10) / (chance * len(codes) ** 2 / 2 + 10))


def _repeats_by_chance(X: pd.DataFrame, codes: pd.DataFrame) -> int:
    """Return how many duplicate rows the table would have if its columns were independent."""
    rng, first = np.random.default_rng(0), X.iloc[:, 0]
    if X.shape[1] > 1:
        return len(X) - len(distinct_rows(rng.permuted(codes.to_numpy(), axis=0))[0])
    if first.dtype != float or first.nunique() <= _MANY_VALUES:
        return len(X)
    # Shuffling a single column changes nothing, so draw random values at its precision instead.
    values = np.unique(first.dropna())
    steps = min(np.ptp(values) / np.diff(values).min(), 2**53)
    return len(X) - len(np.unique(rng.integers(int(steps) + 1, size=len(X))))


def merged(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    """Return group codes that join any two rows that share a group in `first` or in `second`."""
    if first is None or second is None:
        return second if first is None else first
    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first]
