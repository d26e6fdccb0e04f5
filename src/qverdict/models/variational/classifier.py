"""The variational quantum classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qverdict.backends import resolve
from qverdict.errors import InputError, check_choice
from qverdict.models.probabilistic import ProbabilisticClassifierMixin
from qverdict.models.variational.assembly import Parts
from qverdict.models.variational.base import VariationalModel
from qverdict.models.variational.readouts import LinearReadout, ParityReadout
from qverdict.storable import storable
from qverdict.training.training_set import ClassWeight, training_set


@storable("variational-classifier", *VariationalModel.FITTED, "classes_")
@dataclass(eq=False, repr=False, kw_only=True)
class VariationalClassifier(ProbabilisticClassifierMixin, VariationalModel):
    """A feature map, a trainable ansatz and a read-out, fitted by cross-entropy.

    By default each feature has a qubit, up to 128, and enters twice as w x + b. For McRae and
    Hilke's classifier, use ``VariationalClassifier("zz", "ry_rz", depth=3, readout="parity",
    optimizer="spsa", learning_rate=4, max_iter=100, scaling=None, bandwidth=1)``.

    Parameters
    ----------
    feature_map : str, circuit, path or callable, default "angle"
        As for `QuantumKernel`. If your circuit has weights beside its inputs and `ansatz` is
        "auto", it is the whole model.
    ansatz : str, circuit, path or callable, default "auto"
        "scaled_reuploading" is the feature map on w x + b, again after each layer of CZ; "auto" is
        that for an angle encoding. "real_amplitudes" has RY and CX, and is "auto" otherwise.
        "ry_rz" has RY, RZ and CZ, and "reuploading" the feature map before each such layer.
        "strongly_entangling" has general rotations and rings of CX. "convolutional" filters and
        pools. Or your own circuit, file or function of the number of qubits: its parameters are
        weights. A `ParametricCircuit`, or a circuit with inputs named x, is the whole model.
    reps : int, optional
        Repetitions of a named feature map: 1 for angles and amplitudes, otherwise 2.
    depth : int or "auto", default 2
        Entangling layers of a named ansatz, or uploads of one that re-uploads. "auto" is 3, and a
        comparison also tries 6.
    entanglement : str, default "auto"
        As for `QuantumKernel`, in the feature map and the ansatz.
    readout : "linear", "first" or "parity", default "linear"
        A trained softmax over each measured qubit's <Z>; the same over as few as the classes need,
        one for two; or the outcome's parity (for more classes, its value modulo their number).
    observables : str, SparsePauliOp or a list of them, optional
        What the softmax reads in place of <Z>, such as ``["ZZI", "IIX"]``.
    input_layer : None or "tanh", optional
        A trained classical layer that makes the circuit's inputs from all the features.
    optimizer : "auto", "lbfgs", "adam", "sgd", "spsa" or "cobyla", default "auto"
        "auto" is L-BFGS on all rows where the back end has adjoint gradients, and otherwise Adam
        on batches of 32 with parameter shift.
    max_iter : int, default 200
        The most iterations of the optimiser.
    learning_rate : float, optional
        The optimiser's step size. By default, one that suits the optimiser.
    batch_size : int, optional
        Rows drawn for each step of "adam" or "sgd".
    tol : float, default 0.001
        Training stops once `n_iter_no_change` iterations have lowered the loss by less than this.
    n_iter_no_change : int, default 10
        The number of those iterations. Noisy losses, SPSA and COBYLA run on to `max_iter`.
    early_stopping : bool, default False
        Watch the loss on a held-out tenth of the rows instead, and keep the best weights.
    alpha : "auto" or float, default "auto"
        The L2 penalty on the classical layers, as 1/C in `LogisticRegression`; the w of w x + b
        bear ten times as much. "auto" is 0.1; a comparison tunes it.
    bandwidth : "auto" or float, default "auto"
        Multiplies the scaled inputs. "auto" sets it from their spread.
    scaling : str or None, default "auto"
        How the columns are scaled, as for `QuantumSVC`.
    class_weight : dict or "balanced", optional
        The weight of each class in the loss, as in scikit-learn.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.
    max_qubits : "auto" or int, default "auto"
        Features beyond this are reduced by PCA. "auto" is 128 for a shallow ansatz of CZ with the
        linear read-out, and otherwise 8; a back end may lower it.
    callback : callable, optional
        Called after each iteration with its number, the loss and the weights. True stops.
    warm_start : bool, default False
        Go on from the last fit's weights, with its scaling and classes.

    Attributes
    ----------
    weights_ : ndarray
        The circuit's weights, then the read-out's, then the input layer's.
    circuit_ : ParametricCircuit
    gradient_variance_ : float
        Of a derivative at random weights. Below 0.001, `fit` gives a `BarrenPlateauWarning`.
    loss_history_, validation_history_ : list of float
        An entry for each iteration of the last `fit`.
    classes_, bandwidth_, n_qubits_, explained_variance_, backend_, cost_, n_iter_
        As for `QuantumSVC`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import VariationalClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> VariationalClassifier().fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    class_weight: ClassWeight = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and labels `y` of any type."""
        data = training_set(self, X, y, sample_weight, reset=not self._resuming)
        if self._resuming and not np.array_equal(data.classes, self.classes_):
            raise InputError(f"A warm start needs the same classes as before: {self.classes_}.")
        self.classes_ = data.classes
        return self._fit(data)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Return log-probabilities, of shape (n_rows, n_classes)."""
        values, weights = self._measured(X)
        return self.readout_.log_probabilities(values, weights).T

    def _readout(self, parts: Parts, n_classes: int, penalty: float) -> Any:
        check_choice("readout", self.readout, ("linear", "first", "parity"))
        n_qubits = parts.circuit.program.n_qubits
        if self.readout != "parity":
            return LinearReadout(n_qubits, n_classes, penalty, parts.observables)
        if self.observables is not None or parts.circuit.observables:
            raise InputError("readout='parity' takes no observables. Use readout='linear'.")
        resolve(self.backend).check_fits(parts.circuit, "outcomes")
        return ParityReadout(n_qubits, n_classes, parts.circuit.measured)
