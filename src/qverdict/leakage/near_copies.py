"""Near-copies: rows that repeat another with a little noise or rounding, and share its target."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from qverdict.leakage.geometry import (
    FEW_VALUES,
    FEWEST_ROWS,
    Cells,
    batches,
    dimension,
    disagreement,
    distinct_rows,
    nearest,
    projected,
    sample_of,
    z_score,
)

_NEIGHBOURS = 100
_FEWEST_FAMILIES = 6
_FEWEST_UNITS = 25
"""A table that falls into fewer tight sets than this has clusters, and not copies."""
_GAP = 2.0
_CHANCES = (0.05, 0.01, 0.001)
_EXCESS = 6


def find_near_copies(cells: Cells, y: np.ndarray, n_classes: int) -> np.ndarray | None:
    """Return codes that are equal for near-copies, or None if the table has none.

    A row's family is its first few neighbours, if the next one is over twice as far. Families are
    near-copies if they are far more common than among independent points, and if a row's family
    gives its target away.
    """
    first, codes = distinct_rows(cells.points)
    if len(first) < FEWEST_ROWS:
        return None
    points, y = cells.points[first], y[first]
    rows = sample_of(np.arange(len(first)), int(np.clip(2e7 // len(first), 400, 2_000)))
    distances, near = nearest(points, rows, min(_NEIGHBOURS, len(first) // 6))
    distances = np.maximum(distances, 1e-12)
    ratios = distances[:, :-1] / distances[:, 1:]
    # Among independent points in D dimensions, the kth ratio is below r with probability r^(kD).
    logs = np.where(ratios < 1 / _GAP, np.log(ratios) * np.arange(1, near.shape[1]), 0)
    size, each = logs.argmin(axis=1) + 1, np.arange(len(rows))
    span, inside, outside = distances[each, size - 1], near[each, size - 1], near[each, size]
    chance = np.exp(logs.min(axis=1) * _freedom(cells, first[rows], first[inside]))
    chance[span > _widest_span(cells, first[rows], first[inside])] = 1
    within, beyond = (disagreement(y, n_classes, rows, other) for other in (inside, outside))
    # The rows of a family are one piece of evidence, so each counts as its share of those seen.
    weights = 1 / (1 + size * len(rows) / len(first))
    for level in _CHANCES:
        tight = chance < level
        if weights[tight].sum() < max(_FEWEST_FAMILIES, _EXCESS * level * weights.sum()):
            continue
        helps = z_score(((beyond - within) * np.sqrt(weights))[tight]) > 2
        plain = np.mean(chance < _CHANCES[-1]) > 0.25
        if within[tight].mean() <= 0.02 + beyond[tight].mean() / 4 and (helps or plain):
            radius = 1.5 * np.quantile(span[tight], 0.9)
            families = _linked(cells, first, radius, size[tight].max())
            return families[codes] if _FEWEST_UNITS <= families.max() + 1 < len(first) else None
    return None


def _differing(cells: Cells, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the number of numeric columns in which each of `rows` differs from its other."""
    return np.sum(cells.standard[rows] != cells.standard[others], axis=1)


def _freedom(cells: Cells, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the number of independent directions in which each row could differ from its other."""
    continuous = cells.n_values > FEW_VALUES
    sample = cells.standard[sample_of(np.arange(len(cells.X)), 300)]
    overall = dimension(projected(sample[:, continuous])) if continuous.any() else 1
    return np.clip(_differing(cells, rows, others), 1, overall)


def _widest_span(cells: Cells, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return how far apart near-copies can be: half a standard deviation in each changed column."""
    return 0.5 * np.sqrt(_differing(cells, rows, others))


def _linked(cells: Cells, first: np.ndarray, radius: float, size: int) -> np.ndarray:
    """Return codes that join those of the rows `first` that lie within `radius` of each other.

    The radius shrinks while it chains the rows of a dense region into one large group.
    """
    n, everything = len(first), np.arange(len(first))
    gaps = np.hstack([np.isnan(cells.numbers), cells.codes == 0])[first]
    k = 2 * size + (30 if gaps.any() else 4)
    distances, near = nearest(cells.points[first], everything, min(k, n - 1))
    if gaps.any():
        distances = _over_shared_columns(cells, first, gaps, distances, near)
    while True:
        rows, places = np.nonzero(distances <= radius)
        links = coo_array((np.ones(len(rows)), (rows, near[rows, places])), shape=(n, n))
        codes = connected_components(links, directed=False)[1]
        if np.bincount(codes).max() <= max(2 * (size + 1), n / 20):
            return codes
        radius *= 0.8


def _over_shared_columns(
    cells: Cells, first: np.ndarray, gaps: np.ndarray, distances: np.ndarray, near: np.ndarray
) -> np.ndarray:
    """Return `distances` without the few columns that one row of a pair has and the other lacks."""
    rows, places = np.indices(near.shape).reshape(2, -1)
    for pairs in batches(np.arange(len(rows)), gaps.shape[1]):
        a, b = rows[pairs], near[rows[pairs], places[pairs]]
        lacking = gaps[a] != gaps[b]
        few = lacking.any(axis=1) & (lacking.mean(axis=1) <= 1 / 3)
        a, b, place = first[a[few]], first[b[few]], (a[few], places[pairs][few])
        steps = np.hstack([cells.standard[a] - cells.standard[b], cells.codes[a] != cells.codes[b]])
        distances[place] = np.linalg.norm(np.where(lacking[few], 0, steps), axis=1)
    return distances
