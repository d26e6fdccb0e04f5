"""A quick first look at hundreds of circuits, by the marginal likelihood of their kernels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from qverdict.backends import Exact
from qverdict.backends.protocol import Prepared
from qverdict.circuits.feature_maps import FEATURE_MAPS
from qverdict.models.kernel.encodings import Encoding, encodings
from qverdict.models.kernel.projected import state_distances
from qverdict.stats.kernels import decayed, evidence

_SHARPNESS = 2.5
_BANDWIDTHS_OF_ANGLES = (1.0, 0.5)
_PROBE_ROWS = 16
_PROBE_BANDWIDTH = 0.004


@dataclass(frozen=True)
class Screen:
    """One circuit, ready to run on the exact simulator in single precision."""

    encoding: Encoding
    n_inputs: int
    run: Prepared
    unit: float
    """The bandwidth of sharpness 1, for inputs of unit variance."""

    def evidence(self, X: np.ndarray, outputs: np.ndarray, are_angles: bool) -> dict[str, float]:
        """Return the `evidence` for the fidelity and the projected kernel of the rows."""
        unit = self.unit / (np.sqrt(X.var(axis=0).mean()) or 1.0)
        bandwidths = _BANDWIDTHS_OF_ANGLES if are_angles else (unit * _SHARPNESS**0.5,)
        fidelity, projected = [], []
        for bandwidth in bandwidths:
            fidelity.append(evidence(self.run.overlaps(bandwidth * X), outputs))
            distances = state_distances(self.run.bloch_vectors(bandwidth * X), single=True)
            gram = decayed(distances, 1 / max(float(distances.mean()), 1e-6), out=distances)
            projected.append(evidence(gram, outputs))
        return {"fidelity": max(fidelity), "projected": max(projected)}


@lru_cache(maxsize=4)
def screens(n_features: int, n_qubits: int, entanglement: str, most: int) -> list[Screen]:
    """Return up to `most` circuits of at most `n_qubits`. A comparison's splits share them."""
    return list(islice(_distinct(n_features, n_qubits, entanglement), most))


def _distinct(n_features: int, n_qubits: int, entanglement: str) -> Iterator[Screen]:
    """Skip a circuit that ignores its inputs, or whose two kernels are those of an earlier one."""
    seen = np.empty((0, 2 * _PROBE_ROWS))
    for encoding in encodings(entanglement):
        named = FEATURE_MAPS[encoding.feature_map]
        n_inputs = min(n_features, named.features_for(n_qubits, encoding.reps))
        if not n_inputs:
            continue
        run = Exact().single_precision.prepare(encoding.circuit(n_inputs))
        rows = np.random.default_rng(0).normal(size=(_PROBE_ROWS, n_inputs))
        spread = rows * np.geomspace(0.02, 1, _PROBE_ROWS)[:, None]
        mark = np.append(run.overlaps(spread)[0], state_distances(run.bloch_vectors(spread))[0])
        if mark[:_PROBE_ROWS].min() > 1 - 1e-4 or (abs(seen - mark).max(axis=1) < 1e-4).any():
            continue
        seen = np.vstack([seen, mark])
        # As in `unit_bandwidth`, but from made-up rows, so that it is measured only once.
        infidelity = 1 - float(run.overlaps(_PROBE_BANDWIDTH * rows).mean(dtype=float))
        unit = _PROBE_BANDWIDTH / np.sqrt(infidelity) if infidelity > 2e-6 else 1.0
        yield Screen(encoding, n_inputs, run, unit)
