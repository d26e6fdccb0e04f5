"""What the variational classifier and regressor share: an encoding, an ansatz and a read-out."""

import warnings
from contextlib import suppress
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

from qverdict.backends import Backend, Exact, metered, resolve
from qverdict.backends.protocol import Limits
from qverdict.circuits.ansatzes import Ansatz
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.circuits.files import is_circuit_file
from qverdict.circuits.sources import for_a_file, is_circuit, read_source
from qverdict.engine.domain import domain
from qverdict.engine.spectrum import gate_angles
from qverdict.errors import (
    BarrenPlateauWarning,
    DomainError,
    check_choice,
    check_positive,
)
from qverdict.models.capabilities import Capabilities, drawn
from qverdict.models.kernel.fidelity import checked_bandwidth
from qverdict.models.open_settings import fill, is_open
from qverdict.models.search import RacingGrid, Search
from qverdict.models.variational.assembly import DEPTHS, Assembly, Parts
from qverdict.models.variational.network import Network, TanhLayer
from qverdict.models.variational.plateau import BARREN, describe_plateau, gradient_variance
from qverdict.models.width import example_of, fit_scaler
from qverdict.preprocessing.scaling import SCALED
from qverdict.records.comparison import Drawing
from qverdict.stats.sampling import stratified_folds
from qverdict.training.loop import Callback, Training
from qverdict.training.optimisers import Objective
from qverdict.training.training_set import TrainingSet, draw_seed

_SHIFT_BATCH = 32
_MOST_DRAWN_QUBITS = 5
_PREDICTION_BATCH = 8_192


class VariationalModel(Capabilities, BaseEstimator):
    family = "quantum"
    trains_circuit = True

    FITTED = (
        "seed_",
        "scaler_",
        "circuit_",
        "n_qubits_",
        "bandwidth_",
        "explained_variance_",
        "input_layer_",
        "readout_",
        "weights_",
        "penalties_",
        "gradient_variance_",
        "loss_history_",
        "validation_history_",
        "n_iter_",
        "backend_",
        "cost_",
    )

    _ALPHAS: tuple[float, ...] = (0.1, 1.0)

    feature_map: FeatureMap
    ansatz: Ansatz
    reps: int | None
    depth: int | str
    entanglement: str
    readout: str
    observables: Any
    input_layer: str | None
    optimizer: str
    max_iter: int
    learning_rate: float | None
    batch_size: int | None
    tol: float
    n_iter_no_change: int
    early_stopping: bool
    alpha: float | str
    bandwidth: Any
    scaling: str | None
    max_qubits: int | str
    callback: Callback | None
    warm_start: bool
    backend: Backend | str | None
    random_state: int | str | None

    def scalings(self) -> tuple[str | None, ...]:
        return SCALED if self._takes_scaled_inputs else (None,)

    def search(self) -> Search:
        values = {"alpha": self._ALPHAS, "depth": DEPTHS}
        tuned = {name: each for name, each in values.items() if is_open(getattr(self, name))}
        # Training on shots is slow, so settings are trained exactly, and only tested on them.
        return RacingGrid(tuned, {"backend": None, "tol": 3 * self.tol})

    def for_scaled_inputs(self) -> Self:
        return self.set_params(scaling=None) if self._takes_scaled_inputs else self

    def for_features(self, n_features: int | None) -> Self:
        if n_features and (is_circuit(self.feature_map) or is_circuit(self.ansatz)):
            parts = self._assembly(2).parts(n_features)
            network = Network(parts.circuit, self._readout(parts, 2, 0.0), Exact())
            network.measurement.readout(np.full((1, len(parts.circuit.inputs)), 0.1))  # if it fits
            if parts.is_whole and not is_circuit(self.ansatz):
                self.feature_map = parts.source
            elif parts.is_whole:
                self.ansatz = parts.source
        for name in ("feature_map", "ansatz"):
            if is_circuit_file(source := getattr(self, name)):
                setattr(self, name, read_source(source))
        return self

    def within(self, limits: Limits) -> Self:
        most = self._assembly(2).auto_qubits(limits)
        return fill(self, max_qubits=most) if most else self

    def unentangled(self) -> Self:
        return self if self.entanglement == "none" else clone(self).set_params(entanglement="none")

    def stored_settings(self) -> dict[str, Any]:
        """Once it is fitted, its whole circuit stands for any code or file that went into it."""
        made, sources = getattr(self, "circuit_", None), (self.feature_map, self.ansatz)
        settings = {"observables": self.observables}
        if made and self.observables is not None:
            settings = {"observables": self.readout_.observables}
        if made and any(for_a_file(source, made) is made for source in sources):
            return settings | {"feature_map": "angle", "ansatz": made}
        return settings | {
            "feature_map": for_a_file(sources[0], None),
            "ansatz": for_a_file(sources[1], None),
        }

    def circuits(self) -> list[QuantumCircuit]:
        check_is_fitted(self, "loss_history_")
        return [self.circuit_.bound(self.weights_[: len(self.circuit_.weights)])]

    def encoding_angles(self, X: ArrayLike) -> np.ndarray:
        network = self._network(Exact())
        inputs = network.inputs(self._scaled(X), self.weights_)
        return gate_angles(self.circuit_.program, inputs, network.split(self.weights_)[0])

    def gradient_variance(self) -> float | None:
        return getattr(self, "gradient_variance_", None)

    def drawing(self) -> Drawing:
        if (
            self.n_qubits_ <= _MOST_DRAWN_QUBITS
            or is_circuit(self.feature_map)
            or is_circuit(self.ansatz)
        ):
            return drawn(self.circuit_.circuit)
        small = replace(self._assembly(2), max_qubits=3).parts(self.n_features_in_).circuit.circuit
        return drawn(small, f"Drawn for {small.num_qubits} of its {self.n_qubits_} qubits.")

    def backend_name(self) -> str:
        return self.backend_

    def loss_curve(self) -> list[float]:
        return self.loss_history_

    def _readout(self, parts: Parts, n_classes: int, penalty: float) -> Any:
        raise NotImplementedError

    @property
    def _resuming(self) -> bool:
        return self.warm_start and hasattr(self, "weights_")

    @property
    def _takes_scaled_inputs(self) -> bool:
        own = (example_of(source) for source in (self.feature_map, self.ansatz))
        return self.scaling == "auto" and not any(each and domain(each.program) for each in own)

    @property
    def _alpha(self) -> float:
        alpha = self._ALPHAS[0] if is_open(self.alpha) else self.alpha
        check_positive("alpha, unless 'auto',", alpha, or_zero=True)
        return float(alpha)

    def _assembly(self, n_classes: int) -> Assembly:
        settings = {name: getattr(self, name) for name in Assembly.SETTINGS}
        return Assembly(**settings, n_outputs=max(n_classes - 1, 1))

    def _fit(self, data: TrainingSet) -> Self:
        backend, self.seed_ = resolve(self.backend), draw_seed(self.random_state)
        if not self._resuming:
            self._set_up(data)
        data = replace(data, X=self.scaler_.transform(data.X) * self.bandwidth_)
        backend.rehearse(lambda cheap: copy(self).set_params(callback=None)._train(data, cheap))
        with metered() as meter:
            self._train(data, backend)
        self.backend_, self.cost_ = backend.name, meter.total
        return self

    def _set_up(self, data: TrainingSet) -> None:
        check_choice("input_layer", self.input_layer, (None, "tanh"))
        assembly, penalty = self._assembly(len(data.classes)), self._alpha / data.weights.sum()
        parts, n_features = assembly.parts(data.X.shape[1]), data.X.shape[1]
        self.circuit_, self.n_qubits_ = parts.circuit, parts.circuit.program.n_qubits
        self.readout_ = self._readout(parts, len(data.classes), penalty)
        n_inputs, bounds = len(parts.circuit.inputs), domain(parts.circuit.program)
        self.input_layer_ = TanhLayer(n_features, n_inputs) if self.input_layer else None
        self.scaler_ = fit_scaler(
            data.X,
            data.sample_weights,
            self.scaling,
            n_features if self.input_layer else n_inputs,
            bounds,
        )
        inputs, self.explained_variance_ = (
            self.scaler_.transform(data.X),
            self.scaler_.explained_variance_,
        )
        auto = isinstance(self.bandwidth, str) and self.bandwidth == "auto"
        bandwidth = assembly.bandwidth(parts, inputs) if auto else self.bandwidth
        self.bandwidth_ = checked_bandwidth(bandwidth, inputs.shape[1])[()]

        rng = np.random.default_rng(self.seed_)
        means, spreads, decays = np.reshape(parts.starts, (-1, 3)).T
        angles = rng.normal(means, spreads)
        first = self.input_layer_.start(rng) if self.input_layer_ else np.empty(0)
        self.weights_ = np.concatenate([angles, np.zeros(self.readout_.size), first])
        self.penalties_ = penalty * np.concatenate(
            [decays, np.zeros(self.readout_.size), np.ones(len(first))]
        )
        self._check_gradients(inputs * self.bandwidth_, rng)

    def _check_gradients(self, inputs: np.ndarray, rng: np.random.Generator) -> None:
        backend = resolve(self.backend)
        exact, self.gradient_variance_ = backend if isinstance(backend, Exact) else Exact(), None
        rows = self._network(exact).inputs(inputs, self.weights_)
        if self.circuit_.weights:
            # Random weights may leave the domain of the circuit's expressions.
            with suppress(DomainError):
                observables = self.readout_.observables
                self.gradient_variance_ = gradient_variance(
                    self.circuit_, observables, rows, exact, rng
                )
        if self.gradient_variance_ is not None and self.gradient_variance_ < BARREN:
            warnings.warn(describe_plateau(self.n_qubits_), BarrenPlateauWarning, stacklevel=5)

    def _network(self, backend: Backend) -> Network:
        layer = getattr(self, "input_layer_", None)
        return Network(self.circuit_, self.readout_, backend, self.seed_, layer)

    def _scaled(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "loss_history_")
        rows = validate_data(self, X, dtype=float, reset=False)
        return self.scaler_.transform(rows) * self.bandwidth_

    def _measured(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The observables' values, and the read-out's weights."""
        inputs = self._scaled(X)
        network, batches = (
            self._network(resolve(self.backend)),
            gen_batches(len(inputs), _PREDICTION_BATCH),
        )
        values = [network.values(inputs[rows], self.weights_) for rows in batches]
        return np.concatenate(values), network.split(self.weights_)[1]

    def _train(self, data: TrainingSet, backend: Backend) -> None:
        rng, run = np.random.default_rng([self.seed_, 1]), self._network(backend)
        optimizer, batch_size = self.optimizer, self.batch_size
        if optimizer == "auto":
            optimizer = "lbfgs" if backend.has_adjoint and batch_size is None else "adam"
            batch_size = batch_size or (None if backend.has_adjoint else _SHIFT_BATCH)
        validate = None
        if self.early_stopping:
            kept, held_out = stratified_folds(data.strata, 10, rng)[0]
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

    def _objective(self, network: Network, data: TrainingSet) -> Objective:
        return network.objective(data.X, data.y, data.weights, getattr(self, "penalties_", 0.0))
