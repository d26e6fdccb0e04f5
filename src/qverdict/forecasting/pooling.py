"""One interval for the mean lead over many series, which may be related in any way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, stats
from scipy.sparse.csgraph import connected_components

from qverdict.stats.intervals import Interval
from qverdict.stats.series import diebold_mariano

_RECENT = 1_000
_MOST_LAGS = 12
_BEYOND_CHANCE = 4.5
"""In standard errors. It is high because every shift of every pair of series is tried."""
_COPY = 0.95


@dataclass(frozen=True)
class Leads:
    """One series' differences in loss, at consecutive origins."""

    values: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    """`starts` are the origins' times, and `ends` those of the last step but one after them."""
    overlap: int

    def interval(self, confidence: float) -> Interval:
        return diebold_mariano(self.values, min(self.overlap, len(self.values) // 2), confidence)


def pooled_lead(leads: Sequence[Leads], related: np.ndarray, confidence: float) -> Interval:
    """Return the weighted mean lead, with the wider of two intervals.

    The first treats the mean over the series at each time as one observation, so it holds however
    the series move together. The second combines the series' own intervals by their `relatedness`,
    so it also holds if one series repeats another at a later time.
    """
    weights = weights_of(related)
    own = [each.interval(confidence) for each in leads]
    halves = weights * [found.high - found.estimate for found in own]
    by_time = _by_time(leads, weights, confidence)
    half_width = max(by_time.high - by_time.estimate, math.sqrt(halves @ related @ halves))
    return Interval.around(weights @ [found.estimate for found in own], half_width)


def _by_time(leads: Sequence[Leads], weights: np.ndarray, confidence: float) -> Interval:
    """Sum the centred leads in stretches of time, which are the origins if all share them."""
    starts, ends = (np.concatenate([getattr(e, n) for e in leads]) for n in ("starts", "ends"))
    shares = np.concatenate(
        [
            w * (e.values - e.values.mean()) / len(e.values)
            for w, e in zip(weights, leads, strict=True)
        ]
    )
    times, n = np.unique(starts), max(len(each.values) for each in leads)
    first, last = ((times.searchsorted(t, "right") - 1) * n // len(times) for t in (starts, ends))
    overlap = max(math.ceil(np.mean(last - first)) + 1, *(each.overlap for each in leads))
    return diebold_mariano(n * np.bincount(first, shares, n), min(overlap, n // 2), confidence)


def originals(related: np.ndarray) -> np.ndarray:
    """Return, for each series, the number of the first series among its copies."""
    groups = connected_components(related >= _COPY)[1]
    return np.unique(groups, return_index=True)[1][groups]


def weights_of(related: np.ndarray) -> np.ndarray:
    """Return equal weights that add up to 1, except that copies share one."""
    first = originals(related)
    return 1 / np.bincount(first)[first] / len(set(first))


def relatedness(series: Sequence[np.ndarray]) -> np.ndarray:
    """Return the largest rank correlation of each pair's surprises at any shift, or 0 if chance."""
    surprises = [_surprises(values[-_RECENT:]) for values in series]
    lengths = np.array([len(each) for each in surprises])
    size = fft.next_fast_len(2 * int(lengths.max()), real=True)
    spectra = np.array([fft.rfft(each, size) for each in surprises])
    spans = np.array([fft.rfft(np.ones(n), size) for n in lengths])
    related = np.zeros((len(series), len(series)))
    for k in range(len(series)):
        sums, counts = (fft.irfft(each[k:] * each[k].conj(), size) for each in (spectra, spans))
        counts = counts.round().clip(1)
        is_long = 3 * counts >= np.minimum(lengths[k:], lengths[k])[:, None]
        correlations = abs(sums) / counts
        # A short series is never beyond chance, and yet it can have a copy.
        is_clear = (correlations * np.sqrt(counts) > _BEYOND_CHANCE) | (correlations > 1 - 1e-9)
        related[k, k:] = np.where(is_long & is_clear, correlations, 0).max(axis=1).clip(0, 1)
    return np.maximum(np.maximum(related, related.T), np.eye(len(series)))


def _surprises(values: np.ndarray) -> np.ndarray:
    """Return the standardised ranks of what an autoregression leaves of the changes.

    Two series that only share a weekly pattern are therefore not related.
    """
    changes = np.diff(values) / (abs(np.diff(values)).mean() or 1.0)
    windows = sliding_window_view(changes, min(_MOST_LAGS, len(changes) // 8) + 1)
    before = np.column_stack([windows[:, :-1], np.ones(len(windows))])
    left = windows[:, -1] - before @ np.linalg.lstsq(before, windows[:, -1])[0]
    # A series without noise, such as a sine, is known by its changes.
    ranks = stats.rankdata((left if left.std() > 1e-6 else windows[:, -1]).round(7))
    return (ranks - ranks.mean()) / (ranks.std() or 1.0)
