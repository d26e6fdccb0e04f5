"""Metrics of predicted classes."""

from typing import Any

import numpy as np

from qverdict.metrics.metric import Metric


def confusion(truth: np.ndarray, predicted: np.ndarray, n_classes: int = 0) -> np.ndarray:
    """Count the rows, with a row for each true class and a column for each predicted one."""
    n = max(truth.max() + 1, predicted.max() + 1, n_classes)
    return np.bincount(truth * n + predicted, minlength=n * n).reshape(n, n)


def accuracy(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> float:
    return float(np.average(truth == predicted, weights=weights))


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


def mcc(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Matthews' correlation coefficient; 0 if either side is constant."""
    counts = confusion(truth, predicted).astype(float)
    n, true, guessed = counts.sum(), counts.sum(axis=1), counts.sum(axis=0)
    spread = np.sqrt((n**2 - true @ true) * (n**2 - guessed @ guessed))
    return float((n * counts.trace() - true @ guessed) / spread) if spread else 0.0


def sensitivity(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(predicted[truth == 1].mean()) if truth.any() else np.nan


def f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The F1 score of the positive class."""
    count = truth.sum() + predicted.sum()
    return float(2 * (truth * predicted).sum() / count) if count else np.nan


def _f1_of_guessing(truth: np.ndarray) -> float:
    """The best guess is to call every row positive."""
    return 2 * truth.mean() / (1 + truth.mean())


def specificity(truth: np.ndarray, predicted: np.ndarray) -> float:
    return sensitivity(1 - truth, 1 - predicted)


def one_in_classes(truth: np.ndarray) -> float:
    return 1 / np.count_nonzero(np.bincount(truth))


def _commonest_share(truth: np.ndarray) -> float:
    return np.bincount(truth).max() / len(truth)


def _of_labels(name: str, title: str, *rest: Any, **options: Any) -> Metric:
    return Metric(name, title, "classification", "labels", *rest, **options)


BALANCED_ACCURACY = _of_labels(
    "balanced_accuracy", "balanced accuracy", balanced_accuracy, one_in_classes, balanced=True
)
ACCURACY = _of_labels("accuracy", "accuracy", accuracy, _commonest_share)
F1_MACRO = _of_labels("f1_macro", "macro F1", f1_macro, one_in_classes, balanced=True)
MCC = _of_labels("mcc", "MCC", mcc, lambda _: 0.0, bounds=(-1.0, 1.0), balanced=True)
F1 = _of_labels("f1", "F1", f1, _f1_of_guessing, balanced=True, two_classes=True)
RECALL = _of_labels(
    "recall",
    "recall",
    sensitivity,
    one_in_classes,
    balanced=True,
    two_classes=True,
    selected_by=BALANCED_ACCURACY,
)
SENSITIVITY = _of_labels("sensitivity", "sensitivity", sensitivity, one_in_classes)
SPECIFICITY = _of_labels("specificity", "specificity", specificity, one_in_classes)
