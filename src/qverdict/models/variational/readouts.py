"""Read-out layers, which turn a circuit's expectations into predictions, a loss and a gradient."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qverdict.engine.observables import Observables
from qverdict.errors import InputError
from qverdict.storable import storable

# <Z> lies within ±1. With this gain, a readout's weights and a circuit's angles are of like size.
_GAIN = 4.0
_FLOOR = 1e-9

Slopes = tuple[np.ndarray, np.ndarray]
"""The loss's derivative by the measured values, and by the readout's own weights."""


@dataclass(frozen=True)
class _Affine:
    """An affine function of `paulis`; by default, of each qubit's Z."""

    n_qubits: int
    n_classes: int
    penalty: float
    paulis: Observables | None = None

    @property
    def size(self) -> int:
        return (len(self.observables) + 1) * self.n_classes

    @cached_property
    def observables(self) -> Observables:
        return self.paulis or Observables.each("Z", range(self.n_qubits))

    def _apply(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        table = weights.reshape(self.n_classes, -1)
        return _GAIN * table[:, 1:] @ values.T + table[:, :1]

    def _backpropagate(
        self, loss: float, by_output: np.ndarray, values: np.ndarray, weights: np.ndarray
    ) -> tuple[float, Slopes]:
        """Return the loss plus the L2 penalty, and its `Slopes`, given dL/d(outputs)."""
        slopes, by_weight = weights.reshape(self.n_classes, -1)[:, 1:], np.empty_like(weights)
        table, strength = by_weight.reshape(self.n_classes, -1), self.penalty * _GAIN**2
        table[:, 0] = by_output.sum(axis=1)
        table[:, 1:] = _GAIN * by_output @ values + strength * slopes
        value = loss + strength * np.vdot(slopes, slopes) / 2
        return float(value), ((_GAIN * slopes.T @ by_output).T, by_weight)


def class_shares(y: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a matrix whose entry [c, row] is the row's share of weight if its class is c, or 0."""
    return (y == np.arange(n_classes)[:, None]) * (weights / weights.sum())


@storable("linear-readout")
@dataclass(frozen=True)
class LinearReadout(_Affine):
    """A softmax, fitted by cross-entropy."""

    def targets(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return class_shares(y, weights, self.n_classes)

    def log_probabilities(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return log-probabilities of shape (n_classes, n_rows), which makes class sums quick."""
        logits = self._apply(values, weights)
        logits -= logits.max(axis=0)
        return logits - np.log(np.exp(logits).sum(axis=0))

    def loss(
        self, values: np.ndarray, weights: np.ndarray, shares: np.ndarray
    ) -> tuple[float, Slopes]:
        logs = self.log_probabilities(values, weights)
        by_logit = np.exp(logs) * shares.sum(axis=0) - shares
        return self._backpropagate(-np.vdot(shares, logs), by_logit, values, weights)


@storable("regression-readout")
@dataclass(frozen=True)
class RegressionReadout(_Affine):
    """One output, fitted by squared error."""

    def targets(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.array([y, weights / weights.sum()])

    def predictions(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self._apply(values, weights)[0]

    def loss(
        self, values: np.ndarray, weights: np.ndarray, targets: np.ndarray
    ) -> tuple[float, Slopes]:
        errors = self._apply(values, weights) - targets[0]
        pull = errors * targets[1]
        return self._backpropagate(np.vdot(errors, pull), 2 * pull, values, weights)


@storable("parity-readout")
@dataclass(frozen=True)
class ParityReadout:
    """Assigns each outcome to a class, and sums their probabilities. It has no weights.

    With two classes, the class is the parity of the measured bits. With more, it is the bits' value
    modulo the number of classes.
    """

    n_qubits: int
    n_classes: int
    measured: tuple[int, ...] | None = None

    size = 0

    def __post_init__(self) -> None:
        if self.n_classes > 2 ** len(self._bits):
            raise InputError(
                f"{len(self._bits)} measured qubits have too few outcomes for {self.n_classes} "
                "classes. Use readout='linear'."
            )

    @property
    def _bits(self) -> tuple[int, ...]:
        return tuple(self.measured or range(self.n_qubits))

    @property
    def observables(self) -> np.ndarray:
        outcomes = np.arange(1 << self.n_qubits)
        read = sum((outcomes >> qubit & 1) << k for k, qubit in enumerate(self._bits))
        labels = (np.bitwise_count(read) if self.n_classes == 2 else read) % self.n_classes
        return np.equal(labels, np.arange(self.n_classes)[:, None]).astype(float)

    def targets(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return class_shares(y, weights, self.n_classes)

    def log_probabilities(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        probabilities = values.T.clip(_FLOOR)
        return np.log(probabilities / probabilities.sum(axis=0))

    def loss(
        self, values: np.ndarray, weights: np.ndarray, shares: np.ndarray
    ) -> tuple[float, Slopes]:
        probabilities = np.maximum(values.T, _FLOOR)
        loss = -float(np.vdot(shares, np.log(probabilities)))
        return loss, ((-shares / probabilities).T, weights)


ReadoutLayer = LinearReadout | RegressionReadout | ParityReadout
