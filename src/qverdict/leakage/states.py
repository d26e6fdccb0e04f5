"""Quantum states that repeat another, up to a global phase and rounding."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

_DISTANCE = 2e-5
_PROBES = 8


def find_equal_states(states: np.ndarray) -> np.ndarray | None:
    """Return codes that are equal for states that differ by no more than rounding, or None.

    States that are merely close, as along a sweep of a parameter, are no copies.
    """
    distinct, codes = np.unique(states, axis=0, return_inverse=True)
    probes = np.random.default_rng(0).normal(size=(states.shape[1], 2 * _PROBES)).view(complex)
    # These overlaps have no phase, and differ by about as much as the states do.
    tree = KDTree(abs(distinct @ probes) / _PROBES**0.5)
    distances, near = tree.query(tree.data, 5, distance_upper_bound=_DISTANCE)
    rows, places = np.nonzero(np.isfinite(distances))
    links = coo_array((np.ones(len(rows)), (rows, near[rows, places])), [len(distinct)] * 2)
    count, families = connected_components(links, directed=False)
    return families[codes.ravel()] if count < len(distinct) else None
