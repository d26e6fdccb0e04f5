"""Fit a feature map to a table: read it once, and decide how many features it gets.

A resolved feature map is the name of a built-in map or a `ParametricCircuit`. Both can be stored,
and no later step asks whether a circuit came from a file, a function or another library.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from qverdict.backends import Backend, resolve
from qverdict.backends.capacity import CHEAP_QUBITS, MPS_QUBITS, TRAINABLE_QUBITS
from qverdict.backends.protocol import Limits
from qverdict.circuits.feature_maps import FeatureMap, feature_map_circuit, named_map
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import is_function, read_file, widest_circuit
from qverdict.engine.domain import Bounds, domain
from qverdict.errors import ReductionWarning, check_count
from qverdict.estimators.open_settings import is_auto
from qverdict.preprocessing.scaling import Scaler
from qverdict.silence import warn

_SAMPLE_FEATURES = 10
"""The cost of a named map is judged from its circuit for so many features."""


@dataclass(frozen=True)
class Encoder:
    """A model's feature map, with the settings that decide its width."""

    feature_map: FeatureMap
    reps: int
    entanglement: str
    paulis: Any
    max_qubits: Any
    backend: Backend | str | None
    affordable: Callable[[ParametricCircuit, Limits], int]
    """Returns the qubits that the model can afford, for circuits like the given one."""

    def __post_init__(self) -> None:
        if not is_auto(self.max_qubits):
            check_count("max_qubits, unless 'auto',", self.max_qubits)

    @property
    def limits(self) -> Limits:
        """The back end's limits. They are read only when needed, since a device must be asked."""
        return resolve(self.backend).limits

    def resolved_params(self, n_features: int | None, limits: Limits | None) -> dict[str, Any]:
        """As `EncodingModel.resolved_params`."""
        source, capped = self.feature_map, limits is not None and is_auto(self.max_qubits)
        if named_map(source, self.entanglement):
            return {"max_qubits": self._named_qubits(limits)} if capped else {}
        if n_features is not None:
            return {"feature_map": self._read(n_features, limits or self.limits)}
        if is_function(source):
            return {"max_qubits": limits.whole} if capped and limits and limits.whole else {}
        return {"feature_map": read_file(source)}

    def n_inputs(self, n_features: int) -> int:
        """Return how many of a table's features the resolved map takes."""
        if isinstance(self.feature_map, ParametricCircuit):
            return len(self.feature_map.inputs)
        named, qubits = named_map(self.feature_map, self.entanglement), self.max_qubits
        if named is None:  # The circuit could not be resolved, and reading it again says why.
            return len(self._read(n_features, self.limits).inputs)
        check_count("reps", self.reps)
        if is_auto(qubits):
            qubits = self.limits.cap(TRAINABLE_QUBITS)  # which any circuit can afford
            if named.features_for(qubits, self.reps) < n_features:
                qubits = self._named_qubits(self.limits)
        most = max(named.features_for(int(qubits), self.reps), 1)
        return min(n_features, most, named.most_features)

    def circuit(self, n_inputs: int) -> ParametricCircuit:
        settings = self.reps, self.entanglement, self.paulis
        return feature_map_circuit(self.feature_map, n_inputs, *settings)

    def _named_qubits(self, limits: Limits | None) -> int:
        return self.affordable(self.circuit(_SAMPLE_FEATURES), limits or self.limits)

    def _read(self, n_features: int, limits: Limits) -> ParametricCircuit:
        """Call a function at the table's width, and again only if that circuit is too costly."""
        source, auto = self.feature_map, is_auto(self.max_qubits)
        width = min(n_features, MPS_QUBITS if auto else int(self.max_qubits))
        circuit = widest_circuit(source, n_features, width)
        n_qubits = circuit.program.n_qubits
        if auto and is_function(source) and n_qubits > limits.cap(CHEAP_QUBITS):
            affordable = self.affordable(circuit, limits)
            if affordable < n_qubits:
                return widest_circuit(source, n_features, min(affordable, width))
        return circuit


def bounds_of(*circuits: object) -> Bounds | None:
    """Return the range in which a resolved circuit's inputs must lie, such as ±1 for an arccos."""
    found = (domain(each.program) for each in circuits if isinstance(each, ParametricCircuit))
    return next(filter(None, found), None)


def fit_scaler(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    scaling: str | None,
    n_inputs: int,
    bounds: Bounds | None = None,
    advice: str = "",
    feature_weights: np.ndarray | None = None,
) -> Scaler:
    """Fit a model's own scaler, and warn if it has to reduce the features.

    "auto" standardises the columns, unless they lie within `bounds` already.
    """
    inside = bounds and X.shape[1] <= n_inputs and bounds[0] <= X.min() and X.max() <= bounds[1]
    kind = scaling if scaling != "auto" else None if inside else "standard"
    scaler = Scaler(kind, n_inputs, bounds if scaling else None)
    scaler.fit(X, y, sample_weight=weights, feature_weights=feature_weights)
    if scaler.components_ is not None:
        count = int(scaler.components_.any(axis=1).sum())  # Few rows span only few components.
        message = (
            f"{X.shape[1]} features were reduced to {count} principal components, since the "
            f"circuit takes no more. Raise max_qubits, or give a circuit with more inputs.{advice}"
        )
        method = "pca" if feature_weights is None else "weighted pca"
        warn(ReductionWarning(message, method, count), stacklevel=5)
    return scaler


def widest_bandwidth(X: np.ndarray, bounds: Bounds) -> float:
    """Return the largest bandwidth that keeps `X` in `bounds`.

    It is at most 1, since new rows may fill the bounds that these rows keep within.
    """
    return float(min(1.0, bounds[1] / max(abs(X).max(), 1e-300)))
