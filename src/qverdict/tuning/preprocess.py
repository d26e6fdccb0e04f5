"""Steps that every model's rows go through, fitted anew on the training rows of each fold."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.pipeline import Pipeline

from qverdict.errors import InputError, option
from qverdict.estimators.inspection import transformed
from qverdict.estimators.open_settings import fill
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.records.trial import Candidate
from qverdict.silence import Held, silenced
from qverdict.stats.sampling import Fold
from qverdict.tuning.evaluator import FoldTable
from qverdict.tuning.tuner import Tuner


def steps_of(preprocess: Any, select: int | None, task: str) -> tuple[Any, ...]:
    """Return the steps that `compare`'s arguments `preprocess` and `select` ask for."""
    steps = _flattened(preprocess)
    for step in steps:
        can_apply = hasattr(step, "fit_resample") or (
            hasattr(step, "transform") and hasattr(step, "fit_transform")
        )
        if isinstance(step, type) or not (can_apply and hasattr(step, "get_params")):
            raise InputError(
                f"{option('preprocess')} takes instances of scikit-learn transformers or samplers, "
                f"and {step!r} is neither. A transformer must be able to `transform` new rows."
            )
        if task == "regression" and getattr(step, "score_func", None) is f_classif:
            raise InputError(
                f"{step!r} scores columns for classes, and this target is continuous. Give it "
                "score_func=f_regression."
            )
    score = f_regression if task == "regression" else f_classif
    return (*steps, SelectKBest(score, k=select)) if select else tuple(steps)


def _flattened(steps: Any) -> list[Any]:
    if isinstance(steps, Pipeline):
        steps = [step for _, step in steps.steps]
    if isinstance(steps, list | tuple):
        return [each for step in steps for each in _flattened(step)]
    return [] if steps is None or (isinstance(steps, str) and steps == "passthrough") else [steps]


class Preprocessed(NamedTuple):
    steps: list[tuple[str, Any]]
    """The fitted steps that new rows go through, which are all but the samplers."""
    X: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Preprocessing:
    """The steps on one set of training rows."""

    key: str
    """A hash of all the other fields, by which models share the fitted steps."""
    steps: tuple[Any, ...] = field(compare=False)
    X: pd.DataFrame = field(compare=False)
    y: np.ndarray = field(compare=False)
    classes: bool = field(compare=False)
    seed: int = field(compare=False)
    anomaly: int | None = field(default=None, compare=False)
    """A class whose rows reach no step and no model."""
    given: Any = field(default=None, compare=False)
    """The step that restores the user's table, for a step that picks its columns."""

    def fitted(self, rows: np.ndarray) -> Preprocessed:
        return _fitted(self, tuple(rows.tolist()))

    def __call__(self, fold: Fold, rows: np.ndarray) -> FoldTable:
        """Return one inner fold's table. `fold` holds positions in `rows`."""
        train, test = tuple(rows[fold.train].tolist()), rows[fold.test]
        (_, X, y), unseen = _fitted(self, train), _applied(self, train, tuple(test.tolist()))
        parts = np.split(np.arange(len(y) + len(test)), [len(y)])
        return FoldTable(np.vstack([X, unseen]), np.append(y, self.y[test]), Fold(*parts))


# A split has up to five inner folds and its own fit, and all its models run in one worker.
@lru_cache(maxsize=6)
def _fitted(source: Preprocessing, rows: tuple[int, ...]) -> Preprocessed:
    rows = tuple(row for row in rows if source.y[row] != source.anomaly)
    encoder, y = TableEncoder(source.classes), source.y[list(rows)]
    if source.given and any(isinstance(step, ColumnTransformer) for step in source.steps):
        encoder = source.given
    X, fitted = encoder.fit_transform(source.X.iloc[list(rows)], y), [("encode", encoder)]
    for number, given in enumerate(source.steps, start=1):
        step = fill(clone(given), random_state=source.seed)
        try:
            with silenced():
                if hasattr(step, "fit_resample"):
                    X, y = step.fit_resample(X, y)
                else:
                    X = step.fit_transform(X, y)
                    fitted.append((f"preprocess {number}", step))
        except (ValueError, TypeError, KeyError, IndexError, RuntimeError) as error:
            raise InputError(
                f"The preprocessing step {given!r} failed on {len(rows):,} training rows: {error}"
            ) from error
    try:
        numbers = Scaler(None).fit(X)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The steps of {option('preprocess')} must put out numbers without gaps: {error}"
        ) from error
    return Preprocessed([*fitted, ("numbers", numbers)], numbers.transform(X), np.asarray(y))


@lru_cache(maxsize=6)
def _applied(source: Preprocessing, train: tuple[int, ...], test: tuple[int, ...]) -> np.ndarray:
    return transformed(_fitted(source, train).steps, source.X.iloc[list(test)])


class PreprocessedTuner(Tuner):
    """A tuner whose `steps` are a `Preprocessing`. The model that it fits starts with them."""

    def fit(self, candidate: Candidate, rows: np.ndarray) -> tuple[Any, Held]:
        assert isinstance(self.steps, Preprocessing)
        steps, X, y = self.steps.fitted(rows)
        after = Tuner(self.estimator, self.recipe, self.scorer, X, y, self.seed, self.components)
        model, caught = after.fit(candidate, np.arange(len(y)))
        return Pipeline([*steps, *model.steps]), caught
