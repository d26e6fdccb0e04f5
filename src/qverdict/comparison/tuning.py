"""Choose a contender's scaling and settings on training rows, and build the model that has them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from qverdict.arrays import check_magnitude
from qverdict.comparison.race import Race
from qverdict.errors import BarrenPlateauWarning, ReductionWarning, TruncationWarning
from qverdict.metrics import Predictions, Scorer
from qverdict.models.contender import Contender
from qverdict.models.foreign import capabilities
from qverdict.models.open_settings import fill
from qverdict.models.search import Params, Search, Tried, TuningSet
from qverdict.models.weighting import fit_balanced
from qverdict.preprocessing.feature_weights import FeatureWeights
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.records.trial import Candidate, best
from qverdict.silence import Held, silenced
from qverdict.stats.sampling import Fold


@dataclass(frozen=True)
class Tuner:
    """For one contender, on one set of training rows."""

    contender: Contender
    scorer: Scorer
    X: pd.DataFrame
    y: np.ndarray
    seed: int
    components: int | None = None
    failures: dict[str, Exception] = field(default_factory=dict, init=False)
    """The settings that were passed over, in words, with the reason."""

    def search(self, rows: np.ndarray, folds: Sequence[Fold]) -> list[Candidate]:
        """The score on `folds` of `rows` of every setting that was not given up on the way."""
        search, tried = self.contender.search, list[Candidate]()
        if self.contender.scalings is None:
            for name, column in self.X.select_dtypes(float).items():
                check_magnitude(
                    column.dropna().to_numpy(), f"Column {name!r}, which it takes as is,"
                )
        race = Race(self.scorer, [self.y[rows[test]] for _, test in folds])
        for scaling in self._scalings:
            scaled = [candidate for candidate in tried if candidate.scaling]
            rest = search.narrowed(_ranked(scaled), 2) if scaled else search
            tried += self._tried(rest, scaling, False, rows, folds, race)
        scaled = [candidate for candidate in tried if candidate.scaling]
        if search.per_feature and scaled and self._numbers.shape[1] > 1:
            rest = search.narrowed(_ranked(scaled), 3)
            tried += self._tried(rest, best(scaled).scaling, True, rows, folds, race)
        if not tried:
            raise next(
                iter(self.failures.values()), ValueError("no setting gave finite predictions")
            )
        return tried

    def confirm(self, tried: Sequence[Candidate], folds: Sequence[Fold]) -> list[Candidate]:
        """After a search on a sample: its best settings, and those that more rows may favour,
        on `folds` of all the training rows. A ranking at 1,000 rows does not hold at 20,000.
        """
        top = best(tried)
        alike = [c for c in tried if (c.scaling, c.per_feature) == (top.scaling, top.per_feature)]
        search = self.contender.search.on_more_rows(_ranked(alike))
        race, rows = Race(self.scorer, [self.y[test] for _, test in folds]), np.arange(len(self.y))
        found = self._tried(search, top.scaling, top.per_feature, rows, folds, race)
        return [replace(candidate, confirmed=True) for candidate in found]

    def fit(self, candidate: Candidate, rows: np.ndarray) -> tuple[BaseEstimator, list[str]]:
        """The model with its preparation of the table, fitted to `rows`; and what it warned of."""
        X, y, steps = self.X.iloc[rows], self.y[rows], list[tuple[str, Any]]()
        if self.contender.scalings is not None:
            steps = [
                ("table", self._encoder()),
                ("scale", Scaler(candidate.scaling, self.components)),
            ]
            steps += [("weights", FeatureWeights(self._has_classes))] * candidate.per_feature
        with silenced() as caught:
            for _, step in steps:
                X = step.fit_transform(X, y)
            model = self._fitted(
                self._estimator().set_params(**candidate.params), X, y, self._centred
            )
        return Pipeline([*steps, ("model", model)]) if steps else model, sorted(set(_notes(caught)))

    def _tried(
        self,
        search: Search,
        scaling: str | None,
        per_feature: bool,
        rows: np.ndarray,
        folds: Sequence[Fold],
        race: Race,
    ) -> list[Candidate]:
        y, scorer, inputs, tried = self.y, self.scorer, self._inputs(scaling), []
        centre, spread = (y.mean(), y.std() or 1.0) if self._centred else (0, 1)

        def restored(found: Sequence[Predictions]) -> list[Predictions]:
            return [
                Predictions((p.labels * spread + centre).astype(y.dtype), p.scores, p.probabilities)
                for p in found
            ]

        data = TuningSet(
            inputs[rows] if isinstance(inputs, np.ndarray) else inputs.iloc[rows],
            (y[rows] - centre) / spread if self._centred else y[rows],
            folds,
            scaling is not None,
            scorer.n_classes,
            scorer.response,
            self._fitted,
            lambda model, X, response: capabilities(model).respond(X, response),
            lambda found: race.lag(restored(found)),
        )
        with silenced():
            try:
                for params, found in (
                    self._weighted(search, data) if per_feature else search(self._estimator(), data)
                ):
                    if isinstance(found, Exception):
                        self.failures.setdefault(_in_words(params), found)
                    elif np.isfinite(value := race.finish(restored(found))):
                        tried.append(Candidate(scaling, params, value, per_feature))
            except (ValueError, ArithmeticError) as error:
                self.failures.setdefault(f"scaling={scaling!r}", error)
        return tried

    def _weighted(self, search: Search, data: TuningSet) -> Tried:
        """The weights depend on the targets, so each fold has its own, and is searched alone.

        The best two kernels go on to the next fold, unless they have clearly lost.
        """
        running: dict[str, tuple[Params, list[Predictions]]] = {}
        for k, fold in enumerate(data.folds):
            if k:
                lags = {name: data.lag(found) for name, (_, found) in running.items()}
                ranked = [running[n][0] for n in sorted(lags, key=lags.__getitem__) if lags[n] <= 1]
                if not ranked:
                    return
                search = search.narrowed(ranked, 2)
            weights = FeatureWeights(self._has_classes).fit(data.X[fold.train], data.y[fold.train])
            part = replace(data, X=weights.transform(data.X), folds=[fold])
            earlier, running = running, {}
            for params, found in search(self._estimator(), part):
                if isinstance(found, Exception):
                    yield params, found
                else:
                    so_far = earlier.get(repr(params), (params, []))[1]
                    running[repr(params)] = params, so_far + found
        yield from running.values()

    def _fitted(self, model: Any, X: Any, y: np.ndarray, centre: bool = False) -> Any:
        model = capabilities(model).for_rows(len(y), self.scorer.n_classes)
        if centre:
            model = TransformedTargetRegressor(model, transformer=StandardScaler())
        if self.scorer.metric.balanced:
            fit_balanced(model, X, y, self.seed)
        else:
            model.fit(X, y)
        return model

    def _estimator(self) -> BaseEstimator:
        """A copy, in which the seeds and class weights that were left open are filled in."""
        estimator = fill(clone(self.contender.estimator), random_state=self.seed)
        if self.contender.scalings is not None:
            estimator = capabilities(estimator).for_scaled_inputs()
        return (
            fill(estimator, class_weight="balanced") if self.scorer.metric.balanced else estimator
        )

    def _encoder(self) -> TableEncoder:
        return TableEncoder(self._has_classes)

    @property
    def _has_classes(self) -> bool:
        return self.scorer.n_classes > 0

    @property
    def _centred(self) -> bool:
        return self.contender.centred and not self._has_classes

    @cached_property
    def _numbers(self) -> np.ndarray:
        return self._encoder().fit_transform(self.X, self.y)

    @property
    def _scalings(self) -> list[str | None]:
        """Those that make a difference."""
        scalings = self.contender.scalings or (None,)
        idle = (
            "log" in scalings
            and len(scalings) > 1
            and not Scaler("log").fit(self._numbers).logged_.any()
        )
        return [scaling for scaling in scalings if not (idle and scaling == "log")]

    def _inputs(self, scaling: str | None) -> Any:
        if self.contender.scalings is None:
            return self.X
        return Scaler(scaling, self.components).fit_transform(self._numbers)


def _ranked(candidates: Sequence[Candidate]) -> list[Params]:
    """Best first, and in their order where they are equal."""
    return [c.params for c in sorted(candidates, key=lambda c: -c.merit)]


def _notes(caught: Held) -> Iterator[str]:
    for category, message in caught:
        if issubclass(category, ConvergenceWarning):
            yield "Its solver stopped at the iteration limit."
        elif message and issubclass(
            category, BarrenPlateauWarning | ReductionWarning | TruncationWarning
        ):
            yield message


def _in_words(params: Params) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in params.items()) or "A scaling"
