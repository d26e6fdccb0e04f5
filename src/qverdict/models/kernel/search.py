"""Kernel searches compute each Gram matrix once, and slice it for every fold and every C."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.backends import resolve
from qverdict.circuits.feature_maps import encoding_of
from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.metrics import Predictions
from qverdict.models.search import Params, Search, Shortlist, Tried, TuningSet
from qverdict.solvers.svm import PENALTIES, held_out_answers, in_single_precision

Grams = Iterator[tuple[Params, np.ndarray]]

FULL_QUBITS = 8
"""Up to this, a statevector is cheap however the qubits are coupled."""

_CLASS_STEPS = 8_000
"""For each C. A kernel of low rank may take ten times as many, which hardly change a label."""


@dataclass(frozen=True)
class KernelSearch(Search):
    penalties: tuple[float, ...] = PENALTIES
    per_feature: bool = False
    kernels: tuple[Params, ...] | None = None
    """If given, scaled inputs get these kernels only."""
    on_any_inputs: bool = False

    @property
    def varies(self) -> Collection[str]:
        return ["C"] * (len(self.penalties) > 1)

    def on_more_rows(self, best: Sequence[Params]) -> Search:
        """More rows support a narrower kernel, and less of a penalty."""
        first = best[0]
        narrower = self.narrower(first)
        harder = {**narrower, "C": 10 * first["C"]} if len(self.penalties) > 1 else narrower
        settings = tuple({repr(params): params for params in (first, narrower, harder)}.values())
        penalties = tuple(dict.fromkeys(params["C"] for params in settings))
        whole = replace(self.narrowed(settings, 2), penalties=penalties, on_any_inputs=True)
        return _OnAllRows(settings, races=True, whole=whole)

    def narrower(self, params: Params) -> Params:
        return params

    def narrowed(self, best: Sequence[Params], most: int) -> "KernelSearch":
        kernels = [{name: params[name] for name in params if name != "C"} for params in best]
        return replace(self, kernels=tuple({repr(k): k for k in kernels}.values())[:most])

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        weights, epsilon = np.ones(len(data.y)), None
        if is_classifier(estimator):
            weights = compute_sample_weight(estimator.class_weight, data.y)
        else:
            epsilon = estimator.epsilon
        scored, steps = data.response != "labels", _CLASS_STEPS if epsilon is None else None
        for params, gram in self.grams(estimator, data):
            single, found = in_single_precision(gram), list[list[Predictions]]()
            for fold in data.folds:
                # The first sweep is whole, for the report draws it. In later ones a kernel goes on
                # until it has clearly lost, since a fold costs little beside the matrix.
                if self.kernels and found and all(data.lag(answers) > 1 for answers in found):
                    break
                new = held_out_answers(
                    single, data.y, weights, [fold], self.penalties, epsilon, scored, steps
                )
                found = [
                    [*(found[k] if found else ()), data.completed(answers[0], fold)]
                    for k, answers in enumerate(new)
                ]
            else:
                for C, answers in zip(self.penalties, found, strict=True):
                    yield {**params, "C": C}, answers

    def shortlist(self, data: TuningSet) -> tuple[Params, ...] | None:
        return self.kernels if data.scaled or self.on_any_inputs else None

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        raise NotImplementedError


@dataclass(frozen=True)
class _OnAllRows(Shortlist):
    """By the path solver if the whole matrix is allowed, and otherwise by low-rank fits."""

    whole: Search | None = None

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        if self.whole and len(data.y) <= EXACT_KERNEL_ROWS:
            return self.whole(estimator, data)
        return super().__call__(estimator, data)


@dataclass(frozen=True)
class QuantumKernelSearch(KernelSearch):
    """What a `QuantumSVC` or `QuantumSVR` leaves open of its bandwidth, entanglement and C."""

    widths: bool = True

    def narrower(self, params: Params) -> Params:
        if "gamma" in params:  # of a projected kernel, whose angles would only wrap around
            return {**params, "gamma": 4 * params["gamma"]}
        if not self.widths:
            return params
        return {**params, "bandwidth": 2 * params["bandwidth"]}

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        estimator, scaler = estimator.prepared(data.X)
        inputs, as_given = scaler.transform(data.X), not (data.scaled or estimator.scaling)
        if shortlist := self.shortlist(data):
            yield from estimator.grams_at(inputs, shortlist)
            return
        yield from estimator.grams(inputs, as_given)
        encoding = encoding_of(estimator.feature_map, estimator.entanglement)
        named = encoding and encoding.has_pairs and encoding.entanglement != "full"
        most = resolve(estimator.backend).limits.cap(FULL_QUBITS)
        if named and estimator.entanglement == "auto" and 3 <= inputs.shape[1] <= most:
            full = clone(estimator).set_params(entanglement="full")
            for params, gram in islice(full.grams(inputs, as_given), 1 if as_given else 2):
                yield {"entanglement": "full", **params}, gram
