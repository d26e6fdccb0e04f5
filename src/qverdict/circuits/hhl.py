"""Harrow, Hassidim and Lloyd's circuit: phase estimation, a rotation, and the estimation undone."""

import numpy as np
from qiskit import QuantumCircuit, QuantumRegister
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import UCRYGate, UnitaryGate
from qiskit.synthesis import synth_qft_full
from scipy.linalg import block_diag


def hhl_circuit(
    phases: np.ndarray, eigenvectors: np.ndarray, vector: np.ndarray, amplitudes: np.ndarray
) -> QuantumCircuit:
    """Return the HHL circuit. The solution's qubits come first, then the clock and the ancilla.

    Parameters
    ----------
    phases, eigenvectors
        The spectrum of exp(2πi τ F), in turns. The controlled powers are built from it classically.
    vector
        The right-hand side, real and of unit length.
    amplitudes
        The amplitude of the ancilla's |1> for each value of the clock.
    """
    solution = QuantumRegister(len(vector).bit_length() - 1, "solution")
    clock = QuantumRegister(len(amplitudes).bit_length() - 1, "clock")
    ancilla = QuantumRegister(1, "ancilla")
    estimation = QuantumCircuit(solution, clock, ancilla)
    estimation.h(clock)
    # Taking the powers in reverse does the work of the Fourier transform's swaps.
    for power, control in enumerate(reversed(clock)):
        unitary = eigenvectors * np.exp(2j * np.pi * phases * 2**power) @ eigenvectors.T
        controlled = UnitaryGate(block_diag(np.eye(len(vector)), unitary), check_input=False)
        estimation.append(controlled, [*solution, control])
    estimation.compose(synth_qft_full(len(clock), do_swaps=False).inverse(), clock, inplace=True)

    circuit = QuantumCircuit(solution, clock, ancilla, name="hhl")
    for level, qubit in enumerate(reversed(solution)):
        halves = vector.reshape(2**level, 2, -1)
        sizes = halves[..., 0] if halves.shape[2] == 1 else np.linalg.norm(halves, axis=2)
        angles = 2 * np.arctan2(sizes[:, 1], sizes[:, 0])
        circuit.append(UCRYGate(angles.tolist()), [qubit, *solution[len(solution) - level :]])
    circuit.compose(estimation, inplace=True)
    circuit.append(UCRYGate((2 * np.arcsin(amplitudes)).tolist()), [*ancilla, *clock])
    return circuit.compose(estimation.inverse())


def with_interference(circuit: QuantumCircuit, mask: int = 0) -> QuantumCircuit:
    """Return `circuit` followed by a parameterised RY on each solution qubit, to reveal signs.

    With a `mask`, indices that differ in all of its bits are first made to differ in its lowest.
    """
    solution, turned = circuit.qregs[0], circuit.copy()
    bits = [qubit for k, qubit in enumerate(solution) if mask >> k & 1]
    for qubit in bits[1:]:
        turned.cx(bits[0], qubit)
    for turn, qubit in zip(ParameterVector("turn", len(solution)), solution, strict=True):
        turned.ry(turn, qubit)
    return turned
