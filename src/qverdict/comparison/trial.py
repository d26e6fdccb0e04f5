"""One model on one outer fold: tune on the training rows, refit, predict the test rows."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from qverdict.backends import metered
from qverdict.comparison.entanglement import entanglement_in
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import Split, preprocessing_of
from qverdict.errors import ReductionWarning
from qverdict.estimators.counting import count_parameters
from qverdict.estimators.decisions import for_all_classes
from qverdict.estimators.inspection import describe, respond
from qverdict.estimators.labels import with_codes
from qverdict.estimators.open_settings import fill
from qverdict.estimators.sides import watched
from qverdict.execution.tasks import Failure
from qverdict.metrics import Predictions, Response, Scorer
from qverdict.models.contender import Contender
from qverdict.records.summary import as_document
from qverdict.records.trial import Candidate, Outcome, Reduction, Votes
from qverdict.silence import Held, silenced
from qverdict.stats.sampling import Fold, stratified_sample
from qverdict.tuning.folds import InnerFolds
from qverdict.tuning.pipelines import make_tuner
from qverdict.tuning.preprocess import PreprocessedTuner
from qverdict.tuning.racer import HeldOut, Racer
from qverdict.tuning.tuner import Tuner

_VOTING_ROWS = 2_000
"""An ensemble is chosen on at most this many training rows."""


@dataclass(frozen=True)
class Trial:
    problem: Problem
    contender: Contender
    split: Split
    settings: Settings
    group: str
    """A key that one model's trials in one comparison share."""
    rehearsal: Contender | None = None
    """For a trial on a device, the same model on the simulator, which runs the search."""
    watched: bool = False
    """The trial finds out the model's side, from what it runs."""

    def run(self) -> dict[str, Any]:
        start, split, problem = time.perf_counter(), self.split, self.problem
        scorer = self.tuner.scorer
        with watched() if self.watched else nullcontext() as watch:
            race = self.search()
            chosen, held_out = race.winner
            with metered() as meter:
                model, caught = self.fit(chosen)
                found = self._answers(model, scorer.fullest_response)
        notes, wanted = [*warning_notes(caught), *_search_notes(race)], scorer.response
        votes = self._votes(held_out, found)
        if wanted == "probabilities" and found.probabilities is None:
            found = replace(found, probabilities=self.tuner.calibration(held_out)(found))
        elif wanted == "scores" and found.scores is found.probabilities is None:
            notes.append(
                "It has no usable decision values or probabilities, so its labels were ranked."
            )
        description = describe(model)
        losses = description.losses if split.repeat == split.fold == 0 else []
        outcome = outcome_of(
            self.contender.name,
            problem,
            split,
            scorer,
            found,
            search=race.candidates,
            seconds=time.perf_counter() - start,
            notes=notes,
            backend=description.backend,
            gradient_variance=description.gradient_variance,
            cost=meter.total,
            losses=list(losses[:: len(losses) // 1_000 + 1]),
            reductions=[
                Reduction(warning.method, warning.n_components)
                for _, warning in caught
                if isinstance(warning, ReductionWarning)
            ],
            entanglement=entanglement_in(list(meter.circuits), description.observables),
            family=watch.family(model) if watch else None,
            n_parameters=count_parameters(model),
            layer_sizes=list(description.layer_sizes),
            votes=votes,
            screened=race.screened,
        )
        return as_document(outcome)

    @property
    def locality(self) -> int:
        """A split's trials go to one worker, since its kernels share their length scales."""
        return self.split.seed

    @cached_property
    def tuner(self) -> Tuner:
        model, problem, train = self.contender, self.problem, self.split.train
        # A detector's table is filled and scaled by the normal rows alone.
        if self.settings.preprocess or (problem.one_class and model.recipe.scalings is not None):
            return self._preprocessed_tuner()
        estimator = model.estimator
        if problem.kind.is_measured:  # A state gets the same measurements on every split.
            estimator = fill(clone(estimator), measurement_seed=self.settings.seed)
        return make_tuner(
            estimator,
            model.recipe,
            problem.inner_scorer(self.settings.metric),
            problem.X.iloc[train],
            problem.y[train],
            self.split.seed,
            self.settings.components,
            model.min_columns,
            given=problem.given,
            geometries=self.split.geometries,
        )

    def _preprocessed_tuner(self) -> Tuner:
        """The steps put out an array, so that is what every model gets, a user's pipeline too."""
        problem, train, recipe = self.problem, self.split.train, self.contender.recipe
        estimator = self.contender.estimator
        if problem.given:
            estimator = with_codes(clone(estimator), problem.given.classes)
        return PreprocessedTuner(
            estimator,
            replace(recipe, scalings=recipe.scalings or (None,), last_step=None),
            problem.inner_scorer(self.settings.metric),
            None,
            problem.y[train],
            self.split.seed,
            self.settings.components,
            steps=preprocessing_of(problem, self.settings, train),
            geometries=self.split.geometries,
        )

    def search(self) -> Racer:
        if self.rehearsal:
            return replace(self, contender=self.rehearsal, rehearsal=None).search()
        return self.tuner.search(self._inner)

    def fit(self, candidate: Candidate) -> tuple[Any, Held]:
        """Fit a setting to the training rows. Return the model and its warnings."""
        return self.tuner.fit(candidate, self._usable(np.arange(len(self.split.train))))

    def _votes(self, inner: HeldOut, test: Predictions) -> Votes:
        strata, rng = self.problem.strata[self.split.train], np.random.default_rng(self.split.seed)
        kept = stratified_sample(strata[inner.rows], _VOTING_ROWS, rng)
        vote: Callable[[Predictions], np.ndarray] = attrgetter("labels")
        if self.problem.classes:
            vote = self.tuner.voting_calibration(inner).log_probabilities
        return Votes.of(inner.rows[kept], vote(inner.predictions.take(kept)), vote(test))

    @property
    def _inner(self) -> InnerFolds:
        inner = self.split.inner
        return replace(inner, of_all=tuple(Fold(self._usable(a), b) for a, b in inner.of_all))

    def _usable(self, positions: np.ndarray) -> np.ndarray:
        """Return those of the training rows that the model can take: on a large table, a sample."""
        if self.contender.quadratic:
            return np.intersect1d(positions, self.split.sample)
        return positions

    def _answers(self, model: Any, response: Response) -> Predictions:
        problem, split = self.problem, self.split
        with silenced():
            found = respond(model, problem.X.iloc[split.test], response)
        usable = np.isin(found.labels, problem.y) if problem.classes else np.isfinite(found.labels)
        if found.labels.shape != split.test.shape or not usable.all():
            raise ValueError(f"its predictions do not suit a {problem.task}")
        if any(p is not None and np.isnan(p).any() for p in (found.scores, found.probabilities)):
            raise ValueError("some of its scores are NaN")
        found = replace(found, labels=found.labels.astype(problem.y.dtype))
        if not problem.classes:
            return found
        trained_on = split.train[self._usable(np.arange(len(split.train)))]
        return for_all_classes(found, np.unique(problem.y[trained_on]), len(problem.classes))


def outcome_of(
    name: str, problem: Problem, split: Split, scorer: Scorer, found: Predictions, **facts: Any
) -> Outcome:
    """Record a model's answers for a split's test rows. `facts` are the other fields."""
    needs_probabilities = scorer.response == "probabilities"
    return Outcome(
        model=name,
        repeat=split.repeat,
        fold=split.fold,
        rows=split.test.tolist(),
        truth=problem.y[split.test].tolist(),
        predictions=found.labels.tolist(),
        scores=found.ranking.tolist() if scorer.n_classes == 2 else None,
        probabilities=np.asarray(found.probabilities).tolist() if needs_probabilities else None,
        **facts,
    )


def warning_notes(caught: Held) -> list[str]:
    """Return what a fit warned of, in qverdict's own warnings or by not converging."""
    notes = {str(warning) for _, warning in caught if warning}
    if any(issubclass(category, ConvergenceWarning) for category, _ in caught):
        notes.add("The solver stopped at its iteration limit.")
    return sorted(notes)


def _search_notes(race: Racer) -> Iterator[str]:
    for setting, error in race.failures.items():
        yield f"{setting} was skipped: {Failure.of(error).reason}"
    if race.out_of_budget:
        yield f"Its search stopped at the budget of {race.budget:,} fits."


class GivenPredictions(Trial):
    """Stands in for a trial, by looking up predictions that were made elsewhere."""

    def run(self) -> dict[str, Any]:
        assert self.contender.elsewhere is not None
        assert self.contender.elsewhere.predictions is not None
        found = self.contender.elsewhere.predictions.take(self.split.test)
        scorer, untuned = self.problem.scorer(self.settings.metric), Candidate(None, {}, 0.0)
        facts: dict[str, Any] = {"search": [untuned], "seconds": 0.0}
        return as_document(
            outcome_of(self.contender.name, self.problem, self.split, scorer, found, **facts)
        )
