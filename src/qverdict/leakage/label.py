"""Target leakage: a column that restates the target, such as `alive` beside `survived`."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

_FEWEST_ROWS = 20
_AGREEMENT = 0.99
_RANK_CORRELATION = 0.9999


def restates_target(column: pd.Series, y: np.ndarray, n_classes: int) -> bool:
    """Return True if the column's values match the classes one to one, to 99% averaged by class.

    In a regression (`n_classes` is 0), the column must rank the rows as the target does, or in
    reverse. A column that merely determines the target, as many towns may determine two classes, is
    a feature.
    """
    known = pd.notna(column.to_numpy())
    enough = known.sum() >= max(_FEWEST_ROWS, len(y) / 2)
    if not n_classes:
        if not (enough and column.dtype == float and column.nunique() > 2 and np.ptp(y[known])):
            return False
        return _rank_alike(column[known].to_numpy(), y[known])
    if len(y) < _FEWEST_ROWS:
        return False
    if len(pd.unique(column.to_numpy()[known])) > 2 * n_classes:
        # A column such as the days to a relapse is known for one class only.
        return n_classes == 2 and not known.all() and _one_to_one(known.astype(int), y, n_classes)
    # A missing cell may stand for a class, as an empty tick box does, so both readings are tried.
    codes = pd.factorize(column)[0] + 1
    if _one_to_one(codes, y, n_classes):
        return True
    return enough and _one_to_one(codes[known], y[known], n_classes)


def _rank_alike(values: np.ndarray, y: np.ndarray) -> bool:
    """Return True if both order the rows alike or in reverse, but for at most 1% of the rows."""
    ours, theirs = rankdata(values), rankdata(y)
    ours = ours if np.corrcoef(ours, theirs)[0, 1] > 0 else len(y) + 1 - ours
    kept = np.argsort(abs(ours - theirs))[: int(np.ceil(_AGREEMENT * len(y)))]
    ours, theirs = rankdata(ours[kept]), rankdata(theirs[kept])
    varied = np.ptp(ours) and np.ptp(theirs)
    return bool(varied and np.corrcoef(ours, theirs)[0, 1] >= _RANK_CORRELATION)


def _one_to_one(codes: np.ndarray, y: np.ndarray, n_classes: int) -> bool:
    """Return True if each class has a code of its own, which nearly all of its rows carry."""
    counts = np.zeros((n_classes, codes.max() + 1))
    np.add.at(counts, (y, codes), 1)
    sizes = counts.sum(axis=1)
    distinct = len(set(counts.argmax(axis=1))) == n_classes
    return bool(distinct and sizes.all() and np.mean(counts.max(axis=1) / sizes) >= _AGREEMENT)
