"""The range of inputs for which every angle of a circuit is a real number."""

from functools import lru_cache

import numpy as np

from qverdict.engine.program import Program
from qverdict.errors import DomainError

Bounds = tuple[float, float]

_RESTRICTED = {"asin", "acos", "log", "pow"}
_SIZES = (1.0, 1 / 2, 1 / np.pi, 1 / 4, 1 / 10)
_RANGES = [bounds for size in _SIZES for bounds in ((-size, size), (0.0, size), (size / 100, size))]


@lru_cache(maxsize=64)
def domain(program: Program) -> Bounds | None:
    """Return the first of `_RANGES` in which random inputs give finite angles.

    Return None if the inputs need no bounds, or if no range passes.
    """
    angles, rng = program.angles, np.random.default_rng(0)
    varying = angles.depends_on("input")
    if not any(node.op in _RESTRICTED and varying[k] for k, node in enumerate(angles.nodes)):
        return None
    points = rng.random((200, program.n_inputs))
    points = np.vstack([points, points.round(), points[:1] * 0, points[:1] * 0 + 1])

    def is_valid(low: float, high: float) -> bool:
        try:
            angles.evaluate(low + (high - low) * points, np.full(program.n_weights, 0.5))
        except DomainError:
            return False
        return True

    return None if is_valid(-30, 30) else next((b for b in _RANGES if is_valid(*b)), None)
