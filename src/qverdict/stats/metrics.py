"""Scores. Higher is better, and 1 is best. Class labels are coded 0, 1, 2 and so on."""

from collections.abc import Callable

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], float]


def confusion(truth: np.ndarray, predicted: np.ndarray, n_classes: int = 0) -> np.ndarray:
    """Counts, with a row for each true class and a column for each predicted one."""
    n = max(truth.max() + 1, predicted.max() + 1, n_classes)
    return np.bincount(truth * n + predicted, minlength=n * n).reshape(n, n)


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(truth == predicted))


def balanced_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean recall of the classes that occur in `truth`."""
    counts = confusion(truth, predicted)
    sizes = counts.sum(axis=1)
    return float(np.mean(counts.diagonal()[sizes > 0] / sizes[sizes > 0]))


def f1_macro(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean F1 score of the classes that occur or are predicted."""
    counts = confusion(truth, predicted)
    sizes = counts.sum(axis=0) + counts.sum(axis=1)
    return float(np.mean(2 * counts.diagonal()[sizes > 0] / sizes[sizes > 0]))


def r2(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The share of the variance that is explained; 0 if there is none to explain."""
    return float(1 - np.mean((truth - predicted) ** 2) / truth.var()) if np.ptp(truth) else 0.0


METRICS: dict[str, Metric] = {
    "balanced_accuracy": balanced_accuracy,
    "accuracy": accuracy,
    "f1_macro": f1_macro,
    "r2": r2,
}
METRIC_NAMES = {
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "f1_macro": "macro F1",
    "r2": "R²",
}
