"""Measure any Pauli observables on a back end, which itself measures only Z."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from qiskit import QuantumCircuit

from qverdict.backends.cost import BasisChanged
from qverdict.backends.protocol import Backend, Readout
from qverdict.circuits.observables import by_basis
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.derivatives import Pullback
from qverdict.engine.observables import Diagonal, Observables


class Measurement:
    """Prepares one circuit for each basis that the observables need, and adds up the results."""

    def __init__(
        self,
        backend: Backend,
        circuit: ParametricCircuit,
        observables: Observables | np.ndarray,
        seed: int | None = None,
    ) -> None:
        parts: Sequence[tuple[ParametricCircuit, Diagonal]] = [(circuit, observables)]
        if isinstance(observables, Observables) and not observables.is_diagonal:
            parts = _circuit_for_each_basis(circuit, observables)
        self._runs = [(backend.prepare(each, seed), part) for each, part in parts]

    def readout(self, X: np.ndarray, by_inputs: bool = False) -> Readout:
        parts = [run.readout(X, part, by_inputs) for run, part in self._runs]
        return parts[0] if len(parts) == 1 else _Sum(parts)


@dataclass(frozen=True)
class _Sum:
    parts: Sequence[Readout]

    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        values, pullbacks = zip(*(part.linearise(weights) for part in self.parts), strict=True)
        return np.sum(values, axis=0), lambda by: np.sum([each(by) for each in pullbacks], axis=0)


@lru_cache(maxsize=64)
def _circuit_for_each_basis(
    source: ParametricCircuit, observables: Observables
) -> Sequence[tuple[ParametricCircuit, Observables]]:
    parts = []
    for axes, part in by_basis(observables):
        gates = QuantumCircuit(source.circuit.num_qubits)
        for qubit, axis in axes.items():
            if axis == "Y":
                gates.sdg(qubit)
            if axis != "Z":
                gates.h(qubit)
        parts.append((BasisChanged.of(source, gates), part))
    return parts
