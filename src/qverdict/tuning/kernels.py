"""The search for a kernel SVM. Each Gram matrix is computed once, for every fold and every C."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.metrics import Predictions
from qverdict.solvers.svm import PENALTIES, in_single_precision, path_predictions
from qverdict.stats.kernels import decayed, squared_distances
from qverdict.stats.sampling import Fold
from qverdict.tuning.proposals import (
    BEHIND,
    CLEARLY_BEHIND,
    NEVER,
    Answers,
    Params,
    Proposal,
    TuningSet,
)
from qverdict.tuning.search import Search

SHARPNESS = (1.0, 0.2, 5.0, 0.04, 25.0)
"""The kernel widths worth trying, likeliest first. Sharpness is -log k(x, y) for a typical pair of
rows, so one value means the same for every kernel."""
BRIEF_SHARPNESS = (1.0, 25.0)

_CLASS_STEPS = 8_000
"""The solver's steps for each C. Ten times as many, as a kernel of low rank may take, hardly
change a label."""


@dataclass(frozen=True)
class KernelFamily(ABC):
    """The kernels that an estimator could have on some rows."""

    estimator: Any
    data: TuningSet

    @abstractmethod
    def candidates(self, brief: bool) -> Iterable[Params]:
        """Yield the kernels worth trying, likeliest first.

        `brief` asks for a few, for other inputs after the standardised ones had a full sweep.
        """

    @abstractmethod
    def gram(self, params: Params) -> np.ndarray: ...

    def narrower(self, params: Params) -> Params:
        """Return a kernel of four times the sharpness, which more rows may support."""
        return params


@dataclass(frozen=True)
class KernelSearch(Search):
    family: Callable[[Any, TuningSet], KernelFamily]
    penalties: tuple[float, ...] = PENALTIES
    per_feature: bool = False

    @property
    def varies(self) -> Collection[str]:
        return ["C"] if len(self.penalties) > 1 else []

    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal]:
        # The first sweep runs in full, because the report draws it.
        return self._paths(estimator, data, None, self.penalties, NEVER)

    def refine(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], most: int
    ) -> Iterable[Proposal]:
        # A kernel goes on until it has clearly lost, since a fold costs little beside the matrix.
        kernels = _distinct_kernels(leaders)[:most]
        return self._paths(estimator, data, kernels, self.penalties, CLEARLY_BEHIND)

    def start_afresh(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal]:
        # The leaders' widths mean nothing on such inputs.
        return self._paths(estimator, data, None, self.penalties, CLEARLY_BEHIND)

    def confirm(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal]:
        """Propose the leader and a narrower kernel, which is also tried with a larger C."""
        settings = [leaders[0], self.family(estimator, data).narrower(leaders[0])]
        if len(self.penalties) > 1:
            settings.append({**settings[1], "C": 10 * leaders[0]["C"]})
        if len(data.y) > EXACT_KERNEL_ROWS:
            return [Proposal(estimator, params, BEHIND) for params in _distinct(settings)]
        penalties = tuple(dict.fromkeys(params["C"] for params in settings))
        return self._paths(estimator, data, _distinct_kernels(settings), penalties, CLEARLY_BEHIND)

    def _paths(
        self,
        estimator: Any,
        data: TuningSet,
        kernels: Iterable[Params] | None,
        penalties: tuple[float, ...],
        patience: float,
    ) -> Iterator[Proposal]:
        # Folds share their inputs unless those are weighted, and then they run one after another.
        # So only the latest family and matrix are kept.
        family_on = lru_cache(maxsize=1)(partial(self.family, estimator))

        def gram(params: Params, inputs: TuningSet) -> np.ndarray:
            return in_single_precision(family_on(inputs).gram(params))

        @cache
        def weights_on(inputs: TuningSet) -> np.ndarray:
            given = np.ones(len(inputs.y)) if inputs.sample_weight is None else inputs.sample_weight
            if not inputs.scorer.n_classes:
                return given
            return given * compute_sample_weight(estimator.class_weight, inputs.y)

        shared: dict[str, Any] = {"penalties": penalties, "weights_on": weights_on}
        for params in kernels or family_on(data).candidates(brief=patience != NEVER):
            gram_on = lru_cache(maxsize=1)(partial(gram, params))
            yield KernelPath(estimator, params, patience, gram_on=gram_on, **shared)


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelPath(Proposal):
    """One kernel with several values of C, each of which starts from the last one's solution."""

    gram_on: Callable[[TuningSet], np.ndarray]
    penalties: tuple[float, ...]
    weights_on: Callable[[TuningSet], np.ndarray]
    """Each row's weight, with that of its class."""

    def run(self, data: TuningSet, fold: Fold) -> list[Predictions]:
        problem = self.gram_on(data), data.y, self.weights_on(data), fold, self.penalties
        if not data.scorer.n_classes:
            return path_predictions(*problem, self.estimator.epsilon)
        return path_predictions(*problem, None, _CLASS_STEPS)

    def answers(self, runs: Sequence[Any]) -> Answers:
        for C, found in zip(self.penalties, zip(*runs, strict=True), strict=True):
            yield {**self.params, "C": C}, found

    def label(self, data: TuningSet) -> str:
        # The kernel's own parameters follow the rows, so they differ from split to split.
        return f"scaling={data.scaling!r}"


class RBFKernels(KernelFamily):
    """The values of gamma that give the same sharpness as the quantum kernels are offered."""

    def candidates(self, brief: bool) -> Iterable[Params]:
        gammas = [s / self._typical for s in (BRIEF_SHARPNESS if brief else SHARPNESS)]
        if not self.data.scaling:
            gammas = with_default(gammas, 1 / self.data.X.shape[1], brief)
        return [{"gamma": gamma} for gamma in gammas]

    def gram(self, params: Params) -> np.ndarray:
        return decayed(self._distances, params["gamma"] * self._typical)

    def narrower(self, params: Params) -> Params:
        return {**params, "gamma": 4 * params["gamma"]}

    @cached_property
    def _typical(self) -> float:
        """The mean squared distance between two rows."""
        return 2 * float(self.data.X.var(axis=0).sum()) or 1.0

    @cached_property
    def _distances(self) -> np.ndarray:
        """Squared distances, as multiples of the typical one."""
        X = self.data.X
        rows = ((X - X.mean(axis=0)) / np.sqrt(self._typical)).astype(np.float32)
        return squared_distances(rows, rows)


class PolynomialKernels(KernelFamily):
    """(gamma x·y + coef0)^degree, where gamma x·x is 1 or 5 for a typical row."""

    def candidates(self, brief: bool) -> Iterable[Params]:
        typical = float(self._products.diagonal().mean()) or 1.0
        degrees = (2, 3) if self.estimator.degree == 3 else (self.estimator.degree,)
        return [{"degree": d, "gamma": size / typical} for size in (1.0, 5.0) for d in degrees]

    def gram(self, params: Params) -> np.ndarray:
        base = params["gamma"] * self._products
        base += self.estimator.coef0
        gram = base ** (params["degree"] - 1)
        return np.multiply(gram, base, out=gram)

    @cached_property
    def _products(self) -> np.ndarray:
        # Unscaled columns may share a large offset, under which single precision would hide them.
        rows = self.data.X.astype(np.float32) if self.data.scaling else self.data.X
        return rows @ rows.copy().T  # NumPy's symmetric product is slow to fill in


def with_default(widths: list[float], default: float, brief: bool) -> list[float]:
    """Add a kernel's literal default, which unscaled columns are offered, to the other widths.

    In a brief sweep that default is the likeliest to win, so it comes first.
    """
    return [default, *widths] if brief else [*widths, default]


def _distinct(settings: Iterable[Params]) -> list[Params]:
    return list({repr(params): params for params in settings}.values())


def _distinct_kernels(settings: Iterable[Params]) -> list[Params]:
    return _distinct({name: params[name] for name in params if name != "C"} for params in settings)
