"""Confidence intervals for the mean of cross-validation scores."""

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


def corrected_interval(
    values: np.ndarray, n_folds: int, n_rows: int, confidence: float = CONFIDENCE
) -> Interval:
    """The mean of one value per split of repeated `n_folds`-fold cross-validation.

    Training sets overlap, so the values are correlated. Nadeau and Bengio (2003) take the variance
    of their mean as s² (1/J + n_test/n_train) for J splits, where independent values give s²/J.

    Values that all agree have s = 0, which a small table reaches by luck. So the half-width is at
    least the share of rows, about 3/n, that could behave differently without one being seen.
    """
    mean = float(np.mean(values))
    variance = np.var(values, ddof=1) * (1 / len(values) + 1 / (n_folds - 1))
    half_width = stdtrit(len(values) - 1, (1 + confidence) / 2) * np.sqrt(variance)
    half_width = max(float(half_width), 1 - (1 - confidence) ** (1 / n_rows))
    return Interval(mean, mean - half_width, mean + half_width)
