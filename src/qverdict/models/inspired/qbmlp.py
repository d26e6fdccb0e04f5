"""The quantum backpropagation multilayer perceptron."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.errors import InputError, check_choice, check_count, check_positive
from qverdict.estimators.protocol import Description, NativeModel, Tags
from qverdict.models.inspired import qubit_neurons as neurons
from qverdict.preprocessing.scaling import SCALED
from qverdict.silence import silenced
from qverdict.storable import storable
from qverdict.training.loop import Callback, Training
from qverdict.training.training_set import centre_and_spread, draw_seed, training_set
from qverdict.tuning.recipes import Recipe, Tunable
from qverdict.tuning.search import RacingGrid

_PREDICTION_BATCH = 4_096
_STARTS, _STARTS_TRIED, _TRIAL_STEPS = 32, 4, 20


@storable(
    "qbmlp-regressor",
    "sizes_",
    "low_",
    "span_",
    "target_low_",
    "target_span_",
    "weights_",
    "loss_history_",
    "n_iter_",
)
@dataclass(eq=False, repr=False)
class QBMLPRegressor(RegressorMixin, NativeModel, Tunable, BaseEstimator):
    """A network of qubit neurons. It is quantum-inspired: complex numbers, and no circuit.

    For Kairon and Bhattacharyya's network, use ``QBMLPRegressor((3,), optimizer="gd",
    learning_rate=0.001, max_iter=15_000, headroom=0)``.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default (8,)
        The number of qubit neurons in each hidden layer.
    headroom : float, default 0.25
        Fuzzy scaling maps each column's range to [0, 1], and the output cannot leave [0, 1]. The
        target's range is first widened by this share at each end, and predictions stay within that.
    optimizer : "lbfgs", "adam" or "gd", default "lbfgs"
        "gd" takes exactly `max_iter` plain steps on half the summed squared error, with no
        penalty and no callback. The others lower the mean squared error over the target's variance.
    alpha : float, default 1.0
        The penalty on the weights' squared distance from their start, for each training row.
    max_iter : int, default 500
        The most iterations of the optimiser.
    learning_rate : float, optional
        The optimiser's step size. By default, one that suits the optimiser.
    tol : float, default 0.0001
        Training stops once the loss falls by less than this over several iterations.
    callback : callable, optional
        Called after each iteration with its number, the loss and the weights. True stops.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.

    Attributes
    ----------
    weights_ : ndarray
        For each neuron in turn: its phases, threshold and reversal.
    loss_history_ : list of float
    n_iter_ : int

    Examples
    --------
    >>> from qverdict import QBMLPRegressor
    >>> X, y = [[x] for x in range(40)], [100 + 2 * x for x in range(40)]
    >>> QBMLPRegressor().fit(X, y).score(X, y) > 0.95
    True
    """

    hidden_layer_sizes: Sequence[int] = (8,)
    _: KW_ONLY
    headroom: float = 0.25
    optimizer: str = "lbfgs"
    alpha: float = 1.0
    max_iter: int = 500
    learning_rate: float | None = None
    tol: float = 1e-4
    callback: Callback | None = None
    random_state: int | str | None = "auto"

    model_tags = Tags(
        "quantum-inspired", "it is a classical network on complex numbers, and runs no circuit"
    )

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_choice("optimizer", self.optimizer, ("lbfgs", "adam", "gd"))
        check_positive("headroom", self.headroom, or_zero=True)
        check_positive("alpha", self.alpha, or_zero=True)
        hidden = np.ravel(self.hidden_layer_sizes).tolist()
        for size in hidden:
            check_count("Each of hidden_layer_sizes", size)
        data = training_set(self, X, y, sample_weight)
        self.sizes_ = np.array([data.X.shape[1], *hidden, 1])
        self.low_, spans = data.X.min(axis=0), np.ptp(data.X, axis=0)
        self.span_ = np.where(spans > 0, spans, np.inf)
        self.target_low_ = float(data.y.min() - self.headroom * np.ptp(data.y))
        self.target_span_ = float((1 + 2 * self.headroom) * np.ptp(data.y))
        targets = (data.y - self.target_low_) / (self.target_span_ or 1.0)
        units = neurons.workspace(self.sizes_, self._fuzzy(data.X))
        rng = np.random.default_rng(draw_seed(self.random_state))
        starts = self._smooth_starts(units, rng)
        if self.optimizer == "gd":
            self._descend(starts[0], units, targets, data.weights)
        else:
            self._optimise(starts, units, targets, data.weights, rng)
        self.n_iter_ = len(self.loss_history_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return a value for each row, in the target's units."""
        check_is_fitted(self, "weights_")
        inputs = self._fuzzy(validate_data(self, X, dtype=float, reset=False))
        sines = [
            neurons.forward(
                np.array(self.weights_), np.array(self.sizes_), neurons.workspace(self.sizes_, part)
            ).copy()
            for part in (inputs[rows] for rows in gen_batches(len(inputs), _PREDICTION_BATCH))
        ]
        return np.concatenate(sines) ** 2 * self.target_span_ + self.target_low_

    def tuning_recipe(self) -> Recipe:
        return Recipe(RacingGrid({"alpha": (1.0, 0.1, 10.0)} if self.alpha == 1 else {}), SCALED)

    @property
    def n_parameters_(self) -> int:
        return len(self.weights_)

    def describe(self) -> Description:
        check_is_fitted(self, "loss_history_")
        return Description(losses=self.loss_history_)

    def _fuzzy(self, X: np.ndarray) -> np.ndarray:
        # Inputs are phases, so a far row would come round again as a near one.
        return ((X - self.low_) / self.span_).clip(-0.5, 1.5)

    def _smooth_starts(self, units: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """Of many random starts, those that keep every u furthest from 0, where arg u jumps."""

        def steepest(weights: np.ndarray) -> float:
            neurons.forward(weights, self.sizes_, units)
            return float((units[2] ** 2 + units[3] ** 2).max())

        starts = rng.uniform(-np.pi, np.pi, (_STARTS, neurons.n_weights(self.sizes_)))
        ends = np.repeat(self.sizes_[:-1] + 2, self.sizes_[1:]).cumsum()
        starts[:, ends - 1] = 0
        return sorted(starts, key=steepest)[:_STARTS_TRIED]

    def _descend(
        self, start: np.ndarray, units: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> None:
        rate = 0.001 if self.learning_rate is None else self.learning_rate
        check_positive("learning_rate", rate)
        check_count("max_iter", self.max_iter)
        if self.callback is not None:
            raise InputError("optimizer='gd' runs in compiled code, and takes no callback.")
        self.weights_ = start.copy()
        self.loss_history_: list[float] = neurons.descend(
            self.weights_, self.sizes_, units, targets, weights, float(rate), int(self.max_iter)
        ).tolist()

    def _optimise(
        self,
        starts: list[np.ndarray],
        units: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        shares = 2 * weights / weights.sum() / centre_and_spread(targets, weights)[1] ** 2
        penalty = self.alpha / weights.sum()

        def loss(start: np.ndarray, point: np.ndarray) -> tuple[float, Callable[[], np.ndarray]]:
            slope, moved = np.empty(len(point)), point - start
            value = neurons.loss_and_gradient(point, self.sizes_, units, targets, shares, slope)
            return value + penalty * moved @ moved, lambda: slope + 2 * penalty * moved

        def promise(start: np.ndarray) -> float:
            brief = Training("lbfgs", _TRIAL_STEPS, None, 0)
            with silenced():
                brief.run(partial(loss, start), start, rng)
            return brief.losses[-1]

        # Some starts lie across a fold of sin², and stay in a poor minimum.
        start = min(starts, key=promise)
        training = Training(
            self.optimizer, self.max_iter, self.learning_rate, self.tol, callback=self.callback
        )
        self.weights_ = training.run(partial(loss, start), start, rng)
        self.loss_history_ = training.losses
