"""Expectations of diagonal observables for fixed rows, and their exact gradient in the weights.

Whatever comes before the first trainable gate is simulated once. Where every row then goes through
the same gates, small states are stacked, as if idle qubits numbered them, so that loops stay long.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from qverdict.engine import lanes
from qverdict.engine.angles import AngleValues
from qverdict.engine.derivatives import AngleMap, Pullback, Slopes
from qverdict.engine.frame import permutation_of
from qverdict.engine.observables import Diagonal
from qverdict.engine.parallel import in_threads, thread_count
from qverdict.engine.phasors import Phasors
from qverdict.engine.program import Program
from qverdict.engine.readout import DiagonalReadout
from qverdict.engine.schedule import schedule, undoing
from qverdict.engine.statevector import Statevectors, spreads
from qverdict.engine.tiles import Tiles
from qverdict.errors import InputError, TooLargeError

_STACKED_QUBITS = 6
_BLOCK_AMPLITUDES = 2**15
"""Rows are worked on in blocks of about this many amplitudes, which stay in the cache."""
_BYTES_PER_AMPLITUDE = 2 * 16
"""A gradient needs a state and its costate."""


def max_qubits(memory: int) -> int:
    """Return the most qubits for which a gradient fits in half of `memory`."""
    return max(0, (memory // 2 // _BYTES_PER_AMPLITUDE).bit_length() - 1)


def check_fits(n_qubits: int, memory: int) -> None:
    if n_qubits > max_qubits(memory):
        raise TooLargeError(
            f"This trainable circuit of {n_qubits} qubits is too wide to simulate. Statevectors "
            f"reach {max_qubits(memory)} qubits in the budget of {memory / 2**20:,.0f} MiB. "
            "As a matrix product state it must be shallow, couple near neighbours only, and have "
            "short observables. Use entanglement='linear' and fewer layers, or fewer qubits "
            "(max_qubits), or a larger budget (backend=Exact(memory=...))."
        )


class Expectations:
    """Evaluates diagonal `observables` on `inputs` of shape (n_rows, n_inputs)."""

    def __init__(
        self,
        program: Program,
        memory: int,
        inputs: np.ndarray,
        observables: Diagonal,
        by_inputs: bool = False,
    ) -> None:
        self._n_rows, n = len(inputs), program.n_qubits
        check_fits(n, memory)
        # The encoded and the final states are kept if there is room, and otherwise made again.
        keep = 2 * 16 * len(inputs) << n <= memory // 2
        if program.loaded_qubits and by_inputs:
            raise InputError("A circuit that starts from given states has no gradient by them.")
        split = program.loaded_qubits or (keep and not by_inputs)
        encoder, rest = _split_encoder(program) if split else (None, program)
        self._angles = AngleMap(rest.angles, inputs, rest.n_weights, by_inputs)
        spread = spreads(rest, len(inputs), lanes.WIDTH)
        plans = (
            schedule(rest, lanes.WIDTH, encoder is None, spread),
            undoing(rest, lanes.WIDTH, by_inputs, spread),
        )
        self._size, self._stack = 1 << plans[0].n_qubits, 1 << rest.n_qubits - n
        self._readout = DiagonalReadout.of(observables, n, self._size // self._stack)
        shape = -(-len(inputs) // self._stack), self._size
        self._final = lanes.aligned(*shape, complex) if keep else None
        self._latest: Phasors | None = None
        self._encoded = None
        if encoder is not None:
            self._encoded = np.zeros(shape, complex)
            by_row = self._encoded.reshape(shape[0] * self._stack, -1)
            by_row[: len(inputs), : 1 << n] = Statevectors(encoder, memory // 2).embed(inputs)

        step = max(1 if plans[0].lane_bits else lanes.WIDTH, _BLOCK_AMPLITUDES // self._size)
        self._blocks = [slice(i, min(i + step, shape[0])) for i in range(0, shape[0], step)]
        threads = thread_count(shape[0] * self._size * len(rest.gates))
        # Threads take blocks of their own if there are enough, and otherwise share each block.
        room = memory // 2 // (_BYTES_PER_AMPLITUDE * step * self._size)
        apart = min(threads, len(self._blocks)) if room >= threads else 1
        self._tiles = [
            [Tiles(plan, lanes.WIDTH, threads // apart) for plan in plans] for _ in range(apart)
        ]

    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        """Return the expectations, of shape (n_rows, n_outputs), and their pullback."""
        return self._angles.linearised(weights, self._linearise_angles)

    def _linearise_angles(self, angles: AngleValues) -> tuple[np.ndarray, Slopes]:
        self._latest = phasors = Phasors.of(angles, complex)

        def values(block: slice, forward: Tiles, backward: Tiles) -> np.ndarray:
            out = None if self._final is None else self._final[block]
            return self._readout.values(self._states(phasors, block, forward, out))

        def slopes(cotangent: np.ndarray) -> AngleValues:
            padded = np.zeros((self._blocks[-1].stop * self._stack, cotangent.shape[1]))
            padded[: self._n_rows] = cotangent

            def undo(block: slice, forward: Tiles, backward: Tiles) -> np.ndarray:
                if self._final is None or self._latest is not phasors:
                    states = self._states(phasors, block, forward, None)
                else:
                    states = self._final[block]
                rows = slice(block.start * self._stack, block.stop * self._stack)
                costates = self._readout.costates(states, padded[rows])
                return backward.undo(phasors.of_rows(block), states, costates).T

            table = self._each_block(undo).T[: len(angles.shared)]
            if self._tiles[0][1].overwrites:
                self._latest = None
            per_row = table[angles.varying] if len(angles.varying) else angles.per_row
            return AngleValues(table.sum(axis=1), angles.varying, per_row)

        return self._each_block(values)[: self._n_rows], slopes

    def _states(
        self, phasors: Phasors, block: slice, forward: Tiles, out: np.ndarray | None
    ) -> np.ndarray:
        if out is None:
            out = lanes.aligned(block.stop - block.start, self._size, complex)
        start = None if self._encoded is None else self._encoded[block]
        forward.apply(phasors.of_rows(block), start, out)
        return out

    def _each_block(self, work: Callable[[slice, Tiles, Tiles], np.ndarray]) -> np.ndarray:
        """Return the rows that `work` gives for each block, end to end."""
        found, count = [np.empty(0)] * len(self._blocks), len(self._tiles)

        def share(thread: int) -> None:
            blocks = self._blocks[thread::count]
            found[thread::count] = [work(block, *self._tiles[thread]) for block in blocks]

        in_threads(share, count)
        return np.concatenate(found)


@lru_cache(maxsize=64)
def _split_encoder(program: Program) -> tuple[Program, Program]:
    """Split a program into the gates that come before any trainable gate, and the rest.

    The encoder also moves each amplitude to the index at which the rest expects it.
    """
    fixed, others = program.split(program.trainable)
    rest = replace(program.part(others), loaded_qubits=0)
    if not len(rest.angles.varying):
        rest = replace(rest, n_qubits=max(rest.n_qubits, _STACKED_QUBITS))
    return program.part(fixed + permutation_of(rest)), rest
