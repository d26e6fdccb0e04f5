"""A weight for each column, which gives any kernel a bandwidth for each feature."""

import hashlib
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from qverdict.stats.length_scales import Hyperparameters, fit_length_scales
from qverdict.stats.sampling import quantile_strata, stratified_sample
from qverdict.storable import storable

_ROWS = 400
_MOST_REMEMBERED = 64
# Every kernel model of a comparison asks about the same rows.
_remembered: dict[bytes, Hyperparameters] = {}


@storable("feature-weights", "weights_")
class FeatureWeights(TransformerMixin, BaseEstimator):
    """Divides each column by a Gaussian process's length scale, and keeps the total variance."""

    def __init__(self, classes: bool = True) -> None:
        self.classes = classes

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        weights, variances = hyperparameters(X, y, self.classes).weights, X.var(axis=0)
        self.weights_ = weights * np.sqrt(variances.sum() / (weights**2 @ variances or 1.0))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X * self.weights_


def hyperparameters(X: np.ndarray, y: np.ndarray, classes: bool) -> Hyperparameters:
    """Fit a Gaussian process to a sample of the rows. Classes are regressed on as indicators."""
    y = np.unique(np.ravel(y), return_inverse=True)[1] if classes else np.ravel(y)
    rows = stratified_sample(
        y if classes else quantile_strata(y), _ROWS, np.random.default_rng(0), 8
    )
    X, targets = X[rows], np.eye(y.max() + 1)[y[rows]] if classes else y[rows, None]
    # Copies would pass for data without noise.
    distinct = np.sort(np.unique(np.column_stack([X, targets]), axis=0, return_index=True)[1])
    X, targets = X[distinct], targets[distinct]
    targets = (targets - targets.mean(axis=0)) / (targets.std() or 1.0)
    key = hashlib.sha256(X.round(9).tobytes() + targets.round(9).tobytes()).digest()
    if (found := _remembered.get(key)) is None:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        # Rounded as the key is, so that the answer does not depend on who asked first.
        rounded = X.round(9)
        found = _remembered[key] = fit_length_scales(
            rounded - rounded.mean(axis=0), targets.round(9)
        )
    return found
