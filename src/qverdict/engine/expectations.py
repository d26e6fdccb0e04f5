"""Expectations of diagonal observables for fixed rows, and their exact gradient in the weights.

Whatever comes before the first trainable gate is simulated once. Rows are worked on in *tiles*: a
tile is one buffer, with a row in each lane. Where every row goes through the same gates, small
states are also stacked in a tile, as if idle qubits numbered them, so that the loops stay long.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from qverdict.engine import gates, lanes
from qverdict.engine.adjoint import run_backwards
from qverdict.engine.angles import AngleValues
from qverdict.engine.derivatives import AngleMap, Pullback, Slopes
from qverdict.engine.lanes import get_lane, load, set_lane, store
from qverdict.engine.parallel import compiled, in_threads, thread_count
from qverdict.engine.program import Program
from qverdict.engine.schedule import Schedule, flatten, schedule
from qverdict.engine.statevector import Statevectors
from qverdict.errors import TooLargeError

_TILE_QUBITS = 6


@cache
def max_qubits(memory: int) -> int:
    """Return the most qubits for which three buffers and n observables fit in half of `memory`."""
    return max(
        (n for n in range(64) if (3 * 16 * lanes.WIDTH + 8 * n) << n <= memory // 2), default=0
    )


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
    """Evaluates `observables` of shape (n_outputs, 2^n) on `inputs` of shape (n_rows, n_inputs)."""

    def __init__(
        self,
        program: Program,
        memory: int,
        inputs: np.ndarray,
        observables: np.ndarray,
        by_inputs: bool = False,
    ) -> None:
        check_fits(program.n_qubits, memory)
        self._n_rows, self._size = len(inputs), 1 << program.n_qubits
        self._observables = np.ascontiguousarray(observables, dtype=float)
        # The encoded and the final states are kept if there is room, and otherwise made again.
        keep = 3 * 16 * self._size * len(inputs) <= memory // 2
        encoder, rest = _split_encoder(program) if keep and not by_inputs else (None, program)
        if encoder is not None and not len(rest.angles.varying):
            rest = _pad_to_tile(rest)
        self._tile = 1 << rest.n_qubits
        self._n_tiles = -(-len(inputs) // (lanes.WIDTH * self._tile // self._size))
        self._plan = schedule(rest)
        self._angles = AngleMap(rest.angles, inputs, rest.n_weights, by_inputs)
        self._latest: AngleValues | None = None
        self._inverses = flatten(matrix.conj().T for matrix in rest.matrices)
        self._final = lanes.buffer(self._n_tiles * self._tile if keep else 0)
        self._encoded = lanes.buffer(0 if encoder is None else len(self._final))
        if encoder is not None:
            _to_lanes(Statevectors(encoder, memory // 2).embed(inputs), self._encoded)
        wanted = thread_count(self._n_tiles * self._tile * len(rest.gates) * lanes.WIDTH)
        room = memory // 2 // (3 * 16 * lanes.WIDTH * self._tile)
        threads = max(1, min(wanted, room, self._n_tiles))
        # Each thread has buffers for the phasors, the slopes and three states.
        sizes = (len(rest.angles.outputs),) * 2 + (self._tile,) * 3
        self._buffers = [tuple(map(lanes.buffer, sizes)) for _ in range(threads)]

    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        """Return the expectations, of shape (n_rows, n_outputs), and their pullback."""
        return self._angles.linearised(weights, self._linearise_angles)

    def _values(self, angles: AngleValues) -> np.ndarray:
        values, self._latest = np.empty((len(self._observables), self._n_rows)), angles
        self._in_threads(_forward, angles, self._encoded, values)
        return values.T

    def _linearise_angles(self, angles: AngleValues) -> tuple[np.ndarray, Slopes]:
        def slopes(cotangent: np.ndarray) -> AngleValues:
            if self._latest is not angles:  # the buffers hold another call's states and angles
                self._values(angles)
            # A sum for each tile, so that the result does not depend on the number of threads.
            by_tile = np.empty((self._n_tiles, len(angles.shared)))
            by_row = np.empty_like(angles.per_row)
            cotangent = np.array(cotangent.T, float, order="C")
            self._in_threads(_backward, angles, cotangent, self._inverses, by_tile, by_row)
            return AngleValues(by_tile.sum(axis=0), angles.varying, by_row)

        return self._values(angles), slopes

    def _in_threads(self, loop: Callable[..., None], *arguments: object) -> None:
        fixed = self._plan, self._observables, self._final, self._n_tiles
        count = len(self._buffers)
        in_threads(lambda k: loop(*fixed, self._buffers[k], k, count, *arguments), count)


@lru_cache(maxsize=64)
def _split_encoder(program: Program) -> tuple[Program, Program]:
    """Split a program into the gates that come before any trainable gate, and the rest."""
    reached: set[int] = set()
    fixed, rest = [], []
    for gate, trainable in zip(program.gates, program.trainable, strict=True):
        if trainable or reached.intersection(gate.qubits):
            reached.update(gate.qubits)
            rest.append(gate)
        else:
            fixed.append(gate)
    return program.part(fixed), program.part(rest)


@lru_cache(maxsize=64)
def _pad_to_tile(program: Program) -> Program:
    return replace(program, n_qubits=max(program.n_qubits, _TILE_QUBITS))


@compiled
def _to_lanes(states: np.ndarray, out: np.ndarray) -> None:
    n_rows, size = states.shape
    for i in range(len(out)):
        for lane in range(lanes.WIDTH):
            row = min(i // size * lanes.WIDTH + lane, n_rows - 1)
            set_lane(out, i, lane, states[row, i % size])


@compiled
def _forward(
    plan: Schedule,
    observables: np.ndarray,
    final: np.ndarray,
    n_tiles: int,
    buffers: tuple[np.ndarray, ...],
    thread: int,
    threads: int,
    angles: AngleValues,
    encoded: np.ndarray,
    out: np.ndarray,
) -> None:
    phasors, sums, state, spare, _ = buffers
    size, n_rows = observables.shape[1], out.shape[1]
    gates.set_shared_phasors(phasors, angles)
    for tile in range(thread, n_tiles, threads):
        offset = tile * len(state)
        gates.set_row_phasors(phasors, angles, tile * lanes.WIDTH)
        if len(encoded):
            for i in range(len(state)):
                store(state, i, load(encoded, offset + i))
            state, spare = gates.run(plan, 0, phasors, state, spare)
        else:
            state, spare = gates.run_from_zero(plan, phasors, state, spare)
        for i in range(len(state) if len(final) else 0):
            store(final, offset + i, load(state, i))
        for base in range(0, len(state), size):
            first = (offset + base) // size * lanes.WIDTH
            for k in range(len(observables)):
                total = 0j
                for i in range(size):
                    amplitude = load(state, base + i)
                    total += (amplitude.conjugate() * amplitude).real * observables[k, i]
                store(sums, 0, total)
                for lane in range(min(lanes.WIDTH, n_rows - first)):
                    out[k, first + lane] = get_lane(sums, 0, lane).real


@compiled
def _backward(
    plan: Schedule,
    observables: np.ndarray,
    final: np.ndarray,
    n_tiles: int,
    buffers: tuple[np.ndarray, ...],
    thread: int,
    threads: int,
    angles: AngleValues,
    cotangent: np.ndarray,
    inverses: np.ndarray,
    by_tile: np.ndarray,
    by_row: np.ndarray,
) -> None:
    phasors, slopes, state, spare, costate = buffers
    size, n_rows = observables.shape[1], cotangent.shape[1]
    for tile in range(thread, n_tiles, threads):
        offset = tile * len(state)
        gates.set_row_phasors(phasors, angles, tile * lanes.WIDTH)
        if len(final):
            for i in range(len(state)):
                store(state, i, load(final, offset + i))
        else:
            state, spare = gates.run_from_zero(plan, phasors, state, spare)
        for i in range(len(state)):
            store(costate, i, 0.0)
        for base in range(0, len(state), size):
            first = (offset + base) // size * lanes.WIDTH
            for k in range(len(observables)):
                for lane in range(lanes.WIDTH):
                    inside = first + lane < n_rows
                    set_lane(spare, 0, lane, complex(cotangent[k, first + lane] if inside else 0.0))
                factor = load(spare, 0).real
                for i in range(size):
                    term = factor * observables[k, i] * load(state, base + i)
                    store(costate, base + i, load(costate, base + i) + term)
        for angle in range(len(slopes)):
            store(slopes, angle, 0.0)
        run_backwards(plan, inverses, phasors, state, costate, spare, slopes)
        for angle in range(len(slopes)):
            total = 0.0
            for lane in range(lanes.WIDTH):
                total += get_lane(slopes, angle, lane).real
            by_tile[tile, angle] = total
        for k, angle in enumerate(angles.varying):
            for lane in range(min(lanes.WIDTH, n_rows - tile * lanes.WIDTH)):
                by_row[k, tile * lanes.WIDTH + lane] = get_lane(slopes, angle, lane).real
