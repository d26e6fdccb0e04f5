"""Search hundreds of feature maps for the one that suits the training rows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from qverdict.backends import Exact, metered, resolve
from qverdict.circuits.feature_maps import named_map
from qverdict.errors import InputError, check_count
from qverdict.estimators.open_settings import is_auto
from qverdict.models.kernel.base import KERNELS, QuantumKernelSVM
from qverdict.models.kernel.encodings import Encoding
from qverdict.models.kernel.screening import screens
from qverdict.preprocessing.scaling import Scaler, as_outputs
from qverdict.records.trial import CIRCUIT_PARAMS, Screened
from qverdict.solvers.low_rank import Kernel
from qverdict.solvers.svm import PENALTIES
from qverdict.stats.kernels import evidence
from qverdict.stats.sampling import quantile_strata, stratified_sample
from qverdict.tuning.kernels import KernelFamily, KernelSearch
from qverdict.tuning.proposals import BEHIND, CLEARLY_BEHIND, Params, Proposal, TuningSet

_ROWS = 300
_QUBITS = 8
_SHORTLIST, _FINALISTS = 12, 4
_RIDGES = (1.0, 0.2, 0.02)
_DECISIVE = 10.0
"""A kernel is no finalist if the best one's marginal likelihood is over exp(10) times its own."""


@dataclass(frozen=True)
class AnyKernels(KernelFamily):
    """The kernels of whichever circuit the parameters name. The candidates are the estimator's."""

    _families: dict[str, KernelFamily] = field(default_factory=dict, init=False)

    def candidates(self, brief: bool) -> Iterable[Params]:
        model, own = self.estimator, {}
        if named := named_map(model.feature_map, model.entanglement):
            pairs = named.entanglement if is_auto(model.entanglement) else model.entanglement
            own = Encoding(model.feature_map, model.paulis, pairs, model.reps).params
        return self.of_circuit(own | {"kernel": model.kernel}, brief)

    def of_circuit(self, circuit: Params, brief: bool = False) -> Iterator[Params]:
        """Yield the bandwidths that are worth trying for one circuit and kind of kernel."""
        return (circuit | widths for widths in self._divided(circuit)[0].candidates(brief))

    def kernel(self, params: Params) -> tuple[Kernel, np.ndarray]:
        family, widths = self._divided(params)
        return family.kernel(widths)

    def gram(self, params: Params) -> np.ndarray:
        family, widths = self._divided(params)
        return family.gram(widths)

    def narrower(self, params: Params) -> Params:
        return self._divided(params)[0].narrower(params)

    @property
    def shots(self) -> int | None:
        return resolve(self.estimator.backend).tuning_backend.shots

    def _divided(self, params: Params) -> tuple[KernelFamily, Params]:
        """Return the family of the circuit that `params` names, and the other parameters."""
        circuit = _circuit_of(params)
        if repr(circuit) not in self._families:
            model = copy(self.estimator).set_params(**circuit)
            self._families.clear()  # A projected family holds a matrix.
            self._families[repr(circuit)] = KERNELS[model.kernel][1](model, self.data)
        return self._families[repr(circuit)], {k: params[k] for k in params.keys() - circuit}


@dataclass(frozen=True, init=False)
class EncodingSearch(KernelSearch):
    """Choose the feature map of a `QuantumSVC` or a `QuantumSVR`, on the training rows.

    This is the search of `searched-qsvm` and `searched-qsvr`. It varies the estimator's
    `feature_map`, `paulis`, `reps` and `kernel`, and whichever of `entanglement`, `bandwidth`,
    `gamma` and `C` is "auto". The estimator's own feature map always takes part.

    Parameters
    ----------
    max_circuits : int, default 500
        The budget. The whole space is a little smaller than the default.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import Contender, EncodingSearch, QuantumSVC, compare
    >>> X, y = load_iris(return_X_y=True)
    >>> searched = Contender("searched", QuantumSVC(), search=EncodingSearch(max_circuits=8))
    >>> result = compare(X, y, [searched, "knn"], cv=2, refit=False, n_jobs=1)
    >>> result.encodings["splits_won"].sum().item()
    2
    """

    max_circuits: int = 500

    def __init__(self, max_circuits: int = 500) -> None:
        check_count("max_circuits", max_circuits)
        vars(self).update(family=AnyKernels, per_feature=True, max_circuits=max_circuits)

    @property
    def varies(self) -> Collection[str]:
        return ("feature_map", "paulis", "reps", "kernel")

    def check_suits(self, estimator: Any) -> None:
        if not isinstance(estimator, QuantumKernelSVM):
            raise InputError(
                "An EncodingSearch needs a QuantumSVC or a QuantumSVR, not a "
                f"{type(estimator).__name__}. To put steps before it, use compare(preprocess=...)."
            )
        if np.ndim(estimator.bandwidth) or estimator.trains_kernel:
            raise InputError(
                "An EncodingSearch cannot start from a trained kernel, or from a bandwidth for "
                "each feature. Give that estimator to compare as a model of its own."
            )

    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal | Screened]:
        return chain(super().explore(estimator, data), self._searched(estimator, data))

    def start_afresh(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal | Screened]:
        searched = self._searched(estimator, data) if data.may_be_angles else ()
        return chain(super().start_afresh(estimator, data, leaders), searched)

    def refine(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], most: int
    ) -> Iterable[Proposal]:
        return super().refine(estimator, data, _untrained(leaders), most)

    def fit_closer(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], error: float
    ) -> Iterable[Proposal]:
        if not _untrained(leaders[:1]):
            return ()
        return super().fit_closer(estimator, data, _untrained(leaders), error)

    def confirm(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal]:
        if not _untrained(leaders[:1]):
            return [Proposal(estimator, leaders[0], BEHIND)]
        return super().confirm(estimator, data, leaders)

    def penalties_for(self, estimator: Any) -> tuple[float, ...]:
        return PENALTIES if is_auto(estimator.C) else (estimator.C,)

    def _searched(self, estimator: Any, data: TuningSet) -> Iterator[Proposal | Screened]:
        """Screen every circuit, tune the shortlist's bandwidths, and propose the finalists."""
        strata = data.y if data.scorer.n_classes else quantile_strata(data.y)
        rows = stratified_sample(strata, _ROWS, np.random.default_rng(data.seed))
        sample = replace(data, X=data.X[rows], y=data.y[rows], sample_weight=None)
        with metered(alone=True):
            merits = list(self._screened(estimator, sample))
            shortlist = sorted(merits, key=lambda each: -each.evidence)[:_SHORTLIST]
            tuned = _with_best_widths(estimator, sample, [each.params for each in shortlist])
        yield from {e.circuit: e for e in sorted(merits, key=lambda e: e.evidence)}.values()
        if not tuned:
            return
        least = tuned[0][0] - _DECISIVE / len(rows)
        finalists = [params for merit, params in tuned[:_FINALISTS] if merit >= least]
        fixed = [params for params in finalists if params["feature_map"] != "covariant"]
        if fixed:
            penalties = self.penalties_for(estimator)
            yield from self._paths(estimator, data, fixed, penalties, CLEARLY_BEHIND)
        # Each inner fold must train a kernel of its own, since the training reads the targets.
        if fixed and not data.may_be_angles and is_auto(estimator.bandwidth):
            aligned = _circuit_of(fixed[0]) | {"bandwidth": "aligned"}
            yield Proposal(estimator, aligned, BEHIND)
        for params in [p for _, p in tuned if p["feature_map"] == "covariant"][:1]:
            open_graph = {"entanglement": estimator.entanglement, "kernel": "fidelity"}
            yield Proposal(estimator, _circuit_of(params) | open_graph, CLEARLY_BEHIND)

    def _screened(self, estimator: Any, data: TuningSet) -> Iterator[Screened]:
        n_features, outputs = data.X.shape[1], as_outputs(data.y)
        n_qubits = resolve(estimator.backend).limits.cap(_QUBITS)
        if not is_auto(estimator.max_qubits):
            n_qubits = min(n_qubits, estimator.max_qubits)
        inputs = cache(lambda n_inputs: Scaler(None, n_inputs).fit_transform(data.X))
        narrow = {"max_qubits": n_qubits} if n_features >= n_qubits else {}
        for screen in screens(n_features, n_qubits, estimator.entanglement, self.max_circuits):
            if data.may_be_angles and screen.n_inputs < n_features:
                continue  # Principal components are no angles.
            found = screen.evidence(inputs(screen.n_inputs), outputs, data.may_be_angles)
            for kernel, merit in found.items():
                if np.isfinite(merit):
                    params = screen.encoding.params | narrow | {"kernel": kernel}
                    yield Screened(params, data.scaling, round(merit, 5))


def _with_best_widths(
    estimator: Any, data: TuningSet, circuits: Sequence[Params]
) -> list[tuple[float, Params]]:
    """Return each circuit's best `evidence` with the setting that has it, the best first."""
    family, outputs = (
        AnyKernels(copy(estimator).set_params(backend=Exact()), data),
        as_outputs(data.y),
    )
    found = [
        max(
            ((evidence(family.gram(p), outputs, _RIDGES), p) for p in family.of_circuit(circuit)),
            key=lambda each: each[0],
        )
        for circuit in circuits
    ]
    return sorted(found, key=lambda each: -each[0])


def _circuit_of(params: Params) -> Params:
    return {
        name: params[name] for name in (*CIRCUIT_PARAMS, "max_qubits", "kernel") if name in params
    }


def _untrained(settings: Sequence[Params]) -> list[Params]:
    """Return the settings that name a C. A trained kernel chooses its C when it is fitted."""
    return [params for params in settings if "C" in params]
