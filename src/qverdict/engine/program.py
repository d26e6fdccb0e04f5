"""A circuit in the engine's own terms: six kinds of gate, and the expressions of their angles."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qverdict.engine.angles import AngleBuilder, Angles


class Kind(Enum):
    PHASE = "exp(iθ) on the basis states in which an odd number of its qubits are 1"
    RX = "exp(-iθX); θ is half of the usual rotation angle"
    RY = "exp(-iθY); θ is half of the usual rotation angle"
    H = "the Hadamard gate"
    FLIP = "X on one qubit, or CX on a control and a target"
    MATRIX = "a fixed unitary, whose first qubit is the lowest bit of its indices"


class Gate(NamedTuple):
    kind: Kind
    qubits: tuple[int, ...]
    operand: int = -1
    """The index of the gate's angle, or of its matrix."""

    @property
    def has_angle(self) -> bool:
        return self.kind in (Kind.PHASE, Kind.RX, Kind.RY)


@dataclass(frozen=True, eq=False)
class Program:
    """A unitary circuit on `n_inputs` features and `n_weights` trainable weights."""

    n_qubits: int
    n_inputs: int
    n_weights: int
    gates: tuple[Gate, ...]
    angles: Angles
    matrices: tuple[np.ndarray, ...]
    global_phase: int
    """The index of the angle that is the circuit's global phase."""
    loaded_qubits: int = 0
    """The gates start from a state of so many of the lowest qubits, and not from zeros. The first
    inputs are the real and imaginary parts of its amplitudes."""

    @cached_property
    def digest(self) -> str:
        """Return a hash of the content, which is the same for every build of one circuit."""
        sizes: tuple = (self.n_qubits, self.n_inputs, self.n_weights, self.global_phase)
        if self.loaded_qubits:
            sizes += (self.loaded_qubits,)
        gates = [(gate.kind.name, gate.qubits, gate.operand) for gate in self.gates]
        matrices = [matrix.tolist() for matrix in self.matrices]
        return hashlib.sha256(repr((sizes, gates, self.angles, matrices)).encode()).hexdigest()

    @cached_property
    def trainable(self) -> list[bool]:
        """Return, for each gate, whether its angle depends on a weight."""
        flags, outputs = self.angles.depends_on("weight"), self.angles.outputs
        return [gate.has_angle and flags[outputs[gate.operand]] for gate in self.gates]

    @cached_property
    def is_line(self) -> bool:
        """Return True if the gates couple nearest neighbours only."""
        return all(max(gate.qubits) - min(gate.qubits) <= 1 for gate in self.gates)

    def n_parameterised(self, by_inputs: bool) -> int:
        """Count the gates that depend on a weight or, with `by_inputs`, on a weight or feature."""
        return self._n_parameterised[by_inputs]

    @cached_property
    def _n_parameterised(self) -> tuple[int, int]:
        fixed = self.angles.constants
        return sum(self.trainable), sum(g.has_angle and g.operand not in fixed for g in self.gates)

    def part(self, gates: Iterable[Gate]) -> "Program":
        """Return a program of these gates alone, with only their angles and no global phase."""
        builder, gates = AngleBuilder(), list(gates)
        wanted = [self.angles.outputs[gate.operand] for gate in gates if gate.has_angle]
        angles = map(builder.output, builder.copy(self.angles, wanted))
        kept = tuple(g._replace(operand=next(angles)) if g.has_angle else g for g in gates)
        zero = builder.output(builder.leaf("constant", 0))
        return replace(self, gates=kept, angles=builder.build(), global_phase=zero)

    def split(self, marked: Iterable[bool]) -> tuple[list[Gate], list[Gate]]:
        """Return the gates that can come before every marked gate, and the other gates."""
        reached: set[int] = set()
        before, rest = [], []
        for gate, is_marked in zip(self.gates, marked, strict=True):
            if is_marked or reached.intersection(gate.qubits):
                reached.update(gate.qubits)
                rest.append(gate)
            else:
                before.append(gate)
        return before, rest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and self.digest == other.digest
