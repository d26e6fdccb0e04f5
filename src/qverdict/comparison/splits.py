"""The splits that every model shares."""

from dataclasses import dataclass

import numpy as np

from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.errors import InputError
from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.steps import near_boundary
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.resampling import Resampling
from qverdict.resampling.base import INNER_FOLDS
from qverdict.stats.sampling import TUNING_ROWS, Fold, stratified_sample

_FULL_FOLDS = 5
_JUDGING_ROWS = 1_500
"""On a large table, only as many of those folds are used as hold out so many rows."""


@dataclass(frozen=True)
class Split:
    """One outer fold, with the inner folds on which settings are chosen for it."""

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray
    tuning: np.ndarray
    """The positions in `train` of the rows used for tuning."""
    inner: tuple[Fold, ...]
    """Folds of positions in `tuning`."""
    sample: np.ndarray
    """The positions in `train` of the rows that a model without a low-rank form trains on."""
    seed: int
    full: tuple[Fold, ...]
    """Inner folds of positions in `train`, for what must be judged at full size."""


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
    if settings.near_boundary:
        numbers = Scaler().fit_transform(TableEncoder().fit_transform(problem.X.iloc[train]))
        train = train[near_boundary(numbers, problem.y[train], share=settings.near_boundary)]
    if settings.train_rows:
        train = train[stratified_sample(strata[train], settings.train_rows, rng, INNER_FOLDS)]
    tuning = stratified_sample(
        strata[train], TUNING_ROWS if len(train) > 1.5 * TUNING_ROWS else len(train), rng
    )
    inner = tuple(resampling.inner(train[tuning], rng))
    tested = [strata[train[tuning[part.test]]] for part in inner]
    if not inner or (problem.classes and not np.ptp(np.concatenate(tested))):
        raise InputError(
            f"The {len(train):,} training rows of split {fold + 1} cannot be divided again to "
            "choose settings: they have too few groups, times or rows of some class. Train on more."
        )
    sample = stratified_sample(strata[train], EXACT_KERNEL_ROWS, rng)
    seed = int(rng.integers(2**31))
    full = tuple(Fold(tuning[a], tuning[b]) for a, b in inner)
    if len(tuning) < len(train):
        n_folds = _FULL_FOLDS if len(train) >= _FULL_FOLDS * _JUDGING_ROWS else INNER_FOLDS
        folds = resampling.inner(train, rng, n_folds)[::-1]  # in time, the latest first
        enough = np.searchsorted(np.cumsum([len(part.test) for part in folds]), _JUDGING_ROWS) + 1
        full = tuple(folds[:enough]) or full
    return Split(repeat, fold, train, test, tuning, inner, sample, seed, full)
