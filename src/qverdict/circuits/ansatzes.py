"""Trainable circuits: a feature map joined to an ansatz."""

from functools import lru_cache
from typing import TypeAlias

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import n_local

from qverdict.circuits.feature_maps import ENTANGLEMENTS
from qverdict.circuits.lowering import natural_order
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.separable import without_entanglement
from qverdict.errors import InputError, check_choice, check_count

Ansatz: TypeAlias = str | QuantumCircuit | ParametricCircuit

_GATES = {
    "real_amplitudes": (["ry"], "cx"),
    "ry_rz": (["ry", "rz"], "cz"),
    "reuploading": (["ry", "rz"], "cz"),
}


def trainable_circuit(
    encoder: ParametricCircuit, ansatz: str | QuantumCircuit, depth: int, entanglement: str
) -> ParametricCircuit:
    """A named ansatz has `depth` entangling layers, with rotations before, between and after."""
    if isinstance(ansatz, QuantumCircuit):
        if not ansatz.parameters or ansatz.num_qubits < encoder.program.n_qubits:
            raise InputError(
                f"The ansatz has {ansatz.num_qubits} qubits and {ansatz.num_parameters} "
                f"parameters. It needs some, and at least {encoder.program.n_qubits} qubits."
            )
        whole = _joined(encoder, [ansatz])
        return without_entanglement(whole) if entanglement == "none" else whole
    check_choice("ansatz", ansatz, _GATES, besides="a Qiskit circuit")
    check_choice("entanglement", entanglement, ENTANGLEMENTS)
    check_count("depth", depth, least=0)
    return _named(encoder, ansatz, int(depth), entanglement)


@lru_cache(maxsize=64)
def _named(encoder: ParametricCircuit, name: str, depth: int, pairs: str) -> ParametricCircuit:
    n, (rotations, entangler) = encoder.program.n_qubits, _GATES[name]

    def layers(reps: int) -> QuantumCircuit:
        if n == 1 or pairs == "none":
            return n_local(n, rotations, [], reps=reps)
        return n_local(n, rotations, entangler, pairs, reps=reps)

    return _joined(
        encoder, [layers(1)] * max(depth, 1) if name == "reuploading" else [layers(depth)]
    )


def _joined(encoder: ParametricCircuit, blocks: list[QuantumCircuit]) -> ParametricCircuit:
    """The encoder before each block. Parameters are renamed, since users' names may clash."""
    inputs = ParameterVector("x", len(encoder.inputs))
    weights = ParameterVector("w", sum(block.num_parameters for block in blocks))
    unused = iter(weights)
    circuit = QuantumCircuit(blocks[0].num_qubits)
    for block in blocks:
        for part, names in (
            (encoder.circuit, dict(zip(encoder.inputs, inputs, strict=True))),
            (block, {old: next(unused) for old in natural_order(block.parameters)}),
        ):
            unitary = part.remove_final_measurements(inplace=False)
            renamed = unitary.assign_parameters(names, strict=False)
            circuit.compose(renamed, range(part.num_qubits), inplace=True)
    return ParametricCircuit(circuit, inputs, weights)
