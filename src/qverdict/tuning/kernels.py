"""The search for a kernel SVM. Each Gram matrix is computed once, for every fold and every C."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.limits import EXACT_KERNEL_ROWS, LANDMARKS
from qverdict.metrics import Predictions
from qverdict.records.trial import Screened
from qverdict.solvers.low_rank import Kernel, LowRankGram
from qverdict.solvers.svm import PENALTIES, in_single_precision, path_predictions
from qverdict.stats.kernels import decayed, squared_distances
from qverdict.stats.sampling import Fold, quantile_strata, stratified_sample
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
_TOLERANCE = 1e-2
"""Ten times libsvm's. That halves the steps, and moves a prediction by about 0.003."""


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
    def kernel(self, params: Params) -> tuple[Kernel, np.ndarray]:
        """Return the kernel as a function of two sets of rows, and the rows in its own form."""

    def gram(self, params: Params) -> np.ndarray:
        kernel, rows = self.kernel(params)
        return kernel(rows, rows)

    @property
    def shots(self) -> int | None:
        """The shots behind each entry, or None if the entries carry no sampling error."""
        return None

    def narrower(self, params: Params) -> Params:
        """Return a kernel of four times the sharpness, which more rows may support."""
        return params


@dataclass(frozen=True)
class KernelSearch(Search):
    family: Callable[[Any, TuningSet], KernelFamily]
    penalties: tuple[float, ...] = PENALTIES
    per_feature: bool = False
    epsilons: tuple[float, ...] = (0.1, 0.01, 0.001)
    """An SVR that has the first of these, its default, is offered the others if it fits closely."""

    @property
    def varies(self) -> Collection[str]:
        return ["C"] if len(self.penalties) > 1 else []

    def penalties_for(self, estimator: Any) -> tuple[float, ...]:
        return self.penalties

    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal | Screened]:
        # The first sweep runs in full, because the report draws it.
        return self._paths(estimator, data, None, self.penalties_for(estimator), NEVER)

    def refine(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], most: int
    ) -> Iterable[Proposal]:
        # A kernel goes on until it has clearly lost, since a fold costs little beside the matrix.
        kernels = _distinct_kernels(leaders)[:most]
        return self._paths(estimator, data, kernels, self.penalties_for(estimator), CLEARLY_BEHIND)

    def start_afresh(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal | Screened]:
        # The leaders' widths mean nothing on such inputs.
        return self._paths(estimator, data, None, self.penalties_for(estimator), CLEARLY_BEHIND)

    def fit_closer(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], error: float
    ) -> Iterable[Proposal]:
        """Propose the next smaller epsilon, since errors below epsilon are never corrected."""
        current = leaders[0].get("epsilon", estimator.epsilon)
        smaller = [epsilon for epsilon in self.epsilons if epsilon < current]
        if not (smaller and estimator.epsilon == self.epsilons[0] and error < 1.5 * current):
            return ()
        kernels = _distinct_kernels({**params, "epsilon": smaller[0]} for params in leaders)[:3]
        return self._paths(estimator, data, kernels, self.penalties_for(estimator), CLEARLY_BEHIND)

    def confirm(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal]:
        """Propose the leader and a narrower kernel, which is also tried with a larger C."""
        settings = [leaders[0], self.family(estimator, data).narrower(leaders[0])]
        if len(self.penalties_for(estimator)) > 1:
            settings.append({**settings[1], "C": 10 * leaders[0]["C"]})
        if len(data.y) > EXACT_KERNEL_ROWS:
            return [
                _LowRankPath(
                    estimator,
                    kernel,
                    BEHIND,
                    penalties=tuple(
                        {s["C"]: 0 for s in settings if repr(_kernel_of(s)) == repr(kernel)}
                    ),
                    family=self.family,
                )
                for kernel in _distinct_kernels(settings)
            ]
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
            return in_single_precision(family_on(inputs).gram(_without_epsilon(params)))

        weights_on = cache(partial(_row_weights, estimator))
        shared: dict[str, Any] = {"penalties": penalties, "weights_on": weights_on}
        for params in kernels or family_on(data).candidates(brief=patience != NEVER):
            gram_on = lru_cache(maxsize=1)(partial(gram, params))
            yield KernelPath(estimator, params, patience, gram_on=gram_on, **shared)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Path(Proposal):
    """One kernel with several values of C. `run` returns the predictions for each."""

    penalties: tuple[float, ...]

    @property
    def epsilon(self) -> float:
        return self.params.get("epsilon", self.estimator.epsilon)

    def answers(self, runs: Sequence[Any]) -> Answers:
        for C, found in zip(self.penalties, zip(*runs, strict=True), strict=True):
            yield {**self.params, "C": C}, found

    def label(self, data: TuningSet) -> str:
        # The kernel's own parameters follow the rows, so they differ from split to split.
        return f"scaling={data.scaling!r}"


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelPath(_Path):
    """A whole Gram matrix, on which each value of C starts from the last one's solution."""

    gram_on: Callable[[TuningSet], np.ndarray]
    weights_on: Callable[[TuningSet], np.ndarray]

    def run(self, data: TuningSet, fold: Fold) -> list[Predictions]:
        problem = self.gram_on(data), data.y, self.weights_on(data), fold, self.penalties
        if not data.scorer.n_classes:
            tolerance = float(np.clip(self.epsilon / 10, _TOLERANCE / 10, _TOLERANCE))
            return path_predictions(*problem, self.epsilon, None, tolerance)
        return path_predictions(*problem, None, _CLASS_STEPS, _TOLERANCE)


@dataclass(frozen=True, eq=False, kw_only=True)
class _LowRankPath(_Path):
    """The form in which a large table is fitted. The values of C share their features."""

    family: Callable[[Any, TuningSet], KernelFamily]

    def run(self, data: TuningSet, fold: Fold) -> list[Predictions]:
        family = self.family(self.estimator, data)
        kernel, rows = family.kernel(_without_epsilon(self.params))
        y, classes = data.y[fold.train], data.scorer.n_classes
        rng, seen = np.random.default_rng(data.seed), rows[fold.train]
        landmarks = stratified_sample(y if classes else quantile_strata(y), LANDMARKS, rng)
        gram = LowRankGram.of(kernel, seen, landmarks, family.shots)
        weights = _row_weights(self.estimator, data)[fold.train]
        epsilon = None if classes else self.epsilon
        with_test = kernel(rows[fold.test], seen[gram.landmarks])
        return [
            gram.solve(y, weights, C, epsilon).predictions(with_test, True) for C in self.penalties
        ]


def _row_weights(estimator: Any, data: TuningSet) -> np.ndarray:
    """Return each row's weight, with that of its class."""
    given = np.ones(len(data.y)) if data.sample_weight is None else data.sample_weight
    if not data.scorer.n_classes:
        return given
    return given * compute_sample_weight(estimator.class_weight, data.y)


class RBFKernels(KernelFamily):
    """The values of gamma that give the same sharpness as the quantum kernels are offered."""

    def candidates(self, brief: bool) -> Iterable[Params]:
        gammas = [s / self._typical for s in (BRIEF_SHARPNESS if brief else SHARPNESS)]
        if not self.data.scaling:
            gammas = with_default(gammas, 1 / self.data.X.shape[1], brief)
        return [{"gamma": gamma} for gamma in gammas]

    def kernel(self, params: Params) -> tuple[Kernel, np.ndarray]:
        sharpness = params["gamma"] * self._typical
        return lambda X, Y: decayed(squared_distances(X, Y), sharpness), self._rows

    def gram(self, params: Params) -> np.ndarray:
        return decayed(self._distances, params["gamma"] * self._typical)

    def narrower(self, params: Params) -> Params:
        return {**params, "gamma": 4 * params["gamma"]}

    @cached_property
    def _typical(self) -> float:
        """The mean squared distance between two rows."""
        return 2 * float(self.data.X.var(axis=0).sum()) or 1.0

    @cached_property
    def _rows(self) -> np.ndarray:
        """The centred rows, in units of the typical distance."""
        X = self.data.X
        return ((X - X.mean(axis=0)) / np.sqrt(self._typical)).astype(np.float32)

    @cached_property
    def _distances(self) -> np.ndarray:
        return squared_distances(self._rows, self._rows)


class PolynomialKernels(KernelFamily):
    """(gamma x·y + coef0)^degree, where gamma x·x is 1 or 5 for a typical row."""

    def candidates(self, brief: bool) -> Iterable[Params]:
        typical = float(self._products.diagonal().mean()) or 1.0
        degrees = (2, 3) if self.estimator.degree == 3 else (self.estimator.degree,)
        return [{"degree": d, "gamma": size / typical} for size in (1.0, 5.0) for d in degrees]

    def kernel(self, params: Params) -> tuple[Kernel, np.ndarray]:
        return lambda X, Y: self._raised(X @ Y.T, params), self.data.X

    def gram(self, params: Params) -> np.ndarray:
        return self._raised(self._products, params)

    def _raised(self, products: np.ndarray, params: Params) -> np.ndarray:
        base = params["gamma"] * products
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


def _without_epsilon(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != "epsilon"}


def _kernel_of(setting: Params) -> Params:
    return {name: value for name, value in setting.items() if name != "C"}


def _distinct_kernels(settings: Iterable[Params]) -> list[Params]:
    return list({repr(kernel): kernel for kernel in map(_kernel_of, settings)}.values())
