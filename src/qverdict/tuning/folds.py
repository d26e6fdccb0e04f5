"""The inner folds on which settings are chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qverdict.stats.sampling import TUNING_ROWS, Fold, stratified_folds, stratified_sample

Divide = Callable[[np.ndarray, int], Sequence[Fold]]
"""Divides some training rows into about so many folds, of positions among those rows."""

INNER_FOLDS = 3
_FOLDS_OF_MANY_ROWS = 5
_JUDGING_ROWS = 1_500
"""On a large table, only as many folds are used as it takes to hold out this many rows."""
_CONFIRMING_ROWS = 6_500
"""Settings are confirmed by training on at most this many rows, or on a third if that is more."""


@dataclass(frozen=True)
class InnerFolds:
    sample: np.ndarray
    """The positions of the training rows on which settings are searched: all, unless many."""
    of_sample: tuple[Fold, ...]
    """Folds of positions in `sample`."""
    of_all: tuple[Fold, ...]
    """Folds of positions in the training rows, on which the best settings are confirmed."""


def inner_folds(strata: np.ndarray, divide: Divide, rng: np.random.Generator) -> InnerFolds:
    n_rows = len(strata)
    sample = stratified_sample(strata, TUNING_ROWS if n_rows > 1.5 * TUNING_ROWS else n_rows, rng)
    of_sample = tuple(divide(sample, INNER_FOLDS))
    of_all = tuple(Fold(sample[train], sample[test]) for train, test in of_sample)
    if len(sample) < n_rows:
        many = n_rows >= _FOLDS_OF_MANY_ROWS * _JUDGING_ROWS
        folds = divide(np.arange(n_rows), _FOLDS_OF_MANY_ROWS if many else INNER_FOLDS)
        folds = folds[::-1]  # of folds in time, the latest come first
        enough = np.searchsorted(np.cumsum([len(fold.test) for fold in folds]), _JUDGING_ROWS) + 1
        size = max(_CONFIRMING_ROWS, n_rows // 3)
        cut = (Fold(a[stratified_sample(strata[a], size, rng)], b) for a, b in folds[: int(enough)])
        # The sample only picks the settings to confirm, for which two folds are enough.
        of_sample, of_all = of_sample[-2:], tuple(cut) or of_all
    return InnerFolds(sample, of_sample, of_all)


def shuffled_inner_folds(strata: np.ndarray, classes: bool, rng: np.random.Generator) -> InnerFolds:
    """Return inner folds for an estimator that is fitted outside a comparison.

    Rows that are too few to divide, such as one of each class, are tested on themselves.
    """

    def divide(rows: np.ndarray, n_folds: int) -> list[Fold]:
        folds = stratified_folds(strata[rows], n_folds, rng)
        fewest_strata = 2 if classes else 1
        usable = [fold for fold in folds if len(set(strata[rows[fold.train]])) >= fewest_strata]
        return usable or [Fold(np.arange(len(rows)), np.arange(len(rows)))]

    return inner_folds(strata, divide, rng)
