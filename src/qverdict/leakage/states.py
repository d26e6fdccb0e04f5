"""Quantum states that repeat another, up to a global phase and rounding or a little noise."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom

from qverdict.leakage.geometry import nearest

_PROBES = 8
_NEIGHBOURS = 20
_ROUNDING = 3e-7
"""States of single precision that were equal are closer than this."""
_GAPS = (5, 20, 100, 1_000)
_FALSE_ALARMS = 1e-4


def find_repeated_states(states: np.ndarray) -> np.ndarray | None:
    """Return codes that are equal for near-copies, or None if there are none.

    A state's family is its first few neighbours, if the next one is many times as far. Along a
    sweep of one parameter, states are close and such gaps occur by chance. Families are therefore
    near-copies only if they are far more common than among random points on a line.
    """
    distinct, codes = np.unique(states, axis=0, return_inverse=True)
    if (n := len(distinct)) < 3:
        return None
    probes = np.random.default_rng(0).normal(size=(states.shape[1], 2 * _PROBES)).view(complex)
    # These overlaps have no phase, and differ by about as much as the states do.
    points = abs(distinct @ probes) / _PROBES**0.5
    distances, near = nearest(points, np.arange(n), max(min(_NEIGHBOURS, n // 6), 2))
    linked = distances < _ROUNDING
    for gap in _GAPS:
        is_last = distances[:, :-1] * gap < distances[:, 1:]
        # On a line, a gap follows the kth neighbour with probability gap^-k. Most come in pairs.
        if is_last.any(axis=1).sum() > 2 * binom.isf(_FALSE_ALARMS, n // 2, 1 / (gap - 1)):
            linked[:, :-1] |= is_last[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
            break
    links = coo_array((np.ones(linked.sum()), (linked.nonzero()[0], near[linked])), (n, n))
    count, families = connected_components(links, directed=False)
    return families[codes.ravel()] if count < n else None
