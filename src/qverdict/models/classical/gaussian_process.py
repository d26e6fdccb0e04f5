"""A Gaussian process with a length scale for each feature."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.estimators.decisions import decision_values, predicted_classes
from qverdict.estimators.protocol import NativeModel
from qverdict.limits import EXACT_KERNEL_ROWS, LANDMARKS
from qverdict.preprocessing.feature_weights import hyperparameters
from qverdict.preprocessing.scaling import SCALED
from qverdict.solvers.low_rank import LowRankGram
from qverdict.stats.length_scales import gaussian_kernel
from qverdict.storable import storable
from qverdict.tuning.recipes import Recipe, Tunable

_FITTED = ("weights_", "noise_", "rows_", "coefficients_", "means_")
_BATCH = 2_048


class _GaussianProcess(NativeModel, Tunable, BaseEstimator):
    """The posterior mean, for standardised columns.

    scikit-learn's own keeps a matrix of rows² for each feature, and has no low-rank form.
    """

    def tuning_recipe(self) -> Recipe:
        return Recipe(scalings=SCALED)

    def _fit(self, X: np.ndarray, y: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self:
        self.weights_, self.noise_ = hyperparameters(X, y, isinstance(self, ClassifierMixin))
        self.means_ = np.average(targets, axis=0, weights=weights)
        rows, centred = X * self.weights_, targets - self.means_
        if len(rows) <= EXACT_KERNEL_ROWS:
            system = gaussian_kernel(rows, rows).T
            np.fill_diagonal(system, 1 + self.noise_ / weights)
            factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
            self.rows_, self.coefficients_ = rows, cho_solve(factor, centred, check_finite=False)
            return self
        landmarks = np.random.default_rng(0).choice(len(rows), LANDMARKS, replace=False)
        gram = LowRankGram.of(gaussian_kernel, rows, landmarks)
        system, moments = self.noise_ * np.eye(gram.features.shape[1]), 0
        for part in gen_batches(len(rows), _BATCH):
            roots = np.sqrt(weights[part, None])
            block = gram.features[part] * roots
            system += block.T @ block
            moments += block.T @ (centred[part] * roots)
        self.rows_, self.coefficients_ = (
            rows[landmarks],
            gram.projection @ np.linalg.solve(system, moments),
        )
        return self

    def _mean(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, reset=False) * self.weights_
        parts = (gaussian_kernel(rows[part], self.rows_) for part in gen_batches(len(rows), _BATCH))
        return np.vstack([kernel @ self.coefficients_ for kernel in parts]) + self.means_


@storable("gaussian-process-regressor", *_FITTED)
class LengthScaleGPRegressor(RegressorMixin, _GaussianProcess):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, targets = validate_data(self, X, y, dtype=float, y_numeric=True)
        return self._fit(rows, targets, targets[:, None], np.ones(len(rows)))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._mean(X)[:, 0]


@storable("gaussian-process-classifier", *_FITTED, "classes_")
class LengthScaleGPClassifier(ClassifierMixin, _GaussianProcess):
    """Regresses on an indicator of each class. A row's noise is divided by its class's weight."""

    def __init__(self, class_weight: dict | str | None = None) -> None:
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = compute_sample_weight(self.class_weight, labels)
        return self._fit(rows, codes, np.eye(len(self.classes_))[codes], weights)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return decision_values(self._mean(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return predicted_classes(self.decision_function(X), self.classes_)
