"""One model on one outer fold: tune on the training rows, refit, predict the test rows."""

import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from qverdict.comparison.contender import Contender
from qverdict.comparison.problem import Problem
from qverdict.comparison.search import Params, TuningSet
from qverdict.comparison.splits import Split
from qverdict.errors import ReductionWarning
from qverdict.models.scaling import Scaler
from qverdict.models.table_encoder import TableEncoder
from qverdict.stats.metrics import METRICS


class Candidate(NamedTuple):
    scaling: str | None
    params: Params
    score: float


@dataclass(frozen=True)
class Outcome:
    """What a trial leaves behind. Predictions are kept, so that no report needs a refit."""

    model: str
    repeat: int
    fold: int
    rows: list[int]
    """The test rows, counted from 0."""
    truth: list[int]
    predictions: list[int]
    search: list[Candidate]
    """Every setting tried, with its score on the inner folds."""
    seconds: float
    notes: list[str]

    @property
    def chosen(self) -> Candidate:
        """The first of the best: searches put the likeliest settings first."""
        return _best(self.search)

    def to_record(self) -> dict[str, Any]:
        return {**vars(self), "search": [candidate._asdict() for candidate in self.search]}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Outcome":
        values = {field.name: record[field.name] for field in fields(cls)}
        values["search"] = [Candidate(**tried) for tried in record["search"]]
        return cls(**values)


@dataclass(frozen=True)
class Trial:
    problem: Problem
    contender: Contender
    split: Split
    metric: str
    group: str
    """Shared by one model's trials in one comparison."""

    def run(self) -> dict[str, Any]:
        start = time.perf_counter()
        X, y, split = self.problem.X, self.problem.y, self.split
        with warnings.catch_warnings(action="ignore"):
            search = list(self._search(X.iloc[split.train], y[split.train]))
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = self.model(_best(search)).fit(X.iloc[split.train], y[split.train])
        with warnings.catch_warnings(action="ignore"):
            predictions = np.ravel(model.predict(X.iloc[split.test]))
        if predictions.shape != split.test.shape or not np.isin(predictions, y).all():
            raise ValueError("its predictions are not class labels; is it a classifier?")
        return Outcome(
            model=self.contender.name,
            repeat=split.repeat,
            fold=split.fold,
            rows=split.test.tolist(),
            truth=y[split.test].tolist(),
            predictions=predictions.astype(int).tolist(),
            search=search,
            seconds=time.perf_counter() - start,
            notes=sorted(set(_notes(caught))),
        ).to_record()

    def model(self, candidate: Candidate) -> BaseEstimator:
        """The unfitted model for one setting, with its preparation of the table."""
        estimator = self._seeded().set_params(**candidate.params)
        if self.contender.scalings is None:
            return estimator
        steps = [("table", TableEncoder()), ("scale", Scaler(candidate.scaling))]
        return Pipeline([*steps, ("model", estimator)])

    def _search(self, X: pd.DataFrame, y: np.ndarray) -> Iterator[Candidate]:
        """A scaling on which the model fails is passed over, unless all are."""
        tuning, score = self.split.tuning, METRICS[self.metric]
        failure: Exception | None = None
        found = False
        for scaling, inputs in self._scalings(X):
            data = TuningSet(inputs, y[tuning], self.split.inner, scaled=scaling is not None)
            try:
                for params, predicted in self.contender.search(self._seeded(), data):
                    found = True
                    yield Candidate(scaling, params, score(data.y, predicted.astype(int)))
            except (ValueError, ArithmeticError) as error:
                failure = failure or error
        if not found:
            raise failure or ValueError("its search has no settings to try")

    def _scalings(self, X: pd.DataFrame) -> Iterator[tuple[str | None, Any]]:
        """The tuning rows under each scaling that makes a difference."""
        scalings, sample = self.contender.scalings, X.iloc[self.split.tuning]
        if scalings is None:
            yield None, sample
            return
        numbers = TableEncoder().fit_transform(X)
        for scaling in scalings:
            scaler = Scaler(scaling).fit(numbers)
            if scaling != "log" or scaler.logged_.any() or "standard" not in scalings:
                yield scaling, scaler.transform(numbers[self.split.tuning])

    def _seeded(self) -> BaseEstimator:
        """A copy in which every seed left open is the split's, so that a rerun repeats it."""
        estimator = clone(self.contender.estimator)
        open_seeds = [
            name
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(open_seeds, self.split.seed))


def _best(search: list[Candidate]) -> Candidate:
    return max(search, key=lambda candidate: round(candidate.score, 12))


def _notes(caught: list[warnings.WarningMessage]) -> Iterator[str]:
    for warning in caught:
        if issubclass(warning.category, ConvergenceWarning):
            yield "Its solver stopped at the iteration limit."
        elif issubclass(warning.category, ReductionWarning):
            yield str(warning.message)
