"""A regressor and a classifier from any model that fits several outputs by least squares."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.estimators.decisions import decision_values, predicted_classes
from qverdict.estimators.protocol import NativeModel
from qverdict.metrics import Predictions, Response
from qverdict.tuning.recipes import Tunable

BATCH = 2_048


class LeastSquaresModel(NativeModel, Tunable, BaseEstimator):
    coefficients_: np.ndarray

    def _solve(
        self, X: np.ndarray, y: np.ndarray, centred: np.ndarray, weights: np.ndarray
    ) -> None:
        """Fit to `centred`, which has a column for each output. `y` has values or class codes."""
        raise NotImplementedError

    def _centred_outputs(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @property
    def n_parameters_(self) -> int:
        return self.coefficients_.size + self.means_.size

    def _fit(self, X: np.ndarray, y: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self:
        self.means_ = np.average(targets, axis=0, weights=weights)
        self._solve(X, y, targets - self.means_, weights)
        return self

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, reset=False)
        parts = gen_batches(len(rows), BATCH)
        return np.vstack([self._centred_outputs(rows[part]) for part in parts]) + self.means_


class OneOutput(RegressorMixin, LeastSquaresModel):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, targets = validate_data(self, X, y, dtype=float, y_numeric=True)
        return self._fit(rows, targets, targets[:, None], np.ones(len(rows)))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._outputs(X)[:, 0]


class OnIndicators(ClassifierMixin, LeastSquaresModel):
    """Regresses on an indicator of each class, as `RidgeClassifier` does."""

    class_weight: Any

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = compute_sample_weight(self.class_weight, labels)
        return self._fit(rows, codes, np.eye(len(self.classes_))[codes], weights)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return decision_values(self._outputs(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.respond(X, "labels").labels

    def respond(self, X: ArrayLike, response: Response) -> Predictions:
        values = self.decision_function(X)
        return Predictions(predicted_classes(values, self.classes_), values)
