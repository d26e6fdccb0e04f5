"""ROC AUC and average precision. With several classes, each is the one-vs-rest macro average."""

from collections.abc import Callable
from functools import partial

import numpy as np

from qverdict.metrics.labels import one_in_classes
from qverdict.metrics.metric import Metric


def hits(is_positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the counts of true and of false positives at each falling threshold, starting at 0."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    true = np.cumsum(is_positive[order])[ends]
    return np.append(0, true), np.append(0, ends + 1 - true)


def _area_under_roc(true: np.ndarray, false: np.ndarray) -> float:
    return np.trapezoid(true / true[-1], false / false[-1])


def _average_precision(true: np.ndarray, false: np.ndarray) -> float:
    return np.diff(true) @ (true[1:] / (true + false)[1:]) / true[-1]


def _one_against_rest(
    area: Callable[[np.ndarray, np.ndarray], float], truth: np.ndarray, scores: np.ndarray
) -> float:
    if len(classes := np.unique(truth)) < 2:
        return np.nan
    if scores.ndim == 1:
        return area(*hits(truth == 1, scores))
    return float(np.mean([area(*hits(truth == code, scores[:, code])) for code in classes]))


def _prevalence(truth: np.ndarray) -> float:
    """Return guessing's average precision: the positive rate, or 1 / n_classes if multiclass."""
    return truth.mean() if truth.max() <= 1 else one_in_classes(truth)


ROC_AUC = Metric(
    "roc_auc",
    "ROC AUC",
    "classification",
    "scores",
    partial(_one_against_rest, _area_under_roc),
    lambda _: 0.5,
    balanced=True,
)
AVERAGE_PRECISION = Metric(
    "average_precision",
    "average precision",
    "classification",
    "scores",
    partial(_one_against_rest, _average_precision),
    _prevalence,
    balanced=True,
)
