"""Scale and tune the last step of a user's `Pipeline` as that estimator would be on its own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler

from qverdict.arrays import take_rows
from qverdict.estimators.fitting import sized_for
from qverdict.estimators.given import Given
from qverdict.estimators.inspection import transformed
from qverdict.estimators.labels import with_codes
from qverdict.estimators.protocol import NativeModel
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.preprocessing.scaling import Scaler
from qverdict.records.trial import AS_GIVEN, TYPED, Candidate
from qverdict.silence import Held, silenced
from qverdict.stats.sampling import Fold
from qverdict.tuning.evaluator import FoldTable
from qverdict.tuning.folds import InnerFolds
from qverdict.tuning.proposals import Params
from qverdict.tuning.racer import Racer
from qverdict.tuning.recipes import Recipe
from qverdict.tuning.search import Grid
from qverdict.tuning.tuner import Tuner


def make_tuner(estimator: Any, recipe: Recipe, *args: Any, **kwargs: Any) -> Tuner:
    """Return the tuner that suits the recipe. The arguments are those of `Tuner`."""
    return (PipelineTuner if recipe.last_step else Tuner)(estimator, recipe, *args, **kwargs)


class PipelineTuner(Tuner):
    """Races the pipeline as it was written against itself with a scaled and tuned last step."""

    def search(self, folds: InnerFolds) -> Racer:
        self._check_kind()
        tuned = self._search_last_step(folds)
        # qverdict's own estimators would only repeat that search, inside each fold. Extracted
        # features have no scale that the user chose.
        if tuned and (isinstance(self.estimator[-1], NativeModel) or self.recipe.variants):
            return tuned
        return _joined([super().search(folds), *filter(None, [tuned])])

    def fit(self, candidate: Candidate, rows: np.ndarray) -> tuple[Any, Held]:
        if candidate.pipeline_input is None:
            return super().fit(candidate, rows)
        model, table = self._with_scaling(candidate), _SCALING_OF[candidate.pipeline_input]
        setting = replace(candidate, scaling=table, per_feature=False)
        if self._has_own_search:
            earlier = {key for variant in self.recipe.variants for key in variant}
            own = {key: value for key, value in candidate.params.items() if key not in earlier}
            model.set_params(
                **{key: candidate.params[key] for key in candidate.params.keys() - own}
            )
            last = clone(model[-1]).set_params(**self._last.prescaled, **own)
            if self._last.centred and not self._has_classes:
                last = sized_for(last, len(rows), 0)
                last = TransformedTargetRegressor(last, transformer=StandardScaler())
            model.steps[-1] = model.steps[-1][0], last
            setting = Candidate(table, {}, candidate.score)
        return self._as_written(model).fit(setting, rows)

    def _search_last_step(self, folds: InnerFolds) -> Racer | None:
        """Return None if the steps' output cannot be scaled, as when it has gaps or text."""
        with suppress(Exception):  # a user's steps may raise anything
            if self._has_own_search:
                return self._search_variants(folds)
            if "standard" in (self._last.scalings or ()) and not self._last.prescaled:
                model = self._with_scaling(Candidate("standard", {}, 0.0))
                racer = self._as_written(model).search(folds)
                racer.candidates = [
                    replace(c, scaling="standard", pipeline_input=c.scaling or TYPED)
                    for c in racer.candidates
                ]
                return racer
        return None

    def _search_variants(self, folds: InnerFolds) -> Racer | None:
        races = [self._search_after_steps(folds, each) for each in self.recipe.variants or [{}]]
        return _joined([racer for racer in races if racer]) if any(races) else None

    def _search_after_steps(self, folds: InnerFolds, variant: Params) -> Racer | None:
        pipeline = clone(self._model).set_params(**variant)
        tables = {AS_GIVEN: self.given.table.transform(self.X)} if self.given else {}
        for form, table in (tables | {TYPED: self.X}).items():
            steps = _EarlierSteps(pipeline, table, self.y, self._own_labels)
            try:
                with silenced():
                    steps(folds.of_sample[0], folds.sample)
            except Exception:  # a user's steps may raise anything
                continue
            model, recipe = self._model[-1], replace(self._last, budget=self.recipe.budget)
            if self.given and self._own_labels:
                model = with_codes(clone(model), self.given.classes)
            last = Tuner(model, recipe, self.scorer, None, self.y, self.seed, steps=steps)
            racer = last.search(folds)
            racer.candidates = [
                replace(c, params=variant | c.params, position=None, pipeline_input=form)
                for c in racer.candidates
            ]
            return racer
        return None

    def _with_scaling(self, candidate: Candidate) -> Any:
        """Return a copy of the pipeline with the candidate's preparation before its last step."""
        added: list[tuple[str, Any]] = [("qverdict-scale", Scaler(candidate.scaling))]
        if candidate.per_feature:
            added.append(("qverdict-weights", FeatureWeights(self._has_classes)))
        model = clone(self.estimator)
        model.steps = [*model.steps[:-1], *added, model.steps[-1]]
        return model

    def _as_written(self, model: Any) -> Tuner:
        recipe = replace(self.recipe, last_step=None)
        return Tuner(model, recipe, self.scorer, self.X, self.y, self.seed, given=self.given)

    @property
    def _last(self) -> Recipe:
        assert self.recipe.last_step is not None
        return self.recipe.last_step

    @property
    def _has_own_search(self) -> bool:
        """The last step is an estimator that qverdict knows, and the user gave no grid."""
        known = not self._last.as_given or self._last.search != Grid()
        return known and self.recipe.search == Grid()


def _joined(races: Sequence[Racer]) -> Racer:
    """Return the first race, with the finishers of the others added."""
    for other in races[1:]:
        races[0].candidates += other.candidates
        races[0].held_out += other.held_out
    return races[0]


_SCALING_OF = {AS_GIVEN: AS_GIVEN, TYPED: None}


@dataclass(frozen=True)
class _EarlierSteps:
    """Fits the steps before the last on each inner fold's training rows, and on no others."""

    pipeline: Any
    table: Any
    y: np.ndarray
    given: Given | None
    """The form of the user's target, if the steps are to get that instead of codes."""
    _done: dict[bytes, FoldTable] = field(default_factory=dict)

    def __call__(self, fold: Fold, rows: np.ndarray) -> FoldTable:
        """`fold` holds positions in `rows`, which are positions in the training rows."""
        train, test = rows[fold.train], rows[fold.test]
        if (key := train.tobytes()) not in self._done:
            self._done[key] = self._fitted(train, test)
        return self._done[key]

    def _fitted(self, train: np.ndarray, test: np.ndarray) -> FoldTable:
        model, given, y = clone(self.pipeline), self.given, self.y
        model.steps[-1] = model.steps[-1][0], _Receiver()
        X = take_rows(self.table, train)
        received = model.fit(X, given.target(y[train], X) if given else y[train])[-1]
        targets = np.ravel(received.y_)
        if given and given.classes:
            targets = pd.Index(given.classes).get_indexer(targets)
        unseen = transformed(model.steps[:-1], take_rows(self.table, test))
        numbers = Scaler(None).fit(received.X_)
        X = np.vstack([numbers.transform(received.X_), numbers.transform(unseen)])
        parts = np.split(np.arange(len(X)), [len(targets)])
        return FoldTable(X, np.append(targets, y[test]).astype(y.dtype), Fold(*parts))


class _Receiver(BaseEstimator):
    """A last step that keeps the rows that reach it, with any that a sampler added."""

    def fit(self, X: Any, y: Any) -> Self:
        self.X_, self.y_ = X, y
        return self
