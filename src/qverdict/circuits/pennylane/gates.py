"""Translate PennyLane's operations into Qiskit's gates.

An operation takes the same route whether its angles are symbols or numbers, so that the two
translations of a wide circuit can be compared gate by gate.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from qiskit import QuantumCircuit
from qiskit.circuit import Gate
from qiskit.circuit.library import MCXGate, UnitaryGate, get_standard_gate_name_mapping
from qiskit.quantum_info import Operator

from qverdict.circuits.amplitudes import AmplitudeEncoding
from qverdict.circuits.pennylane.symbols import expression, is_symbolic
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_AMPLITUDES

Steps = Iterator[tuple[Gate, list[Any]]]

_STANDARD = get_standard_gate_name_mapping()
_SAME = {
    "Hadamard": "h",
    "PauliX": "x",
    "CNOT": "cx",
    "CZ": "cz",
    "SWAP": "swap",
    "RX": "rx",
    "RY": "ry",
    "RZ": "rz",
    "PhaseShift": "p",
    "IsingXX": "rxx",
    "IsingYY": "ryy",
    "IsingZZ": "rzz",
    "CRX": "crx",
    "CRY": "cry",
    "CRZ": "crz",
    "ControlledPhaseShift": "cp",
}
_NO_EFFECT = ("Barrier", "Identity", "Snapshot", "WireCut")
_MOST_WIRES_AS_MATRIX = 10


def circuit_of(operations: Iterable[Any], wires: Sequence[Any]) -> QuantumCircuit:
    """Return the circuit, up to a global phase. Qubit k is ``wires[k]``."""
    circuit, places = QuantumCircuit(len(wires)), {wire: k for k, wire in enumerate(wires)}
    for operation in operations:
        for gate, on in _gates(operation):
            circuit.append(gate, [places[wire] for wire in on], copy=False)
    return circuit


def _gates(operation: Any) -> Steps:
    name, wires = operation.name, list(operation.wires)
    if name in _NO_EFFECT or name == "GlobalPhase":
        return
    _check_operation(operation)
    if name in _SAME:
        yield _STANDARD[_SAME[name]].base_class(*map(expression, operation.data)), wires
    elif isinstance(operation, qml.StatePrep) and (row := _real_amplitudes(operation)):
        # PennyLane's first wire is the highest bit of an index, and Qiskit's the lowest.
        yield AmplitudeEncoding(row), wires[::-1]
    elif len(wires) <= 3 and not operation.data and operation.has_matrix:
        yield _matrix(operation)
    elif isinstance(operation, qml.ops.Controlled):
        yield from _controlled(operation, [])
    elif isinstance(operation, qml.ops.Adjoint):
        yield from _inverse(_gates(operation.base))
    elif _needs_matrix(operation):
        yield _matrix(operation)
    else:
        yield from (step for part in _parts(operation) for step in _gates(part))


def _controlled(operation: Any, controls: list[Any]) -> Steps:
    """Yield the gates of an operation that acts only if all of `controls` are 1.

    PennyLane's own decompositions of such operations need the values of their angles.
    """
    name, wires = operation.name, list(operation.wires)
    if not controls and not isinstance(operation, qml.ops.Controlled):
        yield from _gates(operation)
    elif isinstance(operation, qml.ops.Controlled):
        pairs = zip(operation.control_wires, operation.control_values, strict=True)
        flips = [(_STANDARD["x"], [wire]) for wire, value in pairs if not value]
        yield from flips
        yield from _controlled(operation.base, [*controls, *operation.control_wires])
        yield from flips
    elif isinstance(operation, qml.ops.Adjoint):
        yield from _inverse(_controlled(operation.base, controls))
    elif name == "PauliX":
        yield MCXGate(len(controls)), [*controls, *wires]
    elif name in ("RY", "RZ"):
        # X reverses either rotation, so the two halves cancel unless X acts between them.
        for factor in (0.5, -0.5):
            yield from _gates(type(operation)(factor * operation.data[0], wires))
            yield MCXGate(len(controls)), [*controls, *wires]
    elif name == "GlobalPhase":
        yield from _controlled(qml.PhaseShift(-operation.data[0], controls[-1]), controls[:-1])
    elif name not in _NO_EFFECT:
        _check_operation(operation)
        for part in _parts_with_phase(operation):
            yield from _controlled(part, controls)


def _inverse(steps: Steps) -> Steps:
    return ((gate.inverse(), on) for gate, on in list(steps)[::-1])


def _parts_with_phase(operation: Any) -> list[Any]:
    """Return a decomposition that keeps the global phase, and leads to X, RY and RZ."""
    wires = operation.wires
    if operation.name == "RX":
        return [qml.RZ(np.pi / 2, wires), qml.RY(*operation.data, wires), qml.RZ(-np.pi / 2, wires)]
    if operation.name == "PhaseShift":
        return [qml.RZ(*operation.data, wires), qml.GlobalPhase(-operation.data[0] / 2)]
    if len(wires) == 1 and not operation.data and operation.has_matrix:
        return qml.ops.one_qubit_decomposition(
            operation.matrix(), wires[0], return_global_phase=True
        )
    return _parts(operation)


def _parts(operation: Any) -> list[Any]:
    if isinstance(operation, qml.ops.Evolution) and _terms_commute(operation.base):
        time = operation.data[0]
        return [
            qml.PauliRot(2 * np.real(factor) * time, "".join(word.values()), list(word))
            if word
            else qml.GlobalPhase(np.real(factor) * time)
            for word, factor in operation.base.pauli_rep.items()
        ]
    try:
        return operation.decomposition()
    except (qml.exceptions.DecompositionUndefinedError, TypeError, ValueError):
        raise InputError(
            f"PennyLane cannot decompose {operation.name} without the values of its parameters. "
            "Build it from rotations."
        ) from None


def _terms_commute(hamiltonian: Any) -> bool:
    words = list(hamiltonian.pauli_rep or ())
    return bool(words) and all(a.commutes_with(b) for k, a in enumerate(words) for b in words[:k])


def _needs_matrix(operation: Any) -> bool:
    """Return True for a fixed operation that is given by a matrix, or has nothing else."""
    if is_symbolic(operation.data) or len(operation.wires) > _MOST_WIRES_AS_MATRIX:
        return False
    if isinstance(operation, qml.ops.Evolution):
        return not _terms_commute(operation.base)
    given = isinstance(operation, qml.QubitUnitary | qml.SpecialUnitary | qml.ops.Exp)
    given = given or _is_fractional_power(operation)
    return operation.has_matrix and (given or not operation.has_decomposition)


def _matrix(operation: Any) -> tuple[Gate, list[Any]]:
    size = 1 << len(operation.wires)
    matrix = np.reshape(qml.math.to_numpy(operation.matrix()), (size, size))
    if not Operator(matrix).is_unitary():
        raise InputError(
            f"The PennyLane circuit applies {operation.name} on the wires {list(operation.wires)} "
            "as a gate, and it is not unitary. PennyLane applies every operator that is built in "
            "a circuit and not measured, so build an observable's matrix outside the circuit."
        )
    return UnitaryGate(matrix), list(operation.wires)[::-1]


def _real_amplitudes(operation: Any) -> list[Any] | None:
    """Return a prepared state's amplitudes, or None if they are fixed complex numbers."""
    if 1 << len(operation.wires) > MAX_AMPLITUDES:
        raise TooLargeError(
            f"{operation.name} on {len(operation.wires)} wires has more than {MAX_AMPLITUDES:,} "
            "amplitudes, which is the limit. Use fewer wires."
        )
    row = [expression(each) for each in np.asarray(operation.data[0]).flat]
    if len(row) != 1 << len(operation.wires):
        raise InputError(f"{operation.name} is given several states. Give it one for each row.")
    is_fixed = not is_symbolic(operation.data)
    return None if is_fixed and any(isinstance(each, complex) for each in row) else row


def _is_fractional_power(operation: Any) -> bool:
    return isinstance(operation, qml.ops.Pow) and bool(
        is_symbolic([operation.z]) or operation.z % 1
    )


def _check_operation(operation: Any) -> None:
    if _is_fractional_power(operation) and is_symbolic([*operation.data, operation.z]):
        raise InputError(
            f"The PennyLane circuit has a fractional power of {operation.base.name} that depends "
            "on an input or a weight. PennyLane takes that power of the gate's matrix, which "
            "jumps where a phase passes pi. Multiply the angle of a rotation by the exponent."
        )
    kinds = qml.operation.Channel, qml.ops.Conditional, qml.Projector
    if isinstance(operation, kinds) or "Measure" in type(operation).__name__:
        raise InputError(
            f"The PennyLane circuit has {operation.name}, and only unitary circuits can be "
            "simulated. For noise, use backend=Noisy(...)."
        )
