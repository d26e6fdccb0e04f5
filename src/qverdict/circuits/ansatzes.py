"""Trainable circuits: a feature map joined to an ansatz."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector

from qverdict.circuits.feature_maps import ENTANGLEMENTS, coupled_pairs
from qverdict.circuits.lowering import natural_order
from qverdict.circuits.names import INPUT_NAMES, stem
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.roles import with_roles
from qverdict.circuits.separable import without_entanglement
from qverdict.circuits.sources import FORMS, Source, is_function, read_file
from qverdict.errors import InputError, check_choice, check_count

Ansatz: TypeAlias = Source


class Start(NamedTuple):
    """A weight's first value is a normal draw."""

    mean: float = 0.0
    spread: float = 1.0
    decay: float = 0.0
    """The share of the model's L2 penalty that it bears."""


_ANY_ANGLE = Start()


class Builder:
    """A circuit under construction. Parameters are renamed, since users' names may clash."""

    def __init__(self, encoder: ParametricCircuit, circuit: QuantumCircuit | None = None) -> None:
        self.encoder, self.n = encoder, encoder.program.n_qubits
        self.circuit = QuantumCircuit(self.n) if circuit is None else circuit
        self.inputs, self.weights = ParameterVector("x", len(encoder.inputs)), ParameterVector("w")
        self.starts: list[Start] = []
        self.measured = list(range(self.n))

    def weight(self, start: Start = _ANY_ANGLE) -> Parameter:
        self.weights.resize(len(self.weights) + 1)
        self.starts.append(start)
        return self.weights[-1]

    def encode(self, values: list | None = None, qubits: list[int] | None = None) -> None:
        encoder = self.encoder
        if encoder.program.loaded_qubits and not (values or encoder.weights):
            # Qiskit takes seconds to rename thousands of parameters in one gate.
            self.inputs = encoder.inputs
            self.circuit.compose(encoder.circuit, qubits or range(self.n), inplace=True)
            return
        names = dict(zip(encoder.inputs, values or self.inputs, strict=True))
        names |= {own: self.weight() for own in encoder.weights}
        gates = encoder.circuit
        gates = gates.remove_final_measurements(inplace=False) if gates.num_clbits else gates.copy()
        gates.global_phase = 0  # Qiskit cannot give a parameter in it a name that is in use.
        renamed = gates.assign_parameters(names, strict=False)
        self.circuit.compose(renamed, qubits or range(self.n), inplace=True)

    def rotate(self, *gates: str) -> None:
        for gate in gates:
            for qubit in range(self.n):
                getattr(self.circuit, gate)(self.weight(), qubit)

    def couple(self, gate: str, entanglement: str, layer: int) -> None:
        for pair in coupled_pairs(self.n, entanglement, layer):
            getattr(self.circuit, gate)(*pair)


class Shape(NamedTuple):
    depth: int
    entanglement: str
    n_outputs: int
    """How many qubits an ansatz that pools must leave."""


class Trainable(NamedTuple):
    circuit: ParametricCircuit
    starts: tuple[Start, ...]


@dataclass(frozen=True)
class NamedAnsatz:
    build: Callable[[Builder, Shape], None]
    stays_local: bool = True
    """Each qubit's Z depends on a few neighbours, so a qubit for every feature trains well."""


def _layers(rotations: tuple[str, ...], entangler: str, b: Builder, shape: Shape) -> None:
    b.encode()
    for layer in range(shape.depth):
        b.rotate(*rotations)
        b.couple(entangler, shape.entanglement, layer)
    b.rotate(*rotations)


def _reuploading(b: Builder, shape: Shape) -> None:
    for _ in range(max(shape.depth, 1)):
        _layers(("ry", "rz"), "cz", b, shape._replace(depth=1))


def _scaled_reuploading(b: Builder, shape: Shape) -> None:
    """The offsets start near a quarter turn in all, where Z follows the features most closely.

    Few features start on a larger scale. A nearly linear start is a saddle, on which training
    would stop; with many features, their sum is curved enough.
    """
    uploads, scale = max(shape.depth, 1), max(0.5, np.pi / np.sqrt(len(b.inputs)))
    for layer in range(uploads):
        if layer:
            b.couple("cz", shape.entanglement, layer - 1)
        scales = [b.weight(Start(scale / uploads, 0.1, decay=10)) for _ in b.inputs]
        offsets = [
            b.weight(Start(np.pi / 2 if layer == uploads - 1 else 0.0, 0.3)) for _ in b.inputs
        ]
        b.encode([s * x + o for s, x, o in zip(scales, b.inputs, offsets, strict=True)])


def _strongly_entangling(b: Builder, shape: Shape) -> None:
    """General rotations, and rings of CX whose reach grows by the layer (arXiv 1804.03680)."""
    b.encode()
    for layer in range(shape.depth):
        b.rotate("rz", "ry", "rz")
        for qubit in range(b.n if b.n > 1 else 0):
            b.circuit.cx(qubit, (qubit + layer % (b.n - 1) + 1) % b.n)
    b.rotate("rz", "ry")


def _convolutional(b: Builder, shape: Shape) -> None:
    """Neighbours share one filter, and then every second qubit controls its neighbour and is left.

    After Cong, Choi and Lukin (arXiv 1810.03787). Each stage has `depth` filters.
    """
    b.encode()
    circuit, qubits = b.circuit, list(range(b.n))
    while True:
        pairs = list(pairwise(qubits))
        for _ in range(shape.depth if pairs else 0):
            w = [b.weight() for _ in range(5)]
            for i, j in pairs[::2] + pairs[1::2]:
                circuit.u(w[0], w[1], 0, i)
                circuit.u(w[2], w[3], 0, j)
                circuit.cx(i, j)
                circuit.ry(w[4], j)
                circuit.cx(j, i)
        if len(qubits) <= shape.n_outputs:
            break
        pooled, turn = pairs[::2][: len(qubits) - shape.n_outputs], b.weight()
        for kept, left in pooled:
            circuit.cry(turn, left, kept)
            qubits.remove(left)
    for qubit in qubits:
        circuit.u(b.weight(), 0, b.weight(), qubit)
    b.measured = qubits


ANSATZES = {
    "real_amplitudes": NamedAnsatz(partial(_layers, ("ry",), "cx"), stays_local=False),
    "ry_rz": NamedAnsatz(partial(_layers, ("ry", "rz"), "cz")),
    "reuploading": NamedAnsatz(_reuploading),
    "scaled_reuploading": NamedAnsatz(_scaled_reuploading),
    "strongly_entangling": NamedAnsatz(_strongly_entangling, stays_local=False),
    "convolutional": NamedAnsatz(_convolutional, stays_local=False),
}


def read_ansatz(source: Any, n_qubits: int = 0) -> QuantumCircuit | ParametricCircuit:
    """Return a user's ansatz. One with inputs named x beside its weights gets those roles."""
    circuit = _called(source, n_qubits) if is_function(source) else read_file(source)
    if isinstance(circuit, QuantumCircuit):
        are_inputs = {stem(parameter.name) in INPUT_NAMES for parameter in circuit.parameters}
        return with_roles(circuit) if are_inputs == {True, False} else circuit
    return circuit


def _called(function: Any, n_qubits: int) -> QuantumCircuit:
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


def trainable_circuit(
    encoder: ParametricCircuit,
    ansatz: str | QuantumCircuit,
    depth: int,
    entanglement: str,
    n_outputs: int = 1,
) -> Trainable:
    """Join a feature map to an ansatz. `depth` counts a named one's layers or uploads."""
    if isinstance(ansatz, QuantumCircuit):
        return whole_circuit(_with_own_ansatz(encoder, ansatz), entanglement)
    check_choice("ansatz", ansatz, ANSATZES, besides=FORMS)
    check_choice("entanglement", entanglement, ("auto", *ENTANGLEMENTS))
    check_count("depth", depth, least=0)
    pairs = "linear" if entanglement == "auto" else entanglement
    # Without entanglement nothing flows into the qubits that pooling would leave.
    kept = encoder.program.n_qubits if pairs == "none" else n_outputs
    return _named(encoder, ansatz, Shape(int(depth), pairs, kept))


def whole_circuit(circuit: ParametricCircuit, entanglement: str) -> Trainable:
    """Return a user's circuit that has both inputs and weights as the whole model."""
    chosen = without_entanglement(circuit) if entanglement == "none" else circuit
    return Trainable(chosen, (_ANY_ANGLE,) * len(circuit.weights))


@lru_cache(maxsize=64)
def _named(encoder: ParametricCircuit, name: str, shape: Shape) -> Trainable:
    b = Builder(encoder)
    ANSATZES[name].build(b, shape)
    circuit = ParametricCircuit.verbatim(b.circuit, b.inputs, b.weights, b.measured)
    return Trainable(whole_circuit(circuit, shape.entanglement).circuit, tuple(b.starts))


def _with_own_ansatz(encoder: ParametricCircuit, ansatz: QuantumCircuit) -> ParametricCircuit:
    layout, n = ansatz.layout, encoder.program.n_qubits
    starts = layout.initial_index_layout(True) if layout else list(range(ansatz.num_qubits))
    if not ansatz.parameters or len(starts) < n:
        raise InputError(
            f"The ansatz has {len(starts)} qubits and {ansatz.num_parameters} parameters. It needs "
            f"at least {n} qubits, and at least one parameter to train."
        )
    b = Builder(encoder, ansatz.copy_empty_like())  # with its layout
    b.circuit.global_phase = 0
    b.encode(qubits=starts[:n])
    names = {old: b.weight() for old in natural_order(ansatz.parameters)}
    b.circuit.compose(ansatz.assign_parameters(names), inplace=True)
    return ParametricCircuit(b.circuit, b.inputs, b.weights)
