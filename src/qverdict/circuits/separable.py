"""A circuit without its entangling gates."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression
from qiskit.circuit.library import RYGate, RZGate

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.expansion import EVOLUTION, standard_name
from qverdict.circuits.parametric import ParametricCircuit

Step = tuple[Any, tuple[int, ...]]


def enters_only_by_entangling(circuit: ParametricCircuit) -> bool:
    """Return True if some feature enters through entangling gates alone, as amplitudes do."""
    steps = _steps_of(circuit)
    dropped = _entangling(steps, circuit.circuit.num_qubits)
    every, kept = (
        {p for k in places for angle in steps[k][0].params for p in _parameters(angle)}
        for places in (range(len(steps)), set(range(len(steps))) - dropped)
    )
    return bool((every - kept) & set(circuit.inputs))


@lru_cache(maxsize=64)
def without_entanglement(circuit: ParametricCircuit) -> ParametricCircuit:
    """Return the circuit without its entangling gates, with the same inputs and weights.

    Amplitudes on several qubits become angles, dealt out to the same qubits. That is another
    encoding, so it never serves as a control.
    """
    steps, plain = _steps_of(circuit), QuantumCircuit(circuit.circuit.num_qubits)
    if not (dropped := _entangling(steps, plain.num_qubits)):
        return circuit
    for k, (gate, at) in enumerate(steps):
        if k not in dropped:
            plain.append(gate, at)
        elif encodes_amplitudes(gate):
            for n, angle in enumerate(gate.params):
                plain.append((RYGate, RZGate)[n // len(at) % 2](angle), [at[n % len(at)]])
    return circuit.with_gates(plain)


def _entangling(steps: list[Step], n_qubits: int) -> set[int]:
    """Return the positions of the entangling gates.

    CX, a phase on its target and the same CX are one gate, a ZZ rotation, and go together. So the
    ZZ map becomes the Z map.
    """
    dropped = {
        k for k, (gate, at) in enumerate(steps) if len(at) > 1 and standard_name(gate) != "swap"
    }
    on_wire: list[list[int]] = [[] for _ in range(n_qubits)]
    for k, (gate, at) in enumerate(steps):
        if standard_name(gate) == "cx" and on_wire[at[0]] and len(on_wire[at[1]]) > 1:
            first, middle = on_wire[at[1]][-2:]
            opens = standard_name(steps[first][0]) == "cx" and steps[first][1] == at
            if (
                opens
                and on_wire[at[0]][-1] == first
                and standard_name(steps[middle][0]) in ("p", "rz")
            ):
                dropped.add(middle)
        for qubit in at:
            on_wire[qubit].append(k)
    return dropped


def _parameters(angle: object) -> set[Parameter]:
    return angle.parameters if isinstance(angle, ParameterExpression) else set()


def _steps_of(circuit: ParametricCircuit) -> list[Step]:
    return list(_steps(circuit.circuit, tuple(range(circuit.circuit.num_qubits))))


def _steps(circuit: QuantumCircuit, wires: tuple[int, ...]) -> Iterator[Step]:
    """Yield each gate with its qubits. Blocks are opened, since they may hold one-qubit gates."""
    for instruction in circuit.data:
        gate, at = (
            instruction.operation,
            tuple(wires[circuit.find_bit(q).index] for q in instruction.qubits),
        )
        if gate.name in ("barrier", "measure") or not at:
            continue
        # The one-qubit gates in the synthesis of a matrix mean nothing by themselves.
        is_matrix = gate.name in ("unitary", EVOLUTION)
        is_block = len(at) > 1 and not standard_name(gate) and not is_matrix
        inner = getattr(gate, "definition", None) if is_block else None
        if inner is not None and not encodes_amplitudes(gate):
            yield from _steps(inner, at)
        else:
            yield gate, at
