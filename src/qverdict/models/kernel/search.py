"""Kernel searches compute each Gram matrix once, and slice it for every fold and every C."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.models.kernel.bandwidth import qubit_budget
from qverdict.models.kernel.svm import PENALTIES, held_out_answers
from qverdict.models.search import Params, Tried, TuningSet
from qverdict.preprocessing.scaling import Scaler

Grams = Iterator[tuple[Params, np.ndarray]]


@dataclass(frozen=True)
class KernelSearch:
    penalties: tuple[float, ...] = PENALTIES

    varies = ("C", "bandwidth", "gamma", "degree")

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        weights, epsilon = np.ones(len(data.y)), None
        if is_classifier(estimator):
            weights = compute_sample_weight(estimator.class_weight, data.y)
        else:
            epsilon = estimator.epsilon
        scored = data.response != "labels"
        for params, gram in self.grams(estimator, data):
            found = held_out_answers(
                gram, data.y, weights, data.folds, self.penalties, epsilon, scored
            )
            for C, answers in zip(self.penalties, found, strict=True):
                yield {**params, "C": C}, list(map(data.completed, answers, data.folds))

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        raise NotImplementedError


@dataclass(frozen=True)
class QuantumKernelSearch(KernelSearch):
    """Bandwidth and C of a `QuantumSVC` or `QuantumSVR` that does no scaling of its own."""

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        budget = qubit_budget(estimator.make_kernel(), estimator.max_qubits)
        return estimator.grams(Scaler(None, budget).fit_transform(data.X), not data.scaled)
