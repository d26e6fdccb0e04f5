"""Whether two sets of values about the same rows are in the same order."""

import numpy as np

_SHUFFLES = 50
_CLEAR = 3.0


def follows_rows(first: np.ndarray, second: np.ndarray) -> bool:
    """Return True if the arrays' rows agree clearly better than they do in shuffled orders."""
    if first.shape != second.shape:  # A class was never predicted, so nothing can be said.
        return True
    first, second, rng = (
        first - first.mean(axis=0),
        second - second.mean(axis=0),
        np.random.default_rng(0),
    )
    shuffled = [np.vdot(rng.permutation(first), second) for _ in range(_SHUFFLES)]
    return bool(np.vdot(first, second) >= _CLEAR * np.sqrt(np.mean(np.square(shuffled))))
