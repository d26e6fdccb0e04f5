"""What the quantum-kernel classifier and regressor share: tuning and solving."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from qverdict.backends import metered, resolve
from qverdict.circuits.feature_maps import FEATURE_MAPS
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import ConcentrationWarning, check_choice, check_count, check_positive
from qverdict.estimators.calibration import Calibration
from qverdict.estimators.open_settings import is_auto
from qverdict.estimators.protocol import Description, Tags
from qverdict.limits import KERNEL_ROWS, LANDMARKS
from qverdict.metrics import Scorer
from qverdict.models.encoding import bounds_of
from qverdict.models.kernel.alignment import aligned_weights, trained_circuit
from qverdict.models.kernel.concentration import concentration, describe_concentration
from qverdict.models.kernel.model import KERNELS, KernelModel
from qverdict.models.kernel.search import FidelityKernels
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.preprocessing.scaling import SCALINGS, Scaler
from qverdict.records.trial import Candidate
from qverdict.silence import silenced
from qverdict.solvers.low_rank import LARGEST_C_IN_SINGLE, LowRankGram
from qverdict.solvers.svm import PENALTIES, solve_svm
from qverdict.stats.sampling import stratified_sample
from qverdict.training.training_set import TrainingSet, draw_seed
from qverdict.tuning.folds import shuffled_inner_folds
from qverdict.tuning.kernels import KernelSearch
from qverdict.tuning.proposals import TuningSet
from qverdict.tuning.recipes import Recipe, Tunable
from qverdict.tuning.search import Grid
from qverdict.tuning.tuner import Tuner

_PREDICTION_BATCH = 2_048


@dataclass(eq=False, repr=False)
class QuantumKernelSVM(KernelModel, Tunable):
    _: KW_ONLY
    C: Any = "auto"
    max_iter: int | None = None
    n_landmarks: int | str = "auto"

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

    @property
    def n_parameters_(self) -> int:
        """The SVM's trained values, and those that kernel-target alignment trained."""
        n_weights = _n_weights(self._resolved.get("feature_map", self.feature_map))
        n_bandwidths = np.size(self.bandwidth_) if self._aligns_bandwidths else 0
        return self.solution_.n_parameters + n_weights + n_bandwidths

    def describe(self) -> Description:
        check_is_fitted(self, "solution_")
        return self._described(self.backend_)

    @property
    def trains_kernel(self) -> bool:
        """Whether the targets train the kernel: its bandwidths, or its circuit's weights."""
        return self._has_weights or self._aligns_bandwidths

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
                # Given states have no bandwidth that the warning could be about.
                has_bandwidth = not kernel.circuit(data.X.shape[1]).program.loaded_qubits
                is_fixed = has_bandwidth and not isinstance(self.bandwidth, str)
                if is_fixed and (kind := concentration(gram)):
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

    def _margins(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "solution_")
        inputs = self._inputs(X)
        if not len(self.support_vectors_):  # a constant target needs none
            return self.solution_.margins(np.empty((len(inputs), 0)))
        kernel, support = copy(self.kernel_), self.support_bloch_vectors_
        rows = kernel.set_params(backend=self.backend).embed(inputs)
        # The coefficients suit the vectors that `fit` measured, so no back end measures them again.
        if support is None:
            support = kernel.embed(self.support_vectors_)
        batches = gen_batches(len(rows), _PREDICTION_BATCH)
        return np.concatenate(
            [self.solution_.margins(kernel.between(rows[batch], support)) for batch in batches]
        )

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
