"""The smallest clock that inverts a spectrum to a tolerance.

Phase estimation reads a phase φ as k with probability sin²(π d) / (N sin(π d / N))², where
d = N φ - k. After the estimation is undone and the clock found at 0, an eigenvector is multiplied
by the mean of the ancilla's amplitudes under that distribution. So the error is known in advance.
"""

from dataclasses import dataclass

import numpy as np

from qverdict.errors import TooLargeError
from qverdict.limits import MAX_CLOCK_QUBITS

# How far round the dial the largest eigenvalue may go. Room beyond it catches its tail.
_REACHES = (1.0, 0.875, 0.75, 0.625, 0.5)


@dataclass(frozen=True)
class Clock:
    phases: np.ndarray
    """Each eigenvalue, in turns."""
    amplitudes: np.ndarray
    """Of the ancilla, for each reading."""
    error: float
    """A bound on the relative residual, without noise."""
    gain: float
    """The amplitude that the largest eigenvalue keeps."""


def choose_clock(eigenvalues: np.ndarray, tolerance: float) -> Clock:
    """With a negative eigenvalue, the upper half of the dial reads as negative."""
    for n_qubits in range(2, MAX_CLOCK_QUBITS + 1):
        clocks = _clocks(eigenvalues / abs(eigenvalues).max(), 2**n_qubits)
        if good := [clock for clock in clocks if clock.error <= tolerance]:
            return max(good, key=lambda clock: clock.gain)
    condition = abs(eigenvalues).max() / abs(eigenvalues).min()
    raise TooLargeError(
        f"At condition number {condition:.3g}, a tolerance of {tolerance:g} needs more than "
        f"{MAX_CLOCK_QUBITS} clock qubits. Raise the tolerance, or add to the diagonal."
    )


def _clocks(ratios: np.ndarray, size: int) -> list[Clock]:
    signed = ratios.min() < 0
    readings = np.fft.fftfreq(size, 1 / size) if signed else np.arange(size)
    inverses = np.divide(1, readings, out=np.zeros(size), where=readings != 0)
    clocks = []
    for top in {max(1, int(reach * readings.max())) for reach in _REACHES}:
        distances = (ratios[:, None] * top - readings + size / 2) % size - size / 2
        chances = (np.sinc(distances) / np.sinc(distances / size)) ** 2
        lowest = max(1.0, abs(ratios).min() * top)
        for floor in np.unique(np.geomspace(1, lowest, 12)):
            amplitudes = (floor * inverses).clip(-1, 1)
            gains = ratios * (chances @ amplitudes)
            if gains.min() > 0:
                error = np.ptp(gains) / (gains.max() + gains.min())
                clocks.append(Clock(ratios * top / size, amplitudes, error, gains.mean()))
    return clocks
