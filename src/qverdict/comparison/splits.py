"""The splits that every model shares."""

from dataclasses import dataclass

import numpy as np

from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.errors import InputError
from qverdict.execution.keys import content_key
from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.steps import near_boundary
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.resampling import Resampling
from qverdict.silence import silenced
from qverdict.stats.sampling import Fold, stratified_sample
from qverdict.tuning.folds import INNER_FOLDS, InnerFolds, inner_folds
from qverdict.tuning.preprocess import Preprocessing
from qverdict.tuning.scalings import promising_geometries


@dataclass(frozen=True)
class Split:
    """One outer fold, with the inner folds on which settings are chosen for it."""

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray
    inner: InnerFolds
    sample: np.ndarray
    """The positions in `train` of the rows that a model without a low-rank form trains on."""
    seed: int
    geometries: tuple[str, ...] = ()
    """The scalings "unit" and "periodic", if they are worth a search on the training rows."""


def make_splits(problem: Problem, settings: Settings, resampling: Resampling) -> list[Split]:
    per_repeat = resampling.description.folds
    return [
        make_split(problem, settings, resampling, fold, *divmod(number, per_repeat))
        for number, fold in enumerate(resampling.outer)
    ]


def make_split(
    problem: Problem,
    settings: Settings,
    resampling: Resampling,
    outer: Fold,
    repeat: int = 0,
    fold: int = 0,
) -> Split:
    (train, test), rng, strata = outer, resampling.request.rng(repeat, fold + 1), problem.strata
    if problem.classes and not np.ptp(strata[train]):
        raise InputError(
            f"The training rows of split {fold + 1} are all of class "
            f"'{problem.classes[strata[train[0]]]}', so nothing can be learnt from them. If the "
            "table is sorted by class, split it another way."
        )
    train = train[~np.isin(train, problem.wild_targets)]
    if settings.near_boundary:
        numbers = Scaler().fit_transform(TableEncoder().fit_transform(problem.X.iloc[train]))
        train = train[near_boundary(numbers, problem.y[train], share=settings.near_boundary)]
    if settings.train_rows:
        train = train[stratified_sample(strata[train], settings.train_rows, rng, INNER_FOLDS)]
    inner = inner_folds(strata[train], lambda rows, n: resampling.inner(train[rows], rng, n), rng)
    tested = [strata[train[inner.sample[part.test]]] for part in inner.of_sample]
    if not tested or (problem.classes and not np.ptp(np.concatenate(tested))):
        raise InputError(
            f"The {len(train):,} training rows of split {fold + 1} cannot be divided again to "
            "choose settings: they have too few groups, times or rows of some class. Train on more."
        )
    sample = stratified_sample(strata[train], EXACT_KERNEL_ROWS, rng)
    with silenced():
        if settings.preprocess:
            _, X, y = preprocessing_of(problem, settings, train).fitted(np.arange(len(train)))
        else:
            y = problem.y[train[inner.sample]]
            X = TableEncoder(bool(problem.classes)).fit_transform(
                problem.X.iloc[train[inner.sample]], y
            )
        geometries = promising_geometries(X, y)
    return Split(repeat, fold, train, test, inner, sample, int(rng.integers(2**31)), geometries)


def preprocessing_of(problem: Problem, settings: Settings, rows: np.ndarray) -> Preprocessing:
    """Return the comparison's `preprocess` steps, to be fitted on some of `rows`."""
    steps, seed = settings.preprocess, settings.seed % 2**32
    anomaly = problem.positive if problem.one_class else None
    key = content_key(problem.digest, problem.form_key, steps, rows, seed, anomaly)
    given = problem.given.table if problem.given and not problem.kind.form else None
    return Preprocessing(
        key,
        steps,
        problem.X.iloc[rows],
        problem.y[rows],
        bool(problem.classes),
        seed,
        anomaly,
        given,
    )


def model_width(problem: Problem, settings: Settings) -> int:
    """Return the number of columns that reach a model. Nothing else is kept of the fit."""
    width, rows = problem.n_encoded, np.arange(len(problem.y))
    if settings.preprocess:
        width = preprocessing_of(problem, settings, rows).fitted(rows).X.shape[1]
    return min(width, settings.components or width)
