"""Find the cells that lie absurdly far from the rest of their column, such as a typed 999."""

import numpy as np

_LARGEST_SHARE = 0.01
"""Over three cells, and over this share of a column, are a population of their own."""
_TAIL_CELLS = 15
_LEAST_RATIO = 3.0
_TAIL_LENGTHS = 5.0
_JUST_BEYOND = 1.1


def wild_cells(X: np.ndarray) -> np.ndarray:
    """Return a mask of the wild cells in `X`, which has a column for each feature and may have NaN.

    Cells are ranked by their distance from the column's median. The first few are wild if they are
    over three times as far as the next, and that jump is too large for the column's own tail. In a
    tail with Hill's index ξ, the logarithm of such a jump is exponential with a mean of at most ξ,
    so a jump over 5ξ occurs in about 1% of columns, however heavy the tail is.
    """
    return abs(X - tamed(X)) > 0


def tamed(X: np.ndarray) -> np.ndarray:
    """Return `X` with each wild cell moved to just beyond the other cells of its column."""
    return np.column_stack([_tamed(column) for column in X.T]) if X.size else X


def _tamed(column: np.ndarray) -> np.ndarray:
    known = column[np.isfinite(column)]
    most = max(int(np.clip(len(known) // 40, 1, 3)), int(_LARGEST_SHARE * len(known)))
    if len(known) < most + _TAIL_CELLS + 1:
        return column
    median = np.median(known)
    distances = abs(known / 2 - median / 2)  # halved, so that the difference cannot overflow
    ranked = -np.sort(-distances[distances > 0])[: 2 * most + _TAIL_CELLS]
    if len(ranked) <= most + _TAIL_CELLS // 2:
        return column
    steps = -np.diff(np.log(ranked))
    tail_index = np.mean((steps * np.arange(1, len(ranked)))[most:])
    least_jump = max(np.log(_LEAST_RATIO), _TAIL_LENGTHS * tail_index)
    if not len(jumps := np.flatnonzero(steps[:most] > least_jump)):
        return column
    others = known[distances <= ranked[jumps[-1] + 1]]
    low, high = median + _JUST_BEYOND * (np.array([others.min(), others.max()]) - median)
    if not (others % 1).any():  # a column of whole numbers stays one
        low, high = np.floor(low), np.ceil(high)
    return column.clip(low, high)
