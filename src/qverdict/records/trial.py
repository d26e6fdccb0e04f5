"""What one model leaves behind on one split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qverdict.metrics import Predictions
from qverdict.records.cost import Cost


@dataclass(frozen=True)
class Candidate:
    scaling: str | None
    params: dict[str, Any]
    score: float
    """On the inner folds. Higher is better, so a loss is negated, as scikit-learn's scorers do."""
    per_feature: bool = False
    """Each column had a weight of its own."""
    confirmed: bool = False
    """Scored on all the training rows, after a search on a sample of them."""

    @property
    def merit(self) -> float:
        """The score, rounded so that equal ones tie."""
        return float(f"{self.score:.12g}")


def best(search: Sequence[Candidate]) -> Candidate:
    """The first of the best: searches put the likeliest settings first."""
    return max(search, key=lambda c: (c.confirmed, c.merit))


@dataclass(frozen=True)
class Outcome:
    """A trial's result. Predictions are kept, so that no report needs a refit."""

    model: str
    repeat: int
    fold: int
    rows: list[int]
    """The test rows, counted from 0."""
    truth: list
    predictions: list
    search: list[Candidate]
    """Every setting tried."""
    seconds: float
    notes: list[str]
    backend: str | None
    cost: Cost
    """Of the chosen setting's fit and predictions."""
    losses: list[float]
    """Its training curve, on the first split."""
    scores: list[float] | None = None
    """Of two classes: values that rise with the second."""
    probabilities: list[list[float]] | None = None
    """If the metric needs them."""
    gradient_variance: float | None = None

    @property
    def chosen(self) -> Candidate:
        return best(self.search)

    @property
    def answers(self) -> Predictions:
        rest = (
            None if part is None else np.array(part) for part in (self.scores, self.probabilities)
        )
        return Predictions(np.array(self.predictions), *rest)


def first_pass(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The leading outcomes, until a row would be held out for a second time."""
    seen: set[int] = set()
    for count, outcome in enumerate(outcomes):
        if not seen.isdisjoint(outcome.rows):
            return list(outcomes[:count])
        seen.update(outcome.rows)
    return list(outcomes)
