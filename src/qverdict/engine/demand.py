"""Estimates of the time and memory that some work will take."""

from functools import cache
from timeit import repeat
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import zherk
from threadpoolctl import threadpool_limits


class Demand(NamedTuple):
    cost: float = 0.0
    """The time on one core, in units of one complex multiply-add in BLAS."""
    memory: int = 0
    """The bytes with which no row would be simulated twice."""

    @property
    def seconds(self) -> float:
        return self.cost * seconds_per_unit()


@cache
def seconds_per_unit() -> float:
    """Measure this machine's speed, in a few milliseconds."""
    rows = np.ones((256, 128), complex, order="F")
    with threadpool_limits(1, "blas"):
        seconds = min(repeat(lambda: zherk(1.0, rows, trans=2), number=1, repeat=8))
    return seconds / (rows.size * rows.shape[1] / 2)
