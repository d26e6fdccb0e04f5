"""The rows' classes, groups, duplicates and times, and folds that respect them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.leakage.copies import merged
from qverdict.stats.sampling import Fold, grouped_folds, stratified_folds


@dataclass(frozen=True)
class Rows:
    strata: np.ndarray
    """Each row's class code, or its quantile bin for a continuous target."""
    classes: tuple[Any, ...] = ()
    target: str = "y"
    groups: np.ndarray | None = None
    groups_given: bool = False
    """True if the user gave the groups, in which case a fold that splits a group is an error."""
    copies: np.ndarray | None = None
    time: np.ndarray | None = None
    """Each row's rank in time. Training rows must be earlier than test rows."""
    gap: int = 0
    """The number of steps of `time` that are skipped between training and test rows."""

    def __len__(self) -> int:
        return len(self.strata)

    @cached_property
    def together(self) -> np.ndarray | None:
        """Codes that join groups and duplicates. Equal codes stay on one side of every split."""
        return merged(self.groups, self.copies)

    def shuffled_folds(self, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
        """Return `n` stratified folds of positions in `rows`."""
        if self.together is None:
            return stratified_folds(self.strata[rows], n, rng)
        return grouped_folds(self.strata[rows], self.together[rows], n, rng)

    def forward_folds(self, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
        """Return folds of positions in `rows`, each tested on a later period than it trains on."""
        assert self.time is not None
        folds = forward_folds(self.time[rows], n, self.gap)
        if self.together is not None:
            folds = [_with_groups_apart(fold, self.together[rows], rng) for fold in folds]
        return [fold for fold in folds if len(fold.train) and len(fold.test)]


def forward_folds(time: np.ndarray, n: int, gap: int = 0) -> list[Fold]:
    """Return up to `n` expanding-window folds over the later half. Equal times stay together."""
    ordered, moments = np.sort(time), np.unique(time)
    starts = ordered[len(time) * (n + np.arange(n)) // (2 * n)]
    starts = np.unique(starts.clip(moments[min(1, len(moments) - 1)]))
    return [
        Fold(np.flatnonzero(time < start - gap), np.flatnonzero((time >= start) & (time < end)))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]


def _with_groups_apart(fold: Fold, groups: np.ndarray, rng: np.random.Generator) -> Fold:
    """Return the fold without the training rows of tested groups.

    If that would remove over half of the training rows, only a third of those groups are tested.
    """
    tested = np.unique(groups[fold.test])
    if np.isin(groups[fold.train], tested).sum() > len(fold.train) / 2:
        tested = rng.permutation(tested)[: -(-len(tested) // 3)]
    is_tested = np.isin(groups, tested)
    return Fold(fold.train[~is_tested[fold.train]], fold.test[is_tested[fold.test]])
