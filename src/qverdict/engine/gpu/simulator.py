"""The simulator whose statevectors are on a GPU. The routes for wide lines stay on the CPU."""

from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import Any

import cupy as cp
import numpy as np

from qverdict.engine.angles import AngleValues
from qverdict.engine.derivatives import AngleMap, Linearise, Slopes
from qverdict.engine.gpu.card import memory_share, usable_memory, using_memory
from qverdict.engine.gpu.statevector import SPEED, GpuStatevectors, squared_moduli
from qverdict.engine.observables import Diagonal, factors_of
from qverdict.engine.program import Program
from qverdict.engine.simulator import Simulator
from qverdict.errors import TooLargeError

_LARGER_GPU = "a GPU with more memory"


class GpuSimulator(Simulator):
    """Here `memory` limits the host's memory only, and `card` says what the GPU has."""

    speed = SPEED

    gram_by = using_memory()(Simulator.gram_by)
    bloch_vectors = using_memory()(Simulator.bloch_vectors)
    probabilities = using_memory()(Simulator.probabilities)

    @cached_property
    def statevectors(self) -> GpuStatevectors:
        return GpuStatevectors(self.program)

    def check_outcomes_fit(self) -> None:
        if not self._rows_at_once(1, gradients=True):
            raise TooLargeError(
                f"This trainable circuit of {self.program.n_qubits} qubits is too wide to "
                f"simulate. {self._reach(3)[0]}. Use fewer qubits (max_qubits), or {_LARGER_GPU}."
            )

    def _from_statevectors(
        self, X: np.ndarray, observables: Diagonal, by_inputs: bool
    ) -> Linearise:
        angles = AngleMap(self.program.angles, X, self.program.n_weights, by_inputs)
        high, low, mixing = factors_of(observables, self.statevectors.n_qubits)
        with using_memory():
            factors = cp.asarray(high), cp.asarray(low), mixing
        return partial(angles.linearised, run=partial(self._linearise, *factors))

    @using_memory()
    def _linearise(
        self, high: Any, low: Any, mixing: np.ndarray, angles: AngleValues
    ) -> tuple[np.ndarray, Slopes]:
        route, n_rows = self.statevectors, angles.per_row.shape[1]

        @using_memory()
        def slopes(cotangent: np.ndarray) -> AngleValues:
            shared, per_row = np.zeros_like(angles.shared), np.empty_like(angles.per_row)
            for rows, block in self._angle_blocks(angles, high.size):
                scaled = cp.asarray(cotangent[rows] @ mixing.T)[:, None] * high
                diagonal = (scaled.reshape(-1, len(mixing)) @ low.T).reshape(len(scaled), -1)
                table = route.slopes(block, diagonal)
                shared += table.sum(axis=1)
                per_row[:, rows] = table[angles.varying]
            return AngleValues(shared, angles.varying, per_row)

        values = np.empty((n_rows, len(mixing)))
        for rows, block in self._angle_blocks(angles, high.size):
            sums = squared_moduli(route.states(block)).reshape(-1, len(low)) @ low
            values[rows] = cp.asnumpy((sums.reshape(-1, *high.shape) * high).sum(axis=1))
        return values @ mixing, slopes

    def _angle_blocks(
        self, angles: AngleValues, n_sums: int
    ) -> Iterator[tuple[slice, AngleValues]]:
        size = max(1, min(self._rows_at_once(1, gradients=True), memory_share() // 128 // n_sums))
        for start in range(0, angles.per_row.shape[1], size):
            rows = slice(start, start + size)
            yield rows, angles._replace(per_row=angles.per_row[:, rows])

    def _capacity(self, route: Any) -> int:
        if route is not self.statevectors:
            return super()._capacity(route)
        return self._rows_at_once(2)

    def _rows_at_once(self, least: int, gradients: bool = False) -> int:
        """Return the rows that fit this process's share of the GPU, or else `least`, or else 0."""
        route, usable = self.statevectors, usable_memory()
        if (
            16 << route.n_qubits > usable
            or least * (size := route.bytes_per_row(gradients)) > usable
        ):
            return 0
        return max(least, min(memory_share() // size, self.memory // route.host_bytes_per_row))

    def _reach(self, n_states: int = 2) -> tuple[str, str]:
        most, gibibytes = (
            (usable_memory() // 16 // n_states).bit_length() - 1,
            usable_memory() / 2**30,
        )
        return (
            f"Statevectors reach at most {most} qubits in the GPU's {gibibytes:.3g} GiB",
            _LARGER_GPU,
        )


@lru_cache(maxsize=64)
def gpu_simulator(program: Program, memory: int) -> GpuSimulator:
    """Return a cached `GpuSimulator`, so that a circuit is analysed and uploaded only once."""
    return GpuSimulator(program, memory)
