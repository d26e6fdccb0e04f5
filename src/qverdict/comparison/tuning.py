"""Choose a contender's scaling and settings on training rows, and build the model that has them."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from qverdict.errors import ReductionWarning, TruncationWarning
from qverdict.metrics import Predictions, Scorer
from qverdict.models.calibration import fit_calibration
from qverdict.models.contender import Contender
from qverdict.models.search import TuningSet
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.records.trial import Candidate
from qverdict.stats.sampling import Fold


@dataclass(frozen=True)
class Tuner:
    contender: Contender
    scorer: Scorer
    seed: int
    components: int | None = None

    def search(
        self, X: pd.DataFrame, y: np.ndarray, rows: np.ndarray, folds: Sequence[Fold]
    ) -> list[Candidate]:
        """Every setting's score on `folds` of `rows`.

        A scaling on which the model fails is passed over, unless all are.
        """
        scorer, truths = self.scorer, [y[rows[test]] for _, test in folds]
        centre, spread = (y.mean(), y.std() or 1.0) if self._centred else (0, 1)
        targets = (y[rows] - centre) / spread if self._centred else y[rows]
        tried, failure = [], None
        with warnings.catch_warnings(action="ignore"):
            for scaling, inputs in self._scalings(X, rows):
                scaled = scaling is not None
                data = TuningSet(inputs, targets, folds, scaled, scorer.n_classes, scorer.response)
                try:
                    for params, found in self.contender.search(self._seeded(), data):
                        found = [
                            replace(p, labels=(p.labels * spread + centre).astype(y.dtype))
                            for p in found
                        ]
                        if np.isfinite(value := inner_score(scorer, truths, found)):
                            tried.append(Candidate(scaling, params, value))
                except (ValueError, ArithmeticError) as error:
                    failure = failure or error
        if not tried:
            raise failure or ValueError("no setting gave finite predictions")
        return tried

    def fit(
        self, candidate: Candidate, X: pd.DataFrame, y: np.ndarray
    ) -> tuple[BaseEstimator, list[str]]:
        """The fitted model, with its preparation of the table; and what it warned of."""
        model = self._seeded().set_params(**candidate.params)
        if self._centred:
            model = TransformedTargetRegressor(model, transformer=StandardScaler())
        if self.contender.scalings is not None:
            scaler = Scaler(candidate.scaling, self.components)
            model = Pipeline([("table", TableEncoder()), ("scale", scaler), ("model", model)])
        with warnings.catch_warnings(record=True, action="always") as caught:
            model.fit(X, y)
        return model, sorted(set(_notes(caught)))

    @property
    def _centred(self) -> bool:
        return self.contender.centred and not self.scorer.n_classes

    def _scalings(self, X: pd.DataFrame, rows: np.ndarray) -> Iterator[tuple[str | None, Any]]:
        """The tuning rows under each scaling that makes a difference."""
        scalings = self.contender.scalings
        if scalings is None:
            yield None, X.iloc[rows]
            return
        numbers = TableEncoder().fit_transform(X)
        for scaling in scalings:
            scaler = Scaler(scaling, self.components).fit(numbers)
            if scaling != "log" or scaler.logged_.any() or len(scalings) == 1:
                yield scaling, scaler.transform(numbers[rows])

    def _seeded(self) -> BaseEstimator:
        """A copy in which every seed left open is the split's, so that a rerun repeats it."""
        estimator = clone(self.contender.estimator)
        open_seeds = [
            name
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(open_seeds, self.seed))


def inner_score(
    scorer: Scorer, truths: Sequence[np.ndarray], found: Sequence[Predictions]
) -> float:
    """Higher is better. Folds are pooled, but for scores, whose scale differs from fit to fit."""
    truth, pooled = np.concatenate(truths), Predictions.joined(found)
    if scorer.response == "scores":
        values = np.array(list(map(scorer, truths, found)))
        if np.isfinite(values).any():
            return scorer.metric.sign * float(np.nanmean(values))
    if scorer.response == "probabilities" and pooled.probabilities is None:
        calibration = fit_calibration(truth, pooled, scorer.n_classes)
        pooled = replace(pooled, probabilities=calibration(pooled))
    return scorer.metric.sign * scorer(truth, pooled)


def _notes(caught: list[warnings.WarningMessage]) -> Iterator[str]:
    for warning in caught:
        if issubclass(warning.category, ConvergenceWarning):
            yield "Its solver stopped at the iteration limit."
        elif issubclass(warning.category, ReductionWarning | TruncationWarning):
            yield str(warning.message)
