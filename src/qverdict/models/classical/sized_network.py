"""A fully connected network with a given number of trained parameters.

It is trained as a variational model is: by L-BFGS on all rows, with a tuned L2 penalty.
On a small table scikit-learn's `MLPClassifier` takes several times as long.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.estimators.protocol import Description, NativeModel
from qverdict.models.probabilistic import ProbabilisticClassifierMixin
from qverdict.preprocessing.scaling import SCALED
from qverdict.training.loop import Training
from qverdict.training.optimisers import Objective
from qverdict.training.training_set import draw_seed
from qverdict.tuning.recipes import Recipe, Tunable
from qverdict.tuning.search import RacingGrid

_NEAR_ENOUGH = 0.1
"""One hidden layer will do if its count is off by no more than this share."""


def size_of(layers: Sequence[int]) -> int:
    """Return the number of weights and biases between layers of these widths."""
    return sum((before + 1) * after for before, after in pairwise(layers))


def nearest_layers(n_parameters: int, n_inputs: int, n_outputs: int) -> tuple[int, ...]:
    """Return the widths of the network whose size is nearest, with up to two hidden layers.

    A second hidden layer is from half as wide as the first to twice as wide, so is no bottleneck.
    """

    def miss(layers: tuple[int, ...]) -> int:
        return abs(size_of(layers) - n_parameters)

    def widths(room: int, per_unit: int) -> tuple[int, int]:
        return max(room // per_unit, 1), max(room // per_unit + 1, 1)

    single = widths(n_parameters - n_outputs, n_inputs + 1 + n_outputs)
    found = [(n_inputs, n_outputs), *((n_inputs, width, n_outputs) for width in single)]
    if min(map(miss, found)) > _NEAR_ENOUGH * n_parameters:
        found += [
            (n_inputs, first, second, n_outputs)
            for first in range(2, single[1])
            for second in widths(
                n_parameters - (n_inputs + 1) * first - n_outputs, first + 1 + n_outputs
            )
            if max(first / 2, 2) <= second <= 2 * first
        ]
    return min(found, key=miss)


@dataclass(eq=False, repr=False)
class _SizedNetwork(NativeModel, Tunable, BaseEstimator):
    n_parameters: int = 100
    alpha: float = 1.0
    tol: float = 1e-4
    max_iter: int = 200
    random_state: int | str | None = "auto"

    _ALPHAS = (0.5, 0.04, 4.0)

    @property
    def n_parameters_(self) -> int:
        return len(self.weights_)

    def tuning_recipe(self) -> Recipe:
        # A small network's loss has flat stretches, so a looser tolerance would mislead.
        sooner = {"max_iter": self.max_iter // 2}
        return Recipe(RacingGrid({"alpha": self._ALPHAS}, sooner), SCALED, centred=True)

    def describe(self) -> Description:
        return Description(layer_sizes=self.layer_sizes_)

    def _loss(self, outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's loss, and its derivative by the outputs."""
        raise NotImplementedError

    def _fit(self, X: ArrayLike, y: np.ndarray, row_weights: np.ndarray, n_outputs: int) -> Self:
        rows = validate_data(self, X, dtype=float)
        self.layer_sizes_ = nearest_layers(self.n_parameters, rows.shape[1], n_outputs)
        rng, start = np.random.default_rng(draw_seed(self.random_state)), []
        for before, after in pairwise(self.layer_sizes_):
            start.append(rng.normal(0, np.sqrt(2 / (before + after)), (before + 1) * after))
        training = Training("lbfgs", self.max_iter, None, self.tol)
        self.weights_ = training.run(
            self._objective(rows, y, row_weights), np.concatenate(start), rng
        )
        self.n_iter_ = len(training.losses)
        return self

    def _objective(self, rows: np.ndarray, y: np.ndarray, row_weights: np.ndarray) -> Objective:
        X, shares = np.ascontiguousarray(rows.T), row_weights / row_weights.sum()
        penalties = np.full(size_of(self.layer_sizes_), self.alpha / row_weights.sum())
        for table in self._tables(penalties):
            table[:, -1] = 0

        def objective(weights: np.ndarray) -> tuple[float, Callable[[], np.ndarray]]:
            tables, decay = self._tables(weights), penalties * weights
            *inputs, outputs = _activations(tables, X)
            losses, slopes = self._loss(outputs, y)
            slopes, gradient = slopes * shares, np.empty_like(weights)
            for k, part in reversed(list(enumerate(self._tables(gradient)))):
                part[:, :-1], part[:, -1] = slopes @ inputs[k].T, slopes.sum(axis=1)
                if k:
                    slopes = np.dot(tables[k][:, :-1].T, slopes) * (1 - inputs[k] ** 2)
            return losses @ shares + decay @ weights / 2, lambda: gradient + decay

        return objective

    def _tables(self, weights: np.ndarray) -> list[np.ndarray]:
        """Return a view for each layer, with a row for each unit and the biases last."""
        tables, start = [], 0
        for before, after in pairwise(self.layer_sizes_):
            tables.append(
                weights[start : (start := start + (before + 1) * after)].reshape(after, -1)
            )
        return tables

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "weights_")
        rows = validate_data(self, X, dtype=float, reset=False)
        return _activations(self._tables(self.weights_), rows.T)[-1]


def _activations(tables: Sequence[np.ndarray], X: np.ndarray) -> list[np.ndarray]:
    """Return the values of every layer, each of shape (n_units, n_rows), as `X` is."""
    values = [X]
    for table in tables:
        sums = table[:, :-1] @ values[-1] + table[:, -1:]
        values.append(sums if table is tables[-1] else np.tanh(sums))
    return values


@dataclass(eq=False, repr=False)
class SizedClassifier(ProbabilisticClassifierMixin, _SizedNetwork):
    """Fitted by cross-entropy. Two classes share one output."""

    class_weight: Literal["balanced"] | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.classes_, codes, sizes = np.unique(
            np.ravel(y), return_inverse=True, return_counts=True
        )
        weights = len(codes) / (len(sizes) * sizes) if self.class_weight else np.ones(len(sizes))
        return self._fit(X, codes, weights[codes], len(sizes) if len(sizes) > 2 else 1)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        outputs = self._outputs(X)
        logits = np.vstack([np.zeros_like(outputs), outputs]) if len(outputs) == 1 else outputs
        return log_softmax(logits.T, axis=1)

    def _loss(self, outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(outputs) == 1:
            slopes = expit(outputs) - y
            return np.maximum(outputs[0], 0) - y * outputs[0] + np.log1p(
                np.exp(-abs(outputs[0]))
            ), slopes
        logits, truth = outputs - outputs.max(axis=0), (y, np.arange(len(y)))
        sums = (slopes := np.exp(logits)).sum(axis=0)
        slopes /= sums
        slopes[truth] -= 1
        return np.log(sums) - logits[truth], slopes


@dataclass(eq=False, repr=False)
class SizedRegressor(RegressorMixin, _SizedNetwork):
    """Fitted by squared error, to a target that is already standardised."""

    _ALPHAS = (1.0, 10.0, 0.05)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        targets = np.ravel(y).astype(float)
        return self._fit(X, targets, np.ones(len(targets)), 1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._outputs(X)[0]

    def _loss(self, outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (outputs[0] - y) ** 2, 2 * (outputs - y)
