"""Probabilities from any classifier's scores, fitted to rows that it was not trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from qverdict.metrics import Predictions
from qverdict.storable import storable

# A forest's or a neighbourhood's probability of 0 means "none of these", and not "impossible".
_SMOOTHING = 0.01


@storable("softmax-calibration")
@dataclass(frozen=True)
class Calibration:
    """softmax(slope x scores + offsets): for two classes, Platt's sigmoid.

    The offsets undo the class weights of training, so the result gives frequencies.
    """

    slope: Any
    """A number. A `QuantumSVC` from a model file of format 1 or 2 has a matrix instead, with a row
    for the margin of each pair of classes."""
    offsets: np.ndarray

    def __call__(self, predictions: Predictions) -> np.ndarray:
        """Return probabilities, of shape (n_rows, n_classes)."""
        return np.exp(self.log_probabilities(predictions))

    def log_probabilities(self, predictions: Predictions) -> np.ndarray:
        logits = np.dot(_logits(predictions, len(self.offsets)), self.slope)
        return log_softmax(logits + self.offsets, axis=1)


def fit_calibration(
    truth: np.ndarray, held_out: Predictions, n_classes: int, weights: np.ndarray | None = None
) -> Calibration:
    weights = np.ones(len(truth)) if weights is None else weights / weights.mean()
    logits, sizes = _logits(held_out, n_classes), np.bincount(truth, minlength=n_classes)
    spread = logits.std(axis=0).mean()
    spread = spread if spread > 1e-12 else np.inf
    logits = logits / spread
    # Platt's targets, which keep a few well-separated rows from giving certainty.
    doubt = 1 / (sizes[truth, None] + 2)
    targets = np.where(np.eye(n_classes)[truth], 1 - doubt, doubt / (n_classes - 1))
    targets *= weights[:, None]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(point[0] * logits + point[1:], axis=1)
        errors = np.exp(logs) * weights[:, None] - targets
        return -np.vdot(targets, logs), np.append(np.vdot(errors, logits), errors.sum(axis=0))

    # The slope is above zero, so that the probabilities rank rows as the scores do.
    bounds = [(1e-3, None), *[(None, None)] * n_classes]
    found = minimize(loss, np.append(1.0, np.zeros(n_classes)), jac=True, bounds=bounds).x
    return Calibration(float(found[0] / spread), found[1:])


def _logits(predictions: Predictions, n_classes: int) -> np.ndarray:
    if (scores := predictions.scores) is not None:
        finite = scores.clip(-1e6, 1e6)
        return np.column_stack([-finite, finite]) / 2 if scores.ndim == 1 else finite
    if predictions.probabilities is not None:
        return np.log(predictions.probabilities + _SMOOTHING)
    return np.eye(n_classes)[predictions.labels.astype(int)]
