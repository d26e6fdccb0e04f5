"""The smallest clock that inverts a spectrum to a tolerance.

Phase estimation reads a phase φ as k with probability sin²(π d) / (N sin(π d / N))², where
d = N φ - k. After the estimation is undone and the clock found at 0, an eigenvector is multiplied
by the mean of the ancilla's amplitudes under that distribution. So the error is known in advance.
"""

from dataclasses import dataclass

import numpy as np

from qverdict.errors import TooLargeError
from qverdict.limits import MAX_CLOCK_QUBITS

# The largest eigenvalue's reading, as a share of the highest. The room above it catches its tail.
_TOP_SHARES = (1.0, 0.875, 0.75, 0.625, 0.5)


@dataclass(frozen=True)
class Clock:
    phases: np.ndarray
    """The phase that each eigenvalue is mapped to, in turns."""
    amplitudes: np.ndarray
    """The amplitude of the ancilla's |1> for each value that the clock can read."""
    error: float
    """A bound on the relative residual, without noise."""
    gain: float
    """The amplitude that the largest eigenvalue keeps."""


def choose_clock(eigenvalues: np.ndarray, tolerance: float) -> Clock:
    """Return the smallest clock that meets `tolerance`, and among those the highest gain.

    If an eigenvalue is negative, the upper half of the clock's values are read as negative.
    """
    for n_qubits in range(2, MAX_CLOCK_QUBITS + 1):
        clocks = _candidates(eigenvalues / abs(eigenvalues).max(), 2**n_qubits)
        if good := [clock for clock in clocks if clock.error <= tolerance]:
            return max(good, key=lambda clock: clock.gain)
    condition = abs(eigenvalues).max() / abs(eigenvalues).min()
    raise TooLargeError(
        f"At condition number {condition:.3g}, a tolerance of {tolerance:g} needs more than "
        f"{MAX_CLOCK_QUBITS} clock qubits. Raise the tolerance, or add to the diagonal."
    )


def _candidates(ratios: np.ndarray, size: int) -> list[Clock]:
    signed = ratios.min() < 0
    readings = np.fft.fftfreq(size, 1 / size) if signed else np.arange(size)
    inverses = np.divide(1, readings, out=np.zeros(size), where=readings != 0)
    clocks = []
    for top in {max(1, int(share * readings.max())) for share in _TOP_SHARES}:
        distances = (ratios[:, None] * top - readings + size / 2) % size - size / 2
        probabilities = (np.sinc(distances) / np.sinc(distances / size)) ** 2
        lowest = max(1.0, abs(ratios).min() * top)
        for floor in np.unique(np.geomspace(1, lowest, 12)):
            amplitudes = (floor * inverses).clip(-1, 1)
            gains = ratios * (probabilities @ amplitudes)
            if gains.min() > 0:
                error = np.ptp(gains) / (gains.max() + gains.min())
                clocks.append(Clock(ratios * top / size, amplitudes, error, gains.mean()))
    return clocks
