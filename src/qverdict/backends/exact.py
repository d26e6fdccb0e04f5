"""Exact values, from the built-in simulator."""

from dataclasses import dataclass

import numpy as np

from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.simulator import Simulator, simulator
from qverdict.limits import MEMORY_BUDGET


@dataclass(frozen=True)
class Exact:
    """No sampling and no noise.

    Parameters
    ----------
    memory : int, default 1 GiB
        Bytes that the simulator may take beside its arguments and its result. With less, it
        works in smaller blocks; a circuit that does not fit at all is refused.
    """

    memory: int = MEMORY_BUDGET

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> "ExactRun":
        return ExactRun(simulator(circuit.program, int(self.memory)))


@dataclass(frozen=True)
class ExactRun:
    engine: Simulator

    def overlaps(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        return self.engine.gram(X, Y)
