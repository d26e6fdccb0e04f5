"""Circuits that start from quantum states which are given as data."""

from functools import lru_cache

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector, Qubit

from qverdict.circuits.amplitudes import StateEncoding
from qverdict.circuits.expansion import expand
from qverdict.circuits.lowering import lower
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.program import Program
from qverdict.errors import InputError


@lru_cache(maxsize=16)
def state_circuit(n_qubits: int) -> ParametricCircuit:
    """Return the feature map whose inputs are the real and imaginary parts of a state."""
    circuit, parts = QuantumCircuit(n_qubits), ParameterVector("x", 2 << n_qubits)
    circuit.append(StateEncoding(parts), circuit.qubits)
    return ParametricCircuit.verbatim(circuit, parts)


@lru_cache(maxsize=16)
def with_preparation(circuit: ParametricCircuit) -> Program:
    """Return the circuit's program, with gates to prepare any state that the CPU would load."""
    if not circuit.program.loaded_qubits:
        return circuit.program
    return lower(circuit.circuit, circuit.inputs, circuit.weights, may_load=False)


def preparing_circuit(circuit: QuantumCircuit, name: str) -> QuantumCircuit:
    """Return the circuit written out, or raise `InputError` unless it gives one definite state."""
    if circuit.parameters:
        raise InputError(
            f"{name} has free parameters, such as {circuit.parameters[0].name}, so it gives no "
            "single state. Bind them with assign_parameters."
        )
    if circuit.layout and circuit.layout.final_index_layout() != [*range(circuit.num_qubits)]:
        raise InputError(
            f"{name} was transpiled, which moved its qubits. Give it as it was before transpiling."
        )
    try:
        written = expand(circuit)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    used: set[Qubit] = set()
    for step in written.data:
        if step.name == "measure":
            raise InputError(
                f"{name} has measurements, and qverdict needs the state before them. Remove them "
                "with remove_final_measurements."
            )
        if step.name in ("reset", "initialize") and used.intersection(step.qubits):
            raise InputError(
                f"{name} has a '{step.name}' after other gates, which leaves a mixed state. Remove "
                "it, or move it to the start."
            )
        if step.name not in ("barrier", "reset"):
            used.update(step.qubits)
    return written
