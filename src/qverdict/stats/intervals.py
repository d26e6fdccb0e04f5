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

    @classmethod
    def around(cls, estimate: float, half_width: float) -> "Interval":
        return cls(float(estimate), float(estimate - half_width), float(estimate + half_width))


def t_half_width(values: np.ndarray, confidence: float = CONFIDENCE) -> float:
    """Of Student's interval for the mean of independent values."""
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return float(stdtrit(len(values) - 1, (1 + confidence) / 2) * error)


def overlap_factor(n_splits: int, test_over_train: float) -> float:
    """By how much overlapping training sets widen an interval over splits.

    Nadeau and Bengio (2003) take the variance of the mean of J splits as s² (1/J + n_test/n_train),
    where independent values give s²/J.
    """
    return float(np.sqrt(1 + n_splits * test_over_train))


def serial_factor(values: np.ndarray) -> float:
    """By how much the likeness of neighbours in time widens an interval. It never narrows one."""
    centred = values - values.mean()
    correlation = centred[1:] @ centred[:-1] / (centred @ centred or 1.0)
    return float(np.sqrt(1 + 2 * max(correlation, 0)))


def pseudo_values(whole: float, without_each: np.ndarray) -> np.ndarray:
    """Tukey's jackknife: for a mean, these are the blocks' own means; for any score, as good."""
    values = len(without_each) * whole - (len(without_each) - 1) * without_each
    return values[np.isfinite(values)]


def unseen_share(n_rows: float, confidence: float = CONFIDENCE) -> float:
    """The share of rows, about 3/n, that could behave differently without one being seen.

    Scores that all agree have no spread, which a small table reaches by luck.
    """
    return 1 - (1 - confidence) ** (1 / n_rows)


def corrected_interval(
    values: np.ndarray, n_folds: int, n_rows: int, confidence: float = CONFIDENCE
) -> Interval:
    """The mean of one value per split of repeated `n_folds`-fold cross-validation."""
    half_width = t_half_width(values, confidence) * overlap_factor(len(values), 1 / (n_folds - 1))
    return Interval.around(values.mean(), max(half_width, unseen_share(n_rows, confidence)))
