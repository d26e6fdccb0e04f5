"""Metrics of a continuous target."""

from collections.abc import Callable

import numpy as np

from qverdict.metrics.metric import Metric


def r2(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return the share of the variance that is explained, or 0 if there is none to explain."""
    if not np.ptp(truth):
        return 0.0
    variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
    return float(1 - np.average((truth - predicted) ** 2, weights=weights) / variance)


def mae(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(abs(truth - predicted)))


def rmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((truth - predicted) ** 2)))


def _error(name: str, error: Callable[..., float], best_constant: Callable) -> Metric:
    return Metric(
        name,
        name.upper(),
        "regression",
        "labels",
        error,
        lambda truth: error(truth, best_constant(truth)),
        bounds=(0.0, np.inf),
        greater_is_better=False,
        in_target_units=True,
    )


R2 = Metric("r2", "R²", "regression", "labels", r2, lambda _: 0.0, bounds=(-np.inf, 1.0))
MAE = _error("mae", mae, np.median)
RMSE = _error("rmse", rmse, np.mean)
