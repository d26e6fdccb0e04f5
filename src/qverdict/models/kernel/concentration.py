"""Recognise a kernel that gives nearly every pair of rows the same value."""

import numpy as np
from numpy.typing import ArrayLike

from qverdict.stats.kernels import off_diagonal

_ROWS = 500
_UNRELATED = 0.1
_FLAT = 1e-3


def concentration(gram: np.ndarray) -> str | None:
    """Return what `gram` is close to: "identity", "constant", or None if it is neither."""
    if len(gram) < 10:
        return None
    step = -(-len(gram) // _ROWS)
    others = off_diagonal(gram[::step, ::step])
    if np.median(others.max(axis=1)) < _UNRELATED:
        return "identity"
    return "constant" if others.std() < _FLAT else None


def describe_concentration(kind: str, bandwidth: ArrayLike) -> str:
    setting = f"bandwidth {np.asarray(bandwidth).mean():.3g}"
    if kind == "identity":
        return (
            f"At {setting} the kernel is near the identity: each row looks unrelated to all "
            "others, so a model memorises its training rows and guesses on new ones. Lower the "
            "bandwidth, or use bandwidth='auto'."
        )
    return (
        f"At {setting} the kernel is near constant: all rows look alike, and a device could not "
        "resolve the differences. Raise the bandwidth, or use bandwidth='auto'."
    )
