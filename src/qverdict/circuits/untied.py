"""Give every parameterised gate a parameter of its own.

A device then binds plain numbers in bulk, and the parameter-shift rule applies gate by gate, also
where one weight enters several gates or sits inside an expression.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import CircuitInstruction, Operation, Parameter

from qverdict.circuits.amplitudes import (
    StateEncoding,
    amplitude_rotations,
    encodes_amplitudes,
    encodes_state,
)
from qverdict.circuits.expansion import has_parameters, standard_name
from qverdict.circuits.expressions import Translator
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.angles import AngleBuilder, Angles, AngleValues

# Each is exp(-iθP/2) for a Pauli P, up to a phase, so df/dθ = (f(θ + π/2) - f(θ - π/2)) / 2.
_ROTATIONS = ("rx", "ry", "rz", "p")


@dataclass(frozen=True)
class Untied:
    circuit: ParametricCircuit
    """The circuit with one input for each parameterised gate, which is that gate's angle."""
    angles: Angles
    angle_of_gate: np.ndarray

    def bind(self, values: AngleValues) -> np.ndarray:
        """Return the input rows for `circuit`, of shape (n_rows, n_gates)."""
        return values.table()[self.angle_of_gate].T

    def gates_with(self, *leaves: str) -> np.ndarray:
        """Return the indices of the gates that depend on any of `leaves`: "weight" or "input"."""
        flags = np.any([self.angles.depends_on(leaf) for leaf in leaves], axis=0)
        return np.flatnonzero(flags[list(self.angles.outputs)][self.angle_of_gate])


@lru_cache(maxsize=64)
def untie(source: ParametricCircuit, keep_loading: bool = False) -> Untied:
    """With `keep_loading`, the amplitudes of a state that the simulator loads stay inputs."""
    builder = AngleBuilder()
    translator = Translator(builder, source.inputs, source.weights)
    builder.output(builder.leaf("constant", 0))  # so that even a fixed circuit has an angle
    circuit = QuantumCircuit(source.circuit.num_qubits)
    parameters: list[Parameter] = []
    angle_of_gate = []

    def own_parameter(node: int) -> Parameter:
        parameters.append(Parameter(f"t{len(parameters):05}"))
        angle_of_gate.append(builder.output(node))
        return parameters[-1]

    def add(part: QuantumCircuit, wires: list[int]) -> None:
        for instruction in part.data:
            operation, name = instruction.operation, standard_name(instruction.operation)
            qubits = [wires[part.find_bit(qubit).index] for qubit in instruction.qubits]
            if name in ("measure", "delay", "global_phase"):
                continue
            if name in _ROTATIONS and has_parameters(operation):
                angle = own_parameter(translator.node(operation.params[0]))
                circuit.append(operation.base_class(angle), qubits)
            elif keep_loading and encodes_state(operation) and source.program.loaded_qubits:
                parts = [own_parameter(translator.node(each)) for each in operation.params]
                circuit.append(StateEncoding(parts), qubits)
            elif encodes_amplitudes(operation):
                nodes = [*map(translator.node, operation.params)]
                for gate, node, target, control in amplitude_rotations(builder, nodes, qubits):
                    getattr(circuit, gate)(own_parameter(node), target)
                    if control is not None:
                        circuit.cx(control, target)
            elif _is_composite(instruction, name):
                add(operation.definition, qubits)
            elif has_parameters(operation):
                add(_as_rotations(operation), qubits)
            else:
                circuit.append(operation, qubits)

    add(source.circuit, list(range(circuit.num_qubits)))
    untied = ParametricCircuit.verbatim(circuit, parameters)
    return Untied(untied, builder.build(), np.array(angle_of_gate, dtype=int))


def _is_composite(instruction: CircuitInstruction, name: str | None) -> bool:
    """Return True for a subcircuit that has parameters or measurements in it."""
    operation = instruction.operation
    inside = instruction.clbits or has_parameters(operation)
    return name is None and inside and getattr(operation, "definition", None) is not None


def _as_rotations(operation: Operation) -> QuantumCircuit:
    alone = QuantumCircuit(operation.num_qubits)
    alone.append(operation, alone.qubits)
    basis = [*_ROTATIONS, "cx", "h", "x", "sx"]
    return transpile(alone, basis_gates=basis, optimization_level=0, qubits_initially_zero=False)
