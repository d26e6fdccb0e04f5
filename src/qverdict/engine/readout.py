"""Read diagonal observables from statevectors, without a table of all their outcomes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qverdict.engine.observables import Diagonal, Observables, factors_of


class DiagonalReadout(NamedTuple):
    """The factors of `factors_of`, with a row of `low` for each real and each imaginary part."""

    high: np.ndarray
    low: np.ndarray
    mixing: np.ndarray

    @staticmethod
    def of(observables: Diagonal, n_qubits: int, size: int) -> "DiagonalReadout":
        """Read states of `size` amplitudes. Those past the first 2^n_qubits count nothing."""
        if isinstance(observables, Observables):
            return _cached(observables, n_qubits, size)
        return _readout(observables, n_qubits, size)

    def values(self, states: np.ndarray) -> np.ndarray:
        """Return the expectations, of shape (n_states, n_outputs)."""
        sums = np.square(states.view(float)).reshape(-1, len(self.low)) @ self.low
        if len(self.high) > 1:
            sums = (sums.reshape(-1, *self.high.shape) * self.high).sum(axis=1)
        return sums @ self.mixing

    def costates(self, states: np.ndarray, cotangent: np.ndarray) -> np.ndarray:
        """Return each state times the observables' sum, weighted by its row of `cotangent`."""
        scaled = cotangent @ self.mixing.T
        if len(self.high) > 1:
            scaled = (scaled[:, None] * self.high).reshape(-1, len(self.mixing))
        numbers = (scaled @ self.low.T).reshape(len(states), -1)
        numbers *= states.view(float)
        return numbers.view(complex)


def _readout(observables: Diagonal, n_qubits: int, size: int) -> DiagonalReadout:
    high, low, mixing = factors_of(observables, n_qubits)
    doubled = np.zeros((2 * size // len(high), low.shape[1]))
    doubled[: 2 * len(low)] = np.repeat(low, 2, axis=0)
    return DiagonalReadout(high, doubled, mixing)


_cached = lru_cache(maxsize=16)(_readout)
