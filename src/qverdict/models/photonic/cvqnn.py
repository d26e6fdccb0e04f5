"""The continuous-variable quantum neural network."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.errors import check_choice, check_count
from qverdict.estimators.protocol import Description, NativeModel, Tags
from qverdict.fock.circuit import check_size, raised
from qverdict.fock.network import LAYERS, Network
from qverdict.fock.simulation import warn_truncated
from qverdict.models.photonic.displacements import fit_displacements
from qverdict.preprocessing.scaling import SCALED
from qverdict.records.comparison import Drawing
from qverdict.storable import storable
from qverdict.training.loop import Callback, Training
from qverdict.training.optimisers import Objective
from qverdict.training.training_set import TrainingSet, centre_and_spread, draw_seed, training_set
from qverdict.tuning.recipes import Recipe, Tunable

_USUAL_MODES = 3
_FIRST_CUTOFF = 6
_MOST_ROWS_AT_ONCE = 512
_BATCH = 64
# What truncation may change in the training predictions, in standard deviations of the target.
_TRUNCATION_ERROR = 0.02
_TRACE_PENALTY = 10.0
_GAIN = 3.0


@storable(
    "cvqnn-regressor",
    "cutoff_",
    "network_",
    "encoding_",
    "centre_",
    "spread_",
    "weights_",
    "loss_history_",
    "trace_",
    "n_iter_",
)
@dataclass(eq=False, repr=False)
class CVQNNRegressor(RegressorMixin, NativeModel, Tunable, BaseEstimator):
    """Features displace light modes, layers of gates follow, and ⟨x⟩ of mode 0 is the prediction.

    For Kairon and Bhattacharyya's network, use ``CVQNNRegressor(cutoff=10, scaling="minmax",
    optimizer="sgd", learning_rate=0.1, max_iter=200, tol=0)``.

    Parameters
    ----------
    n_modes : int, optional
        By default one a feature, up to 3. Further features are reduced by partial least squares.
    n_layers : int, default 1
        The number of layers of gates.
    layer : "standard" or "light", default "standard"
        The light layer, which is qverdict's own, has no squeezing and one short interferometer.
    cutoff : "auto" or int, default "auto"
        "auto" penalises lost trace and strong gates, trains on at a higher cutoff while truncation
        moves the fit by over 2% of the target's spread, and predicts each row at a cutoff that
        keeps all but 1e-6 of its trace. A number is used as it is, with a `TruncationWarning` if
        it loses over 1e-3.
    scaling : "standard" or "minmax", default "standard"
        "standard" gives inputs small amplitudes, bounded at four standard deviations, and trains
        a gain and an offset on ⟨x⟩. "minmax" maps inputs and target to [0, 1], and takes ⟨x⟩ as is.
    optimizer : "auto", "lbfgs", "adam" or "sgd", default "auto"
        "auto" is L-BFGS up to 512 distinct rows, and beyond that Adam on batches of 64.
    max_iter : int, default 200
        The most iterations of the optimiser.
    learning_rate : float, optional
        The optimiser's step size. By default, one that suits the optimiser.
    batch_size : int, optional
        The rows that are drawn for each step of "adam" or "sgd".
    tol : float, default 0.002
        Training stops once the loss, the mean squared error of the scaled target, falls by less
        than this over several iterations.
    callback : callable, optional
        Called after each iteration with its number, the loss and the weights. True stops.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.

    Attributes
    ----------
    weights_ : ndarray
        The gates' parameters, and then the gain and the offset.
    cutoff_ : int
        Where training ended.
    trace_ : float
        The lowest trace among the predictions for the training rows.
    loss_history_ : list of float
    n_iter_ : int

    Examples
    --------
    >>> from qverdict import CVQNNRegressor
    >>> X, y = [[x] for x in range(40)], [100 + 2 * x for x in range(40)]
    >>> CVQNNRegressor().fit(X, y).score(X, y) > 0.95
    True
    """

    n_modes: int | None = None
    n_layers: int = 1
    _: KW_ONLY
    layer: str = "standard"
    cutoff: int | str = "auto"
    scaling: str = "standard"
    optimizer: str = "auto"
    max_iter: int = 200
    learning_rate: float | None = None
    batch_size: int | None = None
    tol: float = 2e-3
    callback: Callback | None = None
    random_state: int | str | None = "auto"

    model_tags = Tags("quantum", variational=True)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._check_settings()
        data = training_set(self, X, y, sample_weight)
        rng = np.random.default_rng(draw_seed(self.random_state))
        n_modes = int(self.n_modes or min(data.X.shape[1], _USUAL_MODES))
        self.cutoff_ = _FIRST_CUTOFF if self.cutoff == "auto" else int(self.cutoff)
        check_size(n_modes, self.cutoff_, ())
        self.network_ = Network(n_modes, int(self.n_layers), self.layer)
        self.encoding_ = fit_displacements(data, n_modes, self.scaling)
        self.centre_, self.spread_ = centre_and_spread(data.y, data.weights)
        deviation = self.spread_
        if self.scaling == "minmax":
            self.centre_, self.spread_ = float(data.y.min()), float(np.ptp(data.y)) or 1.0
        inputs, targets = self.encoding_(data.X), (data.y - self.centre_) / self.spread_
        scaled = TrainingSet(inputs, targets, data.weights, data.classes, data.class_weights)

        gain = 1.0 if self.scaling == "standard" else 1 / _GAIN
        self.weights_ = np.append(self.network_.initial_weights(rng), [gain, 0.0])
        self.loss_history_: list[float] = []
        while True:
            self._train(scaled, rng)
            trained = self.network_.run(inputs, self.weights_[:-2], self.cutoff_)[0]
            final, traces = self._measure(inputs)
            error = np.sqrt(np.mean((self._output(trained) - self._output(final)) ** 2))
            if error <= _TRUNCATION_ERROR * deviation:
                break
            self.cutoff_ = raised(self.cutoff_)
        self.trace_, self.n_iter_ = float(traces.min()), len(self.loss_history_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """In the target's units."""
        check_is_fitted(self, "trace_")
        inputs = self.encoding_(validate_data(self, X, dtype=float, reset=False))
        return self._output(self._measure(inputs)[0])

    def tuning_recipe(self) -> Recipe:
        return Recipe(scalings=SCALED)

    @property
    def n_parameters_(self) -> int:
        """With "minmax", the gain and the offset are not trained."""
        return len(self.weights_) - (2 if self.scaling == "minmax" else 0)

    def describe(self) -> Description:
        check_is_fitted(self, "loss_history_")
        return Description(draw=self._drawing, losses=self.loss_history_)

    def _drawing(self) -> Drawing:
        lines = (f"{step.gate:13} {' '.join(map(str, step.modes))}" for step in self.network_.steps)
        return Drawing("Gates and their modes, after the inputs' displacements.", "\n".join(lines))

    def _output(self, x: np.ndarray) -> np.ndarray:
        gain, offset = self.weights_[-2:]
        return (_GAIN * gain * x + offset) * self.spread_ + self.centre_

    def _measure(self, inputs: np.ndarray) -> np.ndarray:
        if self.cutoff == "auto":
            return self.network_.converged(inputs, self.weights_[:-2], self.cutoff_)
        measured = self.network_.run(inputs, self.weights_[:-2], self.cutoff_)
        if measured[1].min() < 1 - 1e-3:
            warn_truncated(self.cutoff_, measured[1].min())
        return measured

    def _train(self, data: TrainingSet, rng: np.random.Generator) -> None:
        optimizer, batch_size = self.optimizer, self.batch_size
        if optimizer == "auto":
            batch_size = batch_size or (_BATCH if len(data.y) > _MOST_ROWS_AT_ONCE else None)
            optimizer = "adam" if batch_size else "lbfgs"
        training = Training(
            optimizer, self.max_iter, self.learning_rate, self.tol, callback=self.callback
        )
        loss = training.over_rows(self._objective, data, batch_size, rng)
        self.weights_ = training.run(loss, self.weights_, rng)
        self.loss_history_ += training.losses

    def _objective(self, data: TrainingSet) -> Objective:
        shares = data.weights / data.weights.sum()
        penalty = _TRACE_PENALTY if self.cutoff == "auto" else 0.0

        def objective(point: np.ndarray) -> tuple[float, Callable[[], np.ndarray]]:
            gain, offset, by_output = _GAIN * point[-2], point[-1], np.zeros(2)

            def loss(rows: slice, x: np.ndarray, trace: np.ndarray) -> tuple:
                errors, share = gain * x + offset - data.y[rows], shares[rows]
                slopes = 2 * share * errors
                by_output[:] += _GAIN * slopes @ x, slopes.sum()
                return share @ (errors**2 + penalty * (1 - trace)), gain * slopes, -penalty * share

            value, by_gate = self.network_.loss_and_gradient(data.X, point[:-2], self.cutoff_, loss)
            if penalty:
                strain, by_strain = self.network_.strain(point[:-2])
                value, by_gate = value + strain, by_gate + by_strain
            return value, lambda: np.append(by_gate, by_output * (self.scaling == "standard"))

        return objective

    def _check_settings(self) -> None:
        check_choice("layer", self.layer, LAYERS)
        check_choice("scaling", self.scaling, ("standard", "minmax"))
        check_choice("optimizer", self.optimizer, ("auto", "lbfgs", "adam", "sgd"))
        check_count("n_layers", self.n_layers)
        if self.n_modes is not None:
            check_count("n_modes", self.n_modes)
        if self.cutoff != "auto":
            check_count("cutoff, unless 'auto',", self.cutoff, least=2)
