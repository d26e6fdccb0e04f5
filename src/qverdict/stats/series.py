"""Statistics of forecast errors and of time series."""

import math

import numpy as np
from scipy.special import stdtrit

from qverdict.stats.intervals import CONFIDENCE, Interval


def diebold_mariano(differences: np.ndarray, overlap: int) -> Interval:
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
    quantile = stdtrit(max(n / overlap - 1, 1), (1 + CONFIDENCE) / 2)
    return Interval.around(mean, quantile * np.sqrt(variance / correction))


def error_bound(errors: np.ndarray, level: float) -> float:
    """Return the conformal bound that a new absolute error stays within with chance `level`."""
    sizes = np.sort(abs(errors[~np.isnan(errors)]))
    return float(sizes[min(math.ceil(level * (len(sizes) + 1)), len(sizes)) - 1])


def is_cumulative(values: np.ndarray) -> bool:
    """Return True if a series rises and almost never falls, as a running total does."""
    changes = np.diff(values)
    return int(np.sum(changes > 0)) >= max(10, 30 * int(np.sum(changes < 0)))
