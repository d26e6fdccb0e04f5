"""Contiguous blocks, for a table whose neighbouring rows are alike."""

from functools import cached_property

import numpy as np

from qverdict.records.splits import SplitDescription
from qverdict.resampling.base import Request
from qverdict.resampling.forward import Forward
from qverdict.resampling.kfold import RepeatedKFold
from qverdict.stats.intervals import serial_factor
from qverdict.stats.sampling import Fold


class Blocks(RepeatedKFold):
    """Test on each stretch of rows once. A stretch is one observation, so it is not repeated."""

    interval_method = Forward.interval_method

    @classmethod
    def suits(cls, request: Request) -> bool:
        return request.cv is None and request.rows.reach > 0

    @cached_property
    def outer(self) -> list[Fold]:
        self._check_sizes()
        rows, request = self.rows, self.request
        return self.of_used_rows(rows.block_folds(rows.used, request.folds, request.rng(0, 0)))

    @property
    def description(self) -> SplitDescription:
        n, whose = len(self.outer), " of each class" if self.rows.classes else ""
        method = (
            f"{n} folds, each a contiguous stretch of the rows{whose}, with up to "
            f"{self.rows.reach:,} more on either side kept out of training"
        )
        return self.described("blocks", f"{n} contiguous blocks", method)

    def widening(self, values: np.ndarray) -> float:
        return super().widening(values) * serial_factor(values)
