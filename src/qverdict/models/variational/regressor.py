"""The variational quantum regressor."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from qverdict.errors import check_choice
from qverdict.models.variational.assembly import Parts
from qverdict.models.variational.base import VariationalModel
from qverdict.models.variational.readouts import RegressionReadout
from qverdict.storable import storable
from qverdict.training.training_set import centre_and_spread, training_set


@storable("variational-regressor", *VariationalModel.FITTED, "centre_", "spread_")
@dataclass(eq=False, repr=False, kw_only=True)
class VariationalRegressor(RegressorMixin, VariationalModel):
    """A feature map, a trainable ansatz and a linear read-out, fitted by squared error.

    The target is standardised inside, and predictions are in its own units.

    Parameters
    ----------
    feature_map, ansatz, reps, depth, entanglement, observables, input_layer
        As for `VariationalClassifier`.
    readout : {"linear", "first"}, default "linear"
        An affine function of each measured qubit's <Z>, or of the first one's.
    tol : float, default 1e-4
        In shares of the target's variance.
    optimizer, max_iter, learning_rate, batch_size, n_iter_no_change, early_stopping, alpha
        As for `VariationalClassifier`.
    bandwidth, scaling, max_qubits, callback, warm_start, backend, random_state
        As for `VariationalClassifier`.

    Attributes
    ----------
    centre_, spread_ : float
        The target's mean and standard deviation.
    weights_, circuit_, gradient_variance_, loss_history_, validation_history_, bandwidth_
        As for `VariationalClassifier`.
    n_qubits_, explained_variance_, backend_, cost_, n_iter_
        As for `QuantumSVC`.

    Examples
    --------
    >>> from qverdict import VariationalRegressor
    >>> X, y = [[x] for x in range(40)], [100 + (x - 20) ** 2 for x in range(40)]
    >>> VariationalRegressor().fit(X, y).score(X, y) > 0.95
    True
    """

    tol: float = 1e-4

    _ALPHAS = (0.1, 0.005)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and a number `y` for each row."""
        data = training_set(self, X, y, sample_weight, reset=not self._resuming)
        if not self._resuming:
            self.centre_, self.spread_ = centre_and_spread(data.y, data.weights)
        return self._fit(replace(data, y=(data.y - self.centre_) / self.spread_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return a value for each row, in the target's units."""
        values, weights = self._measured(X)
        return self.readout_.predictions(values, weights) * self.spread_ + self.centre_

    def _readout(self, parts: Parts, n_classes: int, penalty: float) -> Any:
        check_choice("readout", self.readout, ("linear", "first"))
        return RegressionReadout(parts.circuit.program.n_qubits, 1, penalty, parts.observables)
