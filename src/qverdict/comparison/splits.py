"""The folds that every model shares."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.errors import InputError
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
    seed: int


def make_splits(problem: Problem, settings: Settings) -> list[Split]:
    """Repeated stratified folds. Each draws on a seed of its own, made from its place."""
    _check_class_sizes(problem, settings.folds)
    everything = np.arange(len(problem.y))
    splits = []
    for repeat in range(settings.repeats):
        outer = _folds(problem, everything, settings.folds, _rng(settings, repeat, 0))
        for fold, (train, test) in enumerate(outer):
            rng = _rng(settings, repeat, fold + 1)
            tuning = stratified_sample(problem.y[train], TUNING_ROWS, rng)
            inner = tuple(_folds(problem, train[tuning], INNER_FOLDS, rng))
            splits.append(Split(repeat, fold, train, test, tuning, inner, int(rng.integers(2**31))))
    return splits


def _rng(settings: Settings, *place: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=place))


def _folds(problem: Problem, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
    if problem.groups is None:
        return stratified_folds(problem.y[rows], n, rng)
    groups = problem.groups[rows]
    splitter = StratifiedGroupKFold(
        min(n, len(set(groups))), shuffle=True, random_state=rng.integers(2**31)
    )
    return [Fold(*fold) for fold in splitter.split(rows, problem.y[rows], groups)]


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
