"""Turn a sweep's steps into arithmetic on real numbers, leaving out what is known in advance.

The open qubits' density matrix is held as the expectations of their Pauli strings. It is the left
environment of the MPS, and since gates and errors keep the trace, no right one is needed. Each
expectation has a numbered place. A Clifford gate only renames places, tracing out forgets some, and
those that are always zero or that no observable depends on are never computed.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from qverdict.engine.pauli_transfer import LETTERS, rotated_pairs
from qverdict.engine.sweep_order import Channel, Order, Read, Rotation

ADD = 0
"""The `multiple` that marks a block of sums: add `factor` times `first` to `second`."""

_ZERO = -1


class Plan(NamedTuple):
    blocks: np.ndarray
    """Shape (n_blocks, 4): the multiple, the angle, and where its entries start and stop."""
    first: np.ndarray
    second: np.ndarray
    factors: np.ndarray
    n_places: int
    """Place 0 starts at 1 and all others at 0. Places 1 to n_outputs receive the observables."""


def plan_of(order: Order, n_outputs: int, constants: Mapping[int, float]) -> Plan:
    """Return the plan for `order`. `constants` holds the angles whose values are fixed."""
    planner = _Planner(n_outputs)
    last = {qubit: k for k, step in enumerate(order.steps) for qubit in step.qubits}
    for k, step in enumerate(order.steps):
        planner.select(step.qubits)
        if isinstance(step, Rotation):
            planner.rotate(step, constants.get(step.angle))
        elif isinstance(step, Channel):
            planner.apply(step.matrix)
        else:
            planner.read(step)
        planner.trace_out([qubit for qubit in step.qubits if last[qubit] == k])
    return planner.pruned(n_outputs)


class _Planner:
    """Tracks each Pauli string's expectation as a known scale times the number in a place."""

    def __init__(self, n_outputs: int) -> None:
        self._open: list[int] = []
        self._places, self._scales = np.zeros((1, 1), int), np.ones((1, 1))
        self._n_places = 1 + n_outputs
        self._blocks: list[tuple[int, int, np.ndarray, np.ndarray, np.ndarray]] = []

    def select(self, qubits: tuple[int, ...]) -> None:
        """Open `qubits`, and index the tables by (string on `qubits`, string on the rest)."""
        for qubit in set(qubits) - set(self._open):
            # |0> is (I + Z) / 2.
            places, zero = self._places.ravel(), np.full(self._places.size, _ZERO)
            copies, known = zero.copy(), places != _ZERO
            copies[known] = self._new_places(known.sum())
            self._blocks.append((ADD, 0, places[known], copies[known], np.ones(known.sum())))
            self._places = np.array([places, zero, zero, copies])
            self._scales = np.tile(self._scales.ravel(), (4, 1))
            self._open.insert(0, qubit)
        wanted = [*qubits[::-1], *(qubit for qubit in self._open if qubit not in qubits)]
        axes, shape = [*map(self._open.index, wanted)], (4,) * len(wanted)
        self._places, self._scales = (
            table.reshape(shape).transpose(axes).reshape(4 ** len(qubits), -1).copy()
            for table in (self._places, self._scales)
        )
        self._open = wanted

    def trace_out(self, qubits: list[int]) -> None:
        kept = tuple(0 if qubit in qubits else slice(None) for qubit in self._open)
        self._places, self._scales = (
            np.asarray(table.reshape((4,) * len(kept))[kept])
            for table in (self._places, self._scales)
        )
        self._open = [qubit for qubit in self._open if qubit not in qubits]

    def rotate(self, step: Rotation, constant: float | None) -> None:
        (a, b), places, scales = rotated_pairs(step.letters), self._places, self._scales
        quarters = np.nan if constant is None else step.multiple * constant / (np.pi / 2)
        if abs(quarters - np.round(quarters)) < 1e-14:
            for _ in range(round(quarters) % 4):
                places[a], places[b] = places[b], places[a]
                scales[a], scales[b] = -scales[b], scales[a]
            return
        pairs, signs = places[[a, b]], scales[[a, b]]
        some = (pairs != _ZERO).any(axis=0)
        empty = (pairs == _ZERO) & some
        pairs[empty], signs[empty] = self._new_places(empty.sum()), 1
        places[[a, b]], scales[[a, b]] = pairs, signs
        # With opposite signs the pair turns the other way, as it does if its members swap.
        first, second = np.where(signs[0] == signs[1], pairs, pairs[::-1])[:, some]
        self._blocks.append((step.multiple, step.angle, first, second, np.zeros(len(first))))

    def apply(self, matrix: np.ndarray) -> None:
        rows, columns = np.nonzero(matrix)
        entries = matrix[rows, columns, None]
        places, scales = self._places[columns], self._scales[columns] * entries
        is_permutation = len(set(rows)) == len(set(columns)) == len(rows) == len(matrix)
        if is_permutation and (abs(entries) == 1).all():
            self._places, self._scales = places, scales
            return
        term, other = np.nonzero(places != _ZERO)
        reached = np.zeros(self._places.shape, bool)
        reached[rows[term], other] = True
        self._places, self._scales = np.full(reached.shape, _ZERO), np.ones(reached.shape)
        self._places[reached] = self._new_places(reached.sum())
        targets = self._places[rows[term], other]
        self._blocks.append((ADD, 0, places[term, other], targets, scales[term, other]))

    def read(self, step: Read) -> None:
        output, coefficient, letters, _ = step.term
        row = sum(LETTERS.index(letter) << 2 * k for k, letter in enumerate(letters))
        if self._places[row, 0] != _ZERO:
            place, factor = self._places[row, :1].copy(), coefficient * self._scales[row, :1]
            self._blocks.append((ADD, 0, place, np.array([1 + output]), factor))

    def pruned(self, n_outputs: int) -> Plan:
        needed = np.arange(self._n_places) <= n_outputs
        kept = []
        for multiple, angle, first, second, factors in reversed(self._blocks):
            used = needed[second] if multiple == ADD else needed[first] | needed[second]
            needed[first[used]] = needed[second[used]] = True
            kept.append((multiple, angle, first[used], second[used], factors[used]))
        kept = [block for block in reversed(kept) if len(block[2])]
        ends = np.cumsum([0, *(len(block[2]) for block in kept)])
        blocks = [(*block[:2], *ends[k : k + 2]) for k, block in enumerate(kept)]
        first, second, factors = (
            np.concatenate([np.empty(0, int), *(block[k] for block in kept)]) for k in (2, 3, 4)
        )
        number = (np.cumsum(needed) - 1).astype(np.uint32)
        table = np.array(blocks, dtype=np.int64).reshape(-1, 4)
        return Plan(table, number[first], number[second], factors.astype(float), int(needed.sum()))

    def _new_places(self, count: int) -> np.ndarray:
        self._n_places += count
        return np.arange(self._n_places - count, self._n_places)
