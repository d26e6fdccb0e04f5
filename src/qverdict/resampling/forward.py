"""Forward in time: every row is predicted from earlier rows alone."""

from functools import cached_property

import numpy as np

from qverdict.errors import InputError, option
from qverdict.records.splits import SplitDescription
from qverdict.resampling.base import Request, Resampling
from qverdict.stats.intervals import serial_factor
from qverdict.stats.sampling import Fold


class Forward(Resampling):
    """Test on consecutive periods. Each period is one observation, so its rows may be dependent."""

    interval_method = (
        "Student's t over the stretches, with the correction of Nadeau and Bengio (2003) and an "
        "allowance for the correlation of neighbouring stretches"
    )

    @classmethod
    def suits(cls, request: Request) -> bool:
        return request.rows.time is not None and not isinstance(request.cv, str)

    @cached_property
    def outer(self) -> list[Fold]:
        request, time = self.request, self.rows.time
        assert time is not None
        if request.cv is not None:
            return sorted(request.cv, key=lambda fold: time[fold.test].min())
        folds = self.rows.forward_folds(self.rows.used, request.folds, request.rng(0, 0))
        if len(folds) < 2:
            raise InputError(
                f"The {len(set(time))} distinct times give {'only one' if folds else 'no'} later "
                "period to test on, and a confidence interval needs two. Give "
                f"{option('time')} a column with more distinct times, or name the test rows with "
                f"{option('cv')}."
            )
        return self.of_used_rows(folds)

    @property
    def description(self) -> SplitDescription:
        n, given = len(self.outer), self.request.cv is not None
        share = len(self.tested) / len(self.rows.used)
        later = "the later half" if abs(share - 0.5) < 0.05 else f"{share:.0%}"
        tested = self.request.source if given else f"{later} of the rows"
        method = f"{n} consecutive stretches of time ({tested}), each predicted from earlier rows"
        return self.described("time", f"{n} folds forward in time", method)

    def widening(self, values: np.ndarray) -> float:
        return super().widening(values) * serial_factor(values)
