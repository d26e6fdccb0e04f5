"""One model on one outer fold: tune on the training rows, refit, predict the test rows."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from qverdict.backends import Cost, metered
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import Split
from qverdict.comparison.tuning import Candidate, Tuner, best, innermost
from qverdict.models.contender import Contender
from qverdict.models.kernel.fidelity import QuantumKernel


@dataclass(frozen=True)
class Outcome:
    """What a trial leaves behind. Predictions are kept, so that no report needs a refit."""

    model: str
    repeat: int
    fold: int
    rows: list[int]
    """The test rows, counted from 0."""
    truth: list
    predictions: list
    search: list[Candidate]
    """Every setting tried, with its score on the inner folds."""
    seconds: float
    notes: list[str]
    backend: str | None
    cost: Cost
    """Of the chosen setting's fit and predictions."""
    losses: list[float]
    """Its training curve, on the first fold."""

    @property
    def chosen(self) -> Candidate:
        return best(self.search)

    def to_record(self) -> dict[str, Any]:
        search = [candidate._asdict() for candidate in self.search]
        return {**vars(self), "search": search, "cost": asdict(self.cost)}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Outcome":
        values = {field.name: record[field.name] for field in fields(cls)}
        values["search"] = [Candidate(**tried) for tried in record["search"]]
        values["cost"] = Cost(**record["cost"])
        return cls(**values)


@dataclass(frozen=True)
class Trial:
    problem: Problem
    contender: Contender
    split: Split
    settings: Settings
    group: str
    """Shared by one model's trials in one comparison."""
    searched: list[Candidate] | None = None
    """A search that was made elsewhere: on a simulator, for a trial on a device."""

    def run(self) -> dict[str, Any]:
        start, test = time.perf_counter(), self.split.test
        search = self.searched or self.search()
        with metered() as meter:
            model, notes = self.fit(best(search))
            with warnings.catch_warnings(action="ignore"):
                predictions = np.ravel(model.predict(self.problem.X.iloc[test]))
        usable = (
            np.isin(predictions, self.problem.y)
            if self.problem.classes
            else np.isfinite(predictions)
        )
        if predictions.shape != test.shape or not usable.all():
            raise ValueError(f"its predictions do not suit a {self.problem.task}")
        inner, first = innermost(model), self.split.repeat == self.split.fold == 0
        losses = getattr(inner, "loss_history_", []) if first else []
        return Outcome(
            model=self.contender.name,
            repeat=self.split.repeat,
            fold=self.split.fold,
            rows=test.tolist(),
            truth=self.problem.y[test].tolist(),
            predictions=predictions.astype(self.problem.y.dtype).tolist(),
            search=search,
            seconds=time.perf_counter() - start,
            notes=notes,
            backend=getattr(inner, "backend_", None),
            cost=meter.total,
            losses=list(losses[:: len(losses) // 1_000 + 1]),
        ).to_record()

    def search(self) -> list[Candidate]:
        X, y, split = self.problem.X, self.problem.y, self.split
        return self._tuner.search(X.iloc[split.train], y[split.train], split.tuning, split.inner)

    def fit(self, candidate: Candidate) -> tuple[BaseEstimator, list[str]]:
        rows = self.split.train[self.split.sample if self.contender.quadratic else slice(None)]
        return self._tuner.fit(candidate, self.problem.X.iloc[rows], self.problem.y[rows])

    @property
    def _tuner(self) -> Tuner:
        settings = self.settings
        return Tuner(self.contender, settings.metric, self.split.seed, settings.components)


def warm_up() -> None:
    """Load or compile both routes of the engine, so that no trial is charged for it."""
    for n_qubits in (2, 4, 30):
        QuantumKernel()(np.eye(2, n_qubits))
