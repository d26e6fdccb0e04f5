"""Settings to try, and how to get their predictions on one inner fold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from qverdict.arrays import take_rows
from qverdict.estimators.adapted import unwrapped
from qverdict.estimators.fitting import fit_balanced, sized_for
from qverdict.estimators.given import Given
from qverdict.estimators.inspection import respond
from qverdict.estimators.labels import fit_as_given
from qverdict.metrics import Predictions, Scorer
from qverdict.stats.sampling import Fold

Params = dict[str, Any]
Answers = Iterator[tuple[Params, Sequence[Predictions]]]
"""Each setting, with its predictions for the test rows of each fold so far."""

NEVER = math.inf
CLEARLY_BEHIND = 1.0
BEHIND = 0.0
"""Values of `Proposal.patience`, which say when a proposal is dropped."""


@dataclass(frozen=True, eq=False)
class TuningSet:
    """The rows on which settings are tried, under one scaling."""

    X: Any
    y: np.ndarray
    scorer: Scorer
    scaling: str | None = None
    seed: int = 0
    sample_weight: np.ndarray | None = None
    fewest_rows: float = math.inf
    """The size of the smallest training fold."""
    given: Given | None = None
    """The form of the user's target, for a model that may depend on it."""

    @property
    def may_be_angles(self) -> bool:
        """The columns are the user's own, or phases, so a circuit should see them unchanged too."""
        return self.scaling in (None, "periodic")

    def fit(self, model: Any, rows: np.ndarray) -> Any:
        """Fit `model`, or the form of it that suits so many rows, and return it."""
        model = sized_for(model, len(rows), self.scorer.n_classes)
        X, y = take_rows(self.X, rows), self.y[rows]
        if self.given is not None:
            return fit_as_given(model, X, y, self.given, self._fit)
        if self.sample_weight is not None:
            return model.fit(X, y, sample_weight=self.sample_weight[rows])
        self._fit(model, X, y)
        return model

    def _fit(self, model: Any, X: Any, y: Any) -> None:
        if self.scorer.metric.balanced:
            fit_balanced(model, X, y, self.seed)
        else:
            model.fit(X, y)


@dataclass(frozen=True, eq=False)
class Proposal:
    """One setting, for which the estimator is fitted anew on each fold.

    Subclasses get the same predictions more cheaply, and may stand for several settings at once.
    """

    estimator: Any
    params: Params
    patience: float = NEVER
    """The proposal is dropped once it is this many standard errors behind the best setting."""
    shortcuts: Mapping[str, Any] = field(default_factory=dict)
    """Cheaper parameters that hold while the model is fitted, and not while it predicts."""

    def model(self) -> Any:
        """Return a copy with these settings. Those that are estimators are copied too."""
        return clone(self.estimator).set_params(**clone(self.params, safe=False))

    def run(self, data: TuningSet, fold: Fold) -> Any:
        """Train on the fold's training rows, and return what `answers` needs for its test rows."""
        model = self.model()
        usual = {name: model.get_params()[name] for name in self.shortcuts}
        model = data.fit(model.set_params(**self.shortcuts), fold.train)
        unwrapped(model).set_params(**usual)
        return respond(model, take_rows(data.X, fold.test), data.scorer.fullest_response)

    def answers(self, runs: Sequence[Any]) -> Answers:
        """From what `run` returned for the first folds, yield each setting with its predictions."""
        yield self.params, runs

    def label(self, data: TuningSet) -> str:
        """Name the proposal, for the note that says that it failed."""
        named = self.params or {"scaling": data.scaling}
        return ", ".join(f"{name}={value!r}" for name, value in named.items())
