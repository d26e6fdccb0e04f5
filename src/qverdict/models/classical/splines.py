"""An additive model: the sum of a smooth curve in each feature, as penalised B-splines."""

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.linalg import solve
from sklearn.utils import gen_batches

from qverdict.models.classical.least_squares import (
    BATCH,
    LeastSquaresModel,
    OneOutput,
    OnIndicators,
)
from qverdict.storable import storable
from qverdict.tuning.recipes import Recipe
from qverdict.tuning.search import RacingGrid

_FITTED = ("columns_", "lows_", "spans_", "coefficients_", "means_")
_MOST_COLUMNS = 64
_ALL_SPLINES = 320
_SPLINES_PER_COLUMN = 5, 32
_SHRINKAGE = 0.01
"""The penalty on the size of a curve, as a share of that on its bends."""


class _Splines(LeastSquaresModel):
    """Least squares with a penalty `alpha` on each curve's bends (Eilers and Marx, 1996).

    A curve is constant beyond its training range. Of a wide table, only the columns that explain
    most on their own are used. scikit-learn's `SplineTransformer` before `Ridge` would penalise
    only the curves' size, and would need a search over the number of knots too.
    """

    alpha: float

    def tuning_recipe(self) -> Recipe:
        alphas = {"alpha": (1.0, 30.0, 0.03, 1000.0)} if self.alpha == 1 else {}
        return Recipe(RacingGrid(alphas), ("standard", "log", "periodic"))

    def _solve(
        self, X: np.ndarray, y: np.ndarray, centred: np.ndarray, weights: np.ndarray
    ) -> None:
        self.columns_ = _most_telling(X, centred * weights[:, None])
        self.lows_, spans = X.min(axis=0)[self.columns_], np.ptp(X, axis=0)[self.columns_]
        self.spans_ = np.where(spans > 0, spans, 1.0)
        size = int(np.clip(_ALL_SPLINES // len(spans), *_SPLINES_PER_COLUMN))
        bends = np.diff(np.eye(size), 2, axis=0)
        penalty = self.alpha * (bends.T @ bends + _SHRINKAGE * np.eye(size))
        system, moments = np.kron(np.eye(len(spans)), penalty), 0
        for part in gen_batches(len(X), BATCH):
            basis = self._basis(X[part], size).toarray()
            weighted = basis.T * weights[part]
            system += weighted @ basis
            moments += weighted @ centred[part]
        self.coefficients_ = solve(system, moments, assume_a="pos", check_finite=False)

    def _basis(self, X: np.ndarray, size: int) -> sparse.sparray:
        """Return `size` cubic B-splines of each column, side by side."""
        places = ((X[:, self.columns_] - self.lows_) / self.spans_).clip(0, 1)
        knots = np.arange(-3, size + 1) / (size - 3)
        return BSpline.design_matrix(places.ravel(), knots, 3, True).reshape(len(X), -1)

    def _centred_outputs(self, X: np.ndarray) -> np.ndarray:
        return self._basis(X, len(self.coefficients_) // len(self.columns_)) @ self.coefficients_


def _most_telling(X: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the columns across whose quartiles the centred `targets` differ most."""
    if X.shape[1] <= _MOST_COLUMNS:
        return np.arange(X.shape[1])
    quartiles = sum(edge < X for edge in np.quantile(X[:BATCH], [0.25, 0.5, 0.75], axis=0))
    explained = sum(
        ((targets.T @ inside) ** 2).sum(axis=0) / np.maximum(inside.sum(axis=0), 1)
        for inside in (np.equal(quartiles, k) for k in range(4))
    )
    return np.sort(np.argsort(-np.asarray(explained), kind="stable")[:_MOST_COLUMNS])


@storable("spline-regressor", *_FITTED)
class SplineRegressor(OneOutput, _Splines):
    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha


@storable("spline-classifier", *_FITTED, "classes_")
class SplineClassifier(OnIndicators, _Splines):
    def __init__(self, alpha: float = 1.0, class_weight: dict | str | None = None) -> None:
        self.alpha = alpha
        self.class_weight = class_weight
