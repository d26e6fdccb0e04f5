"""Amplitude encoding: n qubits hold 2^n real numbers, scaled to unit length."""

from collections.abc import Iterator, Sequence

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Operation, ParameterExpression

from qverdict.engine.angles import AngleBuilder

# The second name is that of the gate in Qiskit Machine Learning's raw_feature_vector.
_NAMES = ("amplitude_encoding", "ParameterizedInitialize")


class AmplitudeEncoding(Gate):
    """Takes |0...0> to its parameters' direction. It has a definition once they are bound."""

    def __init__(self, amplitudes: Sequence[ParameterExpression | float]) -> None:
        super().__init__(_NAMES[0], len(amplitudes).bit_length() - 1, list(amplitudes))

    def _define(self) -> None:
        if not self.is_parameterized():
            circuit = QuantumCircuit(self.num_qubits)
            circuit.prepare_state(np.array(self.params, dtype=float), normalize=True)
            self.definition = circuit


def encodes_amplitudes(operation: Operation) -> bool:
    """Return True for an amplitude encoding, by name, since QPY does not keep a gate's class."""
    return operation.name in _NAMES and len(operation.params) == 1 << operation.num_qubits


def amplitude_rotations(
    builder: AngleBuilder, amplitudes: Sequence[int], qubits: Sequence[int]
) -> Iterator[tuple[int, int, int | None]]:
    """Yield (angle node, target, control) for each RY of Möttönen and others' circuit.

    A CX follows each RY whose control is not None. `amplitudes` are nodes of `builder`. The method
    is in arXiv quant-ph/0407010.
    """
    levels = [list(amplitudes)]
    while len(nodes := levels[0]) > 1:
        norms = [builder.apply("hypot", *nodes[k : k + 2]) for k in range(0, len(nodes), 2)]
        levels.insert(0, norms)
    # A row of zeros has no direction. Dividing by its length makes that an error.
    levels[1] = [builder.apply("div", node, levels[0][0]) for node in levels[1]]
    for depth, nodes in enumerate(levels[1:]):
        halves = [builder.apply("atan2", nodes[k + 1], nodes[k]) for k in range(0, len(nodes), 2)]
        for bit in (1 << k for k in range(depth)):  # a Walsh transform
            halves = [
                builder.apply("sub" if k & bit else "add", halves[k & ~bit], halves[k | bit])
                for k in range(len(halves))
            ]
        target, *controls = qubits[len(qubits) - 1 - depth :]
        codes = [k ^ k >> 1 for k in range(len(halves))]
        for code, following in zip(codes, [*codes[1:], 0], strict=True):
            control = controls[(code ^ following).bit_length() - 1] if controls else None
            yield builder.scaled(halves[code], 2 / len(halves)), target, control
