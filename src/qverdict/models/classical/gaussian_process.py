"""A Gaussian process with a length scale for each feature."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import is_classifier
from sklearn.utils import gen_batches

from qverdict.limits import EXACT_KERNEL_ROWS, LANDMARKS
from qverdict.models.classical.least_squares import (
    BATCH,
    LeastSquaresModel,
    OneOutput,
    OnIndicators,
)
from qverdict.preprocessing.feature_weights import hyperparameters
from qverdict.preprocessing.scaling import SCALED
from qverdict.solvers.low_rank import LowRankGram
from qverdict.stats.length_scales import gaussian_kernel
from qverdict.storable import storable
from qverdict.tuning.recipes import Recipe

_FITTED = ("weights_", "noise_", "rows_", "coefficients_", "means_")


class _GaussianProcess(LeastSquaresModel):
    """The posterior mean, for standardised columns. A row's noise is divided by its weight.

    scikit-learn's own keeps a matrix of rows² for each feature, and has no low-rank form.
    """

    def tuning_recipe(self) -> Recipe:
        return Recipe(scalings=SCALED)

    def _solve(
        self, X: np.ndarray, y: np.ndarray, centred: np.ndarray, weights: np.ndarray
    ) -> None:
        self.weights_, self.noise_ = hyperparameters(X, y, is_classifier(self))
        rows = X * self.weights_
        if len(rows) <= EXACT_KERNEL_ROWS:
            system = gaussian_kernel(rows, rows).T
            np.fill_diagonal(system, 1 + self.noise_ / weights)
            factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
            self.rows_, self.coefficients_ = rows, cho_solve(factor, centred, check_finite=False)
            return
        landmarks = np.random.default_rng(0).choice(len(rows), LANDMARKS, replace=False)
        gram = LowRankGram.of(gaussian_kernel, rows, landmarks)
        system, moments = self.noise_ * np.eye(gram.features.shape[1]), 0
        for part in gen_batches(len(rows), BATCH):
            roots = np.sqrt(weights[part, None])
            block = gram.features[part] * roots
            system += block.T @ block
            moments += block.T @ (centred[part] * roots)
        self.rows_ = rows[landmarks]
        self.coefficients_ = gram.projection @ np.linalg.solve(system, moments)

    def _centred_outputs(self, X: np.ndarray) -> np.ndarray:
        return gaussian_kernel(X * self.weights_, self.rows_) @ self.coefficients_


@storable("gaussian-process-regressor", *_FITTED)
class LengthScaleGPRegressor(OneOutput, _GaussianProcess):
    pass


@storable("gaussian-process-classifier", *_FITTED, "classes_")
class LengthScaleGPClassifier(OnIndicators, _GaussianProcess):
    def __init__(self, class_weight: dict | str | None = None) -> None:
        self.class_weight = class_weight
