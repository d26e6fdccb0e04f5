"""Confidence intervals for held-out scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    def clipped(self, low: float, high: float) -> "Interval":
        return Interval(self.estimate, float(max(self.low, low)), float(min(self.high, high)))

    def within(self, margin: float) -> bool:
        return -margin <= self.low and self.high <= margin

    @classmethod
    def around(cls, estimate: float, half_width: float) -> "Interval":
        return cls(float(estimate), float(estimate - half_width), float(estimate + half_width))


def bonferroni(count: int, confidence: float = CONFIDENCE) -> float:
    """Return the level of each of `count` intervals, so that all hold together at `confidence`."""
    return 1 - (1 - confidence) / count if count > 1 else confidence


def t_half_width(values: np.ndarray, confidence: float = CONFIDENCE) -> float:
    """Return the half-width of Student's t interval for the mean of independent values."""
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return float(stdtrit(len(values) - 1, (1 + confidence) / 2) * error)


def overlap_factor(n_splits: int, test_over_train: float) -> float:
    """Return the factor by which overlapping training sets widen an interval over splits.

    Nadeau and Bengio (2003) take the variance of the mean of J splits as s² (1/J + n_test/n_train),
    where independent values give s²/J.
    """
    return float(np.sqrt(1 + n_splits * test_over_train))


def split_correlation(times_tested: np.ndarray, n_splits: int, test_share: float) -> float:
    """Return the correlation of two splits' scores, given how often each row is tested.

    If the error of a score comes from its test rows alone, the correlation is the share of test
    rows in common, which is all that Nadeau and Bengio count. If it comes from pairs of a training
    row and a test row, the correlation is higher, because a pair recurs with its roles swapped. A
    fitted model has both kinds of error in unknown shares, so this is the mean of the two.
    """
    rows = times_tested @ (times_tested - 1) / (times_tested.sum() * max(n_splits - 1, 1))
    same_roles = rows * (1 - 2 * test_share + rows * test_share)
    swapped = test_share * (1 - rows) ** 2
    pairs = np.clip((same_roles + swapped) / (1 - test_share), rows, (1 + rows) / 2)
    return float(rows + pairs) / 2


def serial_factor(values: np.ndarray) -> float:
    """Return the factor, at least 1, by which lag-1 autocorrelation widens an interval."""
    centred = values - values.mean()
    correlation = centred[1:] @ centred[:-1] / (centred @ centred or 1.0)
    return float(np.sqrt(1 + 2 * max(correlation, 0)))


def pseudo_values(whole: float, without_each: np.ndarray) -> np.ndarray:
    """Return the finite jackknife pseudo-values, which act as one independent score per block."""
    values = len(without_each) * whole - (len(without_each) - 1) * without_each
    return values[np.isfinite(values)]


def unseen_share(n_rows: float, confidence: float = CONFIDENCE) -> float:
    """Return the share of new rows, about 3/n, that may differ when none of n test rows did.

    This "rule of three" is a floor on the half-width, because scores on a small table can all agree
    by luck, and then have no spread.
    """
    return 1 - (1 - confidence) ** (1 / n_rows)


def corrected_interval(
    values: np.ndarray, n_folds: int, n_rows: int, confidence: float = CONFIDENCE
) -> Interval:
    """Return Nadeau and Bengio's interval for the mean of repeated k-fold scores, one per split."""
    half_width = t_half_width(values, confidence) * overlap_factor(len(values), 1 / (n_folds - 1))
    return Interval.around(values.mean(), max(half_width, unseen_share(n_rows, confidence)))
