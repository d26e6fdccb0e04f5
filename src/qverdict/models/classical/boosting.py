"""Gradient-boosted trees, as a classical rival."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier

from qverdict.metrics import Predictions
from qverdict.models.decisions import predicted_classes
from qverdict.models.search import Tried, TuningSet
from qverdict.stats.sampling import Fold
from qverdict.storable import storable


@storable("boosted-trees")
class BoostedTrees(HistGradientBoostingClassifier):
    """scikit-learn's model, with each column first rounded to at most `max_bins` quantiles.

    The model bins its columns anyway. With class weights it does so by one weighted percentile
    at a time, which on a small table takes some twenty times as long as growing the trees.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rounded = np.array(X, dtype=float)
        for column in rounded.T:
            if len(np.unique(column)) > self.max_bins:
                levels = np.quantile(column, np.linspace(0, 1, self.max_bins), method="nearest")
                column[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
        return super().fit(rounded, y, sample_weight=sample_weight)


@dataclass(frozen=True)
class BoostingSearch:
    """Depth and number of trees. One long fit holds every shorter one."""

    depths: tuple[int, ...] = (2, 5)
    lengths: tuple[int, ...] = (60, 30, 15)

    varies = ("max_depth", "max_iter")

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        for depth in self.depths:
            longest = clone(estimator).set_params(max_depth=depth, max_iter=max(self.lengths))
            stages = [self._stages(data.fitted(clone(longest), f), data, f) for f in data.folds]
            for length in self.lengths:
                yield {"max_depth": depth, "max_iter": length}, [s[length] for s in stages]

    def _stages(self, model: Any, data: TuningSet, fold: Fold) -> dict[int, Predictions]:
        staged = model.staged_decision_function if data.n_classes else model.staged_predict
        return {
            length: _predictions(values, model, data, fold)
            for length, values in enumerate(staged(data.rows(fold.test)), start=1)
            if length in self.lengths
        }


def _predictions(values: np.ndarray, model: Any, data: TuningSet, fold: Fold) -> Predictions:
    if not data.n_classes:
        return Predictions(values.copy())
    scores = values.ravel().copy() if len(model.classes_) == 2 else values.copy()
    logits = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    labels = predicted_classes(scores, model.classes_)
    return data.completed(Predictions(labels, scores, softmax(logits, axis=1)), fold)
