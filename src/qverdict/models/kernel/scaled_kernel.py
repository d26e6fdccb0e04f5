"""A quantum kernel that scales and reduces a table by itself, for a head that takes a matrix."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.estimators.open_settings import is_auto
from qverdict.estimators.protocol import Description, Tags
from qverdict.models.kernel.bandwidth import unit_bandwidth
from qverdict.models.kernel.model import KernelModel
from qverdict.storable import storable


@storable("scaled-kernel", "scaler_", "kernel_", "rows_")
@dataclass(eq=False, repr=False)
class ScaledKernel(TransformerMixin, KernelModel):
    """Turns rows into their kernel with the fitted rows. The parameters are `QuantumSVC`'s."""

    model_tags = Tags("quantum", quadratic=True)
    n_parameters_ = 0

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        rows = validate_data(self, X, dtype=float)
        self._resolved = self.resolved_params(rows.shape[1])
        model = copy(self).set_params(**self._resolved)
        self.scaler_ = model.fit_scaler(rows, np.zeros(len(rows)), None)
        inputs, self.kernel_ = self.scaler_.transform(rows), model.make_kernel()
        is_open = is_auto(self.bandwidth)
        self.kernel_.bandwidth = unit_bandwidth(self.kernel_, inputs) if is_open else self.bandwidth
        if not is_auto(self.gamma):
            self.kernel_.set_params(gamma=self.gamma)
        self.rows_ = self.kernel_.embed(inputs)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        return self.fit(X).kernel_.between(self.rows_)

    def transform(self, X: ArrayLike) -> np.ndarray:
        inputs, kernel = self._inputs(X), copy(self.kernel_).set_params(backend=self.backend)
        return kernel.between(kernel.embed(inputs), self.rows_)

    def describe(self) -> Description:
        check_is_fitted(self, "rows_")
        found = self.kernel_.describe(self._n_inputs)
        return replace(found, inputs=self._inputs, runnable=None)
