"""The forms of a table that one estimator is tried on, and an evaluator for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.arrays import check_magnitude, take_rows
from qverdict.estimators.given import Given
from qverdict.estimators.labels import needs_labels
from qverdict.metrics import Scorer
from qverdict.preprocessing.scaling import Scaler, has_fragile_scale
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.records.trial import AS_GIVEN
from qverdict.stats.sampling import Fold
from qverdict.tuning.evaluator import Evaluator, FoldTable
from qverdict.tuning.folds import InnerFolds
from qverdict.tuning.proposals import TuningSet
from qverdict.tuning.recipes import Recipe
from qverdict.tuning.scalings import GEOMETRIES, promising_geometries


@dataclass(frozen=True)
class ModelInputs:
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
