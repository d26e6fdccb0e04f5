"""Check the engine's reading of a user's circuit against Qiskit's own simulator."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, Barrier, ControlFlowOp, Gate, Parameter
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Statevector

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.expansion import standard_name
from qverdict.circuits.lowering import lower
from qverdict.circuits.qubits import Numbering
from qverdict.engine.angles import Node
from qverdict.engine.program import Program
from qverdict.engine.statevector import Statevectors
from qverdict.errors import DomainError, InputError
from qverdict.limits import MEMORY_BUDGET

_MOST_QUBITS = 12
_MOST_GATES = 1_000
# Qiskit builds a gate's whole matrix, if the gate has one.
_MOST_QUBITS_IN_A_GATE = 6
_MOST_KINDS = 100
# The first range in which every angle is a real number of modest size is used.
_RANGES = ((-3, 3), (0.1, 0.9), (0.01, 0.1), (2, 10))
_LARGEST_ANGLE = 1e5
_TOLERANCE = 1e-6


def verify(
    source: QuantumCircuit, program: Program, parameters: Sequence[Parameter], places: Numbering
) -> None:
    """Raise `InputError` if `program` gives another state than `source` at random parameters.

    A circuit that is too large to simulate quickly, or that Qiskit cannot simulate, is checked
    through one gate of each kind. `places` gives the program's qubit for each of the source's.
    """
    kinds: dict[tuple, Any] = {}
    for gate in _gates(source, set()):
        kinds.setdefault((type(gate), gate.name, gate.num_qubits), gate)
    narrow = [gate for gate in kinds.values() if gate.num_qubits <= _MOST_QUBITS_IN_A_GATE]
    agrees = _agrees(source, program, parameters, places) if len(narrow) == len(kinds) else None
    if agrees:
        return
    for gate in narrow[:_MOST_KINDS]:
        if _agrees_alone(gate) is False:
            raise InputError(
                f"The gate '{gate.name}' acts differently in Qiskit's Statevector than its "
                "definition says, so a simulator and a device would run different circuits. "
                "Correct the gate, or call circuit.decompose() to use its definition."
            )
    if agrees is False:
        raise InputError(
            "When the circuit is expanded into basic gates, it gives another state than Qiskit's "
            "Statevector does. Call circuit.decompose() until only standard gates remain."
        )


def _gates(circuit: QuantumCircuit, seen: set[int]) -> Iterator[Any]:
    """Yield the operations that Qiskit simulates by a matrix, from within blocks and loops too."""
    names = set()
    for instruction in circuit.data:
        if instruction.is_standard_gate():
            if instruction.name not in names:
                names.add(instruction.name)
                yield instruction.operation
        elif not _is_idle(gate := instruction.operation) and not encodes_amplitudes(gate):
            if isinstance(gate, ControlFlowOp):
                for block in gate.blocks:
                    yield from _gates(block, seen)
            elif _has_own_matrix(gate):
                yield gate
            elif id(gate.definition) not in seen:
                seen.add(id(gate.definition))
                yield from _gates(gate.definition, seen)


def _has_own_matrix(gate: Any) -> bool:
    overridden = getattr(type(gate), "to_matrix", Gate.to_matrix) is not Gate.to_matrix
    return overridden or hasattr(gate, "__array__") or isinstance(gate, AnnotatedOperation)


def _is_idle(operation: Any) -> bool:
    return isinstance(operation, Barrier) or standard_name(operation) in ("measure", "delay", "id")


def _agrees_alone(gate: Any) -> bool | None:
    circuit, rng = QuantumCircuit(max(gate.num_qubits, 1)), np.random.default_rng(0)
    for qubit in circuit.qubits:
        circuit.u(*rng.uniform(0.5, 2.5, 3), qubit)
    circuit.append(gate, range(gate.num_qubits))
    parameters = list(circuit.parameters)
    places = tuple(range(circuit.num_qubits))
    return _agrees(circuit, lower(circuit, parameters), parameters, places)


def _agrees(
    source: QuantumCircuit, program: Program, parameters: Sequence[Parameter], places: Numbering
) -> bool | None:
    """Return whether the two states are equal up to a phase, or None if that cannot be tried."""
    if program.n_qubits > _MOST_QUBITS or len(program.gates) > _MOST_GATES:
        return None
    place = {qubit: k for qubit, k in zip(source.qubits, places, strict=True) if k is not None}
    steps = [each for each in source.data if not _is_idle(each.operation)]
    # A block may span qubits that none of its gates touch. Those go last, and stay at |0>.
    for qubit in (qubit for each in steps for qubit in each.qubits):
        place.setdefault(qubit, len(place))
    if len(place) > _MOST_QUBITS or any(each.clbits for each in steps):
        return None
    if (values := _trial_values(program)) is None:
        return None
    reference = QuantumCircuit(len(place))
    try:
        for each in steps:
            reference.append(each.operation, [place[qubit] for qubit in each.qubits])
        pairs = dict(zip(parameters, values, strict=True))
        with warnings.catch_warnings(action="ignore"):
            theirs = Statevector(reference.assign_parameters(pairs, strict=False)).data
    except (QiskitError, TypeError, ValueError, AttributeError):
        return None
    ours = _state(program, values)
    theirs = theirs[: len(ours)]
    phase = np.exp(1j * np.angle(np.vdot(ours, theirs)))
    return bool(np.linalg.norm(phase * ours - theirs) < _TOLERANCE)


def _state(program: Program, values: np.ndarray) -> np.ndarray:
    """Return the engine's state. Its statevector route knows no weights, so they become inputs."""
    nodes = tuple(
        Node("input", (), program.n_inputs + node.value) if node.op == "weight" else node
        for node in program.angles.nodes
    )
    angles = replace(program.angles, nodes=nodes)
    program = replace(program, n_inputs=len(values), n_weights=0, angles=angles)
    return Statevectors(program, MEMORY_BUDGET).embed(values[None])[0]


def _trial_values(program: Program) -> np.ndarray | None:
    rng, n = np.random.default_rng(0), program.n_inputs
    for low, high in _RANGES:
        values = rng.uniform(low, high, n + program.n_weights)
        try:
            angles = program.angles.evaluate(values[None, :n], values[n:])
        except DomainError:
            continue
        if abs(angles.table()).max() < _LARGEST_ANGLE:
            return values
    return None
