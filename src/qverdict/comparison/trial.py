"""One model on one outer fold: tune on the training rows, refit, predict the test rows."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from qverdict.backends import metered
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import Split
from qverdict.comparison.tuning import Tuner
from qverdict.execution.tasks import Failure
from qverdict.metrics import Predictions, Response, Scorer
from qverdict.models.calibration import Calibration, fit_calibration
from qverdict.models.contender import Contender
from qverdict.models.decisions import for_all_classes
from qverdict.models.foreign import capabilities
from qverdict.records.summary import as_document
from qverdict.records.trial import Candidate, Outcome, best
from qverdict.silence import silenced
from qverdict.stats.sampling import Fold


@dataclass(frozen=True)
class Rehearsal:
    """For a trial on a device: the same model on a simulator, and its search there."""

    contender: Contender
    search: list[Candidate]


@dataclass(frozen=True)
class Trial:
    problem: Problem
    contender: Contender
    split: Split
    settings: Settings
    group: str
    """Shared by one model's trials in one comparison."""
    rehearsal: Rehearsal | None = None

    def run(self) -> dict[str, Any]:
        start, split, problem = time.perf_counter(), self.split, self.problem
        search = self.rehearsal.search if self.rehearsal else self.search()
        wanted, binary = self.scorer.response, len(problem.classes) == 2
        with metered() as meter:
            model, notes = self.fit(best(search))
            response: Response = "scores" if binary and wanted == "labels" else wanted
            found = self._answers(model, self._training_rows(), split.test, response)
        if wanted == "probabilities" and found.probabilities is None:
            found = replace(found, probabilities=self.calibration(best(search))(found))
        elif wanted == "scores" and found.scores is found.probabilities is None:
            notes.append("It has no decision_function or predict_proba, so its labels were ranked.")
        notes += [
            f"{setting} was passed over: {Failure.of(error).reason}"
            for setting, error in self.tuner.failures.items()
        ]
        able = capabilities(model)
        losses = able.loss_curve() if split.repeat == split.fold == 0 else []
        outcome = Outcome(
            model=self.contender.name,
            repeat=split.repeat,
            fold=split.fold,
            rows=split.test.tolist(),
            truth=problem.y[split.test].tolist(),
            predictions=found.labels.tolist(),
            search=search,
            seconds=time.perf_counter() - start,
            notes=notes,
            backend=able.backend_name(),
            gradient_variance=able.gradient_variance(),
            cost=meter.total,
            losses=list(losses[:: len(losses) // 1_000 + 1]),
            scores=found.ranking.tolist() if binary else None,
            probabilities=np.asarray(found.probabilities).tolist()
            if wanted == "probabilities"
            else None,
        )
        return as_document(outcome)

    @property
    def locality(self) -> int:
        """The kernel models of one split share their length scales."""
        return self.split.seed

    @property
    def scorer(self) -> Scorer:
        return self.problem.scorer(self.settings.metric)

    @cached_property
    def tuner(self) -> Tuner:
        X, y = self.problem.X.iloc[self.split.train], self.problem.y[self.split.train]
        return Tuner(self.contender, self.scorer, X, y, self.split.seed, self.settings.components)

    def search(self) -> list[Candidate]:
        split = self.split
        tried = self.tuner.search(split.tuning, split.inner)
        if len(split.tuning) == len(split.train):
            return tried
        folds = [Fold(self._usable(fold.train), fold.test) for fold in split.full]
        return tried + self.tuner.confirm(tried, folds)

    def fit(
        self, candidate: Candidate, within: np.ndarray | None = None
    ) -> tuple[BaseEstimator, list[str]]:
        """`within` are positions in the training rows."""
        return self.tuner.fit(candidate, self._usable(within))

    def calibration(self, candidate: Candidate) -> Calibration:
        """From the training rows, each as scored by a model that was fitted without it."""
        if self.rehearsal:
            return replace(self, contender=self.rehearsal.contender, rehearsal=None).calibration(
                candidate
            )
        train, found = self.split.train, []
        for inner in self.split.full:
            model, seen = self.fit(candidate, inner.train)[0], self._training_rows(inner.train)
            found.append(self._answers(model, seen, train[inner.test], "scores"))
        truth = self.problem.y[train[np.concatenate([test for _, test in self.split.full])]]
        return fit_calibration(truth, Predictions.joined(found), len(self.problem.classes))

    def _usable(self, within: np.ndarray | None) -> np.ndarray:
        positions = np.arange(len(self.split.train)) if within is None else within
        return (
            np.intersect1d(positions, self.split.sample) if self.contender.quadratic else positions
        )

    def _training_rows(self, within: np.ndarray | None = None) -> np.ndarray:
        return self.split.train[self._usable(within)]

    def _answers(
        self, model: BaseEstimator, trained_on: np.ndarray, rows: np.ndarray, response: Response
    ) -> Predictions:
        problem = self.problem
        with silenced():
            found = capabilities(model).respond(problem.X.iloc[rows], response)
        usable = np.isin(found.labels, problem.y) if problem.classes else np.isfinite(found.labels)
        if found.labels.shape != rows.shape or not usable.all():
            raise ValueError(f"its predictions do not suit a {problem.task}")
        if any(p is not None and np.isnan(p).any() for p in (found.scores, found.probabilities)):
            raise ValueError("some of its scores are NaN")
        found = replace(found, labels=found.labels.astype(problem.y.dtype))
        if not problem.classes:
            return found
        return for_all_classes(found, np.unique(problem.y[trained_on]), len(problem.classes))
