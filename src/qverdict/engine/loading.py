"""Start a program from the states that its inputs hold, with no gates to prepare them."""

from functools import lru_cache

import numpy as np

from qverdict.engine.angles import NOT_FINITE
from qverdict.engine.frame import permutation_of
from qverdict.engine.program import Program
from qverdict.errors import DomainError


def load_states(program: Program, inputs: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with each row's state, of unit length, at the indices that the steps expect."""
    states = np.ascontiguousarray(inputs[:, : 2 << program.loaded_qubits], float).view(complex)
    lengths = np.linalg.norm(states, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise DomainError(NOT_FINITE)
    out[:] = 0
    out[:, _places(program)] = states / lengths


@lru_cache(maxsize=64)
def _places(program: Program) -> np.ndarray:
    places = np.arange(1 << program.loaded_qubits)
    for _, (*control, target), _ in permutation_of(program):
        places ^= (places >> control[0] & 1 if control else 1) << target
    return places
