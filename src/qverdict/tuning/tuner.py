"""Take a recipe through its scalings and stages, and fit the model that it chose."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from qverdict.arrays import take_rows
from qverdict.errors import InputError, option
from qverdict.estimators.calibration import Calibration, fit_calibration
from qverdict.estimators.fitting import sized_for, with_class_weights
from qverdict.estimators.labels import with_codes
from qverdict.estimators.open_settings import fill, parts_of
from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.records.trial import AS_GIVEN, Candidate, best
from qverdict.silence import Held, silenced
from qverdict.tuning.folds import InnerFolds
from qverdict.tuning.inputs import ModelInputs
from qverdict.tuning.kernels import KernelSearch
from qverdict.tuning.proposals import Params, Proposal, TuningSet
from qverdict.tuning.racer import HeldOut, Racer

_LITTLE = 0.25
"""A model has learnt little if it got less than this share of the way from guessing to perfect."""


class Tuner(ModelInputs):
    """Searches the settings of one estimator on one set of training rows."""

    def search(self, folds: InnerFolds) -> Racer:
        """Return the finished race. Its best candidate is the setting to fit."""
        self._check_kind()
        racer, search = Racer(self.recipe.budget), self.recipe.search
        if len(folds.sample) < len(self.y) and not search.tunes_on_sample:
            folds = InnerFolds(np.arange(len(self.y)), folds.of_all, folds.of_all)
        with silenced():
            for scaling in self._scalings(folds):
                ran_as_given = any(c.scaling == AS_GIVEN for c in racer.candidates)
                if not (scaling is None and ran_as_given and self._unscaled_is_as_given):
                    self._try_scaling(racer, scaling, folds)
            if not racer.candidates:
                raise self._error_of(racer)
            self._try_feature_weights(racer, folds)
            if not self._has_classes:
                self._try_closer_fits(racer, folds)
            if len(folds.sample) < len(self.y):
                self._confirm(racer, folds)
        places = {id(params): k for k, params in enumerate(search.points)}
        racer.candidates = [replace(c, position=places.get(id(c.params))) for c in racer.candidates]
        return racer

    def fit(self, candidate: Candidate, rows: np.ndarray) -> tuple[Any, Held]:
        """Fit the setting and its preparation of the table to `rows`. Return its warnings too."""
        X, y = take_rows(self.X, rows), self.y[rows]
        steps: list[tuple[str, Any]] = []
        if candidate.scaling == AS_GIVEN:
            steps = [("as given", self.given.table)] if self.given else []
        elif self.recipe.scalings is not None:
            steps = [] if isinstance(X, np.ndarray) else [("table", self._encoder())]
            steps.append(("scale", self._scaler(candidate.scaling)))
        if candidate.per_feature:
            steps.append(("weights", FeatureWeights(self._has_classes)))
        model = self._proposal(candidate).model()
        if self._centres_target:
            model = sized_for(model, len(y), 0)
            model = TransformedTargetRegressor(model, transformer=StandardScaler())
        with silenced() as caught:
            for _, step in steps:
                X = step.fit_transform(X, y)
            data = TuningSet(X, y, self.scorer, seed=self.seed, given=self._own_labels)
            model = data.fit(model, np.arange(len(y)))
        if candidate.scaling == AS_GIVEN and isinstance(model, Pipeline):
            model = copy(model)
            model.steps = [*steps, *model.steps]
            return model, caught
        return Pipeline([*steps, ("model", model)]) if steps else model, caught

    def calibration(self, held_out: HeldOut) -> Calibration:
        """Fit probabilities to a classifier's out-of-fold scores."""
        rows, n_classes = held_out.rows, self.scorer.n_classes
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return fit_calibration(self.y[rows], held_out.predictions, n_classes, weights)

    def voting_calibration(self, held_out: HeldOut) -> Calibration:
        """As `calibration`, but under a balanced metric every class counts as equally common.

        The likeliest class is then the one that the metric would have a model predict.
        """
        y = self.y[held_out.rows]
        weights = self.scorer.row_weights(y)
        return fit_calibration(y, held_out.predictions, self.scorer.n_classes, weights)

    def _proposal(self, candidate: Candidate) -> Proposal:
        return Proposal(self._model, self.recipe.search.params_of(candidate))

    def _check_kind(self) -> None:
        if not isinstance(estimator := self.estimator, BaseEstimator):
            return
        name = type(estimator).__name__
        if (is_regressor if self._has_classes else is_classifier)(estimator):
            task = "classification" if self._has_classes else "regression"
            raise InputError(f"{name} is not a model for a {task}.")
        if get_tags(estimator).input_tags.pairwise:
            raise InputError(
                f"This {name} takes a precomputed matrix, and a comparison takes a table of "
                "features. Give the kernel as a function, as in SVC(kernel=my_kernel)."
            )

    def _error_of(self, racer: Racer) -> Exception:
        """Return why no setting ran. The error on the user's own table is scikit-learn's own."""
        nothing = ValueError("no setting gave finite predictions")
        error = next(iter([*racer.refusals, *racer.failures.values()]), nothing)
        if racer.refusals and self.given and (names := self.given.left_out):
            return ValueError(
                f"{error} (These columns were left out, and hold one constant value unless you "
                f"give them to {option('keep')}: {', '.join(names[:5])}.)"
            )
        return error

    def _try_scaling(self, racer: Racer, scaling: str | None, folds: InnerFolds) -> None:
        search, known, n_finished = self.recipe.search, dict(racer.failures), len(racer.candidates)
        try:
            evaluator = self._evaluator(scaling, folds.sample, folds.of_sample)
            leaders = _ranked([c for c in racer.candidates if c.scaling])
            # Where phases are offered, the scores without them were mostly noise.
            if not leaders or scaling == "periodic":
                proposals = search.explore(self._model, evaluator.data)
            elif scaling in ("unit", None):
                proposals = search.start_afresh(self._model, evaluator.data, leaders)
            else:
                proposals = search.refine(self._model, evaluator.data, leaders, 2)
            racer.race(evaluator, proposals, search.finalists)
        except (ValueError, ArithmeticError) as error:
            racer.failures.setdefault(f"scaling={scaling!r}", error)
        if scaling == AS_GIVEN and len(racer.candidates) == n_finished:
            # Many models cannot take gaps, text or a DataFrame, and that needs no note.
            if self._unscaled_is_as_given:
                racer.refusals = [e for label, e in racer.failures.items() if label not in known]
            racer.failures = known

    def _try_feature_weights(self, racer: Racer, folds: InnerFolds) -> None:
        """Offer the best kernels a width for each feature, on the best scaling."""
        search, scaled = self.recipe.search, [c for c in racer.candidates if c.scaling]
        if not (search.per_feature and scaled):
            return
        evaluator = self._evaluator(best(scaled).scaling, folds.sample, folds.of_sample)
        if evaluator.data.X.shape[1] > 1:
            proposals = search.refine(self._model, evaluator.data, _ranked(scaled), 3)
            racer.race(replace(evaluator, per_feature=True), proposals, finalists=2)

    def _try_closer_fits(self, racer: Racer, folds: InnerFolds) -> None:
        """Offer settings that suit a target with little noise, for as long as one of them wins."""
        tried = None
        while isinstance(self.recipe.search, KernelSearch) and racer.winner[0] is not tried:
            tried = top = racer.winner[0]
            rows, found = racer.winner[1].rows, racer.winner[1].predictions
            evaluator = self._evaluator(top.scaling, folds.sample, folds.of_sample)
            error = float(np.sqrt(np.mean(((found.labels - self.y[rows]) / evaluator.spread) ** 2)))
            alike = [
                c
                for c in racer.candidates
                if (c.scaling, c.per_feature) == (top.scaling, top.per_feature)
            ]
            proposals = self.recipe.search.fit_closer(
                self._model, evaluator.data, _ranked(alike), error
            )
            racer.race(replace(evaluator, per_feature=top.per_feature), proposals)

    def _confirm(self, racer: Racer, folds: InnerFolds) -> None:
        """Score the sample's best settings on all rows, where another may be the best.

        If a kernel learnt little from the sample, the target may be too fine for so few rows, and
        the choice of scaling was chance. The best settings under every scaling then go on. Weights
        from a small sample can hide a feature that only many rows can use. On a large table, the
        best kernel without weights therefore goes on too, unless it had twice the error.
        """
        search, top = self.recipe.search, best(racer.candidates)
        by_inputs = defaultdict(list)
        for candidate in racer.candidates:
            by_inputs[candidate.scaling, candidate.per_feature].append(candidate)
        metric = self.scorer.metric
        guessing = metric.sign * self.scorer.chance(self.y[folds.sample])
        perfect = max(metric.sign * bound for bound in metric.bounds)
        unsure = search.per_feature and top.score - guessing < _LITTLE * (perfect - guessing)
        inputs = list(by_inputs) if unsure else [(top.scaling, top.per_feature)]
        if top.per_feature and not unsure and len(self.y) > EXACT_KERNEL_ROWS:
            plain = best(by_inputs[top.scaling, False])
            if perfect - plain.score < 2 * (perfect - top.score):
                inputs.append((top.scaling, False))
        racer.start_confirming()
        for scaling, per_feature in inputs:
            evaluator = self._evaluator(scaling, np.arange(len(self.y)), folds.of_all)
            leaders = _ranked(by_inputs[scaling, per_feature])
            proposals = search.confirm(self._model, evaluator.data, leaders)
            evaluator = replace(evaluator, per_feature=per_feature)
            racer.race(evaluator, proposals, 2 if per_feature else search.finalists)

    @cached_property
    def _model(self) -> Any:
        """A copy of the estimator, with the seeds and class weights that were left open."""
        model = fill(clone(self.estimator), random_state=self.seed)
        for part in parts_of(model).values():
            if isinstance(part, Pipeline):  # A cache on disk would hide what the steps run.
                part.memory = None
        if self.recipe.scalings is not None and self.recipe.prescaled:
            model.set_params(**self.recipe.prescaled)
        if self.given and not self._own_labels:
            model = with_codes(model, self.given.classes)
        return with_class_weights(model) if self.scorer.metric.balanced else model


def _ranked(candidates: Sequence[Candidate]) -> list[Params]:
    """Return the candidates' settings, best first. Equally good ones keep their order."""
    return [c.params for c in sorted(candidates, key=lambda c: -c.merit)]
