"""The two circuits of Yang, Awan and Vall-Llosera (arXiv 1909.11988), as Peterson rebuilt them."""

import numpy as np
from qiskit import QuantumCircuit


def kernel_oracle(angles: np.ndarray) -> QuantumCircuit:
    """Return the circuit in which qubit i holds the training point (cos θ_i, sin θ_i)."""
    circuit = QuantumCircuit(len(angles), name="kernel_oracle")
    for qubit, angle in enumerate(angles):
        circuit.ry(2 * angle, qubit)
    return circuit


def four_qubit_solver() -> QuantumCircuit:
    """Return the fixed HHL circuit for [[1, ½], [½, 1]] α = (1, -1). No data enters it.

    Qubits 0 and 1 hold the eigenvalue, 2 the solution and 3 the ancilla. The source's reflections
    H(θ) act on |0>, where they equal RY(4θ).
    """
    circuit = QuantumCircuit(4, name="four_qubit_solver")
    circuit.x([2, 1])
    circuit.cx(2, 0)
    circuit.x(0)
    circuit.cry(4 * np.pi / 8, 0, 3, ctrl_state=0)
    circuit.cry(4 * np.pi / 10, 0, 3)
    circuit.x(0)
    circuit.cx(2, 0)
    circuit.x(1)
    circuit.h(2)
    return circuit
