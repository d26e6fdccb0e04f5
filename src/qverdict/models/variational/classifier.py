"""The variational quantum classifier."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from sklearn.base import BaseEstimator, clone
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.backends import Backend, metered, resolve
from qverdict.backends.protocol import Prepared
from qverdict.circuits.ansatzes import Ansatz, trainable_circuit
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.separable import without_entanglement
from qverdict.engine.expectations import check_fits
from qverdict.errors import InputError, check_choice, check_positive
from qverdict.limits import MEMORY_BUDGET
from qverdict.metrics import Predictions, Response
from qverdict.models.capabilities import Capabilities, drawn
from qverdict.models.decisions import decision_values, predicted_classes
from qverdict.models.kernel.bandwidth import fit_scaler, qubit_budget, unit_bandwidth
from qverdict.models.kernel.fidelity import QuantumKernel, checked_bandwidth
from qverdict.models.open_settings import fill, is_open
from qverdict.models.search import RacingGrid, Search
from qverdict.models.variational.readouts import LinearReadout, ParityReadout
from qverdict.preprocessing.scaling import SCALED
from qverdict.records.comparison import Drawing
from qverdict.stats.sampling import stratified_folds
from qverdict.storable import storable
from qverdict.training.loop import Callback, Training
from qverdict.training.optimisers import Objective
from qverdict.training.training_set import (
    ClassWeight,
    OneHotClassifierMixin,
    TrainingSet,
    draw_seed,
    training_set,
)

USUAL_QUBITS = 5

_SHIFT_BATCH = 32
_PREDICTION_BATCH = 8_192


@storable(
    "variational-classifier",
    "seed_",
    "scaler_",
    "circuit_",
    "n_qubits_",
    "bandwidth_",
    "classes_",
    "explained_variance_",
    "readout_",
    "weights_",
    "loss_history_",
    "validation_history_",
    "n_iter_",
    "backend_",
    "cost_",
)
class VariationalClassifier(OneHotClassifierMixin, Capabilities, BaseEstimator):
    """A feature map, a trainable ansatz and a read-out, fitted by cross-entropy.

    For McRae and Hilke's classifier, use ``VariationalClassifier("zz", "ry_rz", depth=3,
    readout="parity", optimizer="spsa", learning_rate=4, max_iter=100, scaling=None, bandwidth=1)``.

    Parameters
    ----------
    feature_map : {"angle", "zz", "z", "pauli"} or QuantumCircuit, default "angle"
    ansatz : {"auto", "real_amplitudes", "ry_rz", "reuploading"} or a circuit, default "auto"
        RY layers with CX; RY and RZ layers with CZ; or the feature map again before each of those
        layers. "auto" is the first, and a comparison also tries the last.
        All of a Qiskit circuit's parameters are weights. A
        `ParametricCircuit` names its own inputs and weights, and replaces the feature map too.
    reps : int, optional
        Repetitions of a named feature map: 1 for "angle", otherwise 2.
    depth : int, default 2
        Entangling layers of a named ansatz.
    entanglement : str, default "linear"
        As for `QuantumKernel`, in the feature map and the ansatz.
    readout : {"linear", "parity"}, default "linear"
        A trained softmax over each qubit's <Z>; or the outcome's parity (for more than two
        classes, its value modulo their number).
    optimizer : {"auto", "lbfgs", "adam", "sgd", "spsa", "cobyla"}, default "auto"
        "auto" is L-BFGS on all rows where the back end has adjoint gradients, and otherwise Adam
        on batches of 32 with parameter shift.
    max_iter : int, default 200
    learning_rate : float, optional
    batch_size : int, optional
        Rows drawn for each step of "adam" or "sgd".
    tol, n_iter_no_change : float and int, default 1e-3 and 10
        Training stops when so many iterations have lowered the loss by less than `tol`. Noisy
        losses, SPSA and COBYLA run on to `max_iter`.
    early_stopping : bool, default False
        Watch the loss on a held-out tenth of the rows instead, and keep the best weights.
    alpha : float, default 0.1
        The L2 penalty on the linear read-out, as 1/C in `LogisticRegression`.
    bandwidth, scaling, class_weight, backend, random_state
        As for `QuantumSVC`, except that "auto" sets the bandwidth from the inputs' spread.
    max_qubits : "auto" or int, default "auto"
        Features beyond this are reduced by PCA. "auto" is 5, or less if the back end says so.
    callback : callable, optional
        Called after each iteration with its number, the loss and the weights. True stops.
    warm_start : bool, default False
        Go on from the last fit's weights, with its scaling and classes.

    Attributes
    ----------
    weights_ : ndarray
        The circuit's weights, and then the read-out's.
    circuit_ : ParametricCircuit
    loss_history_, validation_history_ : list of float
        An entry for each iteration of the last `fit`.
    classes_, bandwidth_, n_qubits_, explained_variance_, backend_, cost_, n_iter_

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> VariationalClassifier().fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    family = "quantum"
    trains_circuit = True

    def __init__(
        self,
        feature_map: FeatureMap = "angle",
        ansatz: Ansatz = "auto",
        *,
        reps: int | None = None,
        depth: int = 2,
        entanglement: str = "linear",
        readout: str = "linear",
        optimizer: str = "auto",
        max_iter: int = 200,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        tol: float = 1e-3,
        n_iter_no_change: int = 10,
        early_stopping: bool = False,
        alpha: float = 0.1,
        bandwidth: str | float | ArrayLike = "auto",
        scaling: str | None = "auto",
        max_qubits: int | str = "auto",
        class_weight: ClassWeight = None,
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
        self.class_weight = class_weight
        self.callback = callback
        self.warm_start = warm_start
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_features) and labels `y` of any type."""
        backend, resuming = resolve(self.backend), self.warm_start and hasattr(self, "weights_")
        data = training_set(self, X, y, sample_weight, reset=not resuming)
        self.seed_ = draw_seed(self.random_state)
        if not resuming:
            self._set_up(data)
        elif not np.array_equal(data.classes, self.classes_):
            raise InputError(f"A warm start needs the same classes as before: {self.classes_}.")
        data = replace(data, X=self.scaler_.transform(data.X) * self.bandwidth_)
        backend.rehearse(lambda cheap: copy(self).set_params(callback=None)._train(data, cheap))
        with metered() as meter:
            self._train(data, backend)
        self.backend_, self.cost_ = backend.name, meter.total
        return self

    def make_kernel(self) -> QuantumKernel:
        """The fidelity kernel of the feature map, from which the bandwidth is judged."""
        reps = self.reps if self.reps is not None else 1 if self.feature_map == "angle" else 2
        return QuantumKernel(self.feature_map, reps, self.entanglement, backend=self.backend)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "loss_history_")
        inputs = self.scaler_.transform(validate_data(self, X, dtype=float, reset=False))
        run = resolve(self.backend).prepare(self.circuit_, self.seed_)
        angles, own = np.split(self.weights_, [len(self.circuit_.weights)])
        values = [
            run.readout(inputs[rows] * self.bandwidth_, self.readout_.observables).linearise(
                angles
            )[0]
            for rows in gen_batches(len(inputs), _PREDICTION_BATCH)
        ]
        return self.readout_.log_probabilities(np.concatenate(values), own).T

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Shape (n_rows, n_classes)."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Log-probabilities; with two classes, the log-odds of the second."""
        return decision_values(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return predicted_classes(self.decision_function(X), self.classes_)

    def scalings(self) -> tuple[str | None, ...]:
        return SCALED if self.scaling == "auto" else (None,)

    def search(self) -> Search:
        named = {"ansatz": ("real_amplitudes", "reuploading")} if is_open(self.ansatz) else {}
        # Training on shots is slow, so settings are trained exactly, and only tested on them.
        return RacingGrid(named, {"backend": None})

    def for_scaled_inputs(self) -> Self:
        return self.set_params(scaling=None) if self.scaling == "auto" else self

    def within(self, max_qubits: int) -> Self:
        return (
            fill(self, max_qubits=min(max_qubits, USUAL_QUBITS))
            if isinstance(self.ansatz, str)
            else self
        )

    def unentangled(self) -> Self:
        return self if self.entanglement == "none" else clone(self).set_params(entanglement="none")

    def respond(self, X: ArrayLike, response: Response) -> Predictions:
        logs = self.predict_log_proba(X)
        return Predictions(self.classes_[logs.argmax(axis=1)], decision_values(logs), np.exp(logs))

    def circuits(self) -> list[QuantumCircuit]:
        check_is_fitted(self, "loss_history_")
        weights = self.circuit_.weights
        trained = dict(zip(weights, self.weights_[: len(weights)], strict=True))
        return [self.circuit_.circuit.assign_parameters(trained, strict=False)]

    def drawing(self) -> Drawing:
        return drawn(self.circuit_.circuit)

    def backend_name(self) -> str:
        return self.backend_

    def loss_curve(self) -> list[float]:
        return self.loss_history_

    def _set_up(self, data: TrainingSet) -> None:
        check_choice("readout", self.readout, ("linear", "parity"))
        check_positive("alpha", self.alpha, or_zero=True)
        kernel, ansatz = (
            self.make_kernel(),
            "real_amplitudes" if is_open(self.ansatz) else self.ansatz,
        )
        if isinstance(ansatz, ParametricCircuit):
            budget = len(ansatz.inputs)
        else:
            most = (
                getattr(ansatz, "num_qubits", "auto")
                if self.max_qubits == "auto"
                else self.max_qubits
            )
            budget = qubit_budget(kernel, most, USUAL_QUBITS)
        self.scaler_ = fit_scaler(data.X, data.sample_weights, self.scaling, budget)
        inputs = self.scaler_.transform(data.X)
        if isinstance(ansatz, ParametricCircuit):
            if inputs.shape[1] != budget:
                raise InputError(
                    f"The circuit has {budget} inputs, and X {inputs.shape[1]} features."
                )
            self.circuit_ = without_entanglement(ansatz) if self.entanglement == "none" else ansatz
        else:
            encoder = kernel.circuit(inputs.shape[1])
            self.circuit_ = trainable_circuit(encoder, ansatz, self.depth, self.entanglement)
        self.n_qubits_ = self.circuit_.program.n_qubits
        check_fits(self.n_qubits_, getattr(resolve(self.backend), "memory", MEMORY_BUDGET))
        self.bandwidth_: Any = self.bandwidth
        if isinstance(self.bandwidth, str) and self.bandwidth == "auto":
            self.bandwidth_ = (
                1.0 if isinstance(ansatz, ParametricCircuit) else unit_bandwidth(kernel, inputs)
            )
        self.bandwidth_ = checked_bandwidth(self.bandwidth_, inputs.shape[1])[()]
        self.classes_, self.explained_variance_ = data.classes, self.scaler_.explained_variance_
        shape = self.n_qubits_, len(data.classes)
        self.readout_: LinearReadout | ParityReadout = (
            LinearReadout(*shape, self.alpha / data.weights.sum())
            if self.readout == "linear"
            else ParityReadout(*shape)
        )
        angles = np.random.default_rng(self.seed_).normal(size=len(self.circuit_.weights))
        self.weights_ = np.concatenate([angles, np.zeros(self.readout_.size)])

    def _train(self, data: TrainingSet, backend: Backend) -> None:
        rng, run = (
            np.random.default_rng([self.seed_, 1]),
            backend.prepare(self.circuit_, self.seed_),
        )
        optimizer, batch_size = self.optimizer, self.batch_size
        if optimizer == "auto":
            optimizer = "lbfgs" if backend.has_adjoint and batch_size is None else "adam"
            batch_size = batch_size or (None if backend.has_adjoint else _SHIFT_BATCH)
        validate = None
        if self.early_stopping:
            kept, held_out = stratified_folds(data.y, 10, rng)[0]
            validation, data = self._objective(run, data.take(held_out)), data.take(kept)
            validate = lambda weights: validation(weights)[0]  # noqa: E731
        training = Training(
            optimizer,
            self.max_iter,
            self.learning_rate,
            self.tol,
            self.n_iter_no_change,
            self.callback,
            validate,
            steady=backend.shots is None,
        )
        loss = training.over_rows(partial(self._objective, run), data, batch_size, rng)
        self.weights_ = training.run(loss, self.weights_, rng)
        self.loss_history_, self.validation_history_ = training.losses, training.validation_losses
        self.n_iter_ = len(training.losses)

    def _objective(self, run: Prepared, data: TrainingSet) -> Objective:
        return cross_entropy(run, self.readout_, data.X, data.y, data.weights)


def cross_entropy(
    run: Prepared,
    layer: LinearReadout | ParityReadout,
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
) -> Objective:
    """The weighted mean loss, from the circuit's weights followed by the read-out's."""
    readout = run.readout(X, layer.observables)
    shares = (y == np.arange(layer.n_classes)[:, None]) * (weights / weights.sum())

    def objective(point: np.ndarray) -> tuple[float, Callable[[], np.ndarray]]:
        n_angles = len(point) - layer.size
        values, pullback = readout.linearise(point[:n_angles])
        value, (by_value, by_own) = layer.loss(values, point[n_angles:], shares)
        return value, lambda: np.concatenate([pullback(by_value), by_own])

    return objective
