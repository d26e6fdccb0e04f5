"""A circuit without its entangling gates."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit.library import RYGate, RZGate

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.lowering import standard_name
from qverdict.circuits.parametric import ParametricCircuit

Step = tuple[Any, tuple[int, ...]]


@lru_cache(maxsize=64)
def without_entanglement(circuit: ParametricCircuit) -> ParametricCircuit:
    """The same inputs and weights; `circuit` itself if it has no entangling gate.

    CX, a phase on its target and the same CX are one gate, a ZZ rotation, and go together. So the
    ZZ map becomes the Z map. Amplitudes become angles, dealt out to the same qubits.
    """
    n_qubits = circuit.circuit.num_qubits
    steps = list(_steps(circuit.circuit, tuple(range(n_qubits))))
    dropped = {
        k for k, (gate, at) in enumerate(steps) if len(at) > 1 and standard_name(gate) != "swap"
    }
    if not dropped and not any(encodes_amplitudes(g.operation) for g in circuit.circuit.data):
        return circuit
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
    plain = QuantumCircuit(n_qubits)
    for k, step in enumerate(steps):
        if k not in dropped:
            plain.append(*step)
    return circuit.with_gates(plain)


def _steps(circuit: QuantumCircuit, wires: tuple[int, ...]) -> Iterator[Step]:
    """Blocks are opened, since they may hold one-qubit gates too."""
    for instruction in circuit.data:
        gate, at = (
            instruction.operation,
            tuple(wires[circuit.find_bit(q).index] for q in instruction.qubits),
        )
        if gate.name in ("barrier", "measure") or not at:
            continue
        if encodes_amplitudes(gate):
            for k, angle in enumerate(gate.params):
                yield (RYGate, RZGate)[k // len(at) % 2](angle), (at[k % len(at)],)
            continue
        is_block = len(at) > 1 and not standard_name(gate) and gate.name != "unitary"
        if is_block and (inner := getattr(gate, "definition", None)) is not None:
            yield from _steps(inner, at)
        else:
            yield gate, at
