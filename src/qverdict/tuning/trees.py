"""Cheaper ways to try the settings of scikit-learn's extra trees and gradient boosting."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight

from qverdict.arrays import take_rows
from qverdict.estimators.decisions import predicted_classes
from qverdict.metrics import Predictions
from qverdict.stats.sampling import Fold
from qverdict.tuning.proposals import Answers, Proposal, TuningSet
from qverdict.tuning.search import Search

TUNING_TREES = 50
"""A forest of fewer trees scores a little worse, and ranks the settings alike."""

_MOST_STAGES = 2_000
_FEWEST_STAGES = 15
_STAGES_WITHOUT_GAIN = 10
_MANY_CLASSES, _ROWS_FOR_DEEP_TREES = 10, 50
_MOST_BINS, _FEWEST_BINS = 2**15, 16


class ExtraTreesProposal(Proposal):
    """Grows one tree again and again. On a small table, a forest spends most time cloning it.

    The Gini impurity of two classes is a squared error, and a regression tree checks its targets
    far more quickly.
    """

    def run(self, data: TuningSet, fold: Fold) -> Predictions:
        forest, y = self.model(), data.y[fold.train]
        settings = {name: getattr(forest, name) for name in forest.estimator_params}
        settings["random_state"] = check_random_state(forest.random_state)
        tree, classes = clone(forest.estimator).set_params(**settings), np.unique(y)
        weights = compute_sample_weight(forest.class_weight, y) if is_classifier(tree) else None
        if as_values := tree.criterion == "gini" and len(classes) == 2:
            tree, y = (
                ExtraTreeRegressor(**settings | {"criterion": "squared_error"}),
                y == classes[1],
            )
        seen, unseen = (np.ascontiguousarray(take_rows(data.X, rows), np.float32) for rows in fold)
        if not (np.isfinite(seen).all() and np.isfinite(unseen).all()):
            raise ValueError("Trees take only finite values that fit single precision.")
        n_trees, mean = min(forest.n_estimators, TUNING_TREES), np.zeros(())
        for k in range(n_trees):
            with config_context(skip_parameter_validation=k > 0):
                tree.fit(seen, y, weights, check_input=False)
            mean = mean + tree.tree_.value[tree.tree_.apply(unseen), 0] / n_trees
        if not data.scorer.n_classes:
            return Predictions(np.ravel(mean))
        chances = np.hstack([1 - mean, mean]).clip(0) if as_values else mean
        return Predictions(classes[chances.argmax(axis=1)], None, chances)


@dataclass(frozen=True)
class BoostingSearch(Search):
    """Trees are added for as long as the held-out loss falls. The first fold settles the depth."""

    depths: tuple[int | None, ...] = (3, None)
    may_bin_coarsely: bool = False
    """A wide table gets fewer bins for each column, since every split looks at them all."""

    finalists = 1
    tunes_on_sample = False

    @property
    def varies(self) -> Collection[str]:
        return ["max_iter", "max_depth"] if len(self.depths) > 1 else ["max_iter"]

    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal]:
        coarser = {}
        if data.X.shape[1] * estimator.max_bins > _MOST_BINS and self.may_bin_coarsely:
            coarser = {"max_bins": max(_FEWEST_BINS, _MOST_BINS // data.X.shape[1])}
        # Each class has trees of its own, and deep ones only memorise a class of few rows.
        n_classes = data.scorer.n_classes
        is_sparse = n_classes > _MANY_CLASSES and len(data.y) < _ROWS_FOR_DEEP_TREES * n_classes
        depths = self.depths[:1] if is_sparse else self.depths
        return [_BoostingProposal(estimator, {"max_depth": depth, **coarser}) for depth in depths]


class _BoostingProposal(Proposal):
    """One depth. Its number of trees is the mean, over the folds, of the best for each."""

    def run(self, data: TuningSet, fold: Fold) -> tuple[Any, Any]:
        """Return the model, grown until its held-out loss stops falling, and the test rows."""
        model, (train, test), weights = self.model(), fold, None
        if data.scorer.n_classes:
            test = test[np.isin(data.y[test], data.y[train])]
            balance = "balanced" if model.class_weight else None
            weights = compute_sample_weight(balance, data.y[test])
        # A regression's target is standardised, so one tolerance serves every table.
        model.set_params(
            max_iter=_MOST_STAGES,
            early_stopping=True,
            # With a tree for each of many classes, the loss changes smoothly.
            n_iter_no_change=_STAGES_WITHOUT_GAIN
            // (2 if data.scorer.n_classes > _MANY_CLASSES else 1),
            tol=1e-3 if data.scorer.n_classes else 1e-4,
        )
        held_out = {"X_val": take_rows(data.X, test), "y_val": data.y[test]}
        model.fit(take_rows(data.X, train), data.y[train], **held_out, sample_weight_val=weights)
        return model, take_rows(data.X, fold.test)

    def answers(self, runs: Sequence[Any]) -> Answers:
        best = np.mean([np.argmax(model.validation_score_) for model, _ in runs])
        n_stages = max(int(best), _FEWEST_STAGES)
        params = {**self.params, "max_iter": n_stages, "early_stopping": False}
        yield params, [_staged_predictions(model, X, n_stages) for model, X in runs]


def _staged_predictions(model: Any, X: Any, n_stages: int) -> Predictions:
    staged = model.staged_decision_function if is_classifier(model) else model.staged_predict
    values = deque(islice(staged(X), n_stages), maxlen=1)[0].copy()
    if not is_classifier(model):
        return Predictions(values)
    scores = values.ravel() if len(model.classes_) == 2 else values
    logits = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    return Predictions(predicted_classes(scores, model.classes_), scores, softmax(logits, axis=1))
