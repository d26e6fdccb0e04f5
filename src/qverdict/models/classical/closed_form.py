"""The closed form of an amplitude encoding's fidelity kernel, which needs no circuit."""

from itertools import product
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from qverdict.preprocessing.scaling import unit_rows

_MOST_COPIES = 8
_PROBE_ROWS = 12


class SquaredCosineKernel(BaseEstimator):
    """(x·y)² for rows of unit length, to the power of the number of `copies` of the state.

    Each row is first extended by the constant `padding`.
    """

    def __init__(self, padding: float = 0.0, copies: int = 1) -> None:
        self.padding = padding
        self.copies = copies

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        left, right = (
            np.pad(rows, [(0, 0), (0, 1)], constant_values=self.padding) for rows in (X, Y)
        )
        return (unit_rows(left) @ unit_rows(right).T) ** (2 * self.copies)


def closed_form(kernel: Any, inputs: np.ndarray) -> SquaredCosineKernel | None:
    """Return the formula that gives an exact quantum kernel's values on `inputs`, if one does.

    The formula takes the inputs times the bandwidth. It is found by comparing values, so it serves
    a user's own amplitude encoding too.
    """
    rows = np.random.default_rng(0).permutation(inputs)[:_PROBE_ROWS]
    gram, scaled = kernel(rows), rows * kernel.bandwidth
    forms = (SquaredCosineKernel(*each) for each in product((0.0, 1.0), range(1, _MOST_COPIES + 1)))
    matches = (form for form in forms if np.allclose(form(scaled, scaled), gram, 1e-7, 1e-10))
    # A kernel that is the same for all these rows would match by accident.
    return next(matches, None) if np.ptp(gram) > 1e-6 else None
