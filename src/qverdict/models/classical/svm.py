"""Searches for scikit-learn's SVC and SVR."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from qverdict.models.kernel.bandwidth import SHARPNESS, SHARPNESS_AS_GIVEN
from qverdict.models.kernel.search import Grams, KernelSearch
from qverdict.models.search import Params, TuningSet
from qverdict.stats.kernels import decayed, squared_distances


@dataclass(frozen=True)
class RBFSearch(KernelSearch):
    """Gamma and C of an RBF kernel, over the same sharpness as the quantum kernels."""

    def narrower(self, params: Params) -> Params:
        return {**params, "gamma": 4 * params["gamma"]}

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        typical = 2 * float(data.X.var(axis=0).sum()) or 1.0
        rows = ((data.X - data.X.mean(axis=0)) / np.sqrt(typical)).astype(np.float32)
        gammas = [s / typical for s in (SHARPNESS if data.scaled else SHARPNESS_AS_GIVEN)]
        gammas = gammas if data.scaled else [1 / data.X.shape[1], *gammas]
        distances = squared_distances(rows, rows)
        for params in self.shortlist(data) or [{"gamma": gamma} for gamma in gammas]:
            yield params, decayed(distances, params["gamma"] * typical)


@dataclass(frozen=True)
class PolynomialSearch(KernelSearch):
    """Degree, gamma and C of the kernel (gamma x·y + coef0)^degree."""

    degrees: tuple[int, ...] = (2, 3)
    strengths: tuple[float, ...] = (1.0, 5.0)
    """Values of gamma x·x for a typical row."""

    def grams(self, estimator: Any, data: TuningSet) -> Grams:
        # Unscaled columns may share a large offset, under which single precision would hide them.
        rows = data.X.astype(np.float32) if data.scaled else data.X
        products = rows @ rows.copy().T  # NumPy's symmetric product is slow to fill in
        typical = float(products.diagonal().mean()) or 1.0
        usual = [{"degree": d, "gamma": s / typical} for s in self.strengths for d in self.degrees]
        for params in self.shortlist(data) or usual:
            base = params["gamma"] * products
            base += estimator.coef0
            gram = base ** (params["degree"] - 1)
            yield params, np.multiply(gram, base, out=gram)
