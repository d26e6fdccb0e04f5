"""A fully connected network with a given number of trained parameters.

It is trained as a variational model is: by L-BFGS on all rows, with a tuned L2 penalty.
On a small table scikit-learn's `MLPClassifier` takes several times as long.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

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
from qverdict.training.training_set import ClassWeight, TrainingSet, draw_seed, training_set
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
    n_iter_no_change: int = 10
    max_iter: int = 200
    random_state: int | str | None = "auto"

    _ALPHAS = (0.3, 3.0, 0.02)

    @property
    def n_parameters_(self) -> int:
        return len(self.weights_)

    def tuning_recipe(self) -> Recipe:
        sooner = {"tol": 20 * self.tol, "n_iter_no_change": -(-self.n_iter_no_change // 2)}
        return Recipe(RacingGrid({"alpha": self._ALPHAS}, sooner), SCALED, centred=True)

    def describe(self) -> Description:
        return Description(layer_sizes=self.layer_sizes_)

    def _loss(self, outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's loss, and its derivative by the outputs."""
        raise NotImplementedError

    def _fit(self, data: TrainingSet, n_outputs: int) -> Self:
        self.layer_sizes_ = nearest_layers(self.n_parameters, data.X.shape[1], n_outputs)
        rng, start = np.random.default_rng(draw_seed(self.random_state)), []
        for before, after in pairwise(self.layer_sizes_):
            start.append(rng.normal(0, np.sqrt(2 / (before + after)), (before + 1) * after))
        training = Training("lbfgs", self.max_iter, None, self.tol, self.n_iter_no_change)
        self.weights_ = training.run(self._objective(data), np.concatenate(start), rng)
        self.n_iter_ = len(training.losses)
        return self

    def _objective(self, data: TrainingSet) -> Objective:
        X, shares = np.ascontiguousarray(data.X.T), data.weights / data.weights.sum()
        penalties = np.full(size_of(self.layer_sizes_), self.alpha / data.weights.sum())
        for table in self._tables(penalties):
            table[:, -1] = 0

        def objective(weights: np.ndarray) -> tuple[float, Callable[[], np.ndarray]]:
            tables, decay = self._tables(weights), penalties * weights
            *inputs, outputs = _activations(tables, X)
            losses, slopes = self._loss(outputs, data.y)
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

    class_weight: ClassWeight = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        data = training_set(self, X, y, sample_weight)
        self.classes_ = data.classes
        return self._fit(data, len(data.classes) if len(data.classes) > 2 else 1)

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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        return self._fit(training_set(self, X, y, sample_weight), 1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._outputs(X)[0]

    def _loss(self, outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (outputs[0] - y) ** 2, 2 * (outputs - y)
