"""The classical side's Gaussian process, with a circuit between the columns and its kernel."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from qverdict.backends import resolve
from qverdict.errors import check_choice
from qverdict.estimators.open_settings import is_auto
from qverdict.estimators.protocol import Description, Tags
from qverdict.models.classical.gaussian_process import (
    RADIAL_KERNELS,
    noise_for,
    posterior,
    radial_gram,
)
from qverdict.models.classical.least_squares import OneOutput
from qverdict.models.kernel.bandwidth import unit_bandwidth
from qverdict.models.kernel.model import KernelModel
from qverdict.preprocessing.feature_weights import hyperparameters
from qverdict.preprocessing.scaling import SCALED, Scaler
from qverdict.storable import storable
from qverdict.tuning.recipes import Recipe
from qverdict.tuning.search import RacingGrid

_FITTED = ("scaler_", "kernel_", "backend_", "centre_", "stretch_", "rows_")
_SHARPNESS = (0.04, 1.0)
"""At the first, the circuit hardly bends the columns. At the second, it turns them by a radian."""


@storable("projected-gaussian-process", *_FITTED, "coefficients_", "means_")
@dataclass(eq=False, repr=False, kw_only=True)
class ProjectedGPRegressor(KernelModel, OneOutput):
    """Gaussian process regression on each qubit's Bloch vector.

    The length scales, the noise and the choice of `outer_kernel` are those of the classical
    `LengthScaleGPRegressor`, so that the circuit alone can make the two differ. The columns are
    divided by their length scales and enter the circuit at the bandwidth of the given `sharpness`.
    The Bloch vectors are then stretched to the spread that those columns had.
    """

    feature_map: Any = "angle"
    kernel: str = "projected"
    outer_kernel: str = "rbf"
    sharpness: float = _SHARPNESS[0]

    model_tags = Tags("quantum", counterpart="gaussian-process")

    def tuning_recipe(self) -> Recipe:
        grid = RacingGrid({"outer_kernel": RADIAL_KERNELS, "sharpness": _SHARPNESS})
        return Recipe(grid, SCALED, prescaled={"scaling": None})

    @property
    def n_parameters_(self) -> int:
        return super().n_parameters_ + self.n_features_in_

    def describe(self) -> Description:
        check_is_fitted(self)
        return self._described(self.backend_)

    def _solve(
        self, X: np.ndarray, y: np.ndarray, centred: np.ndarray, weights: np.ndarray
    ) -> None:
        check_choice("outer_kernel", self.outer_kernel, RADIAL_KERNELS)
        self._resolved = self.resolved_params(X.shape[1])
        model = copy(self).set_params(**self._resolved)
        scaled = Scaler("standard" if is_auto(self.scaling) else self.scaling).fit_transform(X, y)
        factors, noise = hyperparameters(scaled, y, classes=False)
        self.scaler_ = model.fit_scaler(X, y, None, factors)
        inputs, self.kernel_ = self.scaler_.transform(X), model.make_kernel()
        self.kernel_.bandwidth = unit_bandwidth(self.kernel_, inputs) * self.sharpness**0.5
        vectors = self.kernel_.embed(inputs).reshape(len(X), -1)
        self.backend_, self.centre_ = resolve(self.backend).name, vectors.mean(axis=0)
        spreads = scaled.var(axis=0) @ factors**2, vectors.var(axis=0).sum()
        self.stretch_ = float(np.sqrt(spreads[0] / (spreads[1] or 1.0)))
        rows, noise = (vectors - self.centre_) * self.stretch_, noise_for(self.outer_kernel, noise)
        support, self.coefficients_ = posterior(self.outer_kernel, rows, centred, noise, weights)
        self.rows_ = rows[support]

    def _centred_outputs(self, X: np.ndarray) -> np.ndarray:
        # The coefficients cancel each other on `rows_` alone, so no back end measures those again.
        kernel = copy(self.kernel_).set_params(backend=self.backend)
        vectors = kernel.embed(self.scaler_.transform(X)).reshape(len(X), -1)
        rows = (vectors - self.centre_) * self.stretch_
        return radial_gram(self.outer_kernel, rows, self.rows_) @ self.coefficients_
