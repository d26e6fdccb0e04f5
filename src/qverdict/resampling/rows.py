"""The rows' classes, groups, duplicates and times, and folds that respect them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qverdict.leakage.copies import merged
from qverdict.stats.sampling import Fold, grouped_folds, stratified_folds

_FEW_OF_A_CLASS = 10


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
    reach: int = 0
    """If neighbouring rows are alike, over how many rows. Folds are then contiguous blocks."""
    left_out: np.ndarray | None = None
    """A mask of the rows that no fold trains or tests on."""
    places: np.ndarray | None = None
    """Each row's rank among its neighbours, if that is not its position in the table."""

    def __len__(self) -> int:
        return len(self.strata)

    @cached_property
    def together(self) -> np.ndarray | None:
        """Codes that join groups and duplicates. Equal codes stay on one side of every split."""
        return merged(self.groups, self.copies)

    @cached_property
    def used(self) -> np.ndarray:
        """The indices of the rows that folds may hold."""
        return np.arange(len(self)) if self.left_out is None else np.flatnonzero(~self.left_out)

    @property
    def order(self) -> np.ndarray | None:
        """Each row's place in time, or else in the table, if neighbours depend on each other."""
        if self.time is not None or not self.reach:
            return self.time
        return np.arange(len(self)) if self.places is None else self.places

    def can_learn(self, rows: np.ndarray) -> bool:
        """Return True if there are `rows`, and they are not all of one class."""
        return len(rows) > 0 and not (self.classes and not np.ptp(self.strata[rows]))

    def shuffled_folds(self, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
        """Return `n` stratified folds of positions in `rows`."""
        if self.together is None:
            return stratified_folds(self.strata[rows], n, rng)
        return grouped_folds(self.strata[rows], self.together[rows], n, rng)

    def forward_folds(self, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
        """Return folds of positions in `rows`, each tested on a later period than it trains on.

        The later half is tested, or more or less of the rows if either half has only one class.
        """
        assert self.time is not None
        time, start = self.time[rows], len(rows) // 2
        if self.classes:
            classes = self.strata[rows][np.argsort(time, kind="stable")]
            earliest, latest = _until_mixed(classes), len(rows) - _until_mixed(classes[::-1])
            start = max(earliest, min(start, latest)) if earliest < len(rows) else start
        folds = self._apart(forward_folds(time, n, self.gap, start), rows, rng)
        return [fold for fold in folds if self.can_learn(rows[fold.train]) and len(fold.test)]

    def block_folds(self, rows: np.ndarray, n: int, rng: np.random.Generator) -> list[Fold]:
        """Return folds of positions in `rows`, which test on a contiguous block of each class."""
        assert self.order is not None
        classes = self.strata[rows] if self.classes else np.zeros(len(rows), int)
        folds = block_folds(self.order[rows], classes, n, self.reach or self.gap)
        return [
            fold for fold in self._apart(folds, rows, rng) if len(fold.train) and len(fold.test)
        ]

    def _apart(self, folds: list[Fold], rows: np.ndarray, rng: np.random.Generator) -> list[Fold]:
        if self.together is None:
            return folds
        return [_with_groups_apart(fold, self.together[rows], rng) for fold in folds]


def forward_folds(time: np.ndarray, n: int, gap: int = 0, start: int | None = None) -> list[Fold]:
    """Return up to `n` expanding-window folds, which test all but the `start` earliest rows.

    By default that is half of the rows. Equal times stay together.
    """
    ordered, moments = np.sort(time), np.unique(time)
    start = len(time) // 2 if start is None else start
    starts = ordered[start + (len(time) - start) * np.arange(n) // n]
    starts = np.unique(starts.clip(moments[min(1, len(moments) - 1)]))
    return [
        Fold(np.flatnonzero(time < start - gap), np.flatnonzero((time >= start) & (time < end)))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]


def _until_mixed(classes: np.ndarray) -> int:
    """Return how many rows it takes to hold a few that are not of the first row's class."""
    others = np.flatnonzero(classes != classes[0])
    return int(others[min(_FEW_OF_A_CLASS, len(others) // 2)]) + 1 if len(others) else len(classes)


def block_folds(place: np.ndarray, classes: np.ndarray, n: int, gap: int) -> list[Fold]:
    """Return `n` folds, of which the kth tests the kth part of each class in order of `place`.

    Rows within `gap` places of a test row leave training. The gap is halved while that would take
    over half of some class's training rows.
    """
    part = pd.Series(place).groupby(classes).rank(method="min") - 1
    part = (n * part // np.bincount(classes)[classes]).to_numpy(int)
    folds = []
    for k in np.unique(part):
        tested = np.r_[-np.inf, np.sort(place[part == k]), np.inf]
        after = np.searchsorted(tested, place)
        distance = np.minimum(tested[after] - place, place - tested[after - 1])
        width, sizes = gap, np.bincount(classes, part != k)
        while width and np.any(np.bincount(classes, distance > width) < sizes / 2):
            width //= 2
        folds.append(Fold(np.flatnonzero(distance > width), np.flatnonzero(part == k)))
    return folds


def _with_groups_apart(fold: Fold, groups: np.ndarray, rng: np.random.Generator) -> Fold:
    """Return the fold without the training rows of tested groups.

    If that would remove over half of the training rows, only a third of those groups are tested.
    """
    tested = np.unique(groups[fold.test])
    if np.isin(groups[fold.train], tested).sum() > len(fold.train) / 2:
        tested = rng.permutation(tested)[: -(-len(tested) // 3)]
    is_tested = np.isin(groups, tested)
    return Fold(fold.train[~is_tested[fold.train]], fold.test[is_tested[fold.test]])
