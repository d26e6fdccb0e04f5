"""A target that is computed from columns: their weighted sum, or a threshold of one."""

import math

import numpy as np
import pandas as pd
from scipy.special import expit

from qverdict.leakage.geometry import FEW_VALUES, FEWEST_ROWS, Cells, sample_of

_MOST_TERMS = 12
_SAMPLE_ROWS = 2_000
_ROWS_PER_TERM = 5
_FREE_BITS = 8
"""The rows that `_ROWS_PER_TERM` demands cover this many bits of choice among the columns."""
_UNEXPLAINED = 1e-4
"""The share of a continuous target's variance that rounding may leave unexplained."""


def formula_columns(cells: Cells, y: np.ndarray, n_classes: int) -> list[str]:
    """Return the columns that the target is computed from, or none.

    A continuous target must be their weighted sum. Classes must be ranges of such a sum, which
    covers a threshold of one column, and "any" or "all" of yes/no columns.
    """
    rows = sample_of(np.arange(len(y)), _SAMPLE_ROWS)
    if len(y) < FEWEST_ROWS or n_classes > FEW_VALUES or not np.ptp(y := y[rows]):
        return []
    text = cells.X.iloc[rows].select_dtypes(exclude=float)
    flags = {name: pd.factorize(c)[0] for name, c in text.items() if c.nunique(dropna=False) == 2}
    names = np.array([*cells.names, *flags], object)
    values = np.column_stack([cells.numbers[rows], *flags.values()])
    values = values / np.fmax.reduce(abs(values), axis=0, initial=1e-300)
    filled = pd.DataFrame(values).pipe(lambda v: (v - v.mean()) / v.std()).fillna(0).to_numpy()
    target = np.eye(n_classes)[y] if n_classes else y[:, None] / abs(y).max()
    chosen = _most_telling(filled, target - target.mean(axis=0))

    def suffice(columns: list[int]) -> bool:
        known = ~np.isnan(values[:, columns]).any(axis=1)
        if not columns or known.sum() < max(FEWEST_ROWS, len(y) / 2):
            return False
        terms = filled[np.ix_(known, columns)]
        if not n_classes:
            return _is_sum(terms, target[known, 0])
        # The best few of many columns can separate some more rows by chance.
        choices = math.log2(math.comb(len(names), len(columns)))
        return _is_cut(terms, y[known], max(choices - _FREE_BITS, 0))

    found = next((chosen[:k] for k in (1, 2, 3, 5, 8, _MOST_TERMS) if suffice(chosen[:k])), [])
    for column in found[::-1]:
        if suffice(fewer := [other for other in found if other != column]):
            found = fewer
    return names[sorted(found)].tolist()


def _most_telling(columns: np.ndarray, target: np.ndarray) -> list[int]:
    """Return the columns that forward selection takes for a linear model, in that order."""
    chosen: list[int] = []
    for _ in range(min(_MOST_TERMS, columns.shape[1])):
        squares = np.einsum("ij,ij->j", columns, columns)
        gains = np.sum((columns.T @ target) ** 2, axis=1) / np.maximum(squares, 1e-6)
        if squares[best := int(gains.argmax())] < 1e-6:
            break
        chosen.append(best)
        columns = columns - np.outer(columns[:, best], columns[:, best] @ columns / squares[best])
    return chosen


def _is_sum(terms: np.ndarray, y: np.ndarray) -> bool:
    design = np.column_stack([np.ones(len(y)), terms])
    errors = y - design @ np.linalg.lstsq(design, y)[0]
    # One outlier can make up nearly all of the variance, so the bulk of the rows sets the scale.
    return bool(errors.var() < _UNEXPLAINED * np.clip(y, *np.quantile(y, [0.02, 0.98])).var())


def _is_cut(terms: np.ndarray, y: np.ndarray, more_rows: float) -> bool:
    """Return True if the classes are consecutive ranges of a weighted sum of `terms`.

    Classes that lie far apart are merely easy, so rows must crowd the boundary from both sides.
    """
    labels, y = np.unique(y, return_inverse=True)
    if len(labels) < 2:
        return False
    means = np.array([terms[y == code].mean(axis=0) for code in range(len(labels))])
    place = np.argsort(np.argsort(np.linalg.svd(means - means.mean(axis=0))[0][:, 0]))[y]
    steps = np.array([np.diff(np.unique(column)).min(initial=1e3) for column in terms.T])
    for cut in range(len(labels) - 1):
        above = place > cut
        smaller = min(above.sum(), (~above).sum())
        if smaller < _ROWS_PER_TERM * (terms.shape[1] + 2) + more_rows:
            return False
        if (weights := _separating(terms, above)) is None:
            return False
        score, step = terms @ weights, np.min(abs(weights) * steps)
        low, high = score[~above].max(), score[above].min()
        width = max(np.median(abs(score - np.median(score))) / 3, step)
        crowd = abs(score - (low + high) / 2) <= width
        if min(crowd[above].sum(), crowd[~above].sum()) < max(2, smaller / 40):
            return False
        # A boundary that is drawn through the rows has room for about one row for each term.
        if high - low > 1.5 * step + 3 * (len(weights) + 2) * 2 * width / crowd.sum():
            return False
    return True


def _separating(terms: np.ndarray, above: np.ndarray) -> np.ndarray | None:
    """Return weights whose sum of `terms` separates the rows `above` from the rest, or None.

    If there are any, Newton's method for logistic regression tends to those of the widest margin.
    """
    design = np.column_stack([np.ones(len(terms)), terms])
    weights = np.zeros(design.shape[1])
    for _ in range(30):
        p = expit(design @ weights)
        step = np.linalg.lstsq((design.T * (p * (1 - p))) @ design, design.T @ (above - p))[0]
        if abs(step).max() < 1e-3 or abs(above - p).max() < 1e-3:
            break
        weights += step
    score = design @ weights
    return weights[1:] if score[above].min() > score[~above].max() else None
