"""The cross-entropy of predicted probabilities, in nats."""

import numpy as np
from scipy.special import entr

from qverdict.metrics.metric import Metric

_SMALLEST = np.finfo(float).eps


def log_loss(
    truth: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None
) -> float:
    chances = probabilities[np.arange(len(truth)), truth]
    return float(np.average(-np.log(chances.clip(_SMALLEST, 1 - _SMALLEST)), weights=weights))


def _entropy(truth: np.ndarray) -> float:
    return entr(np.bincount(truth) / len(truth)).sum()


LOG_LOSS = Metric(
    "log_loss",
    "log loss",
    "classification",
    "probabilities",
    log_loss,
    _entropy,
    bounds=(0.0, np.inf),
    greater_is_better=False,
)
