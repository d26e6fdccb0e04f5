"""What a split must know of the rows, and the folds that respect it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.leakage.copies import merged
from qverdict.stats.sampling import Fold, grouped_folds, stratified_folds


@dataclass(frozen=True)
class Rows:
    strata: np.ndarray
    """Each row's class; for a continuous target, its band."""
    classes: tuple[Any, ...] = ()
    target: str = "y"
    groups: np.ndarray | None = None
    groups_given: bool = False
    """By the user, so that a split that parts them is a mistake."""
    copies: np.ndarray | None = None
    time: np.ndarray | None = None
    """Training rows come before test rows in this order."""
    gap: int = 0
    """So many steps of `time` are left between the two."""

    def __len__(self) -> int:
        return len(self.strata)

    @cached_property
    def together(self) -> np.ndarray | None:
        """Rows with the same number stay on one side of every split."""
        return merged(self.groups, self.copies)

    def shuffled_folds(self, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
        """Stratified folds of positions in `rows`."""
        if self.together is None:
            return stratified_folds(self.strata[rows], n, rng)
        return grouped_folds(self.strata[rows], self.together[rows], n, rng)

    def forward_folds(self, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
        """Folds of positions in `rows`, each tested on a later stretch than it is trained on."""
        assert self.time is not None
        folds = forward_folds(self.time[rows], n, self.gap)
        if self.together is not None:
            folds = [_with_groups_apart(fold, self.together[rows], rng) for fold in folds]
        return [fold for fold in folds if len(fold.train) and len(fold.test)]


def forward_folds(time: np.ndarray, n: int, gap: int = 0) -> list[Fold]:
    """The later half of the rows in up to `n` stretches. Rows of one moment are never parted."""
    ordered, moments = np.sort(time), np.unique(time)
    starts = ordered[len(time) * (n + np.arange(n)) // (2 * n)]
    starts = np.unique(starts.clip(moments[min(1, len(moments) - 1)]))
    return [
        Fold(np.flatnonzero(time < start - gap), np.flatnonzero((time >= start) & (time < end)))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]


def _with_groups_apart(fold: Fold, groups: np.ndarray, rng: np.random.Generator) -> Fold:
    """Without the tested groups' earlier rows. Where groups last long, a third are tested."""
    tested = np.unique(groups[fold.test])
    if np.isin(groups[fold.train], tested).sum() > len(fold.train) / 2:
        tested = rng.permutation(tested)[: -(-len(tested) // 3)]
    is_tested = np.isin(groups, tested)
    return Fold(fold.train[~is_tested[fold.train]], fold.test[is_tested[fold.test]])
