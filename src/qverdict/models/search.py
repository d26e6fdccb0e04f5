"""Ways to try a model's settings on the inner folds.

The kernel searches compute each Gram matrix once, and slice it for every fold and every C.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import ParameterGrid
from sklearn.utils import _safe_indexing
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.backends import resolve
from qverdict.models.kernel.bandwidth import SHARPNESS, SHARPNESS_AS_GIVEN, qubit_budget
from qverdict.models.kernel.svm import PENALTIES, held_out_predictions
from qverdict.preprocessing.scaling import Scaler
from qverdict.stats.sampling import Fold

Params = dict[str, Any]
Tried = Iterator[tuple[Params, np.ndarray]]


@dataclass(frozen=True)
class TuningSet:
    X: Any
    y: np.ndarray
    folds: Sequence[Fold]
    scaled: bool

    def parts(self) -> Iterator[tuple[Any, np.ndarray, Any, np.ndarray]]:
        """For each fold: the rows and targets to fit, the rows to predict, and their positions."""
        for train, test in self.folds:
            yield _safe_indexing(self.X, train), self.y[train], _safe_indexing(self.X, test), test


class Search(Protocol):
    @property
    def varies(self) -> Collection[str]:
        """The parameters that it sets."""

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        """Each setting, likeliest first, with the predictions for the rows that folds hold out."""


@dataclass(frozen=True)
class Grid:
    """Refit the estimator for every combination of `values`, as `GridSearchCV` does."""

    values: Mapping[str, Sequence] = field(default_factory=dict)
    shortcuts: Mapping[str, Any] = field(default_factory=dict)
    """Cheaper settings that hold while a candidate is fitted, and not while it predicts."""

    @property
    def varies(self) -> Collection[str]:
        return self.values.keys()

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        proper = {name: getattr(estimator, name) for name in self.shortcuts}
        for params in ParameterGrid(dict(self.values)):
            predicted = np.zeros(len(data.y))
            for X, y, held_out, rows in data.parts():
                model = clone(estimator).set_params(**params, **self.shortcuts)
                model.fit(X, y)
                predicted[rows] = np.ravel(model.set_params(**proper).predict(held_out))
            yield params, predicted


@dataclass(frozen=True)
class PrototypeSearch:
    """The prototypes of a `LeastSquaresQSVM`. HHL's clock is too wide for a noisy back end."""

    counts: tuple[int, ...] = (1, 2, 4)

    varies = ("n_prototypes",)

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        counts = (1,) if resolve(estimator.backend).max_qubits else self.counts
        return Grid({"n_prototypes": counts}, {"solver": "exact"})(estimator, data)


@dataclass(frozen=True)
class BoostingSearch:
    """Depth and number of trees. One long fit holds every shorter one."""

    depths: tuple[int, ...] = (2, 5)
    lengths: tuple[int, ...] = (60, 30, 15)

    varies = ("max_depth", "max_iter")

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        for depth in self.depths:
            predicted = np.zeros((len(self.lengths), len(data.y)))
            for X, y, held_out, rows in data.parts():
                model = clone(estimator).set_params(max_depth=depth, max_iter=max(self.lengths))
                stages = list(model.fit(X, y).staged_predict(held_out))
                predicted[:, rows] = [stages[length - 1] for length in self.lengths]
            for length, guesses in zip(self.lengths, predicted, strict=True):
                yield {"max_depth": depth, "max_iter": length}, guesses


@dataclass(frozen=True)
class _KernelSearch:
    penalties: tuple[float, ...] = PENALTIES

    varies = ("C", "bandwidth", "gamma", "degree")

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        weights, epsilon = np.ones(len(data.y)), None
        if is_classifier(estimator):
            weights = compute_sample_weight(estimator.class_weight, data.y)
        else:
            epsilon = estimator.epsilon
        for params, gram in self.grams(estimator, data):
            found = held_out_predictions(gram, data.y, weights, data.folds, self.penalties, epsilon)
            for C, predicted in zip(self.penalties, found, strict=True):
                yield {**params, "C": C}, predicted

    def grams(self, estimator: Any, data: TuningSet) -> Tried:
        raise NotImplementedError


@dataclass(frozen=True)
class QuantumKernelSearch(_KernelSearch):
    """Bandwidth and C of a `QuantumSVC` or `QuantumSVR` that does no scaling of its own."""

    def grams(self, estimator: Any, data: TuningSet) -> Tried:
        budget = qubit_budget(estimator.make_kernel(), estimator.max_qubits)
        return estimator.grams(Scaler(None, budget).fit_transform(data.X), not data.scaled)


@dataclass(frozen=True)
class RBFSearch(_KernelSearch):
    """Gamma and C of an RBF machine, over the same sharpness as the quantum kernels."""

    def grams(self, estimator: Any, data: TuningSet) -> Tried:
        distances = euclidean_distances(data.X - data.X.mean(axis=0), squared=True)
        sharpness = SHARPNESS if data.scaled else SHARPNESS_AS_GIVEN
        gammas = [s / (float(distances.mean()) or 1.0) for s in sharpness]
        for gamma in gammas if data.scaled else [1 / data.X.shape[1], *gammas]:
            yield {"gamma": gamma}, np.exp(-gamma * distances)


@dataclass(frozen=True)
class PolynomialSearch(_KernelSearch):
    """Degree, gamma and C of a machine on (gamma x·y + coef0)^degree."""

    degrees: tuple[int, ...] = (2, 3)
    strengths: tuple[float, ...] = (1.0, 5.0)
    """Values of gamma x·x for a typical row."""

    def grams(self, estimator: Any, data: TuningSet) -> Tried:
        products = data.X @ data.X.T
        for strength in self.strengths:
            gamma = strength / (float(products.diagonal().mean()) or 1.0)
            base = gamma * products + estimator.coef0
            for degree in self.degrees:
                yield {"degree": degree, "gamma": gamma}, base ** (degree - 1) * base
