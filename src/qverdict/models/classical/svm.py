"""Searches for scikit-learn's SVC and SVR."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from qverdict.models.kernel.bandwidth import SHARPNESS, SHARPNESS_AS_GIVEN
from qverdict.models.kernel.search import Grams, KernelSearch
from qverdict.models.search import Params, TuningSet


@dataclass(frozen=True)
class RBFSearch(KernelSearch):
    """Gamma and C of an RBF kernel, over the same sharpness as the quantum kernels."""

    def narrower(self, params: Params) -> Params:
        return {**params, "gamma": 4 * params["gamma"]}

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        distances = euclidean_distances(data.X - data.X.mean(axis=0), squared=True)
        sharpness = SHARPNESS if data.scaled else SHARPNESS_AS_GIVEN
        gammas = [s / (float(distances.mean()) or 1.0) for s in sharpness]
        for gamma in gammas if data.scaled else [1 / data.X.shape[1], *gammas]:
            yield {"gamma": gamma}, np.exp(-gamma * distances)


@dataclass(frozen=True)
class PolynomialSearch(KernelSearch):
    """Degree, gamma and C of the kernel (gamma x·y + coef0)^degree."""

    degrees: tuple[int, ...] = (2, 3)
    strengths: tuple[float, ...] = (1.0, 5.0)
    """Values of gamma x·x for a typical row."""

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        products = data.X @ data.X.T
        for strength in self.strengths:
            gamma = strength / (float(products.diagonal().mean()) or 1.0)
            base = gamma * products + estimator.coef0
            for degree in self.degrees:
                yield {"degree": degree, "gamma": gamma}, base ** (degree - 1) * base
