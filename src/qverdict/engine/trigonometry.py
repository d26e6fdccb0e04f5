"""A cosine and a sine with no branch and no call, so that a loop over them vectorises."""

from math import factorial

import numpy as np

from qverdict.engine.parallel import inner

_LARGEST = 2.0**20
# π in two parts. The first has 26 bits, so its multiples are exact.
_PI_HIGH = float(np.round(np.pi * 2**24) / 2**24)
_PI_LOW = np.pi - _PI_HIGH + float(np.sin(np.pi))
_COSINE = tuple((-1) ** k / factorial(2 * k) for k in range(10, -1, -1))
_SINE = tuple((-1) ** k / factorial(2 * k + 1) for k in range(10, -1, -1))


def reduce_angles(angles: np.ndarray) -> np.ndarray:
    """Return equivalent angles that are small enough for `cos_and_sin`."""
    if angles.size and max(angles.max(), -angles.min()) > _LARGEST:
        return np.arctan2(np.sin(angles), np.cos(angles))
    return angles


@inner
def cos_and_sin(angle: float) -> tuple[float, float]:
    """Return cos and sin to 1e-15, by Taylor series around the nearest multiple of π."""
    turns = np.floor(angle * (1 / np.pi) + 0.5)
    rest = angle - turns * _PI_HIGH - turns * _PI_LOW
    square, cosine, sine = rest * rest, 0.0, 0.0
    for k in range(len(_SINE)):
        cosine, sine = cosine * square + _COSINE[k], sine * square + _SINE[k]
    sign = 1 - 2 * (turns - 2 * np.floor(turns / 2))
    return sign * cosine, sign * sine * rest
