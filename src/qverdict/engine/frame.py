"""Rewrite a program as real rotations and phases on the indices of its final state.

X and CX gates only permute the basis states, so no amplitude is moved for them. Every amplitude
stays at the index that it has in the end. Before that, a qubit's value is the parity of some bits
of the index (its *z mask*), and flipping the qubit flips some bits of the index (its *x mask*).

A *phasor* is exp(iθ). Gates read their phasors from numbered *slots*: first one slot for each angle
of the program, then the `CONSTANTS`, and then four slots for each run of merged gates.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from qverdict.engine.program import Gate, Kind, Program

ONE = 1 << 62
"""A bit that counts as set in every index. A z mask has it when an X gate inverts the qubit."""

CONSTANTS = np.pi * np.array([0, 0.25, 0.5, -0.5])
_ZERO, _EIGHTH_TURN, _QUARTER_TURN, _QUARTER_TURN_BACK = range(len(CONSTANTS))
_X = np.array([[0, 1], [1, 0]])


class Action(IntEnum):
    PHASE = 0
    """Multiply by the phasor where the z mask has odd parity."""
    OPEN = 1
    """Multiply by cos θ where the parity is even, and by sin θ where it is odd. On a state of
    all ones, that prepares a qubit as RY does from 0."""
    ROTATE = 2
    """Apply exp(-iθY)."""
    MATRIX = 3


_ACTIONS = {Kind.PHASE: Action.PHASE, Kind.RY: Action.ROTATE, Kind.MATRIX: Action.MATRIX}


class Step(NamedTuple):
    """A gate in terms of masks. A matrix has a pair of masks for each of its qubits."""

    action: Action
    xs: tuple[int, ...]
    zs: tuple[int, ...]
    operand: int
    """The slot of the phasor, or the number of the matrix."""


@dataclass(frozen=True)
class Frame:
    steps: list[Step]
    runs: list[list[tuple[Action, int]]]
    """Runs of gates on one qubit, each of which is merged into a rotation between two phases."""
    matrices: list[np.ndarray]

    def inverse(self) -> "Frame":
        """Return the steps that undo these, up to a global phase.

        Letting 0 and 1 trade places negates the angle of a rotation or a phase.
        """
        steps = [
            step._replace(operand=step.operand + len(self.matrices))
            if step.action is Action.MATRIX
            else step._replace(zs=(step.zs[0] ^ ONE,))
            for step in reversed(self.steps)
            if step.zs != (ONE,)
        ]
        return Frame(steps, self.runs, [*self.matrices, *(m.conj().T for m in self.matrices)])


def in_final_frame(program: Program, from_zero: bool, differentiated: frozenset[int]) -> Frame:
    """Return the steps of `program`. No gate whose angle is `differentiated` is merged.

    With `from_zero`, the steps start from a state of all ones, and include the global phase.
    """
    merger, n_qubits = _Merger(program, differentiated), program.n_qubits
    gates = list(merger.merged(program.gates))
    xs, zs = [1 << q for q in range(n_qubits)], [1 << q for q in range(n_qubits)]
    steps = [Step(Action.PHASE, (), (ONE,), program.global_phase)] if from_zero else []
    for action, qubits, operand in reversed([*merger.opened(gates)] if from_zero else gates):
        if action is Kind.FLIP and len(qubits) == 1:
            zs[qubits[0]] ^= ONE
        elif action is Kind.FLIP:
            control, target = qubits
            xs[control] ^= xs[target]
            zs[target] ^= zs[control]
        elif action in (Action.PHASE, Action.OPEN):
            mask = 0 if qubits else ONE
            for qubit in qubits:
                mask ^= zs[qubit]
            steps.append(Step(action, (), (mask,), operand))
        else:
            own_xs, own_zs = (tuple(masks[qubit] for qubit in qubits) for masks in (xs, zs))
            steps.append(Step(Action(action.value), own_xs, own_zs, operand))
    return Frame(steps[::-1], merger.runs, [*program.matrices, _X])


def permutation_of(program: Program) -> list[Gate]:
    """Return the X and CX gates that take a state to the indices at which the steps expect it."""
    merged = _Merger(program, frozenset()).merged(program.gates)
    return [Gate(Kind.FLIP, qubits) for action, qubits, _ in merged if action is Kind.FLIP]


_Simple = tuple[Action | Kind, tuple[int, ...], int]
"""A gate whose kind is an `Action` or `Kind.FLIP`. A phase on no qubits is a global phase."""


class _Merger:
    """Turns gates into phases, real rotations, flips and matrices, and merges one-qubit runs."""

    def __init__(self, program: Program, differentiated: frozenset[int]) -> None:
        self._program, self._differentiated = program, differentiated
        self._first_constant = len(program.angles.outputs)
        self.runs: list[list[tuple[Action, int]]] = []

    def merged(self, gates: Iterable[Gate]) -> Iterator[_Simple]:
        waiting: dict[int, list[_Simple]] = defaultdict(list)
        for gate in gates:
            if self._can_merge(gate):
                waiting[gate.qubits[0]] += self._simple(gate)
                continue
            for qubit in gate.qubits:
                yield from self._merge(waiting.pop(qubit, []))
            yield from self._simple(gate)
        for run in waiting.values():
            yield from self._merge(run)

    def opened(self, gates: Iterable[_Simple]) -> Iterator[_Simple]:
        """Give each qubit an opening step, which replaces a first rotation if there is one."""
        at_zero = set(range(self._program.n_qubits))

        def open_at_zero(qubits: Iterable[int]) -> Iterator[_Simple]:
            for qubit in sorted(at_zero.intersection(qubits)):
                at_zero.remove(qubit)
                yield Action.OPEN, (qubit,), self._first_constant + _ZERO

        for action, qubits, operand in gates:
            if action is Action.ROTATE and qubits[0] in at_zero:
                at_zero.remove(qubits[0])
                yield Action.OPEN, qubits, operand
            elif not (action is Action.PHASE and qubits and at_zero.issuperset(qubits)):
                yield from open_at_zero(qubits)
                yield action, qubits, operand
        yield from open_at_zero(range(self._program.n_qubits))

    def _can_merge(self, gate: Gate) -> bool:
        if len(gate.qubits) > 1 or (gate.has_angle and gate.operand in self._differentiated):
            return False
        if gate.kind is not Kind.MATRIX:
            return True
        matrix = self._program.matrices[gate.operand]
        return abs(matrix @ matrix.conj().T - np.eye(2)).max() < 1e-14

    def _simple(self, gate: Gate) -> list[_Simple]:
        (kind, qubits, operand), constant = gate, self._first_constant
        if kind is Kind.RX:
            return [
                (Action.PHASE, qubits, constant + _QUARTER_TURN),
                (Action.ROTATE, qubits, operand),
                (Action.PHASE, qubits, constant + _QUARTER_TURN_BACK),
            ]
        if kind is Kind.H:
            return [(Action.ROTATE, qubits, constant + _EIGHTH_TURN), (Kind.FLIP, qubits, -1)]
        return [(_ACTIONS.get(kind, kind), qubits, operand)]

    def _merge(self, run: list[_Simple]) -> list[_Simple]:
        """Return a run as it is if it has at most one rotation, or else as its Euler angles."""
        actions = [action for action, _, _ in run]
        if Action.MATRIX not in actions and actions.count(Action.ROTATE) <= 1:
            return run
        slot, qubits = self._first_constant + len(CONSTANTS) + 4 * len(self.runs), run[0][1]
        flip = Action.MATRIX, len(self._program.matrices)
        self.runs.append([(a, k) if isinstance(a, Action) else flip for a, _, k in run])
        return [
            (Action.PHASE, qubits, slot),
            (Action.ROTATE, qubits, slot + 1),
            (Action.PHASE, qubits, slot + 2),
            (Action.PHASE, (), slot + 3),
        ]
