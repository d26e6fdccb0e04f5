"""A PyTorch module as a scikit-learn estimator, which skorch trains anew in each fit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.errors import InputError, check_count, check_positive, require
from qverdict.estimators.counting import count_weights
from qverdict.estimators.open_settings import is_open
from qverdict.models.probabilistic import ProbabilisticClassifierMixin
from qverdict.models.pytorch.fresh import fresh_copy, outline, seeded
from qverdict.models.pytorch.outputs import Outputs
from qverdict.silence import warn
from qverdict.training.training_set import (
    ClassWeight,
    TrainingSet,
    centre_and_spread,
    draw_seed,
    training_set,
)
from qverdict.tuning.recipes import Recipe, Tunable
from qverdict.tuning.search import RacingGrid

_SEARCHED = {"learning_rate": (0.03, 0.003), "max_epochs": (25, 150)}
_UNTUNED = {"learning_rate": 0.03, "max_epochs": 100}
_BATCHES, _BATCH_SIZES = 4, (16, 512)
_PREDICTION_BATCH = 4_096
_FROZEN = (
    "Its frozen weights were drawn anew and not trained, since their values may have come from "
    "test rows."
)


@dataclass(eq=False, repr=False)
class TorchModel(Tunable, BaseEstimator):
    """The base of the classifier and the regressor, and a module whose task is not yet known."""

    module: Any
    _: KW_ONLY
    learning_rate: float | str = "auto"
    max_epochs: int | str = "auto"
    batch_size: int | str = "auto"
    weight_decay: float = 0.01
    random_state: int | str | None = "auto"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        raise NotImplementedError("Use TorchClassifier or TorchRegressor.")

    def predict(self, X: ArrayLike) -> np.ndarray:
        raise NotImplementedError("Use TorchClassifier or TorchRegressor.")

    @property
    def n_parameters_(self) -> int:
        return count_weights(self.module_)

    def tuning_recipe(self) -> Recipe:
        values = {name: each for name, each in _SEARCHED.items() if is_open(getattr(self, name))}
        return Recipe(RacingGrid(values))

    def deciding_params(self) -> dict[str, Any]:
        """Return the parameters for a trial's key. The module's present weights have no effect."""
        params = self.get_params(deep=False)
        with suppress(Exception):  # Its trials fail in the same way, and say why.
            params["module"] = outline(self.module)
        return params

    def _losses(self, outputs: Any, y: Any) -> Any:
        raise NotImplementedError

    def _start(self, data: TrainingSet) -> None:
        """Set `module_` to a new copy of the module, and `outputs_` to what it puts out."""
        self.module_ = fresh_copy(self.module)
        trained = [weight.requires_grad for weight in self.module_.parameters()]
        if not any(trained):
            raise InputError("The module has no parameters to train. Add a layer that has some.")
        if not all(trained):
            warn(UserWarning(_FROZEN), stacklevel=3)
        rows = self._tensor(data.X)
        self.outputs_ = Outputs.of(self.module_, rows[torch.randperm(len(rows))], len(data.classes))

    def _train(self, data: TrainingSet, y: np.ndarray) -> None:
        skorch = require("skorch", "torch")
        rate, epochs = (
            usual if is_open(getattr(self, name)) else getattr(self, name)
            for name, usual in _UNTUNED.items()
        )
        size: Any = self.batch_size
        size = int(np.clip(-(-len(y) // _BATCHES), *_BATCH_SIZES)) if is_open(size) else size
        check_positive("learning_rate, unless 'auto',", rate)
        check_count("max_epochs, unless 'auto',", epochs)
        check_count("batch_size, unless 'auto',", size)
        check_positive("weight_decay", self.weight_decay, or_zero=True)

        def loss(outputs: Any, targets: Any) -> Any:
            return (self._losses(outputs, targets[:, 0]) * targets[:, 1]).mean()

        net = skorch.NeuralNet(
            self.module_,
            lambda: loss,
            optimizer=torch.optim.AdamW,
            optimizer__weight_decay=self.weight_decay,
            lr=rate,
            max_epochs=epochs,
            batch_size=size,
            iterator_train=_Batches,
            train_split=None,
            callbacks=[skorch.callbacks.LRScheduler("CosineAnnealingLR", T_max=epochs)],
            callbacks__print_log=None,
        )
        targets = np.column_stack([y, data.weights / data.weights.mean()])
        # skorch's own `fit` would swallow Ctrl-C, and return a half-trained network.
        net.initialize().notify("on_train_begin")
        with torch.enable_grad():
            net.fit_loop(self._tensor(data.X), self._tensor(targets))
        self.module_.eval().zero_grad()
        self.loss_history_ = net.history[:, "train_loss"]
        if not np.isfinite(self.loss_history_[-1]):
            raise InputError("Training diverged. Lower the learning_rate.")

    def _run(self, X: ArrayLike) -> Any:
        check_is_fitted(self, "loss_history_")
        rows = self._tensor(validate_data(self, X, dtype=float, reset=False))
        with torch.no_grad(), seeded(0):
            parts = [
                self.module_(part).reshape(len(part), -1) for part in rows.split(_PREDICTION_BATCH)
            ]
        return torch.cat(parts).double()

    def _tensor(self, values: np.ndarray) -> Any:
        dtype = next(self.module_.parameters()).real.dtype
        return torch.tensor(np.ascontiguousarray(values), dtype=dtype)


class _Batches:
    """Shuffled batches of even sizes. A `DataLoader` would fetch each row by itself."""

    def __init__(self, dataset: Any, batch_size: int) -> None:
        self._dataset, self._count = dataset, max(round(len(dataset) / batch_size), 1)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        for rows in torch.randperm(len(self._dataset)).tensor_split(self._count):
            yield self._dataset.X[rows], self._dataset.y[rows]


@dataclass(eq=False, repr=False, kw_only=True)
class TorchClassifier(ProbabilisticClassifierMixin, TorchModel):
    """A `torch.nn.Module` as a classifier, fitted by cross-entropy.

    A comparison wraps a module in this by itself. Use it to fix a setting, or outside a
    comparison. Each fit trains a copy with new weights, so the module itself never changes.

    Parameters
    ----------
    module : torch.nn.Module
        From rows of shape (n_rows, n_features) to an output for each class; for two classes, one
        output will do. The outputs may be logits, probabilities, their logarithms or expectations.
    learning_rate : "auto" or float, default "auto"
        AdamW's rate at the start, which falls along a cosine. "auto" is 0.03; a comparison tries
        0.03 and 0.003.
    max_epochs : "auto" or int, default "auto"
        "auto" is 100; a comparison tries 25 and 150.
    batch_size : "auto" or int, default "auto"
        "auto" is a quarter of the rows, from 16 to 512.
    weight_decay : float, default 0.01
        AdamW's weight decay.
    class_weight : dict or "balanced", optional
        The weight of each class in the loss, as in scikit-learn.
    random_state : "auto", int or None, default "auto"
        Seeds the weights, the batches and any dropout. "auto" is 0, or a comparison's seed.

    Attributes
    ----------
    module_ : torch.nn.Module
        The trained copy. Its outputs are in the order of `classes_`.
    loss_history_ : list of float
        The training loss in each epoch.
    classes_, n_parameters_

    Examples
    --------
    >>> import torch
    >>> from qverdict.torch import TorchClassifier
    >>> model = TorchClassifier(torch.nn.Linear(1, 2), max_epochs=60)
    >>> model.fit([[-2], [-1], [1], [2]], ["a", "a", "b", "b"]).predict([[3]]).tolist()
    ['b']
    """

    class_weight: ClassWeight = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        data = training_set(self, X, y, sample_weight)
        self.classes_ = data.classes
        with seeded(draw_seed(self.random_state)):
            self._start(data)
            self._train(data, data.y)
        return self

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Return log-probabilities, of shape (n_rows, n_classes)."""
        outputs = self._run(X)
        return self.outputs_.logits(outputs).log_softmax(dim=1).numpy()

    def _losses(self, outputs: Any, y: Any) -> Any:
        logits = self.outputs_.logits(outputs)
        return torch.nn.functional.cross_entropy(logits, y.long(), reduction="none")


@dataclass(eq=False, repr=False)
class TorchRegressor(RegressorMixin, TorchModel):
    """A `torch.nn.Module` with one output as a regressor, fitted by squared error.

    The target is standardised inside. If the output is bounded, as by a sigmoid or because it is
    an expectation, the target's training range is mapped into those bounds.

    Parameters
    ----------
    module : torch.nn.Module
        From rows of shape (n_rows, n_features) to one output.
    learning_rate : "auto" or float, default "auto"
        AdamW's rate at the start, as for `TorchClassifier`.
    max_epochs : "auto" or int, default "auto"
        "auto" is 100; a comparison tries 25 and 150.
    batch_size : "auto" or int, default "auto"
        "auto" is a quarter of the rows, from 16 to 512.
    weight_decay : float, default 0.01
        AdamW's weight decay.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.

    Attributes
    ----------
    centre_, spread_ : float
        A prediction is ``centre_ + spread_ * module_(X)``.
    module_, loss_history_, n_parameters_
        As for `TorchClassifier`.

    Examples
    --------
    >>> import torch
    >>> from qverdict.torch import TorchRegressor
    >>> X, y = [[x / 20 - 1] for x in range(40)], [100 + 2 * x for x in range(40)]
    >>> TorchRegressor(torch.nn.Linear(1, 1)).fit(X, y).score(X, y) > 0.95
    True
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        data = training_set(self, X, y, sample_weight)
        centre, spread = centre_and_spread(data.y, data.weights)
        y = (data.y - centre) / spread
        with seeded(draw_seed(self.random_state)):
            self._start(data)
            factor, offset = self.outputs_.fitting(y.min(), y.max())
            self.centre_, self.spread_ = centre + spread * offset, spread * (factor or 1.0)
            self._train(data, (data.y - self.centre_) / self.spread_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return a value for each row, in the target's units."""
        return self._run(X)[:, 0].numpy() * self.spread_ + self.centre_

    def _losses(self, outputs: Any, y: Any) -> Any:
        return (outputs.reshape(-1) - y) ** 2
