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
from qverdict.stats.kernels import decayed, squared_distances
from qverdict.stats.length_scales import gaussian_kernel
from qverdict.storable import storable
from qverdict.tuning.recipes import Recipe
from qverdict.tuning.search import RacingGrid

_FITTED = ("weights_", "noise_", "rows_", "coefficients_", "means_")
_KERNELS = ("rbf", "matern", "exponential")
"""From smooth to rough. The last two are Matérn's kernels of order 3/2 and 1/2."""
_NOISE_IF_ROUGH = 0.25
"""The length scales and the noise are fitted for the RBF kernel. A rough kernel explains much of
that noise itself, and so keeps only this share of it."""


class _GaussianProcess(LeastSquaresModel):
    """The posterior mean, for standardised columns. A row's noise is divided by its weight.

    scikit-learn's own keeps a matrix of rows² for each feature, and has no low-rank form.
    """

    kernel: str

    def tuning_recipe(self) -> Recipe:
        return Recipe(RacingGrid({"kernel": _KERNELS} if self.kernel == "rbf" else {}), SCALED)

    @property
    def n_parameters_(self) -> int:
        return super().n_parameters_ + self.weights_.size

    def _gram(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        if self.kernel == "rbf":
            return gaussian_kernel(X, Y)
        distances = np.sqrt(squared_distances(X, Y).clip(0))
        if self.kernel == "exponential":
            return decayed(distances, 0.5, out=distances)
        distances *= np.sqrt(3)
        return (1 + distances) * decayed(distances, 1.0)

    def _solve(
        self, X: np.ndarray, y: np.ndarray, centred: np.ndarray, weights: np.ndarray
    ) -> None:
        self.weights_, self.noise_ = hyperparameters(X, y, is_classifier(self))
        if self.kernel != "rbf":
            self.noise_ *= _NOISE_IF_ROUGH
        rows = X * self.weights_
        if len(rows) <= EXACT_KERNEL_ROWS:
            system = self._gram(rows, rows).T
            np.fill_diagonal(system, 1 + self.noise_ / weights)
            factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
            self.rows_, self.coefficients_ = rows, cho_solve(factor, centred, check_finite=False)
            return
        landmarks = np.random.default_rng(0).choice(len(rows), LANDMARKS, replace=False)
        gram = LowRankGram.of(self._gram, rows, landmarks)
        system, moments = self.noise_ * np.eye(gram.features.shape[1]), 0
        for part in gen_batches(len(rows), BATCH):
            roots = np.sqrt(weights[part, None])
            block = gram.features[part] * roots
            system += block.T @ block
            moments += block.T @ (centred[part] * roots)
        self.rows_ = rows[gram.landmarks]
        self.coefficients_ = gram.projection @ np.linalg.solve(system, moments)

    def _centred_outputs(self, X: np.ndarray) -> np.ndarray:
        return self._gram(X * self.weights_, self.rows_) @ self.coefficients_


@storable("gaussian-process-regressor", *_FITTED)
class LengthScaleGPRegressor(OneOutput, _GaussianProcess):
    def __init__(self, kernel: str = "rbf") -> None:
        self.kernel = kernel


@storable("gaussian-process-classifier", *_FITTED, "classes_")
class LengthScaleGPClassifier(OnIndicators, _GaussianProcess):
    def __init__(self, class_weight: dict | str | None = None, kernel: str = "rbf") -> None:
        self.class_weight = class_weight
        self.kernel = kernel
