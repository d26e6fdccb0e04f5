"""Gradient-boosted trees, as a classical rival."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.metrics import Predictions
from qverdict.models.decisions import predicted_classes
from qverdict.models.search import Params, Search, Tried, TuningSet
from qverdict.stats.sampling import Fold
from qverdict.storable import storable

_MOST_TREES = 2_000
_PATIENCE = 15


@storable("boosted-trees")
class BoostedTrees(HistGradientBoostingClassifier):
    """scikit-learn's model, with each column first rounded to at most `max_bins` quantiles.

    The model bins its columns anyway. With class weights it does so by one weighted percentile
    at a time, which on a small table takes some twenty times as long as growing the trees.
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **validation: Any
    ) -> Self:
        rounded = np.array(X, dtype=float)
        ranks = np.linspace(0, len(rounded) - 1, self.max_bins).round().astype(int)
        for column, ordered in zip(rounded.T, np.sort(rounded.T), strict=True):
            if np.count_nonzero(np.diff(ordered)) >= self.max_bins:
                levels = ordered[ranks]
                column[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
        return super().fit(rounded, y, sample_weight=sample_weight, **validation)


@dataclass(frozen=True)
class BoostingSearch(Search):
    """Trees are added for as long as the held-out loss falls. The first fold settles the depth."""

    depths: tuple[int | None, ...] = (3, None)

    @property
    def varies(self) -> Collection[str]:
        return ["max_iter", *["max_depth"] * (len(self.depths) > 1)]

    def on_more_rows(self, best: Sequence[Params]) -> Search:
        return BoostingSearch(tuple(dict.fromkeys([best[0]["max_depth"], self.depths[-1]])))

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        def grown(depth: int | None, fold: Fold) -> Any:
            return _grown(clone(estimator).set_params(max_depth=depth), data, fold)

        rivals = (grown(depth, data.folds[0]) for depth in self.depths)
        first = max(rivals, key=lambda model: model.validation_score_.max())
        models = [first, *(grown(first.max_depth, fold) for fold in data.folds[1:])]
        length = max(int(np.mean([np.argmax(m.validation_score_) for m in models])), _PATIENCE)
        found = [
            _predictions(_stage(model, length, data.rows(fold.test)), model, data, fold)
            for model, fold in zip(models, data.folds, strict=True)
        ]
        yield {"max_depth": first.max_depth, "max_iter": length, "early_stopping": False}, found


def _grown(model: Any, data: TuningSet, fold: Fold) -> Any:
    train, test, weights = *fold, None
    if data.n_classes:
        test = test[np.isin(data.y[test], data.y[train])]
        weights = compute_sample_weight("balanced" if model.class_weight else None, data.y[test])
    # A regression's target is standardised, so one tolerance serves every table.
    tolerance = 1e-3 if data.n_classes else 1e-4
    model.set_params(
        max_iter=_MOST_TREES, early_stopping=True, n_iter_no_change=_PATIENCE, tol=tolerance
    )
    held_out = {"X_val": data.rows(test), "y_val": data.y[test], "sample_weight_val": weights}
    return model.fit(data.rows(train), data.y[train], **held_out)


def _stage(model: Any, length: int, X: Any) -> np.ndarray:
    staged = model.staged_decision_function if is_classifier(model) else model.staged_predict
    return deque(islice(staged(X), length), maxlen=1)[0]


def _predictions(values: np.ndarray, model: Any, data: TuningSet, fold: Fold) -> Predictions:
    if not data.n_classes:
        return Predictions(values.copy())
    scores = values.ravel().copy() if len(model.classes_) == 2 else values.copy()
    logits = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    labels = predicted_classes(scores, model.classes_)
    return data.completed(Predictions(labels, scores, softmax(logits, axis=1)), fold)
