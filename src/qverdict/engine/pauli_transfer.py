"""Gates and errors as they act on the expectations of Pauli strings.

A string is numbered in base 4: I, X, Y and Z are 0 to 3, and the first qubit is the lowest digit.
"""

from functools import cache, reduce

import numpy as np

LETTERS = "IXYZ"
_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
# The product of Paulis a and b is i^_POWERS_OF_I[a, b] times the Pauli a xor b.
_POWERS_OF_I = np.array([[0, 0, 0, 0], [0, 0, 1, 3], [0, 3, 0, 1], [0, 1, 3, 0]])


def transfer_matrix(unitary: np.ndarray) -> np.ndarray:
    return channel_transfer_matrix(np.kron(unitary.conj(), unitary))


def channel_transfer_matrix(superoperator: np.ndarray) -> np.ndarray:
    """Return the Pauli transfer matrix of a Qiskit `SuperOp`, which acts on stacked columns."""
    basis = _basis((len(superoperator).bit_length() - 1) // 2)
    matrix = (basis.conj() @ superoperator @ basis.T).real / np.sqrt(len(basis))
    # Exact zeros and ones let a sweep skip work.
    return np.where(abs(matrix - matrix.round()) < 1e-14, matrix.round(), matrix)


@cache
def rotated_pairs(letters: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the strings a, b that exp(-iφP/2) maps to a cos φ - b sin φ and a sin φ + b cos φ."""
    strings, turns, own = np.arange(4 ** len(letters)), 1, 0
    for k, letter in enumerate(letters):
        turns = turns + _POWERS_OF_I[LETTERS.index(letter), strings >> 2 * k & 3]
        own |= LETTERS.index(letter) << 2 * k
    # d<Q>/dφ = <iPQ> if P and Q anticommute.
    second = strings[turns % 4 == 0]
    return second ^ own, second


@cache
def _basis(n_qubits: int) -> np.ndarray:
    """Return a row for each Pauli string, which holds its matrix with the columns stacked."""
    digits = np.arange(4**n_qubits)[:, None] >> 2 * np.arange(n_qubits)[::-1] & 3
    return np.array([reduce(np.kron, _PAULIS[row]).ravel("F") for row in digits])
