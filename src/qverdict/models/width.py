"""Fit a table to a feature map: how many features it gets, and in what range."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from qverdict.backends import resolve
from qverdict.backends.protocol import Limits
from qverdict.circuits.feature_maps import FeatureMap, encoding_of, feature_map_circuit
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import is_circuit, is_function, widest_circuit
from qverdict.engine.domain import Bounds
from qverdict.errors import InputError, ReductionWarning, check_count
from qverdict.preprocessing.scaling import Scaler
from qverdict.silence import warn

if TYPE_CHECKING:
    from qverdict.models.kernel.fidelity import QuantumKernel

MPS_QUBITS = 128
"""The qubit budget of a circuit that is cheap as a matrix product state."""

ALWAYS_AFFORDABLE = 8
"""Qubits that any circuit can be trained on, as statevectors."""

Affordable = Callable[[ParametricCircuit, Limits], int]
"""The qubits for "auto", from a small circuit of the same kind."""

_SAMPLE_FEATURES = 10
_UNCUT_FEATURES = 12
"""A user's function gets so many, whatever its circuit costs."""


def sized_map(
    kernel: "QuantumKernel",
    n_features: int,
    max_qubits: int | str,
    affordable: Affordable,
) -> tuple[FeatureMap, int]:
    """The kernel's map, with a user's own made into a circuit; and how many features it takes."""
    source, most = kernel.feature_map, n_features
    encoding = encoding_of(source, kernel.entanglement)
    if max_qubits != "auto":
        check_count("max_qubits, unless 'auto',", max_qubits)
    limits = resolve(kernel.backend).limits
    if encoding:
        check_count("reps", kernel.reps)
        if max_qubits == "auto":
            max_qubits = limits.cap(ALWAYS_AFFORDABLE)
            if encoding.features_for(max_qubits, kernel.reps) < n_features:
                max_qubits = auto_qubits(kernel, affordable, limits) or max_qubits
        most = max(encoding.features_for(int(max_qubits), kernel.reps), 1)
        return source, min(n_features, most, encoding.most_features)
    if is_function(source) and max_qubits != "auto":
        most = int(max_qubits)
    elif is_function(source) and n_features > limits.cap(_UNCUT_FEATURES):
        most = auto_qubits(kernel, affordable, limits) or most
    circuit = widest_circuit(source, min(n_features, most))
    return circuit, len(circuit.inputs)


def auto_qubits(kernel: "QuantumKernel", affordable: Affordable, limits: Limits) -> int | None:
    """None for a circuit that takes no other width."""
    source = kernel.feature_map
    if not is_circuit(source):
        settings = kernel.reps, kernel.entanglement, kernel.paulis
        return affordable(feature_map_circuit(source, _SAMPLE_FEATURES, *settings), limits)
    with suppress(InputError):
        if is_function(source):
            return affordable(widest_circuit(source, _SAMPLE_FEATURES), limits)
    return None


def example_of(source: FeatureMap) -> ParametricCircuit | None:
    """A user's circuit, for a look at its kind before any data is at hand."""
    with suppress(InputError):
        if is_circuit(source):
            return widest_circuit(source, 4 if is_function(source) else 10**6)
    return None


def fit_scaler(
    X: np.ndarray,
    weights: np.ndarray | None,
    scaling: str | None,
    n_inputs: int,
    bounds: Bounds | None = None,
    advice: str = "",
) -> Scaler:
    """Warns if it has to reduce the features. "auto" leaves rows that are within `bounds`."""
    inside = bounds and X.shape[1] <= n_inputs and bounds[0] <= X.min() and X.max() <= bounds[1]
    kind = scaling if scaling != "auto" else None if inside else "standard"
    scaler = Scaler(kind, n_inputs, bounds if scaling else None).fit(X, sample_weight=weights)
    if scaler.components_ is not None:
        warn(
            f"{X.shape[1]} features were reduced to {n_inputs} principal components to fit the "
            f"qubit budget (max_qubits).{advice}",
            ReductionWarning,
            stacklevel=4,
        )
    return scaler


def widest_bandwidth(X: np.ndarray, bounds: Bounds) -> float:
    """Never above 1, since new rows may fill the bounds that these keep within."""
    return float(min(1.0, bounds[1] / max(abs(X).max(), 1e-300)))
