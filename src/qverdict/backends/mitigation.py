"""Undo some of a device's errors after the fact.

A qubit's confusion matrix is 2 x 2. Entry (i, j) is the probability of reading i in state j.
"""

from collections.abc import Iterable

import numpy as np

from qverdict.errors import DeviceError, InputError

MITIGATIONS = ("readout", "depolarising")


def chosen_mitigations(mitigation: str | Iterable[str]) -> tuple[str, ...]:
    chosen = {mitigation} if isinstance(mitigation, str) else set(mitigation)
    if unknown := chosen - set(MITIGATIONS):
        raise InputError(f"There is no mitigation {min(unknown)!r}. Choose from: {MITIGATIONS}.")
    return tuple(name for name in MITIGATIONS if name in chosen)


def per_qubit(matrices: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Apply a 2 x 2 matrix for each qubit to rows of shape (2^n_qubits,)."""
    for qubit, matrix in enumerate(matrices):
        shares = (matrix @ shares.reshape(-1, 2, 1 << qubit)).reshape(shares.shape)
    return shares


def inverse_confusions(confusions: np.ndarray) -> np.ndarray:
    if (np.linalg.det(confusions) < 0.05).any():
        raise DeviceError("A qubit's readout is little better than a coin. It cannot be mitigated.")
    return np.linalg.inv(confusions)


def without_depolarising(
    gram: np.ndarray, left: np.ndarray, right: np.ndarray, n_qubits: int
) -> np.ndarray:
    """Correct overlaps by each row's measured overlap with itself, which should be 1.

    If row i's half of the circuit keeps its state with chance s_i and otherwise scrambles it, the
    device reads s_i s_j k + (1 - s_i s_j) / 2^n (Hubregtsen et al., arXiv 2105.02276).
    """
    floor = 0.5**n_qubits
    # A row with next to no signal left would only have its noise magnified.
    survivals = (np.sqrt(((own - floor) / (1 - floor)).clip(0.01)) for own in (left, right))
    return floor + (gram - floor) / np.outer(*survivals)
