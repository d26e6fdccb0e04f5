"""Diagonal observables: a row of values, one for each outcome. Qubit 0 is the lowest bit."""

import numpy as np


def z_observables(n_qubits: int) -> np.ndarray:
    """Z on each qubit, of shape (n_qubits, 2^n_qubits)."""
    return 1.0 - 2 * (np.arange(1 << n_qubits) >> np.arange(n_qubits)[:, None] & 1)


def parity_observables(n_qubits: int, n_classes: int) -> np.ndarray:
    """Which outcomes count for each class, of shape (n_classes, 2^n_qubits).

    Two classes go by the parity of the outcome's bits; more, by its value modulo their number.
    """
    outcomes = np.arange(1 << n_qubits)
    labels = (np.bitwise_count(outcomes) if n_classes == 2 else outcomes) % n_classes
    return (labels == np.arange(n_classes)[:, None]).astype(float)
