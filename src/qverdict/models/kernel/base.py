"""What the quantum-kernel classifier and regressor share: encoding, tuning and solving."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.backends import Backend, metered, resolve
from qverdict.backends.protocol import Limits
from qverdict.circuits.feature_maps import FEATURE_MAPS, FeatureMap
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.demand import Demand
from qverdict.errors import ConcentrationWarning, check_choice, check_count, check_positive
from qverdict.estimators.calibration import Calibration
from qverdict.estimators.open_settings import is_auto
from qverdict.estimators.protocol import Description, EncodingModel, Tags
from qverdict.limits import EXACT_KERNEL_ROWS, KERNEL_ROWS, LANDMARKS
from qverdict.metrics import Scorer
from qverdict.models.encoding import Encoder, bounds_of, fit_scaler
from qverdict.models.kernel.alignment import aligned_weights, trained_circuit
from qverdict.models.kernel.bandwidth import PROBE_ROWS
from qverdict.models.kernel.concentration import concentration, describe_concentration
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.projected import ProjectedKernel
from qverdict.models.kernel.search import FidelityKernels, ProjectedKernels
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.preprocessing.scaling import SCALINGS, Scaler
from qverdict.records.trial import Candidate
from qverdict.silence import silenced
from qverdict.solvers.low_rank import LARGEST_C_IN_SINGLE, LowRankGram
from qverdict.solvers.svm import PENALTIES, solve_svm
from qverdict.stats.sampling import TUNING_ROWS, stratified_sample
from qverdict.training.training_set import TrainingSet, draw_seed
from qverdict.tuning.folds import shuffled_inner_folds
from qverdict.tuning.kernels import KernelSearch
from qverdict.tuning.proposals import TuningSet
from qverdict.tuning.recipes import Recipe, Tunable
from qverdict.tuning.search import Grid
from qverdict.tuning.tuner import Tuner

KERNELS = {
    "fidelity": (QuantumKernel, FidelityKernels),
    "projected": (ProjectedKernel, ProjectedKernels),
}

_KERNELS_TRIED = {"overlaps": 14, "bloch_vectors": 7}
_PROBES = 5
"""About how often a full search simulates its rows, and a few of them to find a bandwidth."""
_PREDICTION_BATCH = 2_048
_NOT_CUT = (
    " A fidelity kernel needs the whole noisy state; projected-qsvm (kernel='projected') and vqc "
    "would not be cut."
)


@dataclass(eq=False, repr=False)
class QuantumKernelSVM(EncodingModel, Tunable, BaseEstimator):
    feature_map: FeatureMap = "zz"
    _: KW_ONLY
    kernel: str = "fidelity"
    reps: int = 2
    entanglement: str = "auto"
    paulis: Sequence[str] | None = None
    bandwidth: str | float | ArrayLike = "auto"
    gamma: str | float = "auto"
    C: Any = "auto"
    scaling: str | None = "auto"
    max_qubits: int | str = "auto"
    max_iter: int | None = None
    n_landmarks: int | str = "auto"
    backend: Backend | str | None = None
    random_state: int | str | None = "auto"

    model_tags = Tags("quantum", has_quantum_kernel=True)
    FITTED = (
        "scaler_",
        "explained_variance_",
        "n_qubits_",
        "C_",
        "kernel_",
        "bandwidth_",
        "backend_",
        "cost_",
        "solution_",
        "support_vectors_",
        "support_bloch_vectors_",
        "n_iter_",
    )

    def tuning_recipe(self) -> Recipe:
        # What is aligned with the targets must be aligned again inside each inner fold.
        search = Grid() if self.trains_kernel else self._search()
        # A circuit with a limited domain keeps its own scaling, which also bounds new rows.
        if not is_auto(self.scaling) or bounds_of(self.feature_map):
            return Recipe(search, (None,), centred=True)
        return Recipe(search, SCALINGS, centred=True, prescaled={"scaling": None})

    def resolved_params(
        self, n_features: int | None, limits: Limits | None = None
    ) -> dict[str, Any]:
        return self._encoder.resolved_params(n_features, limits)

    def check_fits(self, n_features: int) -> None:
        if isinstance(self.feature_map, ParametricCircuit):
            resolve(self.backend).check_fits(self.feature_map, self._kind.reading)

    def demand(self, n_rows: int, n_features: int) -> Demand:
        backend, reading = resolve(self.backend).tuning_backend, self._kind.reading
        circuit = self._encoder.circuit(self._encoder.n_inputs(n_features))
        tried = backend.single_precision.demand(circuit, reading, min(n_rows, TUNING_ROWS))
        whole = backend.demand(circuit, reading, min(n_rows, EXACT_KERNEL_ROWS))
        probe = backend.demand(circuit, "bloch_vectors", min(n_rows, PROBE_ROWS))
        search = _KERNELS_TRIED[reading] * tried.cost + _PROBES * probe.cost
        # The whole matrix is needed to fit and to predict, and on a large table to confirm.
        n_whole = (2 if n_rows <= TUNING_ROWS else 3) * max(1, n_rows / EXACT_KERNEL_ROWS / 2)
        search = search if is_auto(self.bandwidth) else 2 * tried.cost
        return Demand(search + n_whole * whole.cost, whole.memory)

    @property
    def n_parameters_(self) -> int:
        """The SVM's trained values, and those that kernel-target alignment trained."""
        n_weights = _n_weights(self._resolved.get("feature_map", self.feature_map))
        n_bandwidths = np.size(self.bandwidth_) if self._aligns_bandwidths else 0
        return self.solution_.n_parameters + n_weights + n_bandwidths

    def describe(self) -> Description:
        check_is_fitted(self, "solution_")
        found = self.kernel_.describe(self.support_vectors_.shape[1])
        assert found.runnable is not None
        measure: Any = found.runnable.values
        runnable = replace(
            found.runnable, scaler=self.scaler_, values=lambda X: measure(self._inputs(X))
        )
        return replace(found, backend=self.backend_, inputs=self._inputs, runnable=runnable)

    @property
    def trains_kernel(self) -> bool:
        """Whether the targets train the kernel: its bandwidths, or its circuit's weights."""
        return self._has_weights or self._aligns_bandwidths

    def make_kernel(self) -> QuantumKernel:
        """Return the kernel that the parameters describe, before a bandwidth is chosen."""
        return self._kind(
            self.feature_map,
            self.reps,
            self.entanglement,
            backend=resolve(self.backend),
            random_state=draw_seed(self.random_state),
            paulis=self.paulis,
        )

    def fit_scaler(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None,
        feature_weights: np.ndarray | None = None,
    ) -> Scaler:
        """Fit the scaler that turns the rows into the inputs of the resolved feature map."""
        n_inputs, bounds = self._encoder.n_inputs(X.shape[1]), bounds_of(self.feature_map)
        whole, local = resolve(self.backend).limits
        advice = _NOT_CUT if self._kind.reading == "overlaps" and n_inputs == whole != local else ""
        return fit_scaler(X, y, weights, self.scaling, n_inputs, bounds, advice, feature_weights)

    def _fit(
        self,
        data: TrainingSet,
        scorer: Scorer,
        while_tuning: dict[str, Any],
        epsilon: float | None = None,
    ) -> Calibration | None:
        """Set the fitted attributes. Return a calibration if `scorer` needs probabilities."""
        self._check_settings()
        self._resolved = self.resolved_params(data.X.shape[1])
        model = copy(self).set_params(**self._resolved, **while_tuning)
        scalings: tuple[str | None, ...] = (self.scaling,)
        if is_auto(self.scaling) and (model.trains_kernel or not is_auto(self.bandwidth)):
            # A given or trained bandwidth has a meaning under one scaling only.
            scalings = ("auto",) if bounds_of(model.feature_map) else ("standard", None)
            model.scaling = scalings[0]
        kernel = model.make_kernel()
        rng = np.random.default_rng(kernel.random_state)
        with metered(alone=True), silenced():  # the search is no part of the model's cost
            if model._has_weights:
                model._train_weights(data, scalings, rng)
            factors = model._aligned_factors(data, scorer, rng) if self._aligns_bandwidths else 1.0
            chosen, calibration = model._tune(data, scorer, factors, rng)

        weights = None
        if model.tuning_recipe().prescaled:
            model.scaling = chosen.scaling
        if chosen.per_feature:
            scaled = Scaler(chosen.scaling).fit(data.X, data.y, data.sample_weights)
            weights = FeatureWeights(epsilon is None).fit(scaled.transform(data.X), data.y).weights_
        self.scaler_ = model.fit_scaler(data.X, data.y, data.sample_weights, weights)
        self.explained_variance_ = self.scaler_.explained_variance_
        settings = {"feature_map": model.feature_map, **chosen.params}
        self.C_, self.bandwidth_ = settings.pop("C"), settings["bandwidth"]
        self.kernel_ = kernel.set_params(**settings)
        self._solve(replace(data, X=self.scaler_.transform(data.X)), rng, epsilon)
        return calibration

    def _train_weights(
        self, data: TrainingSet, scalings: Sequence[str | None], rng: np.random.Generator
    ) -> None:
        """Train and bind the circuit's weights, under whichever scaling gives the best kernel."""
        kernel, trained = self.make_kernel(), {}
        kernel.bandwidth = 1.0 if isinstance(self.bandwidth, str) else self.bandwidth
        for scaling in scalings:
            rows = copy(self).set_params(scaling=scaling)._scaled(data)
            trained[scaling] = trained_circuit(kernel, rows, rng)
        self.scaling = max(trained, key=lambda scaling: trained[scaling][1])
        self.feature_map = trained[self.scaling][0]

    def _scaled(self, data: TrainingSet) -> TrainingSet:
        scaler = self.fit_scaler(data.X, data.y, data.sample_weights)
        return replace(data, X=scaler.transform(data.X))

    def _aligned_factors(
        self, data: TrainingSet, scorer: Scorer, rng: np.random.Generator
    ) -> np.ndarray:
        """Return a factor on the bandwidth for each input."""
        family = self._search().family(self, TuningSet(data.X, data.y, scorer))
        likeliest = next(iter(family.candidates(brief=False)))
        return aligned_weights(self.make_kernel().set_params(**likeliest), self._scaled(data), rng)

    def _tune(
        self, data: TrainingSet, scorer: Scorer, factors: Any, rng: np.random.Generator
    ) -> tuple[Candidate, Calibration | None]:
        """Choose what is left open, as a comparison would, on folds of the training rows."""
        fixed = {"bandwidth": self.bandwidth, "C": self.C}
        if "gamma" in self._kind().get_params():
            fixed["gamma"] = self.gamma
        calibrated = scorer.response == "probabilities"
        if not (calibrated or any(isinstance(value, str) for value in fixed.values())):
            return Candidate(None, fixed, 0.0), None
        tuner = Tuner(
            copy(self).set_params(backend=resolve(self.backend).tuning_backend),
            replace(
                self.tuning_recipe(),
                search=replace(self._search(factors), epsilons=()),
                centred=False,
            ),
            scorer,
            data.X,
            data.y,
            draw_seed(self.random_state),
            sample_weight=data.sample_weights,
        )
        folds = shuffled_inner_folds(data.strata, scorer.n_classes > 0, rng)
        chosen, held_out = tuner.search(folds).winner
        return chosen, tuner.calibration(held_out) if calibrated else None

    def _search(self, factors: Any = None) -> KernelSearch:
        family: Any = KERNELS[self.kernel][1] if self.kernel in KERNELS else FidelityKernels
        widths = is_auto(self.bandwidth) and not bounds_of(self.feature_map)
        return KernelSearch(
            family if factors is None else partial(family, factors=factors),
            PENALTIES if is_auto(self.C) else (self.C,),
            per_feature=widths and is_auto(self.scaling),
        )

    def _solve(self, data: TrainingSet, rng: np.random.Generator, epsilon: float | None) -> None:
        kernel, backend, n_landmarks = self.kernel_, resolve(self.backend), self.n_landmarks
        if isinstance(n_landmarks, str):
            n_landmarks = LANDMARKS if len(data.y) > KERNEL_ROWS else len(data.y)
        problem = data.y, data.weights, self.C_
        with metered() as meter:
            # A projected kernel's rows are measured once, for fitting and for every prediction.
            rows = kernel.embed(data.X)
            if n_landmarks < len(data.y):
                landmarks = stratified_sample(data.strata, n_landmarks, rng)
                between = kernel.between
                if self.C_ <= LARGEST_C_IN_SINGLE:
                    between = kernel.in_single_precision().between
                low_rank = LowRankGram.of(between, rows, landmarks, backend.shots)
                self.solution_ = low_rank.solve(*problem, epsilon)
            else:
                gram = kernel.between(rows)
                if not isinstance(self.bandwidth, str) and (kind := concentration(gram)):
                    message = describe_concentration(kind, self.bandwidth)
                    warnings.warn(message, ConcentrationWarning, stacklevel=4)
                self.solution_ = solve_svm(gram, *problem, self.max_iter, epsilon)
        support = self.solution_.support
        self.backend_, self.cost_ = backend.name, meter.total
        self.n_qubits_ = kernel.circuit(data.X.shape[1]).program.n_qubits
        self.support_vectors_, self.n_iter_ = data.X[support], self.solution_.n_iter
        self.support_bloch_vectors_ = None if rows is data.X else rows[support]
        if not self.solution_.converged:
            warnings.warn(
                "The SVM solver reached max_iter before it converged. Lower C, scale the inputs, "
                "or raise max_iter.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _inputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "solution_")
        return self.scaler_.transform(validate_data(self, X, dtype=float, reset=False))

    def _margins(self, X: ArrayLike) -> np.ndarray:
        inputs = self._inputs(X)
        if not len(self.support_vectors_):  # a constant target needs none
            return self.solution_.margins(np.empty((len(inputs), 0)))
        kernel, support = copy(self.kernel_), self.support_bloch_vectors_
        rows = kernel.set_params(backend=self.backend).embed(inputs)
        if support is None or resolve(self.backend).name != self.backend_:
            support = kernel.embed(self.support_vectors_)
        batches = gen_batches(len(rows), _PREDICTION_BATCH)
        return np.concatenate(
            [self.solution_.margins(kernel.between(rows[batch], support)) for batch in batches]
        )

    @property
    def _kind(self) -> type[QuantumKernel]:
        check_choice("kernel", self.kernel, KERNELS)
        return KERNELS[self.kernel][0]

    @property
    def _encoder(self) -> Encoder:
        def affordable(sample: ParametricCircuit, limits: Limits) -> int:
            return limits.qubits_for(sample, self._kind.reading)

        settings = self.reps, self.entanglement, self.paulis, self.max_qubits
        return Encoder(self.feature_map, *settings, self.backend, affordable)

    @property
    def _has_weights(self) -> bool:
        return bool(_n_weights(self.feature_map))

    @property
    def _aligns_bandwidths(self) -> bool:
        return isinstance(self.bandwidth, str) and self.bandwidth == "aligned"

    def _check_settings(self) -> None:
        check_choice("scaling", self.scaling, ("auto", *SCALINGS))
        if isinstance(self.bandwidth, str):
            check_choice("bandwidth", self.bandwidth, ("auto", "aligned"), besides="a number")
        for name, value in (("C", self.C), ("gamma", self.gamma)):
            if not is_auto(value):
                check_positive(f"{name}, unless 'auto',", value)
        if not is_auto(self.n_landmarks):
            check_count("n_landmarks, unless 'auto',", self.n_landmarks)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter)


def _n_weights(feature_map: Any) -> int:
    if isinstance(feature_map, ParametricCircuit):
        return len(feature_map.weights)
    named = FEATURE_MAPS.get(feature_map) if isinstance(feature_map, str) else None
    return len(named.untrained) if named else 0
