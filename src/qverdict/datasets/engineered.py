"""Data that the ZZ kernel separates by construction, after Havlíček et al. (arXiv 1804.11326)."""

import numpy as np
import pandas as pd
from scipy.stats import unitary_group

from qverdict.circuits.feature_maps import feature_map_circuit
from qverdict.engine.statevector import Statevectors
from qverdict.limits import MEMORY_BUDGET

_QUBITS = 3
_ROWS_PER_CLASS = 200
_GAP = 0.3


def engineered(seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Return points in [0, 2π]³, labelled by the sign of a random observable in their ZZ state.

    The observable has eigenvalues ±1 in a Haar-random basis. Points whose expectation is within
    0.3 of zero are left out. A win here shows that the comparison can find one; it says nothing
    about natural data.
    """
    rng = np.random.default_rng(seed)
    basis = unitary_group.rvs(2**_QUBITS, random_state=rng)
    points = rng.uniform(0, 2 * np.pi, (25 * _ROWS_PER_CLASS, _QUBITS))
    states = Statevectors(feature_map_circuit("zz", _QUBITS).program, MEMORY_BUDGET).embed(points)
    expectation = abs(states @ basis) ** 2 @ np.resize([1, -1], 2**_QUBITS)
    sides = [np.flatnonzero(sign * expectation > _GAP)[:_ROWS_PER_CLASS] for sign in (1, -1)]
    rows = np.sort(np.concatenate(sides))
    X = pd.DataFrame(points[rows], columns=[f"x{k + 1}" for k in range(_QUBITS)])
    return X, pd.Series(np.where(expectation[rows] > 0, "plus", "minus"), name="label")
