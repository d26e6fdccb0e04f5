"""Lower a Qiskit circuit, once, to the engine's `Program`."""

import re
from collections.abc import Iterable, Sequence
from math import pi

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Barrier, Operation, Parameter
from qiskit.circuit.library import Initialize

from qverdict.circuits.amplitudes import amplitude_rotations, encodes_amplitudes, encodes_state
from qverdict.circuits.expansion import (
    EVOLUTION,
    expand,
    has_parameters,
    is_expanded,
    not_unitary,
    standard_name,
)
from qverdict.circuits.expressions import Translator
from qverdict.engine.angles import AngleBuilder
from qverdict.engine.fusion import fold_parities
from qverdict.engine.program import Gate, Kind, Program
from qverdict.errors import InputError

_FIXED_PHASES = {"z": pi, "s": pi / 2, "sdg": -pi / 2, "t": pi / 4, "tdg": -pi / 4}


def lower(
    circuit: QuantumCircuit,
    inputs: Sequence[Parameter],
    weights: Sequence[Parameter] = (),
    may_load: bool = True,
) -> Program:
    """Return the `Program` of a unitary circuit. Barriers, delays and final measures are skipped.

    If it `may_load`, a program starts from a state that its first inputs hold, without any gates.

    Raises
    ------
    InputError
        For a reset, a mid-circuit measurement, control flow, or a gate with no known action.
    """
    unnamed = set(circuit.parameters) - {*inputs, *weights}
    if unnamed:
        names = ", ".join(parameter.name for parameter in natural_order(unnamed))
        raise InputError(
            f"The parameters {names} are neither inputs nor weights. Bind them to numbers, or add "
            "them to the inputs or the weights of the ParametricCircuit."
        )
    lowering = _Lowering(inputs, weights, may_load)
    lowering.add_circuit(circuit, tuple(range(circuit.num_qubits)))
    global_phase = lowering.angles.output(lowering.global_phase)
    return Program(
        n_qubits=circuit.num_qubits,
        n_inputs=len(inputs),
        n_weights=len(weights),
        gates=tuple(fold_parities(lowering.gates)),
        angles=lowering.angles.build(),
        matrices=tuple(lowering.matrices),
        global_phase=global_phase,
        loaded_qubits=lowering.loaded_qubits,
    )


def natural_order(parameters: Iterable[Parameter]) -> list[Parameter]:
    """Return the parameters sorted by name, with x2 before x10, where Qiskit has x10 first."""

    def key(parameter: Parameter) -> list[str | int]:
        parts = re.split(r"(\d+)", parameter.name)
        return [int(part) if k % 2 else part for k, part in enumerate(parts)]

    return sorted(parameters, key=lambda parameter: (key(parameter), parameter.name))


class _Lowering:
    def __init__(
        self, inputs: Sequence[Parameter], weights: Sequence[Parameter], may_load: bool
    ) -> None:
        self.loaded_qubits, self._loadable = 0, list(inputs) if may_load else []
        self.angles = AngleBuilder()
        self.gates: list[Gate] = []
        self.matrices: list[np.ndarray] = []
        self.global_phase = self.angles.leaf("constant", 0)
        self._node = Translator(self.angles, inputs, weights).node
        self._measured: set[int] = set()

    def add_circuit(self, circuit: QuantumCircuit, wires: tuple[int, ...]) -> None:
        circuit = circuit if is_expanded(circuit) else expand(circuit)
        if circuit.global_phase != 0:
            self._add_global_phase(self._node(circuit.global_phase))
        wire_of = dict(zip(circuit.qubits, wires, strict=True))
        for instruction in circuit.data:
            qubits = tuple(wire_of[qubit] for qubit in instruction.qubits)
            self._add(instruction.operation, qubits)

    def _add(self, operation: Operation, qubits: tuple[int, ...]) -> None:
        name = standard_name(operation)
        if name in ("id", "delay") or isinstance(operation, Barrier):
            return
        if name == "measure":
            self._measured.update(qubits)
            return
        if name == "reset" or isinstance(operation, Initialize):
            raise not_unitary(operation.name, qubits[0])
        if measured := self._measured.intersection(qubits):
            raise InputError(
                f"The circuit has a mid-circuit 'measure' on qubit {min(measured)}: "
                f"'{operation.name}' follows it. Only unitary circuits can be simulated; remove "
                "the measurement or move it to the end."
            )
        if not (name and self._add_primitive(name, operation, qubits)):
            self._add_composite(operation, qubits)

    def _add_primitive(self, name: str, operation: Operation, qubits: tuple[int, ...]) -> bool:
        """Add a standard gate if the engine has a fast form of it. Return whether it has."""
        if name in ("h", "x", "cx"):
            self.gates.append(Gate(Kind.H if name == "h" else Kind.FLIP, qubits))
        elif name == "swap":
            self.gates += [Gate(Kind.FLIP, pair) for pair in (qubits, qubits[::-1], qubits)]
        elif name in ("rx", "ry"):
            self._rotate(Kind[name.upper()], qubits, self._node(operation.params[0]), 0.5)
        elif name in ("p", "rz", "rzz"):
            theta = self._node(operation.params[0])
            self._rotate(Kind.PHASE, qubits, theta)
            if name != "p":
                self._add_global_phase(self.angles.scaled(theta, -0.5))
        elif name in _FIXED_PHASES:
            self._rotate(Kind.PHASE, qubits, self._node(_FIXED_PHASES[name]))
        elif name in ("cz", "cp"):
            # For bits, ab = (a + b - (a xor b)) / 2.
            theta = self._node(operation.params[0] if name == "cp" else pi)
            for part, factor in ((qubits[:1], 0.5), (qubits[1:], 0.5), (qubits, -0.5)):
                self._rotate(Kind.PHASE, part, theta, factor)
        elif name == "u" and has_parameters(operation):
            theta, phi, lam = (self._node(angle) for angle in operation.params)
            self._rotate(Kind.PHASE, qubits, lam)
            self._rotate(Kind.RY, qubits, theta, 0.5)
            self._rotate(Kind.PHASE, qubits, phi)
        elif name == "global_phase":
            self._add_global_phase(self._node(operation.params[0]))
        else:
            return False
        return True

    def _add_composite(self, operation: Operation, qubits: tuple[int, ...]) -> None:
        if encodes_amplitudes(operation):
            self._add_amplitudes(operation, qubits)
        elif operation.name == EVOLUTION or (
            standard_name(operation) and (has_parameters(operation) or len(qubits) > 3)
        ):
            self.add_circuit(operation.definition, qubits)
        else:
            self._add_matrix(operation.to_matrix(), qubits)

    def _add_amplitudes(self, operation: Operation, qubits: tuple[int, ...]) -> None:
        used = {*range(self.loaded_qubits), *(q for gate in self.gates for q in gate.qubits)}
        if used.intersection(qubits):
            raise InputError(
                "An amplitude encoding must be the first gate on its qubits, so it cannot be "
                "repeated or re-uploaded."
            )
        is_lowest = encodes_state(operation) and qubits == tuple(range(len(qubits)))
        if is_lowest and operation.params == self._loadable[: len(operation.params)]:
            self.loaded_qubits = len(qubits)
            return
        nodes = [*map(self._node, operation.params)]
        for gate, node, target, control in amplitude_rotations(self.angles, nodes, qubits):
            kind, factor = (Kind.RY, 0.5) if gate == "ry" else (Kind.PHASE, 1)
            self._rotate(kind, (target,), node, factor)
            if control is not None:
                self.gates.append(Gate(Kind.FLIP, (control, target)))

    def _add_matrix(self, matrix: np.ndarray, qubits: tuple[int, ...]) -> None:
        self.gates.append(Gate(Kind.MATRIX, qubits, len(self.matrices)))
        self.matrices.append(np.array(matrix, dtype=complex))

    def _rotate(self, kind: Kind, qubits: tuple[int, ...], node: int, factor: float = 1) -> None:
        angle = self.angles.output(self.angles.scaled(node, factor))
        self.gates.append(Gate(kind, tuple(sorted(qubits)), angle))

    def _add_global_phase(self, node: int) -> None:
        self.global_phase = self.angles.apply("add", self.global_phase, node)
