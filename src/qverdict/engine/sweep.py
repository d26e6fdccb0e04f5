"""Expectations of short Pauli strings, and their gradient, in time linear in the qubits.

One sweep along the circuit's matrix product state gives them all, with or without noise.
`sweep_order` and `sweep_plan` prepare it. Here a buffer's value is sixteen real numbers, one a row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from qverdict.engine import lanes
from qverdict.engine.angles import Angles, AngleValues
from qverdict.engine.lanes import load, store, times
from qverdict.engine.observables import Observables
from qverdict.engine.parallel import compiled, in_threads, inner, thread_count
from qverdict.engine.program import Program
from qverdict.engine.sweep_order import Order, Step, best_order, steps_of
from qverdict.engine.sweep_plan import ADD, Plan, plan_of
from qverdict.engine.trigonometry import cos_and_sin, reduce_angles
from qverdict.errors import TooLargeError
from qverdict.limits import MAX_WINDOW

_ROWS = 2 * lanes.WIDTH
_MAX_NODE_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class Sweep:
    order: Order
    angles: Angles
    n_outputs: int

    @classmethod
    def of(cls, steps: Sequence[Step], angles: Angles, observables: Observables) -> "Sweep":
        return cls(best_order(steps, observables), angles, len(observables))

    @property
    def cost(self) -> float:
        """Return the estimated time for one row, in amplitude updates."""
        return len(self.order.steps) * 4.0 ** min(self.order.window, 100) / 8

    def fits(self, memory: int) -> bool:
        """Return True if the sweep fits. A plan's entry takes 16 bytes, and a place 2 x 128.

        The size is estimated from the order alone, so that a plan that is too large is never made.
        """
        return self.order.window <= MAX_WINDOW and 8 * 64 * self.cost <= memory

    def check_fits(self, memory: int) -> None:
        if not self.fits(memory):
            raise TooLargeError(
                f"A sweep along this circuit holds {self.order.window} qubits at once over "
                f"{len(self.order.steps):,} gates. The limits are {MAX_WINDOW} qubits and "
                f"{memory / 2**20:,.0f} MiB. Use fewer layers, and entanglement='linear'."
            )

    @cached_property
    def plan(self) -> Plan:
        return plan_of(self.order, self.n_outputs, self.angles.constants)

    def at_rows(self, X: np.ndarray) -> np.ndarray:
        """Return the expectations (n_rows, n_outputs) of a circuit without weights."""
        step = max(_ROWS, _MAX_NODE_VALUES // len(self.angles.nodes))
        parts = (X[start : start + step] for start in range(0, len(X), step))
        return np.concatenate([self.values(self.angles.evaluate(part)) for part in parts])

    def values(self, angles: AngleValues) -> np.ndarray:
        """Return the expectations at `angles`, of shape (n_rows, n_outputs)."""
        out = np.empty((self.n_outputs, angles.per_row.shape[1]))
        self._run(angles, out, False, np.empty((0, 0)), np.empty((0, 0)))
        return out.T

    def linearise(self, angles: AngleValues) -> tuple[np.ndarray, Callable[..., AngleValues]]:
        """Return the expectations, and a function from dL/d(values) to dL/d(angles)."""

        def slopes(cotangent: np.ndarray) -> AngleValues:
            # A sum for each tile, so that the result does not depend on the number of threads.
            by_tile = np.empty((-(-len(cotangent) // _ROWS), len(angles.shared)))
            by_row = np.empty_like(angles.per_row)
            self._run(angles, np.array(cotangent.T, float, order="C"), True, by_tile, by_row)
            return AngleValues(by_tile.sum(axis=0), angles.varying, by_row)

        return self.values(angles), slopes

    def _run(self, angles: AngleValues, table: np.ndarray, *backward: object) -> None:
        plan, n_angles = self.plan, len(angles.shared)
        shared, per_row = reduce_angles(angles.shared), reduce_angles(angles.per_row)
        threads = thread_count(table.shape[1] * len(plan.first) / 2)

        def sweep(thread: int) -> None:
            whole = lanes.buffer(2 * plan.n_places + 4 * n_angles)
            _sweep(plan, shared, angles.varying, per_row, table, *backward, whole, thread, threads)

        in_threads(sweep, threads)


@lru_cache(maxsize=64)
def sweep_of(program: Program, observables: Observables) -> Sweep | None:
    steps = steps_of(program)
    return None if steps is None else Sweep.of(steps, program.angles, observables)


@compiled
def _sweep(
    plan: Plan,
    shared: np.ndarray,
    varying: np.ndarray,
    per_row: np.ndarray,
    table: np.ndarray,
    backward: bool,
    by_tile: np.ndarray,
    by_row: np.ndarray,
    whole: np.ndarray,
    thread: int,
    threads: int,
) -> None:
    """Fill `table` with the values. If `backward`, read it as dL/d(values) and fill the slopes."""
    n, size, n_rows = len(shared), plan.n_places, table.shape[1]
    state, costate, rest = whole[:size], whole[size : 2 * size], whole[2 * size :]
    thetas, cos, sin, slopes = rest[:n], rest[n : 2 * n], rest[2 * n : 3 * n], rest[3 * n :]
    for angle in range(n):
        store(thetas, angle, complex(shared[angle], shared[angle]))
    for top in range(thread * _ROWS, n_rows, threads * _ROWS):
        count = min(_ROWS, n_rows - top)
        for k in range(len(varying)):
            for row in range(count):
                thetas[np.uint64(varying[k]), row] = per_row[k, np.uint64(top + row)]
        for angle in range(n):
            for row in range(_ROWS):
                cos[angle, row], sin[angle, row] = cos_and_sin(thetas[angle, row])
        _forward(plan, cos, sin, state)
        if not backward:
            for k in range(len(table)):
                for row in range(count):
                    table[k, np.uint64(top + row)] = state[1 + k, row]
            continue
        for k in range(size):
            store(costate, k, 0.0)
        for k in range(len(table)):
            for row in range(count):
                costate[1 + k, row] = table[k, np.uint64(top + row)]
        _backward(plan, cos, sin, state, costate, slopes)
        for angle in range(n):
            total = 0.0
            for row in range(_ROWS):
                total += slopes[angle, row]
            by_tile[top // _ROWS, angle] = total
        for k in range(len(varying)):
            for row in range(count):
                by_row[k, np.uint64(top + row)] = slopes[np.uint64(varying[k]), row]


@inner
def _cos_sin(
    cos: np.ndarray, sin: np.ndarray, angle: int, multiple: int
) -> tuple[complex, complex]:
    c, s = load(cos, angle), load(sin, angle)
    if multiple == 2:
        return times(c, c) - times(s, s), times(c + c, s)
    return c, s


@inner
def _forward(plan: Plan, cos: np.ndarray, sin: np.ndarray, state: np.ndarray) -> None:
    blocks, first, second, factors, size = plan
    for k in range(size):
        store(state, k, 0.0)
    store(state, 0, 1 + 1j)
    for block in range(len(blocks)):
        multiple = blocks[block, 0]
        entries = range(np.uint64(blocks[block, 2]), np.uint64(blocks[block, 3]))
        if multiple == ADD:
            for k in entries:
                store(state, second[k], load(state, second[k]) + load(state, first[k]) * factors[k])
            continue
        c, s = _cos_sin(cos, sin, blocks[block, 1], multiple)
        for k in entries:
            i, j = first[k], second[k]
            a, b = load(state, i), load(state, j)
            store(state, i, times(c, a) - times(s, b))
            store(state, j, times(s, a) + times(c, b))


@inner
def _backward(
    plan: Plan,
    cos: np.ndarray,
    sin: np.ndarray,
    state: np.ndarray,
    costate: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Fill `slopes` by running the plan in reverse.

    Only rotations need undoing: a sum wrote to a new place, so its operands are still there.
    """
    blocks, first, second, factors, _ = plan
    for angle in range(len(slopes)):
        store(slopes, angle, 0.0)
    for block in range(len(blocks) - 1, -1, -1):
        multiple = blocks[block, 0]
        entries = range(np.uint64(blocks[block, 2]), np.uint64(blocks[block, 3]))
        if multiple == ADD:
            for k in entries:
                pull = load(costate, second[k]) * factors[k]
                store(costate, first[k], load(costate, first[k]) + pull)
            continue
        angle, total = blocks[block, 1], 0j
        c, s = _cos_sin(cos, sin, angle, multiple)
        for k in entries:
            i, j = first[k], second[k]
            a, b, u, v = load(state, i), load(state, j), load(costate, i), load(costate, j)
            total += times(v, a) - times(u, b)
            store(state, i, times(c, a) + times(s, b))
            store(state, j, times(c, b) - times(s, a))
            store(costate, i, times(c, u) + times(s, v))
            store(costate, j, times(c, v) - times(s, u))
        store(slopes, angle, load(slopes, angle) + total * float(multiple))
