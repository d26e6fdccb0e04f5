"""The bandwidth at which a feature map tells typical rows apart."""

import numpy as np

from qverdict.backends import metered
from qverdict.backends.capacity import has_cheap_overlaps
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.projected import ProjectedKernel, state_distances
from qverdict.stats.sampling import evenly_spaced

PROBE_ROWS = 64


def unit_bandwidth(kernel: QuantumKernel, X: np.ndarray) -> float:
    """Return the bandwidth of sharpness 1 on the rows of `X`. Sharpness s is at √s times this.

    At small bandwidth b any smooth map has 1 - k ≈ c b², with c some fifty times larger for the
    ZZ map than for the Z map. One probe measures c, so one grid of sharpness serves every map
    and means the same for the RBF kernel.
    """
    sample = X[evenly_spaced(len(X), PROBE_ROWS)]
    spread, sample_spread = np.sqrt(X.var(axis=0).sum()), np.sqrt(sample.var(axis=0).sum())
    if spread == 0:
        return 1.0
    probe = 1e-3 / spread
    circuit = kernel.circuit(X.shape[1])
    with metered(alone=True):
        if has_cheap_overlaps(circuit.program):
            infidelity = 1 - QuantumKernel(circuit, bandwidth=probe)(sample).mean()
        else:  # the distance between Bloch vectors is the same if the qubits are not entangled
            vectors = ProjectedKernel(circuit, bandwidth=probe).bloch_vectors(sample)
            infidelity = state_distances(vectors).mean() / 2
    # A map that is flat at first order gets the bandwidth that gives each input unit spread.
    if infidelity < 1e-9:
        return float(np.sqrt(X.shape[1]) / spread)
    return float(probe / np.sqrt(infidelity) * sample_spread / spread)
