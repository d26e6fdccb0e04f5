"""What the quantum-kernel classifier and regressor share: encoding, tuning and solving."""

import warnings
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.backends import Backend, metered, resolve
from qverdict.backends.protocol import Limits
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import for_a_file, is_circuit
from qverdict.engine.domain import domain
from qverdict.engine.simulator import simulator
from qverdict.errors import (
    ConcentrationWarning,
    check_choice,
    check_count,
    check_positive,
)
from qverdict.limits import EXACT_KERNEL_ROWS, KERNEL_ROWS, LANDMARKS, MEMORY_BUDGET
from qverdict.models.capabilities import Capabilities, drawn
from qverdict.models.kernel.alignment import aligned_circuit, aligned_weights
from qverdict.models.kernel.bandwidth import SHARPNESS, bandwidth_grid
from qverdict.models.kernel.budget import affordable_qubits
from qverdict.models.kernel.concentration import concentration, describe_concentration
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.projected import ProjectedKernel, state_distances
from qverdict.models.kernel.search import QuantumKernelSearch
from qverdict.models.open_settings import fill
from qverdict.models.search import Search
from qverdict.models.width import auto_qubits, example_of, fit_scaler, sized_map
from qverdict.preprocessing.scaling import SCALINGS, Scaler
from qverdict.records.comparison import Drawing
from qverdict.solvers.low_rank import LowRankGram
from qverdict.solvers.svm import PENALTIES, Gram, WholeGram
from qverdict.stats.kernels import decayed
from qverdict.stats.sampling import TUNING_ROWS, Fold, stratified_folds, stratified_sample
from qverdict.training.training_set import TrainingSet, draw_seed

FOLDS = 5
_NOT_CUT = (
    " A fidelity kernel needs the whole noisy state; projected-qsvm (kernel='projected') and vqc "
    "would not be cut."
)

_PREDICTION_BATCH = 2_048
_MOST_DRAWN_QUBITS = 5
_PROJECTED_SHARPNESS = (1.0, 25.0)


class QuantumKernelSVM(Capabilities, BaseEstimator):
    family = "quantum"
    centred = has_quantum_kernel = True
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

    feature_map: FeatureMap
    kernel: str
    reps: int
    entanglement: str
    paulis: Sequence[str] | None
    bandwidth: Any
    gamma: Any
    C: Any
    scaling: str | None
    max_qubits: int | str
    max_iter: int | None
    backend: Backend | str | None
    n_landmarks: int | str
    random_state: int | str | None

    def scalings(self) -> tuple[str | None, ...]:
        return SCALINGS if self._takes_scaled_inputs else (None,)

    def search(self) -> Search | None:
        # What is trained on the targets must be trained again inside each inner fold.
        own = example_of(self.feature_map)
        if _is(self.bandwidth, "aligned") or (own and own.weights):
            return None
        widths = _is(self.bandwidth) and not self._has_bounds
        return QuantumKernelSearch(
            PENALTIES if _is(self.C) else (self.C,), widths and _is(self.scaling), widths=widths
        )

    def for_scaled_inputs(self) -> Self:
        return self.set_params(scaling=None) if self._takes_scaled_inputs else self

    @property
    def _takes_scaled_inputs(self) -> bool:
        """A circuit with a limited domain keeps its own scaling, which also bounds new rows."""
        return _is(self.scaling) and not self._has_bounds

    @property
    def _has_bounds(self) -> bool:
        return bool((own := example_of(self.feature_map)) and domain(own.program))

    def for_features(self, n_features: int | None) -> Self:
        if is_circuit(self.feature_map):
            kernel = self.make_kernel().for_features(None)
            if n_features:
                kernel, _ = self._sized_kernel(n_features)
                engine = simulator(kernel.feature_map.program, MEMORY_BUDGET)  # type: ignore[union-attr]
                engine.check_fits(overlaps=self.kernel == "fidelity")
            self.feature_map = kernel.feature_map
        return self

    def stored_settings(self) -> dict[str, Any]:
        made = getattr(getattr(self, "kernel_", None), "feature_map", None)
        made = made if isinstance(made, ParametricCircuit) else None
        return {"feature_map": for_a_file(self.feature_map, made)}

    def for_rows(self, n_rows: int, n_classes: int) -> Self:
        return fill(self, n_landmarks=LANDMARKS) if n_rows > EXACT_KERNEL_ROWS else self

    def within(self, limits: Limits) -> Self:
        kernel = self.make_kernel()
        most = auto_qubits(kernel, partial(affordable_qubits, kernel), limits)
        return fill(self, max_qubits=most) if most else self

    def unentangled(self) -> Self:
        kernel = self.make_kernel()
        return (
            self if kernel.unentangled() is kernel else clone(self).set_params(entanglement="none")
        )

    def quantum_kernel(self, X: ArrayLike) -> tuple[QuantumKernel, np.ndarray]:
        inputs = self._inputs(X)
        return self.kernel_, inputs

    def circuits(self) -> list[QuantumCircuit]:
        check_is_fitted(self, "solution_")
        return [self.kernel_.circuit(self.support_vectors_.shape[1]).circuit]

    def drawing(self) -> Drawing | None:
        if self.n_qubits_ <= _MOST_DRAWN_QUBITS or is_circuit(self.feature_map):
            return super().drawing()
        small = self.kernel_.circuit(3).circuit
        return drawn(small, f"Drawn for {small.num_qubits} of its {self.n_qubits_} qubits.")

    def backend_name(self) -> str:
        return self.backend_

    def make_kernel(self) -> QuantumKernel:
        """The kernel that the settings describe, before a bandwidth is chosen."""
        check_choice("kernel", self.kernel, ("fidelity", "projected"))
        kind = QuantumKernel if self.kernel == "fidelity" else ProjectedKernel
        return kind(
            self.feature_map,
            self.reps,
            self.entanglement,
            backend=resolve(self.backend),
            random_state=draw_seed(self.random_state),
            paulis=self.paulis,
        )

    def _sized_kernel(self, n_features: int) -> tuple[QuantumKernel, int]:
        kernel = self.make_kernel()
        affordable = partial(affordable_qubits, kernel)
        kernel.feature_map, n_inputs = sized_map(kernel, n_features, self.max_qubits, affordable)
        return kernel, n_inputs

    def prepared(self, X: np.ndarray, weights: np.ndarray | None = None) -> tuple[Self, Scaler]:
        """A copy that holds its map as a circuit, if that is the user's; and a fitted scaler."""
        kernel, n_inputs = self._sized_kernel(X.shape[1])
        own = kernel.feature_map
        bounds = domain(own.program) if isinstance(own, ParametricCircuit) else None
        whole, local = resolve(self.backend).limits
        advice = _NOT_CUT * (self.kernel == "fidelity" and n_inputs == whole != local)
        scaler = fit_scaler(X, weights, self.scaling, n_inputs, bounds, advice)
        return copy(self).set_params(feature_map=own), scaler

    def grams(
        self, inputs: np.ndarray, as_given: bool = False, factors: np.ndarray | float = 1.0
    ) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
        """Each kernel worth trying, likeliest first: its settings, and its matrix on `inputs`."""
        kernel = self.make_kernel().set_params(
            backend=resolve(self.backend).tuning_backend.single_precision
        )
        for bandwidth in self._bandwidths(kernel, inputs, as_given, factors):
            kernel.set_params(bandwidth=bandwidth)
            if not isinstance(kernel, ProjectedKernel):
                yield {"bandwidth": bandwidth}, kernel(inputs)
                continue
            distances = state_distances(kernel.bloch_vectors(inputs), single=True)
            typical = max(float(distances.mean()), 1e-20)
            gammas = [s / typical for s in SHARPNESS[:3]] if _is(self.gamma) else [self.gamma]
            for gamma in gammas:
                yield {"bandwidth": bandwidth, "gamma": gamma}, decayed(distances, gamma)

    def grams_at(
        self, inputs: np.ndarray, settings: Sequence[dict[str, Any]]
    ) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
        """As `grams`, for some of the settings that it gave."""
        kernel = self.make_kernel().set_params(
            backend=resolve(self.backend).tuning_backend.single_precision
        )
        for params in settings:
            at = copy(kernel).set_params(**params)
            if isinstance(at, ProjectedKernel):
                distances = state_distances(at.bloch_vectors(inputs), single=True)
                yield params, decayed(distances, at.gamma, out=distances)
            else:
                yield params, at(inputs)

    def _held_out_scores(
        self, gram: np.ndarray, data: TrainingSet, folds: Sequence[Fold], penalties: Sequence[float]
    ) -> Any:
        """A score for each C; higher is better."""
        raise NotImplementedError

    def _solve(self, data: TrainingSet, epsilon: float | None = None) -> tuple[TrainingSet, Gram]:
        """Set the fitted attributes. Returns the rows that were used, and their Gram matrix."""
        self._check_settings()
        sized, self.scaler_ = self.prepared(data.X, data.sample_weights)
        self.explained_variance_ = self.scaler_.explained_variance_
        data, kernel = replace(data, X=self.scaler_.transform(data.X)), sized.make_kernel()
        rng = np.random.default_rng(kernel.random_state)
        if getattr(sized.feature_map, "weights", ()):
            kernel.bandwidth = 1.0 if isinstance(self.bandwidth, str) else self.bandwidth
            with metered(alone=True):
                sized.feature_map = kernel.feature_map = aligned_circuit(kernel, data, rng)
        self.n_qubits_ = kernel.circuit(data.X.shape[1]).program.n_qubits

        settings, self.C_ = sized._tune(data, rng)
        self.kernel_, self.bandwidth_ = kernel.set_params(**settings), settings["bandwidth"]
        n_landmarks = self.n_landmarks
        if isinstance(n_landmarks, str):
            n_landmarks = LANDMARKS if len(data.y) > KERNEL_ROWS else len(data.y)
        with metered() as meter:
            # A projected kernel's rows are measured once, for fitting and for every prediction.
            rows, between = data.X, cast(Any, kernel)
            if isinstance(kernel, ProjectedKernel):
                rows, between = kernel.bloch_vectors(data.X), kernel.between
            if n_landmarks < len(data.y):
                landmarks = stratified_sample(data.strata, n_landmarks, rng)
                shots = resolve(self.backend).shots
                gram: Gram = LowRankGram.of(between, rows, landmarks, shots)
            else:
                gram = WholeGram(matrix := between(rows), self.max_iter)
                if not isinstance(self.bandwidth, str) and (kind := concentration(matrix)):
                    warnings.warn(
                        describe_concentration(kind, self.bandwidth), ConcentrationWarning, 3
                    )
        self.backend_, self.cost_ = resolve(self.backend).name, meter.total
        self.solution_ = gram.solve(data.y, data.weights, self.C_, epsilon)
        self.support_vectors_, self.n_iter_ = data.X[self.solution_.support], self.solution_.n_iter
        self.support_bloch_vectors_ = None if rows is data.X else rows[self.solution_.support]
        if not self.solution_.converged:
            warnings.warn(
                "The SVM solver reached max_iter before it converged. Lower C, scale the inputs, "
                "or raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return data, gram

    def _inputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "solution_")
        return self.scaler_.transform(validate_data(self, X, dtype=float, reset=False))

    def _margins(self, X: ArrayLike) -> np.ndarray:
        inputs = self._inputs(X)
        if not len(self.support_vectors_):  # a constant target needs none
            return self.solution_.margins(np.empty((len(inputs), 0)))
        kernel = copy(self.kernel_).set_params(backend=self.backend)
        between, support = cast(Any, kernel), self.support_vectors_
        if isinstance(kernel, ProjectedKernel):
            inputs, between = kernel.bloch_vectors(inputs), kernel.between
            measured = getattr(self, "support_bloch_vectors_", None)  # format 1 has none
            is_current = measured is not None and resolve(self.backend).name == self.backend_
            support = cast(np.ndarray, measured) if is_current else kernel.bloch_vectors(support)
        return np.concatenate(
            [
                self.solution_.margins(between(inputs[batch], support))
                for batch in gen_batches(len(inputs), _PREDICTION_BATCH)
            ]
        )

    def _bandwidths(
        self, kernel: QuantumKernel, inputs: np.ndarray, as_given: bool, factors: np.ndarray | float
    ) -> list[Any]:
        if not isinstance(self.bandwidth, str):
            return [self.bandwidth]
        if isinstance(kernel, ProjectedKernel) and as_given:
            return [1.0]
        sharpness = _PROJECTED_SHARPNESS if isinstance(kernel, ProjectedKernel) else SHARPNESS
        return [b * factors for b in bandwidth_grid(kernel, inputs * factors, sharpness, as_given)]

    def _tune(self, data: TrainingSet, rng: np.random.Generator) -> tuple[dict[str, Any], float]:
        """The kernel and C with the best held-out score; the first pair wins a tie."""
        penalties = PENALTIES if _is(self.C) else (float(self.C),)
        projected = self.kernel == "projected"
        if not (isinstance(self.bandwidth, str) or _is(self.C) or (projected and _is(self.gamma))):
            return {
                "bandwidth": self.bandwidth,
                **({"gamma": self.gamma} if projected else {}),
            }, self.C
        sample = data.take(stratified_sample(data.strata, TUNING_ROWS, rng))
        # Tuning runs on the stand-in, and its cost is no part of the model's.
        with metered(alone=True):
            factors: np.ndarray | float = 1.0
            likeliest = next(self.grams(sample.X))[0] if _is(self.bandwidth, "aligned") else None
            if likeliest:
                factors = aligned_weights(self.make_kernel().set_params(**likeliest), data, rng)
            candidates = self.grams(sample.X, factors=factors)
            if not _can_hold_out(sample):
                return next(candidates)[0], penalties[0]
            folds = stratified_folds(sample.strata, FOLDS, rng)
            scored = [
                (round(score, 12), settings, C)
                for settings, gram in candidates
                for score, C in zip(
                    self._held_out_scores(gram, sample, folds, penalties), penalties, strict=True
                )
            ]
        return max(scored, key=lambda entry: entry[0])[1:]

    def _check_settings(self) -> None:
        if isinstance(self.bandwidth, str):
            check_choice("bandwidth", self.bandwidth, ("auto", "aligned"), besides="a number")
        for name in ("C", "gamma"):
            if not _is(getattr(self, name)):
                check_positive(f"{name}, unless 'auto',", getattr(self, name))
        if not _is(self.n_landmarks):
            check_count("n_landmarks, unless 'auto',", self.n_landmarks)
        if self.max_iter is not None:
            check_count("max_iter", self.max_iter)


def _is(value: object, word: str = "auto") -> bool:
    return isinstance(value, str) and value == word


def _can_hold_out(data: TrainingSet) -> bool:
    if len(data.classes):
        return int(np.sum(np.bincount(data.y) >= 2)) >= 2
    return len(data.y) >= FOLDS
