"""The base class of resamplings, which give outer folds, inner folds and a confidence interval."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from qverdict.records.splits import SplitDescription
from qverdict.resampling.rows import Rows
from qverdict.stats.intervals import Interval, overlap_factor, pseudo_values, t_half_width
from qverdict.stats.sampling import Fold

Statistic = Callable[[np.ndarray], float]
"""A function from positions in `Resampling.tested` to a score, or a difference of two scores."""

_MOST_BLOCKS = 100


@dataclass(frozen=True)
class Request:
    """The rows to split, and the user's options for splitting them."""

    rows: Rows
    folds: int = 5
    repeats: int = 3
    seed: int = 0
    cv: Any = None
    """None, the name of a resampling, or a tuple of the user's folds."""
    source: str = "the splits that were given"
    """A phrase for the report that says where the user's folds come from."""
    purged: int = 0
    """The most training rows that a fold lost as duplicates or group members of its test rows."""
    sequential: bool = False
    """A third repeat runs only if it could change the verdict of the first two."""

    def rng(self, *place: int) -> np.random.Generator:
        """Return a generator seeded by a split's position, whatever order the splits run in."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=place))


@dataclass(frozen=True)
class Resampling(ABC):
    """Subclasses define `suits`, `outer` and `description`. The defaults suit k-fold splits."""

    request: Request

    interval_method: ClassVar[str] = "Student's t with the correction of Nadeau and Bengio (2003)"

    @classmethod
    @abstractmethod
    def suits(cls, request: Request) -> bool: ...

    @cached_property
    @abstractmethod
    def outer(self) -> Sequence[Fold]: ...

    @property
    @abstractmethod
    def description(self) -> SplitDescription: ...

    @property
    def rows(self) -> Rows:
        return self.request.rows

    @property
    def may_stop_early(self) -> bool:
        return self.request.sequential and self.description.repeats > 1

    @property
    def final_rows(self) -> np.ndarray:
        """The indices of the rows to which the saved models are fitted."""
        return self.rows.used

    def inner(self, train: np.ndarray, rng: np.random.Generator, n: int) -> list[Fold]:
        """Return tuning folds of positions in `train`, which respect groups and order.

        Where no earlier rows can teach what later ones test, folds in time become blocks.
        """
        rows = self.rows
        ways = [rows.shuffled_folds if rows.order is None else rows.block_folds]
        for divide in ways if rows.time is None else [rows.forward_folds, *ways]:
            folds = [fold for fold in divide(train, n, rng) if rows.can_learn(train[fold.train])]
            if folds and rows.can_learn(train[np.concatenate([fold.test for fold in folds])]):
                break
        return folds

    def of_used_rows(self, folds: Iterable[Fold]) -> list[Fold]:
        """Return folds of positions in `rows.used` as folds of row indices."""
        return [Fold(self.rows.used[train], self.rows.used[test]) for train, test in folds]

    @cached_property
    def tested(self) -> np.ndarray:
        """The row indices of all outer test sets, concatenated."""
        return np.concatenate([fold.test for fold in self.outer])

    @cached_property
    def parts(self) -> list[np.ndarray]:
        """Each split's positions in `tested`."""
        ends = np.cumsum([len(fold.test) for fold in self.outer])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @cached_property
    def pooled(self) -> bool:
        """Whether some test set is too small to be scored alone, as in leave-one-out."""
        return any(
            len(test) < 3 or (bool(self.rows.classes) and not np.ptp(self.rows.strata[test]))
            for _, test in self.outer
        )

    def estimate(self, statistic: Statistic) -> float:
        """Return the statistic's mean over the splits, or its value on the pooled test rows."""
        if self.pooled:
            return statistic(np.arange(len(self.tested)))
        return float(np.mean([statistic(part) for part in self.parts]))

    def interval(self, statistic: Statistic, least: float, confidence: float) -> Interval:
        """Return the statistic's confidence interval, with a half-width of at least `least`."""
        if self.pooled:
            batches = np.array_split(np.arange(len(self.parts)), min(len(self.parts), _MOST_BLOCKS))
            blocks = [np.concatenate([self.parts[k] for k in batch]) for batch in batches]
            values = self.jackknife(statistic, blocks)
        else:
            values = np.array([statistic(part) for part in self.parts])
        half_width = t_half_width(values, confidence) * self.widening(values)
        return Interval.around(self.estimate(statistic), max(half_width, least))

    def widening(self, values: np.ndarray) -> float:
        """Return the factor by which the interval is wider than for independent splits."""
        n_train = sum(len(fold.train) for fold in self.outer)
        return overlap_factor(len(self.outer), len(self.tested) / n_train)

    @property
    def units(self) -> np.ndarray:
        """A code for each row in `tested`. Rows with equal codes count as one observation."""
        return self.tested if self.rows.copies is None else self.rows.copies[self.tested]

    def jackknife(self, statistic: Statistic, blocks: Sequence[np.ndarray]) -> np.ndarray:
        """Return the statistic's pseudo-values, from leaving out each block in turn."""
        everything = np.arange(len(self.tested))
        without = np.array([statistic(np.delete(everything, block)) for block in blocks])
        values = pseudo_values(statistic(everything), without)
        # If too few blocks leave a score, the spread is zero and `least` alone sets the interval.
        return values if len(values) > 1 else np.zeros(2)

    def described(self, kind: str, short: str, method: str, repeats: int = 1) -> SplitDescription:
        """Return a `SplitDescription`, adding to `method` how groups and pooling were handled."""
        kept = []
        if self.rows.groups is not None:
            kept.append("each group")
        if self.rows.copies is not None:
            kept.append("all copies of a row")
        if kept:
            method += f", with {' and '.join(kept)} on one side of every split"
        if self.pooled and len(self.outer) > 1:
            method += "; the test sets are too small to score alone, so they were pooled"
        folds, n_test = len(self.outer) // repeats, len(set(self.tested))
        return SplitDescription(kind, short, method, self.interval_method, folds, repeats, n_test)
