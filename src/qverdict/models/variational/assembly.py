"""From a variational model's parameters to its circuit, at the width that it can afford."""

from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from sklearn.base import BaseEstimator

from qverdict.backends import Backend
from qverdict.backends.protocol import Limits
from qverdict.circuits.ansatzes import (
    ANSATZES,
    Ansatz,
    Start,
    Trainable,
    read_ansatz,
    trainable_circuit,
    whole_circuit,
)
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.circuits.observables import read_observables
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.sources import check_inputs, is_circuit, is_function
from qverdict.engine.observables import Observables
from qverdict.estimators.open_settings import is_auto, is_open
from qverdict.estimators.protocol import EncodingModel
from qverdict.models.encoding import Encoder, bounds_of, widest_bandwidth
from qverdict.models.kernel.bandwidth import unit_bandwidth
from qverdict.models.kernel.fidelity import QuantumKernel

DEPTHS = (3, 6)
"""The first is what "auto" means, and a comparison tries both."""

_ROTATIONS = ("angle", "dense_angle")


@dataclass(frozen=True)
class Parts:
    circuit: ParametricCircuit
    starts: tuple[Start, ...]
    observables: Observables
    encoder: ParametricCircuit | None
    """None if the user's circuit is the whole model."""


@dataclass(eq=False, repr=False)
class Assembly(EncodingModel, BaseEstimator):
    """The parameters of a variational model that decide its circuit."""

    feature_map: FeatureMap = "angle"
    ansatz: Ansatz = "auto"
    _: KW_ONLY
    reps: int | None = None
    depth: int | str = 2
    entanglement: str = "auto"
    readout: str = "linear"
    observables: Any = None
    input_layer: str | None = None
    max_qubits: int | str = "auto"
    backend: Backend | str | None = None

    def resolved_params(
        self, n_features: int | None, limits: Limits | None = None
    ) -> dict[str, Any]:
        params, model = {}, self
        if is_circuit(self.ansatz) and not is_function(self.ansatz):
            params["ansatz"] = read_ansatz(self.ansatz)
            model = copy(self).set_params(**params)
        if isinstance(model.ansatz, ParametricCircuit):
            return params
        params |= model._encoder.resolved_params(n_features, limits)
        if n_features is not None and is_function(self.ansatz):
            encoder = copy(self).set_params(**params)._encoder
            n_qubits = encoder.circuit(encoder.n_inputs(n_features)).program.n_qubits
            params["ansatz"] = read_ansatz(self.ansatz, n_qubits)
        return params

    def _parts(self, n_features: int, n_outputs: int) -> Parts:
        """Build a resolved model's circuit. A read-out of few qubits reads `n_outputs` of them."""
        encoder = None
        if (whole := self._whole) is not None:
            if not self.input_layer:
                check_inputs(whole, n_features, or_fewer=True)
            circuit, starts = whole_circuit(whole, self.entanglement)
        else:
            encoder = self._encoder.circuit(self._encoder.n_inputs(n_features))
            circuit, starts = self._joined(encoder, n_outputs)
        if self.observables is not None:
            observables = read_observables(self.observables, circuit.numberings)
        else:
            # Without entanglement, the other qubits' features would never reach the first.
            few = self.readout == "first" and self.entanglement != "none"
            read = circuit.measured[: n_outputs if few else None]
            observables = circuit.observables or Observables.each("Z", read)
        return Parts(circuit, starts, observables, encoder)

    def _auto_bandwidth(self, parts: Parts, inputs: np.ndarray) -> float:
        if bounds := bounds_of(parts.circuit):
            return widest_bandwidth(inputs, bounds)
        if parts.encoder is None or parts.encoder.weights:
            return 1.0
        if self._learns_its_scale:
            return 1 / (float(np.sqrt(inputs.var(axis=0).mean())) or 1.0)
        return unit_bandwidth(QuantumKernel(parts.encoder), inputs)

    @property
    def _learns_its_scale(self) -> bool:
        """Whether trained weights multiply the features before they become angles."""
        ansatz = self._chosen_ansatz
        return bool(self.input_layer) or (
            isinstance(ansatz, str) and ansatz == "scaled_reuploading"
        )

    @property
    def _is_named(self) -> bool:
        """Whether the feature map and the ansatz are both built in."""
        return not (is_circuit(self.feature_map) or is_circuit(self.ansatz))

    @property
    def _whole(self) -> ParametricCircuit | None:
        """The user's circuit, if it has both inputs and weights and is thus the whole model."""
        if isinstance(self.ansatz, ParametricCircuit):
            return self.ansatz
        own = self.feature_map
        if isinstance(own, ParametricCircuit) and own.weights and is_open(self.ansatz):
            return own
        return None

    @property
    def _chosen_ansatz(self) -> Any:
        if not is_open(self.ansatz):
            return self.ansatz
        scalable = isinstance(self.feature_map, str) and self.feature_map in _ROTATIONS
        return "scaled_reuploading" if scalable and not self.input_layer else "real_amplitudes"

    @property
    def _encoder(self) -> Encoder:
        source, most = self.feature_map, self.max_qubits
        once = isinstance(source, str) and source in (*_ROTATIONS, "padded_amplitude")
        reps = self.reps if self.reps is not None else 1 if once else 2
        if is_auto(most) and isinstance(own := self.ansatz, QuantumCircuit):
            most = len(own.layout.final_index_layout()) if own.layout else own.num_qubits
        return Encoder(source, reps, self.entanglement, None, most, self.backend, self._affordable)

    def _joined(self, encoder: ParametricCircuit, n_outputs: int) -> Trainable:
        depth: Any = DEPTHS[0] if is_open(self.depth) else self.depth
        return trainable_circuit(encoder, self._chosen_ansatz, depth, self.entanglement, n_outputs)

    def _affordable(self, sample: ParametricCircuit, limits: Limits) -> int:
        name = self._chosen_ansatz
        local = isinstance(name, str) and name in ANSATZES and ANSATZES[name].stays_local
        if local and self.readout == "linear" and not self.input_layer:
            return limits.qubits_for(self._joined(sample, 1).circuit, "local_gradients")
        return limits.qubits_for(sample, "outcomes")
