"""What one model leaves behind on one split."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from qverdict.metrics import Predictions
from qverdict.records.cost import Cost

Entanglement = Literal["absent", "removable", "inseparable"]
"""A circuit gives product states; or has a form without its entangling gates; or would lose
features with those gates."""

AS_GIVEN = "as given"
"""The `scaling` of a candidate that got the user's own table, with all its columns and dtypes."""


@dataclass(frozen=True)
class Candidate:
    scaling: str | None
    params: dict[str, Any]
    score: float
    """The inner score. Higher is better, so a loss is negated, as scikit-learn's scorers do."""
    per_feature: bool = False
    """Each column had a weight of its own."""
    confirmed: bool = False
    """The setting was scored on all the training rows, after a search on a sample of them."""
    position: int | None = None
    """The setting's place in its grid. A stored object, such as a circuit, is only text."""

    @property
    def merit(self) -> float:
        """The score, rounded so that equal ones tie."""
        return float(f"{self.score:.12g}")


def best(search: Sequence[Candidate]) -> Candidate:
    """Return the first of the best settings, since searches put the likeliest first."""
    return max(search, key=lambda c: (c.confirmed, c.merit))


@dataclass(frozen=True)
class Reduction:
    """A model saw only some components of the features."""

    method: str
    """Either "pca", for principal components, or "pls", for partial least squares."""
    n_components: int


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
    """The cost of the chosen setting's fit and predictions."""
    losses: list[float]
    """The chosen setting's training curve, on the first split."""
    scores: list[float] | None = None
    """For two classes, decision values that rise with the second."""
    probabilities: list[list[float]] | None = None
    """Stored only if the metric needs them."""
    gradient_variance: float | None = None
    reductions: list[Reduction] = field(default_factory=list)
    entanglement: Entanglement | None = None
    """Whether the circuits that the chosen setting ran entangle their qubits. None if none ran."""
    family: str | None = None
    """The side that the model showed while it was watched, on its first split."""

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
    """Return the leading outcomes, until a row would be held out for a second time."""
    seen: set[int] = set()
    for count, outcome in enumerate(outcomes):
        if not seen.isdisjoint(outcome.rows):
            return list(outcomes[:count])
        seen.update(outcome.rows)
    return list(outcomes)
