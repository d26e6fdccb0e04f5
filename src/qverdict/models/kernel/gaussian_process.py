"""What scikit-learn's Gaussian processes ask of a kernel."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Hyperparameter, Kernel

from qverdict.backends import metered, resolve

_STEP = 1e-5


class GaussianProcessKernel(Kernel):
    """A mixin that offers a kernel's bandwidth as the hyperparameter of a Gaussian process."""

    bandwidth: Any
    bandwidth_bounds: Any
    backend: Any

    # As an estimator, it is equal to itself alone.
    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        """The base class would search `dir`, which on an estimator reads this property again."""
        return [self.hyperparameter_bandwidth]

    @property
    def hyperparameter_bandwidth(self) -> Hyperparameter:
        return Hyperparameter(
            "bandwidth", "numeric", self.bandwidth_bounds, np.size(self.bandwidth)
        )

    def diag(self, X: ArrayLike) -> np.ndarray:
        """Return each row's kernel with itself. Noise can make it less than 1."""
        rows = np.asarray(X)
        if resolve(self.backend).is_exact:
            return np.ones(len(rows))
        return np.array([self(row[None])[0, 0] for row in rows])

    def is_stationary(self) -> bool:
        return False

    def bandwidth_gradient(self, X: ArrayLike, Y: ArrayLike | None) -> np.ndarray:
        """Differentiate by central differences of exact values, whatever the back end."""
        if Y is not None:
            raise ValueError("The gradient can only be evaluated when Y is None.")
        exact = copy(self).set_params(backend=None)
        theta, n_rows = exact.theta, len(np.asarray(X))
        gradient = np.empty((n_rows, n_rows, len(theta)))
        with metered(alone=True):
            for k, step in enumerate(_STEP * np.eye(len(theta))):
                exact.theta = theta + step
                above, exact.theta = exact(X), theta - step
                gradient[:, :, k] = (above - exact(X)) / (2 * _STEP)
        return gradient
