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
    feature_map : str, circuit, path or callable, default "angle"
        A named feature map or your own circuit, in any form that `QuantumKernel` takes.
    ansatz : str, circuit, path or callable, default "auto"
        The trainable circuit, as for `VariationalClassifier`.
    reps : int, optional
        The repetitions of a named feature map: 1 for angles and amplitudes, otherwise 2.
    depth : int or "auto", default 2
        The entangling layers of a named ansatz, or the uploads of one that re-uploads.
    entanglement : str, default "auto"
        Which qubits a named map couples, as for `QuantumKernel`.
    observables : str, SparsePauliOp or a list of them, optional
        What is read in place of each qubit's <Z>, such as ``["ZZI", "IIX"]``.
    input_layer : None or "tanh", optional
        A trained classical layer that makes the circuit's inputs from all the features.
    readout : "linear" or "first", default "linear"
        An affine function of each measured qubit's <Z>, or of the first one's.
    tol : float, default 1e-4
        In shares of the target's variance.
    optimizer : str, default "auto"
        The optimiser, as for `VariationalClassifier`.
    max_iter : int, default 200
        The most iterations of the optimiser.
    learning_rate : float, optional
        The optimiser's step size. By default, one that suits the optimiser.
    batch_size : int, optional
        The rows that are drawn for each step of "adam" or "sgd".
    n_iter_no_change : int, default 10
        Training stops once so many iterations have lowered the loss by less than `tol`.
    early_stopping : bool, default False
        Watch the loss on a held-out tenth of the rows, and keep the best weights.
    alpha : "auto" or float, default "auto"
        The L2 penalty on the classical layers, as for `VariationalClassifier`.
    bandwidth : "auto" or float, default "auto"
        Multiplies the scaled inputs. "auto" sets it from their spread.
    scaling : str or None, default "auto"
        How the columns are scaled, as for `QuantumSVC`.
    max_qubits : "auto" or int, default "auto"
        Features that do not fit on so many qubits are reduced by PCA.
    callback : callable, optional
        Called after each iteration with its number, the loss and the weights. True stops.
    warm_start : bool, default False
        Go on from the last fit's weights, with its scaling.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.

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
