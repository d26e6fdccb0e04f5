"""Ways to try a model's settings on the inner folds.

The kernel searches compute each Gram matrix once, and slice it for every fold and every C.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import ParameterGrid, cross_val_predict
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.models.encoding import SHARPNESS, qubit_budget, unit_bandwidth
from qverdict.models.scaling import Scaler
from qverdict.models.svm import PENALTIES, held_out_predictions
from qverdict.stats.sampling import Fold

Params = dict[str, Any]

# Inputs as given also get the literal default: bandwidth 1, or gamma = 1 / n_features.
_SHARPNESS_AS_GIVEN = (1.0, 25.0)


@dataclass(frozen=True)
class TuningSet:
    X: Any
    y: np.ndarray
    folds: Sequence[Fold]
    scaled: bool


class Search(Protocol):
    def __call__(
        self, estimator: BaseEstimator, data: TuningSet
    ) -> Iterator[tuple[Params, np.ndarray]]:
        """Each setting, likeliest first, with every row's prediction from the other folds."""


@dataclass(frozen=True)
class Grid:
    """Refit the estimator for every combination of `values`, as `GridSearchCV` does."""

    values: Mapping[str, Sequence] = field(default_factory=dict)

    def __call__(
        self, estimator: BaseEstimator, data: TuningSet
    ) -> Iterator[tuple[Params, np.ndarray]]:
        for params in ParameterGrid(dict(self.values)):
            candidate = clone(estimator).set_params(**params)
            yield params, cross_val_predict(candidate, data.X, data.y, cv=data.folds)


@dataclass(frozen=True)
class _KernelSearch:
    penalties: tuple[float, ...] = PENALTIES

    def __call__(
        self, estimator: BaseEstimator, data: TuningSet
    ) -> Iterator[tuple[Params, np.ndarray]]:
        weights = compute_sample_weight(estimator.class_weight, data.y)
        for params, gram in self.grams(estimator, data):
            predictions = held_out_predictions(gram, data.y, weights, data.folds, self.penalties)
            for C, predicted in zip(self.penalties, predictions, strict=True):
                yield {**params, "C": C}, predicted

    def grams(self, estimator: Any, data: TuningSet) -> Iterator[tuple[Params, np.ndarray]]:
        raise NotImplementedError


@dataclass(frozen=True)
class QuantumKernelSearch(_KernelSearch):
    """Bandwidth and C of a `QuantumSVC` that does no scaling of its own."""

    sharpness: tuple[float, ...] = SHARPNESS

    def grams(self, estimator: Any, data: TuningSet) -> Iterator[tuple[Params, np.ndarray]]:
        kernel = estimator.make_kernel()
        inputs = Scaler(None, qubit_budget(kernel, estimator.max_qubits)).fit_transform(data.X)
        sharpness = self.sharpness if data.scaled else _SHARPNESS_AS_GIVEN
        bandwidths = (unit_bandwidth(kernel, inputs) * np.sqrt(sharpness)).tolist()
        for bandwidth in bandwidths if data.scaled else [1.0, *bandwidths]:
            yield {"bandwidth": bandwidth}, kernel.set_params(bandwidth=bandwidth)(inputs)


@dataclass(frozen=True)
class RBFSearch(_KernelSearch):
    """Gamma and C of an RBF machine, over the same sharpness as the quantum kernels."""

    sharpness: tuple[float, ...] = SHARPNESS

    def grams(self, estimator: Any, data: TuningSet) -> Iterator[tuple[Params, np.ndarray]]:
        distances = euclidean_distances(data.X - data.X.mean(axis=0), squared=True)
        sharpness = self.sharpness if data.scaled else _SHARPNESS_AS_GIVEN
        gammas = [s / (float(distances.mean()) or 1.0) for s in sharpness]
        for gamma in gammas if data.scaled else [1 / data.X.shape[1], *gammas]:
            yield {"gamma": gamma}, np.exp(-gamma * distances)


@dataclass(frozen=True)
class PolynomialSearch(_KernelSearch):
    """Degree, gamma and C of a machine on (gamma x·y + coef0)^degree."""

    degrees: tuple[int, ...] = (2, 3)
    strengths: tuple[float, ...] = (1.0, 5.0)
    """Values of gamma x·x for a typical row."""

    def grams(self, estimator: Any, data: TuningSet) -> Iterator[tuple[Params, np.ndarray]]:
        products = data.X @ data.X.T
        for strength in self.strengths:
            gamma = strength / (float(products.diagonal().mean()) or 1.0)
            for degree in self.degrees:
                gram = (gamma * products + estimator.coef0) ** degree
                yield {"degree": degree, "gamma": gamma}, gram
