"""Rows that are exact copies in most measurements, such as a patient's baseline at each visit."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qverdict.leakage.geometry import Cells

_MANY_VALUES = 20
_MOST_COLUMNS, _SORTED_COLUMNS, _FEWEST_EQUAL = 64, 6, 3
_FEWEST_PAIRS, _LEAST_SHARE = 15, 0.1
_AGREEMENT = 0.9
"""How far, from chance to always, linked rows must share their target."""


def find_partial_copies(cells: Cells, y: np.ndarray) -> np.ndarray | None:
    """Return group codes for rows that share their target and most measurements, or else None.

    Two rows are linked if they are equal in so many measured columns that no two independent rows
    would be. A gap matches nothing. The rows of a designed grid are linked too, but they differ in
    their targets, and so are left alone.
    """
    measured = np.flatnonzero(cells.n_values >= _MANY_VALUES)[:_MOST_COLUMNS]
    if len(measured) <= _FEWEST_EQUAL:
        return None
    values, n_rows = cells.numbers[:, measured], len(y)
    # Unrelated rows saturate a sensor, or read zero, in many columns at once.
    ends = (values == 0) | (values == np.nanmin(values, 0)) | (values == np.nanmax(values, 0))
    values = np.where(ends, np.nan, values)
    codes = np.column_stack([pd.factorize(column)[0] + 1 for column in values.T])
    counts = np.column_stack([np.bincount(column)[column] for column in codes.T])
    surprise = np.where(codes > 0, np.log(n_rows / counts), 0)
    # Candidates are neighbours in the columns with the most rare values that are repeated.
    keys = np.argsort(-(surprise * (counts > 1)).sum(axis=0))[:_SORTED_COLUMNS]
    orders = [
        np.lexsort([codes[:, k], codes[:, key]])
        for key, k in zip(keys, np.roll(keys, 1), strict=True)
    ]
    pairs = np.unique(np.sort(np.vstack([np.c_[each[:-1], each[1:]] for each in orders])), axis=0)
    first, second = codes[pairs[:, 0]], codes[pairs[:, 1]]
    equal, known = (first == second) & (first > 0), (first > 0) & (second > 0)
    linked = (
        (equal.sum(axis=1) >= np.maximum(_FEWEST_EQUAL, known.sum(axis=1) / 2))
        & ((surprise[pairs[:, 0]] * equal).sum(axis=1) > 2 * np.log(n_rows) + 3)
        & (first != second).any(axis=1)  # whole copies have a rule of their own
    )
    pairs, targets = pairs[linked], pd.factorize(y)[0]
    if len(pairs) < _FEWEST_PAIRS or len(np.unique(pairs)) < _LEAST_SHARE * n_rows:
        return None
    agree, chance = np.equal(*targets[pairs.T]), np.sum((np.bincount(targets) / n_rows) ** 2)
    if agree.mean() < chance + _AGREEMENT * (1 - chance):
        return None
    links = coo_array((np.ones(agree.sum()), tuple(pairs[agree].T)), shape=(n_rows, n_rows))
    return connected_components(links, directed=False)[1]
