"""A circuit in the engine's own terms: six kinds of gate, and the expressions of their angles."""

import hashlib
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qverdict.engine.angles import Angles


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
    """The number of the angle, or of the matrix."""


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
    """The number of the angle by which the whole state turns."""

    @cached_property
    def digest(self) -> str:
        """A hash of the content, the same for every build of one circuit."""
        sizes = (self.n_qubits, self.n_inputs, self.n_weights, self.global_phase)
        gates = [(gate.kind.name, gate.qubits, gate.operand) for gate in self.gates]
        matrices = [matrix.tolist() for matrix in self.matrices]
        return hashlib.sha256(repr((sizes, gates, self.angles, matrices)).encode()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and self.digest == other.digest
