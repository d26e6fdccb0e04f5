"""Whether neighbouring rows of a table without dates give each other's target away."""

import numpy as np
import pandas as pd

from qverdict.leakage.geometry import (
    FEWEST_ROWS,
    Cells,
    batches,
    dimension,
    disagreement,
    sample_of,
    squared_distances,
    z_score,
)

_MOST_COLUMNS = 100
_LEAST_CORRELATION = 0.35
_TREND_DEGREE = 5
_VOTERS = 3
_WINDOW = 1 / 25


def reach_of_neighbours(
    cells: Cells, y: np.ndarray, n_classes: int, together: np.ndarray | None
) -> int | None:
    """Return over how many rows neighbours are alike, or None if shuffled folds are safe.

    Shuffling is unsafe if measurements drift from row to row, and a row's target is predicted much
    worse from its most similar row once its neighbours in the table are barred. Rows with equal
    codes in `together` are kept apart anyway, so they are no evidence.
    """
    if len(y) < FEWEST_ROWS:
        return None
    columns = sample_of(np.arange(len(cells.names)), _MOST_COLUMNS)
    values = cells.standard[:, columns]
    # Ranks are slow, and most tables can be cleared without them.
    tamed = values.clip(-3, 3)
    candidates = _autocorrelation(tamed - tamed.mean(axis=0), 1) > _LEAST_CORRELATION / 2
    values, n_values = values[:, candidates], cells.n_values[columns][candidates]
    keys = cells.numbers[:, columns[candidates]]
    keys = keys[:, _is_monotonic(keys)]
    if any(map(_is_sorted_measurement, keys.T)):
        return None
    ranks = pd.DataFrame(values[:, _are_measured(values, n_values)]).rank().to_numpy()
    in_order = bool(len(keys.T) or _is_monotonic(y[:, None])[0])
    by_class = 0 < np.count_nonzero(np.diff(y)) < 2 * n_classes
    rest = _beyond_sorting(ranks, y if n_classes else None, in_order)
    # Sorting explains some likeness, so a sorted table needs more of it, and in more columns. It
    # may also trace a curve, such as a spiral, which is no recording.
    least, fewest = (0.55, 3) if in_order or by_class else (_LEAST_CORRELATION, 1)
    drifting = _autocorrelation(rest, 1) > max(least, 4 / np.sqrt(len(y)))
    if drifting.sum() < max(len(drifting) / 3, fewest):
        return None
    if (in_order or by_class) and dimension(ranks) < 1.4:
        return None
    window = max(3, int(_WINDOW * len(y) / (n_classes if by_class else 1)))
    if not _neighbours_help(cells.points, y, n_classes, together, window):
        return None
    lags = np.unique(np.geomspace(1, max(1, window // 2), 12).astype(int))
    faded = (lag for lag in lags if _autocorrelation(rest[:, drifting], lag).mean() < 0.1)
    return int(next(faded, lags[-1]))


def _autocorrelation(centred: np.ndarray, lag: int) -> np.ndarray:
    squares = np.einsum("ij,ij->j", centred, centred)
    return np.einsum("ij,ij->j", centred[lag:], centred[:-lag]) / np.maximum(squares, 1e-9)


def _is_monotonic(values: np.ndarray) -> np.ndarray:
    steps = np.diff(values, axis=0)
    return np.logical_not((steps < 0).any(axis=0) & (steps > 0).any(axis=0))


def _is_sorted_measurement(column: np.ndarray) -> bool:
    """Return True unless a monotonic column rises in even steps, as a clock or a counter does."""
    steps = abs(np.diff(column))
    steps = steps[steps > 0]
    return len(steps) > 0 and bool(np.mean(abs(steps / np.median(steps) - 1) < 0.2) < 0.9)


def _are_measured(values: np.ndarray, n_values: np.ndarray) -> np.ndarray:
    """Return a mask of the columns that go up and down, unlike a sort key or a design's factor."""
    steps = np.diff(values, axis=0)
    ups, downs = np.mean(steps > 0, axis=0), np.mean(steps < 0, axis=0)
    wanders = (np.minimum(ups, downs) > 0.1) & (np.minimum(ups, downs) > (ups + downs) / 4)
    return wanders & (n_values >= 20)


def _beyond_sorting(ranks: np.ndarray, classes: np.ndarray | None, in_order: bool) -> np.ndarray:
    """Return what is left of the columns without their class means and a sorted table's trend."""
    terms = np.polynomial.legendre.legvander(
        np.linspace(-1, 1, len(ranks)), _TREND_DEGREE if in_order else 0
    )
    if classes is not None:
        terms = np.hstack([terms, np.eye(classes.max() + 1)[classes]])
    return ranks - terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ ranks)[0]


def _neighbours_help(
    points: np.ndarray, y: np.ndarray, n_classes: int, together: np.ndarray | None, window: int
) -> bool:
    """Return True if barring the rows within `window` hurts the nearest-neighbour rule.

    Barring any rows hurts a little, so the loss is set against barring as many at random. Those are
    of the same classes, so that sorting by class makes no difference.
    """
    n, rng = len(y), np.random.default_rng(0)
    strata = y if n_classes else np.zeros(n)
    shuffled = np.empty(n, int)
    shuffled[np.lexsort([rng.random(n), strata])] = np.argsort(strata, kind="stable")
    rows = sample_of(np.arange(n), int(np.clip(2e7 // n, 400, 1_500)))
    nearest = []
    for batch in batches(rows, n):
        squares = squared_distances(points, batch)
        if together is not None:
            squares[together[batch, None] == together] = np.inf
        barred = (abs(place[batch, None] - place) <= window for place in (np.arange(n), shuffled))
        nearest.append(
            [
                np.argpartition(np.where(mask, np.inf, squares), _VOTERS)[:, :_VOTERS]
                for mask in barred
            ]
        )
    apart, usual = (
        disagreement(y, n_classes, rows[:, None], found).mean(axis=1)
        for found in np.hstack(nearest)
    )
    # In units of chance, 0.15 is 7.5 points of accuracy with two even classes.
    least = usual.mean() + np.clip(usual.mean(), 0.1, 0.15)
    return bool(usual.mean() < 0.9 and apart.mean() > least and z_score(apart - usual) > 4)
