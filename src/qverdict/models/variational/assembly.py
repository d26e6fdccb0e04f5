"""From a variational model's settings to its circuit, at the width that it can afford."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from qiskit import QuantumCircuit

from qverdict.backends.protocol import Limits
from qverdict.circuits.ansatzes import (
    ANSATZES,
    Ansatz,
    Start,
    Trainable,
    trainable_circuit,
    whole_circuit,
)
from qverdict.circuits.feature_maps import FeatureMap, feature_map_circuit
from qverdict.circuits.files import is_circuit_file, read_circuit_file
from qverdict.circuits.observables import read_observables
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.roles import INPUT_NAMES, stem, with_roles
from qverdict.circuits.sources import check_inputs, is_circuit, is_function
from qverdict.engine.domain import domain
from qverdict.engine.observables import Observables
from qverdict.errors import InputError
from qverdict.models.kernel.bandwidth import unit_bandwidth
from qverdict.models.kernel.budget import sweeps_cheaply
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.open_settings import is_open
from qverdict.models.width import (
    ALWAYS_AFFORDABLE,
    MPS_QUBITS,
    auto_qubits,
    sized_map,
    widest_bandwidth,
)

DEPTHS = (3, 6)
"""The first is what "auto" means, and a comparison tries both."""

_ROTATIONS = ("angle", "dense_angle")


@dataclass(frozen=True)
class Parts:
    circuit: ParametricCircuit
    starts: tuple[Start, ...]
    observables: Observables
    source: ParametricCircuit
    """The encoder; or, if `is_whole`, the user's circuit with its own inputs and weights."""
    is_whole: bool


@dataclass(frozen=True)
class Assembly:
    feature_map: FeatureMap
    ansatz: Ansatz
    reps: int | None
    depth: int | str
    entanglement: str
    readout: str
    observables: Any
    input_layer: str | None
    max_qubits: int | str
    backend: Any
    n_outputs: int
    """How many qubits a read-out of few needs."""

    SETTINGS: ClassVar[list[str]]

    def parts(self, n_features: int) -> Parts:
        ansatz = self._ansatz()
        if isinstance(ansatz, ParametricCircuit):
            if not self.input_layer:
                check_inputs(ansatz, n_features, or_fewer=True)
            return self._parts(whole_circuit(ansatz, self.entanglement), ansatz, True)
        own = isinstance(ansatz, QuantumCircuit) and self.max_qubits == "auto"
        most = _logical_width(ansatz) if own else self.max_qubits
        kernel = self._kernel()
        source, n_inputs = sized_map(kernel, n_features, most, self._affordable)
        if isinstance(source, ParametricCircuit) and source.weights and is_open(self.ansatz):
            return self._parts(whole_circuit(source, self.entanglement), source, True)
        encoder = feature_map_circuit(source, n_inputs, kernel.reps, kernel.entanglement)
        if is_function(ansatz):
            ansatz = _made(ansatz, encoder.program.n_qubits)
        return self._parts(self._joined(encoder, ansatz), encoder, False)

    def bandwidth(self, parts: Parts, inputs: np.ndarray) -> float:
        spread = float(np.sqrt(inputs.var(axis=0).mean())) or 1.0
        if bounds := domain(parts.circuit.program):
            return widest_bandwidth(inputs, bounds)
        if parts.is_whole or parts.source.weights:
            return 1.0
        if self.input_layer or self._named == "scaled_reuploading":
            return 1 / spread
        return unit_bandwidth(QuantumKernel(parts.source), inputs)

    def auto_qubits(self, limits: Limits) -> int | None:
        fixed = is_circuit(self.ansatz) and not is_function(self.ansatz)
        return None if fixed else auto_qubits(self._kernel(), self._affordable, limits)

    @property
    def _named(self) -> Any:
        if not is_open(self.ansatz):
            return self.ansatz
        scalable = isinstance(self.feature_map, str) and self.feature_map in _ROTATIONS
        return "scaled_reuploading" if scalable and not self.input_layer else "real_amplitudes"

    def _kernel(self) -> QuantumKernel:
        once = isinstance(self.feature_map, str) and self.feature_map in (
            *_ROTATIONS,
            "padded_amplitude",
        )
        reps = self.reps if self.reps is not None else 1 if once else 2
        return QuantumKernel(self.feature_map, reps, self.entanglement, backend=self.backend)

    def _ansatz(self) -> Any:
        """A circuit with inputs among its parameters is the whole model."""
        ansatz = read_circuit_file(self._named) if is_circuit_file(self._named) else self._named
        if isinstance(ansatz, QuantumCircuit):
            takes = {stem(parameter.name) in INPUT_NAMES for parameter in ansatz.parameters}
            return with_roles(ansatz, 0) if takes == {True, False} else ansatz
        return ansatz

    def _joined(self, encoder: ParametricCircuit, ansatz: Any) -> Trainable:
        depth: Any = DEPTHS[0] if is_open(self.depth) else self.depth
        return trainable_circuit(encoder, ansatz, depth, self.entanglement, self.n_outputs)

    def _affordable(self, sample: ParametricCircuit, limits: Limits) -> int:
        name = self._named
        local = isinstance(name, str) and name in ANSATZES and ANSATZES[name].stays_local
        if local and self.readout == "linear" and not self.input_layer:
            whole = (
                sample
                if sample.weights and is_open(self.ansatz)
                else self._joined(sample, name).circuit
            )
            if sweeps_cheaply(whole.program):
                return limits.cap(MPS_QUBITS, local=whole.program.is_line)
        return limits.cap(ALWAYS_AFFORDABLE)

    def _parts(self, trainable: Trainable, source: ParametricCircuit, is_whole: bool) -> Parts:
        circuit = trainable.circuit
        if self.observables is not None:
            observables = read_observables(self.observables, circuit.numberings)
        else:
            # Without entanglement, the other qubits' features would never reach the first.
            few = self.readout == "first" and self.entanglement != "none"
            read = circuit.measured[: self.n_outputs if few else None]
            observables = circuit.observables or Observables.each("Z", read)
        return Parts(circuit, trainable.starts, observables, source, is_whole)


Assembly.SETTINGS = [field.name for field in fields(Assembly)][:-1]


def _logical_width(circuit: QuantumCircuit) -> int:
    return len(circuit.layout.final_index_layout()) if circuit.layout else circuit.num_qubits


def _made(function: Any, n_qubits: int) -> QuantumCircuit:
    advice = (
        "An ansatz that is a function must turn a number of qubits into a Qiskit circuit. For a "
        "QNode, give ParametricCircuit.from_pennylane(qnode, n_inputs, weight_shapes)."
    )
    try:
        circuit = function(n_qubits)
    except Exception as error:
        raise InputError(f"{advice} This one raised {type(error).__name__}: {error}.") from error
    if not isinstance(circuit, QuantumCircuit):
        raise InputError(advice)
    return circuit
