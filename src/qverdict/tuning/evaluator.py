"""Run proposals on the inner folds, and score their predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from qverdict.estimators.calibration import fit_calibration
from qverdict.estimators.decisions import for_all_classes
from qverdict.metrics import Predictions
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.stats.sampling import Fold
from qverdict.tuning.proposals import Answers, Proposal, TuningSet


class FoldTable(NamedTuple):
    """One fold's own rows, after steps that were fitted to its training rows."""

    X: np.ndarray
    y: np.ndarray
    fold: Fold


@dataclass(frozen=True)
class Evaluator:
    """The inner folds of some rows, under one scaling."""

    data: TuningSet
    rows: np.ndarray
    """The positions of `data` in the training rows."""
    folds: Sequence[Fold]
    truth: np.ndarray
    """The targets in their own units. `data.y` is ``(truth - centre) / spread``."""
    centre: float = 0.0
    spread: float = 1.0
    per_feature: bool = False
    """Each column is multiplied by a weight, which is fitted on each fold's training rows."""
    prepare: Callable[[Fold], FoldTable] | None = None
    """Gives each fold a table of its own. Otherwise all folds share `data`."""
    _of_fold: dict[int, tuple[TuningSet, Fold]] = field(default_factory=dict, init=False)

    @property
    def tested(self) -> np.ndarray:
        """The folds' test rows, end to end, as positions in the training rows."""
        return self.rows[np.concatenate([fold.test for fold in self.folds])]

    def run(self, proposal: Proposal, k: int) -> Any:
        """Run a proposal on fold `k`."""
        if k not in self._of_fold:
            self._of_fold[k] = self._inputs(self.folds[k])
        return proposal.run(*self._of_fold[k])

    def _inputs(self, fold: Fold) -> tuple[TuningSet, Fold]:
        data = self.data
        if self.prepare:
            X, y, fold = self.prepare(fold)
            data = replace(data, X=X, y=y)
        if self.per_feature:
            weights = FeatureWeights(data.scorer.n_classes > 0)
            weights.fit(data.X[fold.train], data.y[fold.train])
            data = replace(data, X=weights.transform(data.X))
        return data, fold

    def answers(self, proposal: Proposal, runs: Sequence[Any]) -> Answers:
        """Yield each setting's predictions, in the target's units or with every class."""
        for params, found in proposal.answers(runs):
            yield params, list(map(self._completed, found, self.folds))

    def score(self, found: Sequence[Predictions]) -> float:
        """Score the predictions for the first folds. Higher is better.

        The folds are pooled, except for a metric of decision values, whose scale differs from
        one fit to the next.
        """
        scorer, tests = self.data.scorer, [fold.test for fold in self.folds[: len(found)]]
        if scorer.response == "scores":
            values = np.array([scorer(self.truth[t], p) for t, p in zip(tests, found, strict=True)])
            if np.isfinite(values).any():
                return scorer.metric.sign * float(np.nanmean(values))
        rows, pooled = np.concatenate(tests), Predictions.joined(found)
        weights = None if self.data.sample_weight is None else self.data.sample_weight[rows]
        if scorer.response == "probabilities" and pooled.probabilities is None:
            calibration = fit_calibration(self.truth[rows], pooled, scorer.n_classes, weights)
            pooled = replace(pooled, probabilities=calibration(pooled))
        return scorer.metric.sign * scorer(self.truth[rows], pooled, weights)

    def standard_error(self, score: float, n_folds: int) -> float:
        """Return the largest standard error that a score on the first folds could have."""
        n_rows = sum(len(fold.test) for fold in self.folds[:n_folds])
        return self.data.scorer.largest_error(score, n_rows)

    def _completed(self, found: Predictions, fold: Fold) -> Predictions:
        scorer = self.data.scorer
        if not scorer.n_classes:
            return Predictions(found.labels * self.spread + self.centre)
        found = replace(found, labels=found.labels.astype(self.truth.dtype))
        return for_all_classes(found, np.unique(self.truth[fold.train]), scorer.n_classes)
