"""From a circuit's measurements to class probabilities, and the cross-entropy's way back."""

from dataclasses import dataclass

import numpy as np

from qverdict.circuits.readouts import parity_observables, z_observables
from qverdict.errors import InputError
from qverdict.storable import storable

# <Z> lies within ±1. With this gain, a readout's weights and a circuit's angles are of like size.
_GAIN = 4.0
_FLOOR = 1e-9

Slopes = tuple[np.ndarray, np.ndarray]
"""The loss's derivative by the measured values, and by the readout's own weights."""


@storable("linear-readout")
@dataclass(frozen=True)
class LinearReadout:
    """A softmax of an affine function of each qubit's <Z>."""

    n_qubits: int
    n_classes: int
    penalty: float

    @property
    def size(self) -> int:
        return (self.n_qubits + 1) * self.n_classes

    @property
    def observables(self) -> np.ndarray:
        return z_observables(self.n_qubits)

    def log_probabilities(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Shape (n_classes, n_rows), in which sums over the classes are quick."""
        table = weights.reshape(self.n_classes, -1)
        logits = _GAIN * table[:, 1:] @ values.T + table[:, :1]
        logits -= logits.max(axis=0)
        return logits - np.log(np.exp(logits).sum(axis=0))

    def loss(
        self, values: np.ndarray, weights: np.ndarray, shares: np.ndarray
    ) -> tuple[float, Slopes]:
        """`shares[c, row]` is the row's share of the weight if its class is c, and else 0."""
        logs = self.log_probabilities(values, weights)
        slopes = weights.reshape(self.n_classes, -1)[:, 1:]
        by_logit = np.exp(logs) * shares.sum(axis=0) - shares
        by_slope = _GAIN * by_logit @ values + self.penalty * _GAIN**2 * slopes
        by_weight = np.column_stack([by_logit.sum(axis=1), by_slope]).ravel()
        value = self.penalty * _GAIN**2 * np.vdot(slopes, slopes) / 2 - np.vdot(shares, logs)
        return float(value), ((_GAIN * slopes.T @ by_logit).T, by_weight)


@storable("parity-readout")
@dataclass(frozen=True)
class ParityReadout:
    """A class's probability is that of its outcomes. There is nothing to train."""

    n_qubits: int
    n_classes: int

    size = 0

    def __post_init__(self) -> None:
        if self.n_classes > 2**self.n_qubits:
            raise InputError(
                f"{self.n_qubits} qubits have too few outcomes for {self.n_classes} classes. Use "
                "readout='linear'."
            )

    @property
    def observables(self) -> np.ndarray:
        return parity_observables(self.n_qubits, self.n_classes)

    def log_probabilities(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        chances = values.T.clip(_FLOOR)
        return np.log(chances / chances.sum(axis=0))

    def loss(
        self, values: np.ndarray, weights: np.ndarray, shares: np.ndarray
    ) -> tuple[float, Slopes]:
        chances = np.maximum(values.T, _FLOOR)
        return -float(np.vdot(shares, np.log(chances))), ((-shares / chances).T, weights)
