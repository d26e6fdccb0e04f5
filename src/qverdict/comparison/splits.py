"""The folds that every model shares."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.errors import InputError
from qverdict.limits import COMPARED_KERNEL_ROWS
from qverdict.preprocessing.scaling import Scaler
from qverdict.preprocessing.steps import near_boundary
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.stats.sampling import TUNING_ROWS, Fold, stratified_folds, stratified_sample

INNER_FOLDS = 3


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
    """The positions in `train` of the rows that kernel models train on."""
    seed: int


def make_splits(problem: Problem, settings: Settings) -> list[Split]:
    """Repeated stratified folds. Each draws on a seed of its own, made from its place."""
    (_check_class_sizes if problem.classes else _check_rows)(problem, settings.folds)
    everything = np.arange(len(problem.y))
    splits = []
    for repeat in range(settings.repeats):
        outer = _folds(problem, everything, settings.folds, _rng(settings, repeat, 0))
        for fold, (train, test) in enumerate(outer):
            splits.append(make_split(problem, settings, train, test, repeat, fold))
    return splits


def make_split(
    problem: Problem,
    settings: Settings,
    train: np.ndarray,
    test: np.ndarray,
    repeat: int = 0,
    fold: int = 0,
) -> Split:
    rng, strata = _rng(settings, repeat, fold + 1), problem.strata
    if settings.near_boundary:
        numbers = Scaler().fit_transform(TableEncoder().fit_transform(problem.X.iloc[train]))
        train = train[near_boundary(numbers, problem.y[train], share=settings.near_boundary)]
    if settings.train_rows:
        train = train[stratified_sample(strata[train], settings.train_rows, rng, INNER_FOLDS)]
    tuning = stratified_sample(strata[train], TUNING_ROWS, rng)
    inner = tuple(_folds(problem, train[tuning], INNER_FOLDS, rng))
    sample = stratified_sample(strata[train], COMPARED_KERNEL_ROWS, rng)
    return Split(repeat, fold, train, test, tuning, inner, sample, int(rng.integers(2**31)))


def _rng(settings: Settings, *place: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=place))


def _folds(problem: Problem, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
    if problem.groups is None:
        return stratified_folds(problem.strata[rows], n, rng)
    groups = problem.groups[rows]
    splitter = StratifiedGroupKFold(
        min(n, len(set(groups))), shuffle=True, random_state=rng.integers(2**31)
    )
    return [Fold(*fold) for fold in splitter.split(rows, problem.strata[rows], groups)]


def _check_rows(problem: Problem, n_folds: int) -> None:
    needed = max(10, 3 * n_folds)
    if len(problem.y) < needed:
        raise InputError(
            f"A regression on {n_folds} folds needs {needed} rows, and there are {len(problem.y)}. "
            "Add rows, or lower --folds."
        )
    if problem.groups is not None and len(set(problem.groups)) < max(4, n_folds):
        raise InputError(
            f"{n_folds} folds need {max(4, n_folds)} groups. Add some, or lower --folds."
        )


def _check_class_sizes(problem: Problem, n_folds: int) -> None:
    # Each test fold needs a row of every class, and each training fold two, to tune on.
    needed = 4 if n_folds == 2 else n_folds
    units = np.arange(len(problem.y)) if problem.groups is None else problem.groups
    sizes = [len(set(units[problem.y == code])) for code in range(len(problem.classes))]
    size = min(sizes)
    if size < needed:
        unit = "row" if problem.groups is None else "group"
        others = sum(other < needed for other in sizes) - 1
        raise InputError(
            f"Class '{problem.classes[sizes.index(size)]}' of '{problem.target}' has only {size} "
            f"{unit}{'s' * (size != 1)}, and {n_folds} folds need {needed}"
            + (f" ({others} more of the {len(sizes)} classes are too small)" if others else "")
            + ". Merge it with another class, remove its rows"
            + (f", or use --folds {size}." if size >= 3 else ", or add more.")
        )
