"""The bandwidths that are worth trying for a feature map."""

from collections.abc import Sequence

import numpy as np

from qverdict.backends import metered
from qverdict.engine.domain import domain
from qverdict.models.kernel.budget import has_cheap_overlaps
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.projected import ProjectedKernel, state_distances
from qverdict.models.width import widest_bandwidth

SHARPNESS = (1.0, 0.2, 5.0, 0.04, 25.0)
"""The kernels worth trying, likeliest first. Sharpness is -log k(x, y) for a typical pair of rows,
so one value means the same for every kernel."""

SHARPNESS_AS_GIVEN = (1.0, 25.0)
"""Fewer for unscaled inputs, which also get the literal default: bandwidth 1, or gamma 1/n."""

_PROBE_ROWS = 64


def bandwidth_grid(
    kernel: QuantumKernel, X: np.ndarray, sharpness: Sequence[float], as_given: bool
) -> list[float]:
    if bounds := domain(kernel.circuit(X.shape[1]).program):
        return [widest_bandwidth(X, bounds) / 2**k for k in range(len(sharpness))]
    unit = unit_bandwidth(kernel, X)
    if as_given:
        return [1.0, *(unit * s**0.5 for s in SHARPNESS_AS_GIVEN[: len(sharpness) - 1])]
    return [unit * s**0.5 for s in sharpness]


def unit_bandwidth(kernel: QuantumKernel, X: np.ndarray) -> float:
    """The bandwidth of sharpness 1 on the rows of `X`; sharpness s is at √s times this.

    At small bandwidth b any smooth map has 1 - k ≈ c b², with c some fifty times larger for the
    ZZ map than for the Z map. One probe measures c, so one grid of sharpness serves every map
    and means the same for the RBF kernel.
    """
    sample = X[np.linspace(0, len(X) - 1, min(len(X), _PROBE_ROWS)).astype(int)]
    spread, sample_spread = np.sqrt(X.var(axis=0).sum()), np.sqrt(sample.var(axis=0).sum())
    if spread == 0:
        return 1.0
    probe = 1e-3 / spread
    circuit = kernel.circuit(X.shape[1])
    with metered(alone=True):
        if has_cheap_overlaps(circuit.program):
            infidelity = 1 - QuantumKernel(circuit, bandwidth=probe)(sample).mean()
        else:  # which is the same if the qubits are not entangled
            vectors = ProjectedKernel(circuit, bandwidth=probe).bloch_vectors(sample)
            infidelity = state_distances(vectors).mean() / 2
    # A map that is flat at first order gets the bandwidth that gives each input unit spread.
    if infidelity < 1e-9:
        return float(np.sqrt(X.shape[1]) / spread)
    return float(probe / np.sqrt(infidelity) * sample_spread / spread)
