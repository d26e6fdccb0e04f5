"""Which qubits of a user's circuit count, and in what order.

A transpiled circuit is as wide as its device, and its qubits end up wherever routing left them.
"""

from typing import NamedTuple

from qiskit import ClassicalRegister, QuantumCircuit

from qverdict.circuits.amplitudes import encodes_amplitudes, own_encoding
from qverdict.errors import InputError

Numbering = tuple[int | None, ...]
"""For each qubit in the user's numbering, its index in the compact circuit, or None if idle."""

_NO_GATES = ("barrier", "delay", "id", "measure")


class Compact(NamedTuple):
    circuit: QuantumCircuit
    measured: tuple[int, ...]
    numberings: tuple[Numbering, ...]
    """Two numberings: of the qubits before transpiling, and of the circuit as it was given."""


def compact(circuit: QuantumCircuit) -> Compact:
    """Drop idle qubits and restore the order before transpiling. Routing's extra qubits go last."""
    index = {qubit: k for k, qubit in enumerate(circuit.qubits)}
    active = {index[q] for gate in circuit.data if gate.name not in _NO_GATES for q in gate.qubits}
    if not active:
        raise InputError("The circuit has no gates.")
    logical = circuit.layout.final_index_layout() if circuit.layout else list(index.values())
    order = [qubit for qubit in dict.fromkeys([*logical, *sorted(active)]) if qubit in active]
    place = {qubit: k for k, qubit in enumerate(order)}
    small = QuantumCircuit(len(order), name=circuit.name, global_phase=circuit.global_phase)
    if circuit.num_clbits:
        small.add_register(ClassicalRegister(circuit.num_clbits, "c"))
    read = {}
    for gate in circuit.data:
        qubits = [place[index[qubit]] for qubit in gate.qubits if index[qubit] in place]
        bits, operation = [circuit.find_bit(bit).index for bit in gate.clbits], gate.operation
        if gate.name == "measure":
            read[bits[0]] = qubits
        if gate.name != "barrier" and len(qubits) == len(gate.qubits):
            if encodes_amplitudes(operation):
                operation = own_encoding(operation)
            small.append(operation, qubits, bits)
    measured = dict.fromkeys(qubit for bit in sorted(read) for qubit in read[bit])
    if read and not measured:
        raise InputError("The circuit measures only qubits that no gate acts on.")
    numberings = tuple(map(place.get, logical)), tuple(map(place.get, index.values()))
    in_use = (qubit for qubit in numberings[0] if qubit is not None)
    return Compact(small, tuple(measured or in_use), numberings)
