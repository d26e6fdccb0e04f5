"""Series that share a stretch: shifted or rescaled copies, and windows cut from one recording.

Pieces around each series' sharpest steps suggest pairs, each with a lag. A pair's mismatch is then
measured over its whole overlap, on the steps from value to value and at the best scale. Pairs are
linked if their mismatches stand clearly below those of all other pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from qverdict.engine.parallel import compiled
from qverdict.leakage.geometry import distinct_rows, sample_of

_SHORTEST_PIECE, _LONGEST_PIECE = 4, 16
_NEIGHBOURS = 4
_EXACT, _NEARLY_EXACT, _WIDEST_GAP = 1e-6, 1e-3, 0.15
_MISMATCHES = (0.5, 0.4, 0.3, *(0.2 / 2 ** np.arange(18)), _EXACT)
_FEWEST_PAIRS = 10
_SPARE_BITS = 10


@dataclass(frozen=True)
class Overlaps:
    """How the series that share a stretch are kept apart."""

    families: np.ndarray | None = None
    """A code for each row, which copies and the windows of one short recording share."""
    places: np.ndarray | None = None
    """If a recording is too long to stay on one side, each row's rank along the recordings."""
    reach: int = 0
    """The most places by which two overlapping windows of such a recording lie apart."""


def find_overlaps(series: np.ndarray, y: np.ndarray, n_classes: int) -> Overlaps:
    """Search `series`, of shape (n_rows, n_steps) or (n_rows, n_channels, n_steps)."""
    values = _richest_channel(series.reshape(len(series), -1, series.shape[-1]))
    (first, codes), length = distinct_rows(values), values.shape[1]
    classmates = np.bincount(y)[y] if n_classes else np.full(len(y), len(y))
    for links in _possible_links(values[first]):
        family, start, is_consistent = (each[codes] for each in _laid_out(links, len(first)))
        size = np.bincount(family)[family]
        share = np.where(size > 2, size / _by(family, classmates, "median"), 0)
        is_long = is_consistent & (_by(family, start, "max") > length) & (share > 1 / 5)
        # Most of a class is no set of copies: the series of that class are simply alike.
        if np.all(is_long | (share <= 1 / 2)):
            return _kept_apart(family, start, is_long, codes, length)
    return Overlaps()


def _possible_links(values: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the pairs below each gap among the mismatches, each time with the surest pair first."""
    steps = np.diff(values)
    # With roots, a few large steps cannot make a match by themselves.
    roots = np.sign(steps) * np.sqrt(abs(steps))
    if steps.shape[1] <= _SHORTEST_PIECE or not len(pairs := _suggested(roots)):
        return
    mismatches = _mismatches(roots, np.minimum(_surprises(steps), _surprises(values[:, 1:])), pairs)
    ranked = np.sort(mismatches)
    for limit in _MISMATCHES:
        band = _NEARLY_EXACT if limit == _EXACT else min(2 * limit, limit + _WIDEST_GAP)
        close, linked, near = np.searchsorted(ranked, [limit / 4, limit, band])
        count, fewest = linked - close, max(_FEWEST_PAIRS, close // 10)
        if limit == _EXACT:
            count, fewest = linked, 1
        if count >= max(fewest, 5 * (near - linked)):
            # The tail of the true pairs goes on as far as the first empty gap.
            rest = ranked[linked : linked + count // 5]
            goes_on = rest < np.minimum(2 * np.r_[limit, rest[:-1]], limit + _WIDEST_GAP / 2)
            last = ranked[linked + np.logical_and.accumulate(goes_on).sum() - 1]
            order = np.lexsort([abs(pairs[:, 2]), mismatches >= limit / 4])
            yield pairs[order[mismatches[order] <= last]]


def _richest_channel(series: np.ndarray) -> np.ndarray:
    """Return the channel with the most different values, which is no clock and no switch."""
    sample = series[sample_of(np.arange(len(series)), 200)]
    counts = [len(np.unique(channel)) for channel in sample.swapaxes(0, 1)]
    return series[:, np.argmax(counts)].astype(float)


def _suggested(steps: np.ndarray) -> np.ndarray:
    """Return rows of (a, b, lag), where step t of series b may be step t + lag of series a.

    A piece surrounds the largest step within some span, so two series that share a long enough
    stretch have a piece in the same place of it (Schleimer and others, 2003).
    """
    width = np.clip(steps.shape[1] // 6, _SHORTEST_PIECE, _LONGEST_PIECE)
    pieces, span = sliding_window_view(steps, width, axis=1), max(1, steps.shape[1] // 8)
    middles = pd.DataFrame(abs(pieces[:, :, width // 2]).T)
    peaks = middles.rolling(span).max().iloc[::-1].rolling(span, min_periods=1).min().iloc[::-1]
    is_peak = (middles >= peaks) & (middles > 0)
    # Whole numbers tie for the largest step, so the pieces of one series are capped.
    places, rows = np.nonzero(is_peak & (is_peak.cumsum() <= 4 * steps.shape[1] // span))
    if len(rows) <= _NEIGHBOURS:
        return np.empty((0, 3), int)
    points = pieces[rows, places] / abs(pieces[rows, places]).max(axis=1, keepdims=True)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    others = KDTree(points).query(points, _NEIGHBOURS + 1, eps=4)[1].ravel()
    own = np.repeat(np.arange(len(rows)), _NEIGHBOURS + 1)
    a, b = np.where(rows[own] < rows[others], [own, others], [others, own])
    pairs = np.column_stack([rows[a], rows[b], places[a] - places[b]])[rows[a] != rows[b]]
    return pairs[distinct_rows(pairs)[0]]


def _surprises(values: np.ndarray) -> np.ndarray:
    """Return each value's information, as a share of what rules out a match by chance."""
    codes = pd.factorize(values.astype(np.float32).ravel())[0]
    needed = np.log2(len(values) * values.size) + _SPARE_BITS
    return (np.log2(values.size / np.bincount(codes)) / needed)[codes].reshape(values.shape)


@compiled
def _mismatches(steps: np.ndarray, surprises: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return the distance between each pair's overlapping steps, both scaled to length 1."""
    found, n_steps = np.full(len(pairs), np.inf), steps.shape[1]
    for k, (a, b, lag) in enumerate(pairs):
        aa = ab = bb = information = 0.0
        for t in range(max(0, -lag), min(n_steps, n_steps - lag)):
            left, right = steps[a, t + lag], steps[b, t]
            aa, ab, bb = aa + left * left, ab + left * right, bb + right * right
            information += min(surprises[a, t + lag], surprises[b, t])
        if information > 1 and 5 * (n_steps - abs(lag)) >= n_steps:
            found[k] = np.sqrt(abs(2 - 2 * ab / np.sqrt(aa) / np.sqrt(bb)))
    return found


def _laid_out(links: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's family, its first step within it, and whether the family's lags agree.

    The first links place the rows. Periodic series match at many lags, which then disagree.
    """
    a, b, lag = links[distinct_rows(links[:, :2])[0]].T
    tree = minimum_spanning_tree(coo_array((np.arange(1.0, len(a) + 1), (a, b)), (n, n))).tocoo()
    family = connected_components(tree, directed=False)[1]
    kept = tree.data.astype(int) - 1
    shifts = dict(zip(zip(a[kept], b[kept], strict=True), lag[kept], strict=True))
    # An extra node joins the families, so that one walk reaches every row.
    roots = np.unique(family, return_index=True)[1]
    ends = np.r_[a[kept], np.full(len(roots), n)], np.r_[b[kept], roots]
    joined = coo_array((np.ones(n), ends), (n + 1, n + 1)).tocsr()
    order, parents = breadth_first_order(joined, n, directed=False)
    start = np.zeros(n + 1, int)
    for row, parent in zip(order[1:], parents[order[1:]], strict=True):
        start[row] = start[parent] + shifts.get((parent, row), 0) - shifts.get((row, parent), 0)
    a, b, lag = links.T
    balance = np.bincount(family[a], np.where(start[b] - start[a] == lag, 1, -9), n)
    return family, start[:n] - _by(family, start[:n], "min"), balance[family] >= 0


def _kept_apart(
    family: np.ndarray, start: np.ndarray, is_long: np.ndarray, copies: np.ndarray, length: int
) -> Overlaps:
    """Order the windows of long recordings, and group all other families."""
    families = pd.factorize(np.where(is_long, len(family) + copies, family))[0]
    groups = families if families.max() < copies.max() else None
    if not is_long.any():
        return Overlaps(groups)
    line = family * (start.max() + length) + start
    order = np.argsort(line, kind="stable")
    overlapping = np.searchsorted(line[order], line[order] + length) - np.arange(len(line)) - 1
    return Overlaps(groups, np.argsort(order), int(overlapping[is_long[order]].max()))


def _by(family: np.ndarray, values: np.ndarray, how: str) -> np.ndarray:
    return pd.Series(values).groupby(family).transform(how).to_numpy()
