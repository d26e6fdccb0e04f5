"""Fit a table to a feature map: how many qubits it gets, and at what bandwidth."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from qverdict.backends import metered, resolve
from qverdict.circuits.feature_maps import feature_map_circuit
from qverdict.engine.mps import MPS
from qverdict.engine.program import Program
from qverdict.errors import ReductionWarning, check_count
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.preprocessing.scaling import Scaler
from qverdict.silence import warn

SHARPNESS = (1.0, 0.2, 5.0, 0.04, 25.0)
"""The kernels worth trying, likeliest first. Sharpness is -log k(x, y) for a typical pair of rows,
so one value means the same for every kernel."""

SHARPNESS_AS_GIVEN = (1.0, 25.0)
"""Fewer for unscaled inputs, which also get the literal default: bandwidth 1, or gamma 1/n."""

MPS_QUBITS = 128
"""The qubit budget of a map that is cheap as a matrix product state."""

STATEVECTOR_QUBITS = 10
"""The qubit budget of any other named map."""

_CHEAP_BOND = 8
_PROBE_ROWS = 64


def qubit_budget(kernel: QuantumKernel, max_qubits: int | str, usual: int | None = None) -> int:
    """The most features that `kernel` is to be given; `usual` overrides what the map affords."""
    if max_qubits != "auto":
        check_count("max_qubits, unless 'auto',", max_qubits)
    sample = feature_map_circuit(
        kernel.feature_map, STATEVECTOR_QUBITS, kernel.reps, kernel.entanglement, kernel.paulis
    )
    if not isinstance(kernel.feature_map, str):
        return len(sample.inputs)
    if max_qubits != "auto":
        return int(max_qubits)
    usual = usual or _affordable_qubits(sample.program)
    return min(usual, resolve(kernel.backend).max_qubits or usual)


@lru_cache(maxsize=64)
def _affordable_qubits(sample: Program) -> int:
    return MPS_QUBITS if MPS(sample).bond <= _CHEAP_BOND else STATEVECTOR_QUBITS


def fit_scaler(X: np.ndarray, weights: np.ndarray, scaling: str | None, budget: int) -> Scaler:
    """A fitted `Scaler`. Warns if it has to reduce the features to `budget`."""
    scaler = Scaler("standard" if scaling == "auto" else scaling, budget).fit(
        X, sample_weight=weights
    )
    if scaler.components_ is not None:
        warn(
            f"{X.shape[1]} features were reduced to {budget} principal components to fit the "
            "qubit budget (max_qubits).",
            ReductionWarning,
            stacklevel=4,
        )
    return scaler


def bandwidth_grid(
    kernel: QuantumKernel, X: np.ndarray, sharpness: Sequence[float], as_given: bool
) -> list[float]:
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
    exact = QuantumKernel(kernel.circuit(X.shape[1]), bandwidth=probe)
    with metered(alone=True):
        infidelity = 1 - exact(sample).mean()
    # A map that is flat at first order gets the bandwidth that gives each input unit spread.
    if infidelity < 1e-9:
        return float(np.sqrt(X.shape[1]) / spread)
    return float(probe / np.sqrt(infidelity) * sample_spread / spread)
