"""A Gaussian process with a length scale for each feature."""

from functools import partial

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
RADIAL_KERNELS = ("rbf", "matern", "exponential")
"""From smooth to rough. The last two are Matérn's kernels of order 3/2 and 1/2."""
_NOISE_IF_ROUGH = 0.25
"""The length scales and the noise are fitted for the RBF kernel. A rough kernel explains much of
that noise itself, and so keeps only this share of it."""


def radial_gram(kernel: str, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return one of `RADIAL_KERNELS`, for rows that were divided by their length scales."""
    if kernel == "rbf":
        return gaussian_kernel(X, Y)
    distances = np.sqrt(squared_distances(X, Y).clip(0))
    if kernel == "exponential":
        return decayed(distances, 0.5, out=distances)
    distances *= np.sqrt(3)
    return (1 + distances) * decayed(distances, 1.0)


def noise_for(kernel: str, noise_of_rbf: float) -> float:
    return noise_of_rbf if kernel == "rbf" else noise_of_rbf * _NOISE_IF_ROUGH


def posterior(
    kernel: str, rows: np.ndarray, centred: np.ndarray, noise: float, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the rows that the posterior mean rests on, and their coefficients.

    A row's noise is divided by its weight.
    """
    if len(rows) <= EXACT_KERNEL_ROWS:
        system = radial_gram(kernel, rows, rows).T
        np.fill_diagonal(system, 1 + noise / weights)
        factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
        return np.arange(len(rows)), cho_solve(factor, centred, check_finite=False)
    landmarks = np.random.default_rng(0).choice(len(rows), LANDMARKS, replace=False)
    gram = LowRankGram.of(partial(radial_gram, kernel), rows, landmarks)
    system, moments = noise * np.eye(gram.features.shape[1]), 0
    for part in gen_batches(len(rows), BATCH):
        roots = np.sqrt(weights[part, None])
        block = gram.features[part] * roots
        system += block.T @ block
        moments += block.T @ (centred[part] * roots)
    return gram.landmarks, gram.projection @ np.linalg.solve(system, moments)


class _GaussianProcess(LeastSquaresModel):
    """The posterior mean, for standardised columns.

    scikit-learn's own keeps a matrix of rows² for each feature, and has no low-rank form.
    """

    kernel: str

    def tuning_recipe(self) -> Recipe:
        kernels = {"kernel": RADIAL_KERNELS} if self.kernel == "rbf" else {}
        return Recipe(RacingGrid(kernels), SCALED)

    @property
    def n_parameters_(self) -> int:
        return super().n_parameters_ + self.weights_.size

    def _solve(
        self, X: np.ndarray, y: np.ndarray, centred: np.ndarray, weights: np.ndarray
    ) -> None:
        self.weights_, noise = hyperparameters(X, y, is_classifier(self))
        self.noise_, rows = noise_for(self.kernel, noise), X * self.weights_
        support, self.coefficients_ = posterior(self.kernel, rows, centred, self.noise_, weights)
        self.rows_ = rows[support]

    def _centred_outputs(self, X: np.ndarray) -> np.ndarray:
        return radial_gram(self.kernel, X * self.weights_, self.rows_) @ self.coefficients_


@storable("gaussian-process-regressor", *_FITTED)
class LengthScaleGPRegressor(OneOutput, _GaussianProcess):
    def __init__(self, kernel: str = "rbf") -> None:
        self.kernel = kernel


@storable("gaussian-process-classifier", *_FITTED, "classes_")
class LengthScaleGPClassifier(OnIndicators, _GaussianProcess):
    def __init__(self, class_weight: dict | str | None = None, kernel: str = "rbf") -> None:
        self.class_weight = class_weight
        self.kernel = kernel
