"""Amplitude encoding: n qubits hold 2^n real or complex numbers, scaled to unit length."""

from collections.abc import Iterator, Sequence

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Operation, ParameterExpression

from qverdict.engine.angles import AngleBuilder

# The second name is that of the gate in Qiskit Machine Learning's raw_feature_vector.
_NAMES = ("amplitude_encoding", "ParameterizedInitialize")
_STATE = "state"

Rotation = tuple[str, int, int, int | None]
"""A gate "ry" or "rz", its angle's node, its target, and the control of a CX that follows it."""


class AmplitudeEncoding(Gate):
    """Takes |0...0> to its parameters' direction. It has a definition once they are bound."""

    def __init__(self, amplitudes: Sequence[ParameterExpression | float]) -> None:
        super().__init__(_NAMES[0], len(amplitudes).bit_length() - 1, list(amplitudes))

    def _define(self) -> None:
        if not self.is_parameterized():
            circuit = QuantumCircuit(self.num_qubits)
            circuit.prepare_state(self._amplitudes(), normalize=True)
            self.definition = circuit

    def _amplitudes(self) -> np.ndarray:
        return np.array(self.params, dtype=float)


class StateEncoding(AmplitudeEncoding):
    """The same for complex amplitudes. Its parameters are real and imaginary parts in turn."""

    def __init__(self, parts: Sequence[ParameterExpression | float]) -> None:
        Gate.__init__(self, _STATE, len(parts).bit_length() - 2, list(parts))

    def _amplitudes(self) -> np.ndarray:
        return super()._amplitudes().view(complex)


def encodes_amplitudes(operation: Operation) -> bool:
    """Return True for an amplitude encoding, by name, since QPY does not keep a gate's class."""
    is_real = operation.name in _NAMES and len(operation.params) == 1 << operation.num_qubits
    return is_real or encodes_state(operation)


def encodes_state(operation: Operation) -> bool:
    """Return True for an encoding of complex amplitudes."""
    return operation.name == _STATE and len(operation.params) == 2 << operation.num_qubits


def own_encoding(operation: Operation) -> AmplitudeEncoding:
    """Return qverdict's gate for an amplitude encoding of any class."""
    return (StateEncoding if encodes_state(operation) else AmplitudeEncoding)(operation.params)


def amplitude_rotations(
    builder: AngleBuilder, values: Sequence[int], qubits: Sequence[int]
) -> Iterator[Rotation]:
    """Yield the rotations of Möttönen and others' circuit (arXiv quant-ph/0407010).

    `values` are nodes of `builder`: one for each real amplitude, or two for each complex one.
    """

    def paired(function: str, nodes: Sequence[int]) -> list[int]:
        """Apply the function to the second and the first of each pair of nodes."""
        return [builder.apply(function, nodes[k + 1], nodes[k]) for k in range(0, len(nodes), 2)]

    levels = [list(values)]
    while len(nodes := levels[0]) > 1:
        norms = [builder.apply("hypot", *nodes[k : k + 2]) for k in range(0, len(nodes), 2)]
        levels.insert(0, norms)
    # A row of zeros has no direction. Dividing by its length makes that an error.
    levels[1] = [builder.apply("div", node, levels[0][0]) for node in levels[1]]
    for depth, nodes in enumerate(levels[1 : len(qubits) + 1]):
        yield from _multiplexed(builder, "ry", paired("atan2", nodes), 2, qubits[-1 - depth :])
    if len(values) > 1 << len(qubits):
        sums = paired("atan2", values)  # of the phases, over the qubits that are done
        for done in range(len(qubits)):
            yield from _multiplexed(builder, "rz", paired("sub", sums), 0.5**done, qubits[done:])
            sums = paired("add", sums)


def _multiplexed(
    builder: AngleBuilder, gate: str, angles: list[int], factor: float, qubits: Sequence[int]
) -> Iterator[Rotation]:
    """Turn the first qubit by `factor` times the angle that the other qubits' value selects."""
    target, *controls = qubits
    for bit in (1 << k for k in range(len(controls))):  # a Walsh transform
        angles = [
            builder.apply("sub" if k & bit else "add", angles[k & ~bit], angles[k | bit])
            for k in range(len(angles))
        ]
    codes = [k ^ k >> 1 for k in range(len(angles))]
    for code, following in zip(codes, [*codes[1:], 0], strict=True):
        control = controls[(code ^ following).bit_length() - 1] if controls else None
        yield gate, builder.scaled(angles[code], factor / len(angles)), target, control
