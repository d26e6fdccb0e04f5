"""The variational quantum regressor."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from qverdict.backends import Backend
from qverdict.circuits.ansatzes import Ansatz
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.errors import check_choice
from qverdict.models.variational.assembly import Parts
from qverdict.models.variational.base import VariationalModel
from qverdict.models.variational.readouts import RegressionReadout
from qverdict.storable import storable
from qverdict.training.loop import Callback
from qverdict.training.training_set import (
    centre_and_spread,
    training_set,
)


@storable("variational-regressor", *VariationalModel.FITTED, "centre_", "spread_")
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

    _ALPHAS = (0.1, 0.005)

    def __init__(
        self,
        feature_map: FeatureMap = "angle",
        ansatz: Ansatz = "auto",
        *,
        reps: int | None = None,
        depth: int | str = 2,
        entanglement: str = "auto",
        readout: str = "linear",
        observables: Any = None,
        input_layer: str | None = None,
        optimizer: str = "auto",
        max_iter: int = 200,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        tol: float = 1e-4,
        n_iter_no_change: int = 10,
        early_stopping: bool = False,
        alpha: float | str = "auto",
        bandwidth: str | float | ArrayLike = "auto",
        scaling: str | None = "auto",
        max_qubits: int | str = "auto",
        callback: Callback | None = None,
        warm_start: bool = False,
        backend: Backend | str | None = None,
        random_state: int | str | None = "auto",
    ) -> None:
        self.feature_map = feature_map
        self.ansatz = ansatz
        self.reps = reps
        self.depth = depth
        self.entanglement = entanglement
        self.readout = readout
        self.observables = observables
        self.input_layer = input_layer
        self.optimizer = optimizer
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.early_stopping = early_stopping
        self.alpha = alpha
        self.bandwidth = bandwidth
        self.scaling = scaling
        self.max_qubits = max_qubits
        self.callback = callback
        self.warm_start = warm_start
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and a number `y` for each row."""
        data = training_set(self, X, y, sample_weight, reset=not self._resuming)
        if not self._resuming:
            self.centre_, self.spread_ = centre_and_spread(data.y, data.weights)
        return self._fit(replace(data, y=(data.y - self.centre_) / self.spread_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """In the target's units."""
        values, weights = self._measured(X)
        return self.readout_.predictions(values, weights) * self.spread_ + self.centre_

    def _readout(self, parts: Parts, n_classes: int, penalty: float) -> Any:
        check_choice("readout", self.readout, ("linear", "first"))
        return RegressionReadout(parts.circuit.program.n_qubits, 1, penalty, parts.observables)
