"""Take a recipe through its scalings and stages, and fit the model that it chose."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from qverdict.arrays import check_magnitude
from qverdict.errors import InputError, option
from qverdict.estimators.calibration import Calibration, fit_calibration
from qverdict.estimators.fitting import sized_for, take_rows, with_class_weights
from qverdict.estimators.given import Given
from qverdict.estimators.labels import needs_labels, with_codes
from qverdict.estimators.open_settings import fill, parts_of
from qverdict.metrics import Scorer
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.preprocessing.scaling import Scaler, has_fragile_scale
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.records.trial import AS_GIVEN, Candidate, best
from qverdict.silence import Held, silenced
from qverdict.stats.sampling import Fold
from qverdict.tuning.evaluator import Evaluator, FoldTable
from qverdict.tuning.folds import InnerFolds
from qverdict.tuning.proposals import Params, Proposal, TuningSet
from qverdict.tuning.racer import HeldOut, Racer
from qverdict.tuning.recipes import Recipe
from qverdict.tuning.scalings import GEOMETRIES, promising_geometries

_LITTLE = 0.25
"""A model has learnt little if it got less than this share of the way from guessing to perfect."""


@dataclass(frozen=True)
class Tuner:
    """One estimator on one set of training rows."""

    estimator: Any
    recipe: Recipe
    scorer: Scorer
    X: Any
    """A DataFrame, which may have gaps and text; or an array of numbers."""
    y: np.ndarray
    seed: int
    components: int | None = None
    """The estimator gets at most this many principal components."""
    min_columns: int = 0
    """The estimator needs this many columns, even where the rows lack some category."""
    sample_weight: np.ndarray | None = None
    given: Given | None = None
    """The form in which the user gave `X` and `y`."""
    steps: Callable[[Fold, np.ndarray], FoldTable] | None = None
    """For a pipeline's last step, in place of `X`: the earlier steps' output on each inner fold."""
    geometries: Sequence[str] | None = None
    """The `promising_geometries` of these rows, if they are known already."""

    def search(self, folds: InnerFolds) -> Racer:
        """Return the finished race. Its best candidate is the setting to fit."""
        self._check_kind()
        racer, search = Racer(self.recipe.budget), self.recipe.search
        with silenced():
            for scaling in self._scalings(folds):
                ran_as_given = any(c.scaling == AS_GIVEN for c in racer.candidates)
                if not (scaling is None and ran_as_given and self._unscaled_is_as_given):
                    self._try_scaling(racer, scaling, folds)
            if not racer.candidates:
                raise self._error_of(racer)
            self._try_feature_weights(racer, folds)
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
            steps = [("table", self._encoder()), ("scale", self._scaler(candidate.scaling))]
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

    def _confirm(self, racer: Racer, folds: InnerFolds) -> None:
        """Score the sample's best settings on all rows, where another may be the best.

        If a kernel learnt little from the sample, the target may be too fine for so few rows, and
        the choice of scaling was chance. The best settings under every scaling then go on.
        """
        search, top = self.recipe.search, best(racer.candidates)
        by_inputs = defaultdict(list)
        for candidate in racer.candidates:
            by_inputs[candidate.scaling, candidate.per_feature].append(candidate)
        metric = self.scorer.metric
        guessing = metric.sign * self.scorer.chance(self.y[folds.sample])
        perfect = max(metric.sign * bound for bound in metric.bounds)
        unsure = search.per_feature and top.score - guessing < _LITTLE * (perfect - guessing)
        racer.start_confirming()
        for scaling, per_feature in list(by_inputs) if unsure else [(top.scaling, top.per_feature)]:
            evaluator = self._evaluator(scaling, np.arange(len(self.y)), folds.of_all)
            leaders = _ranked(by_inputs[scaling, per_feature])
            proposals = search.confirm(self._model, evaluator.data, leaders)
            evaluator = replace(evaluator, per_feature=per_feature)
            racer.race(evaluator, proposals, 2 if per_feature else search.finalists)

    def _evaluator(self, scaling: str | None, rows: np.ndarray, folds: Sequence[Fold]) -> Evaluator:
        truth, weights, prepare = self.y[rows], self.sample_weight, None
        weights = None if weights is None else weights[rows]
        centre, spread = (self.y.mean(), self.y.std() or 1.0) if self._centres_target else (0, 1)

        def centred(y: np.ndarray) -> np.ndarray:
            return (y - centre) / spread if self._centres_target else y

        def of_fold(fold: Fold) -> FoldTable:
            X, y, own = self.steps(fold, rows) if self.steps else (self._numbers[rows], truth, fold)
            seen = None if weights is None else weights[fold.train]
            scaler = self._scaler(scaling).fit(X[own.train], y[own.train], sample_weight=seen)
            return FoldTable(scaler.transform(X), centred(y), own)

        y = centred(truth)
        if scaling == AS_GIVEN and self.given:
            X = take_rows(self.given.table.transform(self.X), rows)
        elif self.recipe.scalings is None:
            X = take_rows(self.X, rows)
        elif self.steps:
            prepare, (X, y, _) = of_fold, of_fold(folds[0])
        else:
            # The folds share one scaling, and so each kernel matrix, unless that flatters it.
            numbers = self._numbers[rows]
            scaler = self._scaler(scaling).fit(self._numbers, self.y, self.sample_weight)
            X = scaler.transform(numbers)
            if scaling and any(has_fragile_scale(numbers, fold.train) for fold in folds):
                prepare = of_fold
        fewest_rows = min(len(fold.train) for fold in folds)
        data = TuningSet(
            X, y, self.scorer, scaling, self.seed, weights, fewest_rows, self._own_labels
        )
        return Evaluator(data, rows, folds, truth, centre, spread, prepare=prepare)

    def _scalings(self, folds: InnerFolds) -> list[str | None]:
        """Return the inputs to try. The user's own table comes before the unscaled one."""
        scalings, recipe = self._recipe_scalings(folds), self.recipe
        wanted = recipe.scalings is None or (recipe.as_given and self.components is None)
        if self.given is None or not wanted or None not in scalings:
            return scalings
        return [*(scaling for scaling in scalings if scaling), AS_GIVEN, None]

    def _recipe_scalings(self, folds: InnerFolds) -> list[str | None]:
        """Return those of the recipe's scalings that are worth trying on these rows."""
        if (scalings := self.recipe.scalings) is None:
            for name, column in self.X.select_dtypes(float).items():
                what = f"Column {name!r}, which it takes as is,"
                check_magnitude(column.dropna().to_numpy(), what)
            return [None]
        if len(scalings) == 1:
            return list(scalings)
        X, y, weights = self._table_to_probe(folds)
        skipped = set(GEOMETRIES).intersection(scalings)
        if skipped:
            known = self.geometries
            skipped -= set(promising_geometries(X, y) if known is None else known)
        if "log" in scalings and not Scaler("log").fit(X, sample_weight=weights).logged_.any():
            skipped.add("log")
        return [scaling for scaling in scalings if scaling not in skipped] or [scalings[0]]

    def _table_to_probe(self, folds: InnerFolds) -> tuple[np.ndarray, np.ndarray, Any]:
        if self.steps:
            return *self.steps(folds.of_sample[0], folds.sample)[:2], None
        return self._numbers, self.y, self.sample_weight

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

    @cached_property
    def _own_labels(self) -> Given | None:
        """The form of the user's target, if the estimator is to get that instead of codes."""
        grid = self.recipe.search.points
        return self.given if self.given and needs_labels(self.estimator, grid) else None

    @cached_property
    def _unscaled_is_as_given(self) -> bool:
        """The table needs no filling or encoding, or the estimator does that itself."""
        X = self.X
        is_complete = (X.dtypes == float).all() and X.notna().all(axis=None)  # noqa: E721
        return self.recipe.scalings is None or bool(is_complete)

    @cached_property
    def _numbers(self) -> np.ndarray:
        if isinstance(self.X, np.ndarray):
            return self.X
        return self._encoder().fit_transform(self.X, self.y)

    def _encoder(self) -> TableEncoder:
        return TableEncoder(self._has_classes, self.min_columns)

    def _scaler(self, scaling: str | None) -> Scaler:
        return Scaler(scaling, self.components)

    @property
    def _has_classes(self) -> bool:
        return self.scorer.n_classes > 0

    @property
    def _centres_target(self) -> bool:
        return self.recipe.centred and not self._has_classes


def _ranked(candidates: Sequence[Candidate]) -> list[Params]:
    """Return the candidates' settings, best first. Equally good ones keep their order."""
    return [c.params for c in sorted(candidates, key=lambda c: -c.merit)]
