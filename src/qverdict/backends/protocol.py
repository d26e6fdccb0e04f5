"""What a model may ask of a back end. Models never ask which one they hold."""

from typing import Protocol, runtime_checkable

import numpy as np

from qverdict.circuits.parametric import ParametricCircuit


class Prepared(Protocol):
    """One circuit, ready to run for many rows."""

    def overlaps(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        """|<x|y>|² between the rows of `X` and of `Y`; without `Y`, among the rows of `X`."""


@runtime_checkable
class Backend(Protocol):
    """Settings only, so that a back end can be cloned, hashed and sent to a worker."""

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared: ...
