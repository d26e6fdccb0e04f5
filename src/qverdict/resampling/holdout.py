"""One fixed test set."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from qverdict.records.splits import SplitDescription
from qverdict.resampling.base import Request, Statistic
from qverdict.resampling.given import GivenFolds
from qverdict.stats.intervals import Interval, serial_factor, t_half_width

_STRETCHES = 10


class Holdout(GivenFolds):
    """The interval covers the sampling of test rows only, for the models as they were fitted."""

    @classmethod
    def suits(cls, request: Request) -> bool:
        folds = request.cv
        return super().suits(request) and all(np.array_equal(f.test, folds[0].test) for f in folds)

    @property
    def description(self) -> SplitDescription:
        n_train, n_test = map(len, self.outer[0])
        method = f"a test set of {n_test:,} rows ({self.request.source}), with {n_train:,} to train"
        over = "stretches of time" if self._is_timed else "groups" if self._is_grouped else "rows"
        return replace(
            self.described("holdout", f"a test set of {n_test:,} rows", method),
            interval=f"a paired jackknife over the test {over}, for the models as fitted",
        )

    @property
    def final_rows(self) -> np.ndarray:
        """The training rows only, so that a saved model can be scored on the test rows again."""
        return np.unique(np.concatenate([fold.train for fold in self.outer]))

    @property
    def pooled(self) -> bool:
        return True

    @cached_property
    def units(self) -> np.ndarray:
        groups = self.rows.together
        return groups[self.tested] if groups is not None and self._is_grouped else super().units

    def interval(self, statistic: Statistic, least: float, confidence: float) -> Interval:
        values = self.jackknife(statistic, self._blocks)
        half_width = t_half_width(values, confidence)
        if self._is_timed:
            half_width *= serial_factor(values)
        # `least` adds variance, as two extra discordant rows do in Agresti and Min's interval.
        return Interval.around(self.estimate(statistic), np.hypot(half_width, least))

    @cached_property
    def _is_grouped(self) -> bool:
        """Whether the test set has several groups. A single one is resampled by its rows."""
        return self.rows.groups is not None and len(set(self.rows.groups[self.tested])) > 1

    @property
    def _is_timed(self) -> bool:
        return self.rows.order is not None

    @cached_property
    def _blocks(self) -> list[np.ndarray]:
        """The positions in `tested` that the jackknife leaves out together."""
        _, first, unit = np.unique(self.units, return_index=True, return_inverse=True)
        if self.rows.order is not None:
            rank = np.argsort(np.argsort(self.rows.order[self.tested[first]], kind="stable"))
            block = rank * min(_STRETCHES, len(first)) // len(first)
        else:
            # Each block costs a pass over the rows, so a large test set gets fewer blocks. Units
            # are dealt out class by class, so that the blocks are stratified.
            count = np.clip(1_000_000 // len(unit), 30, 200)
            shuffle = self.request.rng(0, 0).random(len(first))
            order = np.lexsort([shuffle, self.rows.strata[self.tested[first]]])
            block = np.argsort(order) % count
        return [np.flatnonzero(block[unit] == k) for k in np.unique(block)]
