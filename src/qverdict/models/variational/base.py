"""What the variational classifier and regressor share: an encoding, an ansatz and a read-out."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.backends import Backend, Exact, metered, resolve
from qverdict.engine.demand import Demand
from qverdict.engine.observables import Observables
from qverdict.engine.spectrum import gate_angles
from qverdict.errors import (
    BarrenPlateauWarning,
    DomainError,
    check_choice,
    check_positive,
)
from qverdict.estimators.open_settings import is_auto, is_open
from qverdict.estimators.protocol import Description, Runnable, Tags
from qverdict.models.encoding import bounds_of, fit_scaler
from qverdict.models.kernel.fidelity import checked_bandwidth
from qverdict.models.variational.assembly import DEPTHS, Assembly, Parts
from qverdict.models.variational.network import Network, TanhLayer
from qverdict.models.variational.plateau import BARREN, describe_plateau, gradient_variance
from qverdict.preprocessing.scaling import SCALED, SCALINGS
from qverdict.silence import warn
from qverdict.stats.sampling import stratified_folds
from qverdict.training.loop import Callback, Training
from qverdict.training.optimisers import Objective
from qverdict.training.training_set import TrainingSet, draw_seed
from qverdict.tuning.recipes import Recipe, Tunable
from qverdict.tuning.search import RacingGrid

_FITS_IN_A_TRIAL, _USUAL_STEPS = 5, 30
"""For estimates of the time. Fits on inner folds count by their share of the rows."""
_SHIFT_BATCH = 32
_PREDICTION_BATCH = 8_192


@dataclass(eq=False, repr=False, kw_only=True)
class VariationalModel(Tunable, Assembly):
    optimizer: str = "auto"
    max_iter: int = 200
    learning_rate: float | None = None
    batch_size: int | None = None
    tol: float = 1e-3
    n_iter_no_change: int = 10
    early_stopping: bool = False
    alpha: float | str = "auto"
    bandwidth: str | float | ArrayLike = "auto"
    scaling: str | None = "auto"
    callback: Callback | None = None
    warm_start: bool = False
    random_state: int | str | None = "auto"

    model_tags = Tags("quantum", trains_circuit=True, variational=True)
    _ALPHAS = (0.1, 1.0)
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

    def tuning_recipe(self) -> Recipe:
        values = {"alpha": self._ALPHAS, "depth": DEPTHS}
        tuned = {name: each for name, each in values.items() if is_open(getattr(self, name))}
        # Training on shots is slow, so settings are trained exactly, and only tested on them.
        sooner = {"tol": 3 * self.tol, "n_iter_no_change": -(-self.n_iter_no_change // 2)}
        search = RacingGrid(tuned, {"backend": None, **sooner})
        # A circuit with a limited domain keeps its own scaling, which also bounds new rows.
        if not is_auto(self.scaling) or bounds_of(self.feature_map, self.ansatz):
            return Recipe(search, (None,))
        if self._learns_its_scale:
            return Recipe(search, SCALED, prescaled={"scaling": None})
        # The columns may be angles already, so the circuit is also tried on them as they are.
        search = replace(search, on_angles={"bandwidth": 1.0} if is_auto(self.bandwidth) else {})
        return Recipe(search, SCALINGS, prescaled={"scaling": None})

    def check_fits(self, n_features: int) -> None:
        if not self._is_named:
            parts = self._parts(n_features, 1)
            network = Network(parts.circuit, self._readout(parts, 2, 0.0), self._exact)
            network.measurement.readout(np.full((1, len(parts.circuit.inputs)), 0.1))

    def demand(self, n_rows: int, n_features: int) -> Demand:
        circuit, rows = self._parts(n_features, 1).circuit, min(n_rows, self.batch_size or n_rows)
        step = self._exact.demand(circuit, "local_gradients", rows)
        return step._replace(cost=step.cost * _FITS_IN_A_TRIAL * min(self.max_iter, _USUAL_STEPS))

    @property
    def n_parameters_(self) -> int:
        return len(self.weights_)

    def describe(self) -> Description:
        check_is_fitted(self, "loss_history_")
        network = self._network(self._exact)
        angles = network.split(self.weights_)[0]
        observables = self.circuit_.observables
        if self.observables is not None:
            observables = self.readout_.observables
        elif observables is None and self._chosen_ansatz != "convolutional":  # which stops pooling
            observables = Observables.each("Z", self.circuit_.measured)
        return Description(
            backend=self.backend_,
            circuits=[self.circuit_.bound(angles)],
            inputs=lambda X: network.inputs(self._scaled(X), self.weights_),
            angles=lambda inputs: gate_angles(self.circuit_.program, inputs, angles),
            observables=observables,
            runnable=self._runnable(network, angles),
            gradient_variance=self.gradient_variance_,
            losses=self.loss_history_,
        )

    def _runnable(self, network: Network, angles: np.ndarray) -> Runnable:
        def circuits(scaled: np.ndarray) -> list[Any]:
            inputs = network.inputs(scaled * self.bandwidth_, self.weights_)
            return [self.circuit_.on_inputs(inputs, angles)]

        read = self.readout_.observables
        return Runnable(
            circuits,
            self.n_features_in_ if self.input_layer_ else len(self.circuit_.inputs),
            lambda X: network.values(self._scaled(X), self.weights_),
            read if isinstance(read, Observables) else Observables.from_table(read),
            self.scaler_,
        )

    def _readout(self, parts: Parts, n_classes: int, penalty: float) -> Any:
        raise NotImplementedError

    @property
    def _resuming(self) -> bool:
        return self.warm_start and hasattr(self, "weights_")

    @property
    def _exact(self) -> Exact:
        """The exact simulator, with the memory and the device of the model's own back end."""
        backend = resolve(self.backend)
        return backend if isinstance(backend, Exact) else Exact(backend.memory)

    @property
    def _alpha(self) -> float:
        alpha = self._ALPHAS[0] if is_open(self.alpha) else self.alpha
        check_positive("alpha, unless 'auto',", alpha, or_zero=True)
        return float(alpha)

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
        n_features, penalty = data.X.shape[1], self._alpha / data.weights.sum()
        self._resolved = self.resolved_params(n_features)
        model = copy(self).set_params(**self._resolved)
        parts = model._parts(n_features, max(len(data.classes) - 1, 1))
        if self.observables is not None:
            self._resolved["observables"] = parts.observables
        self.circuit_, self.n_qubits_ = parts.circuit, parts.circuit.program.n_qubits
        self.readout_ = self._readout(parts, len(data.classes), penalty)
        n_inputs, bounds = len(parts.circuit.inputs), bounds_of(parts.circuit)
        self.input_layer_ = TanhLayer(n_features, n_inputs) if self.input_layer else None
        self.scaler_ = fit_scaler(
            data.X,
            data.y,
            data.sample_weights,
            self.scaling,
            n_features if self.input_layer else n_inputs,
            bounds,
        )
        self.explained_variance_ = self.scaler_.explained_variance_
        inputs = self.scaler_.transform(data.X)
        bandwidth = (
            model._auto_bandwidth(parts, inputs) if is_auto(self.bandwidth) else self.bandwidth
        )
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
        exact, self.gradient_variance_ = self._exact, None
        rows = self._network(exact).inputs(inputs, self.weights_)
        if self.circuit_.weights:
            # Random weights may leave the domain of the circuit's expressions.
            with suppress(DomainError):
                observables = self.readout_.observables
                self.gradient_variance_ = gradient_variance(
                    self.circuit_, observables, rows, exact, rng
                )
        if self.gradient_variance_ is not None and self.gradient_variance_ < BARREN:
            warn(BarrenPlateauWarning(describe_plateau(self.n_qubits_)), stacklevel=5)

    def _network(self, backend: Backend) -> Network:
        return Network(self.circuit_, self.readout_, backend, self.seed_, self.input_layer_)

    def _scaled(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "loss_history_")
        rows = validate_data(self, X, dtype=float, reset=False)
        return self.scaler_.transform(rows) * self.bandwidth_

    def _measured(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return the observables' values, and the read-out's weights."""
        inputs = self._scaled(X)
        network = self._network(resolve(self.backend))
        batches = gen_batches(len(inputs), _PREDICTION_BATCH)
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
        return network.objective(data.X, data.y, data.weights, self.penalties_)
