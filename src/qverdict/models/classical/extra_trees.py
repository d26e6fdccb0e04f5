"""The search for scikit-learn's extra trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.metrics import Predictions
from qverdict.models.search import Params, Shortlist, TuningSet
from qverdict.stats.sampling import Fold

TUNING_TREES = 50
"""Fewer trees score a little worse, and rank the settings alike."""


@dataclass(frozen=True)
class ExtraTreesSearch(Shortlist):
    """Grows one tree again and again. On a small table, a forest spends most time cloning it."""

    races: bool = True

    def only(self, *settings: Params) -> "ExtraTreesSearch":
        return ExtraTreesSearch(settings)

    def held_out(self, estimator: Any, params: Params, data: TuningSet, fold: Fold) -> Predictions:
        forest = clone(estimator).set_params(**params)
        tree = clone(forest.estimator).set_params(
            **{name: getattr(forest, name) for name in forest.estimator_params}
        )
        tree.set_params(random_state=check_random_state(forest.random_state))
        seen, unseen = (np.ascontiguousarray(data.rows(rows), np.float32) for rows in fold)
        if not (np.isfinite(seen).all() and np.isfinite(unseen).all()):
            raise ValueError("Trees take only finite values that fit single precision.")
        y, weights, n_trees = data.y[fold.train], None, min(forest.n_estimators, TUNING_TREES)
        if data.n_classes:
            weights = compute_sample_weight(forest.class_weight, y)
        mean = np.float64(0)
        for k in range(n_trees):
            with config_context(skip_parameter_validation=k > 0):
                tree.fit(seen, y, weights, check_input=False)
            mean = mean + tree.tree_.value[tree.tree_.apply(unseen), 0] / n_trees
        if not data.n_classes:
            return Predictions(np.ravel(mean))
        chances = np.asarray(mean)
        return data.completed(
            Predictions(tree.classes_[chances.argmax(axis=1)], None, chances), fold
        )
