"""Duplicate rows, which must stay on one side of every split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

_MANY_VALUES = 20


def find_copies(X: pd.DataFrame, y: np.ndarray) -> np.ndarray | None:
    """Return group codes that are equal for duplicate rows, or None if duplicates need no care.

    Tables with few possible rows, such as three yes/no columns, have duplicates by chance, and
    those are split as usual. Duplicates count as chance if shuffling each column on its own leaves
    at least half as many.
    """
    codes = pd.DataFrame({k: pd.factorize(c)[0] for k, (_, c) in enumerate(X.items())})
    rows = pd.factorize(pd.util.hash_pandas_object(codes, index=False))[0]
    repeats = pd.DataFrame({"row": rows, "y": y}).duplicated().sum()
    return rows if repeats and repeats > 2 * _repeats_by_chance(X, codes) else None


def _repeats_by_chance(X: pd.DataFrame, codes: pd.DataFrame) -> int:
    """Return how many duplicate rows the table would have if its columns were independent."""
    rng, first = np.random.default_rng(0), X.iloc[:, 0]
    if X.shape[1] > 1:
        shuffled = pd.DataFrame(rng.permuted(codes.to_numpy(), axis=0))
        return int(pd.util.hash_pandas_object(shuffled, index=False).duplicated().sum())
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
