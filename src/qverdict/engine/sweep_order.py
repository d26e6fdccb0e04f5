"""The order in which a sweep takes a circuit's gates, so that few qubits are open at once.

A qubit is *open* from its first gate to its last use. A shallow circuit on a line makes its matrix
product state (MPS) site by site: each qubit can be finished, read and traced out while only the
next few have been touched. The *window* is the most that are ever open.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qverdict.engine.observables import Observables, Term
from qverdict.engine.pauli_transfer import transfer_matrix
from qverdict.engine.program import Kind, Program

_H = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
_FLIPS = {1: np.eye(2)[::-1], 2: np.eye(4)[[0, 3, 2, 1]]}
_MAX_QUBITS_AS_MATRIX = 4


class Rotation(NamedTuple):
    """exp(-iφP/2) for the Pauli string P, where φ is `multiple` times an angle."""

    qubits: tuple[int, ...]
    letters: str
    angle: int
    multiple: int = 1


class Channel(NamedTuple):
    """A fixed gate or an error, as its Pauli transfer matrix."""

    qubits: tuple[int, ...]
    matrix: np.ndarray


class Read(NamedTuple):
    qubits: tuple[int, ...]
    term: Term


Step = Rotation | Channel | Read


@dataclass(frozen=True)
class Order:
    steps: list[Step]
    """The steps that some observable depends on. The rest are left out."""
    window: int


def steps_of(program: Program) -> list[Step] | None:
    """Return the gates as steps, or None if a fixed gate is too wide for a transfer matrix."""
    if any(len(matrix) > 2**_MAX_QUBITS_AS_MATRIX for matrix in program.matrices):
        return None
    matrices, steps = [transfer_matrix(matrix) for matrix in program.matrices], list[Step]()
    hadamard, flips = transfer_matrix(_H), {n: transfer_matrix(m) for n, m in _FLIPS.items()}
    for kind, qubits, operand in program.gates:
        if kind is Kind.PHASE:
            steps.append(Rotation(qubits, "Z" * len(qubits), operand))
        elif kind in (Kind.RX, Kind.RY):
            steps.append(Rotation(qubits, kind.name[1], operand, 2))
        elif kind is Kind.MATRIX:
            steps.append(Channel(qubits, matrices[operand]))
        else:
            steps.append(Channel(qubits, hadamard if kind is Kind.H else flips[len(qubits)]))
    return steps


def best_order(steps: Sequence[Step], observables: Observables) -> Order:
    """Return the order with the smaller window: from the first qubit, or from the last."""
    reads = sorted((Read(term[3], term) for term in observables.terms), key=lambda r: r.qubits)
    every = [*steps, *reads]
    before, last = _dependencies(every), range(len(steps), len(every))
    orders = (
        [every[k] for k in _depth_first(before, ends)] for ends in (last, list(reversed(last)))
    )
    return min((Order(order, _window(order)) for order in orders), key=lambda order: order.window)


def _dependencies(steps: Sequence[Step]) -> list[list[int]]:
    """Return the steps that must directly precede each step. Phases commute, and so do reads."""
    runs: dict[int, tuple[str | None, list[int], list[int]]] = {}
    before = []
    for k, step in enumerate(steps):
        is_phase = isinstance(step, Rotation) and set(step.letters) == {"Z"}
        kind, needed = "read" if isinstance(step, Read) else "phase" if is_phase else None, []
        for qubit in step.qubits:
            last_kind, earlier, run = runs.get(qubit, (None, [], []))
            if kind is None or kind != last_kind:
                earlier, run = run, []
            run.append(k)
            runs[qubit] = kind, earlier, run
            needed += earlier
        before.append(needed)
    return before


def _depth_first(before: Sequence[Sequence[int]], ends: Sequence[int]) -> Iterator[int]:
    seen, stack = set(), [(-1, iter(ends))]
    while stack:
        if (k := next((k for k in stack[-1][1] if k not in seen), None)) is not None:
            seen.add(k)
            stack.append((k, iter(before[k])))
        elif (done := stack.pop()[0]) >= 0:
            yield done


def _window(order: Sequence[Step]) -> int:
    last = {qubit: k for k, step in enumerate(order) for qubit in step.qubits}
    most, held = 0, set[int]()
    for k, step in enumerate(order):
        held.update(step.qubits)
        most = max(most, len(held))
        held -= {qubit for qubit in step.qubits if last[qubit] == k}
    return most
