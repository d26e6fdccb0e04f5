"""Statistics of forecast errors and of time series."""

import math

import numpy as np
from scipy import ndimage
from scipy.special import stdtrit

from qverdict.stats.intervals import CONFIDENCE, Interval

_SPIKE_RATIO = 10
_SPIKE_WINDOW = 61


def diebold_mariano(
    differences: np.ndarray, overlap: int, confidence: float = CONFIDENCE
) -> Interval:
    """Return the Diebold-Mariano interval for the mean difference between two forecasts' losses.

    `differences` come from consecutive origins, and `overlap` origins forecast the same date. The
    variance has Harvey, Leybourne and Newbold's (1997) small-sample correction. With overlap, that
    alone names a winner too often. So the variance is at least that of independent differences, and
    Student's t counts only the origins that do not overlap.
    """
    n, mean = len(differences), float(np.mean(differences))
    centred = differences - mean
    covariances = [centred[lag:] @ centred[: n - lag] / n for lag in range(overlap)]
    variance = (covariances[0] + 2 * max(sum(covariances[1:]), 0)) / n
    correction = (n + 1 - 2 * overlap + overlap * (overlap - 1) / n) / n
    quantile = stdtrit(max(n / overlap - 1, 1), (1 + confidence) / 2)
    return Interval.around(mean, quantile * np.sqrt(variance / correction))


def error_bound(errors: np.ndarray, level: float) -> float:
    """Return the conformal bound that a new absolute error stays within with chance `level`."""
    sizes = np.sort(abs(errors[~np.isnan(errors)]))
    return float(sizes[min(math.ceil(level * (len(sizes) + 1)), len(sizes)) - 1])


def is_cumulative(values: np.ndarray) -> bool:
    """Return True if a series rises and almost never falls, as a running total does."""
    changes = np.diff(values)
    return int(np.sum(changes > 0)) >= max(10, 30 * int(np.sum(changes < 0)))


def spikes(values: np.ndarray) -> np.ndarray:
    """Return a mask of the wild values in a series, which may have NaN.

    A value is wild if it is further from the median of the five around it than ten times a large
    change nearby. A step to a new level is not wild, unless it is the last value. Nor are peaks
    that recur, such as pay days: over three of a like size, and over 2% of the series.
    """
    known, wild = np.flatnonzero(np.isfinite(values)), np.zeros(len(values), bool)
    series = values[known]
    changes = abs(np.diff(series, prepend=series[1:2]))
    if not changes.any():
        return wild
    level = ndimage.median_filter(series, 5, mode="mirror")
    usual = ndimage.percentile_filter(changes, 90, _SPIKE_WINDOW, mode="mirror")
    slope = ndimage.maximum_filter(abs(np.diff(level, prepend=level[0])), 5)
    large = np.maximum(np.where(usual > 0, usual, np.median(changes[changes > 0])), slope)
    heights = abs(series - level)
    peaks = np.flatnonzero(heights > _SPIKE_RATIO * large)
    n_alike = len(peaks) - np.searchsorted(np.sort(heights[peaks]), heights[peaks] / 3)
    wild[known[peaks[n_alike <= max(3, 0.02 * len(series))]]] = True
    return wild
