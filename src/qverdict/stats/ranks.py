"""Tests across unrelated data sets, as Demšar (2006) recommends."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from qverdict.stats.intervals import CONFIDENCE, Interval


class SignedRank(NamedTuple):
    interval: Interval
    p_value: float


class Friedman(NamedTuple):
    mean_ranks: np.ndarray
    """Each model's mean rank over the data sets, where 1 is the best."""
    p_value: float
    critical_difference: float


def fewest_data_sets(confidence: float = CONFIDENCE) -> int:
    """Return the fewest data sets on which winning every one is significant."""
    return int(np.ceil(np.log2(2 / (1 - confidence))))


def signed_rank(leads: np.ndarray, confidence: float = CONFIDENCE) -> SignedRank | None:
    """Return the exact Hodges-Lehmann interval and Wilcoxon p-value, or None for too few leads."""
    if len(leads) < fewest_data_sets(confidence):
        return None
    null_pmf = np.ones(1)
    for rank in range(1, len(leads) + 1):
        null_pmf = (np.pad(null_pmf, (0, rank)) + np.pad(null_pmf, (rank, 0))) / 2
    first, second = np.triu_indices(len(leads))
    means = np.sort(leads[first] + leads[second]) / 2
    null_cdf = null_pmf.cumsum()
    cut = int(np.sum(null_cdf <= (1 - confidence) / 2)) - 1
    # A mean of zero counts against either side, as it does in the interval.
    against = min(np.sum(means <= 0), np.sum(means >= 0))
    interval = Interval(float(np.median(means)), float(means[cut]), float(means[-1 - cut]))
    return SignedRank(interval, float(min(1.0, 2 * null_cdf[against])))


def friedman(scores: np.ndarray, confidence: float = CONFIDENCE) -> Friedman:
    """Return Friedman's test and Nemenyi's critical difference for scores where higher is better.

    `scores` has shape (n_data_sets, n_models).
    """
    n, k = scores.shape
    ranks = stats.rankdata(-scores, axis=1)
    means = ranks.mean(axis=0)
    spread = np.sum((ranks - (k + 1) / 2) ** 2)
    statistic = (k - 1) * n**2 * np.sum((means - (k + 1) / 2) ** 2) / (spread or 1.0)
    distance = stats.studentized_range.ppf(confidence, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Friedman(means, float(stats.chi2.sf(statistic, k - 1)), float(distance))
