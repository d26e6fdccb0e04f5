"""Any Pauli observables on any back end, which itself measures only Z."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qverdict.backends.protocol import Backend, Diagonal, Readout
from qverdict.circuits.observables import by_basis
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.derivatives import Pullback
from qverdict.engine.observables import Observables


class Measurement:
    """A circuit for each basis that the observables need."""

    def __init__(
        self,
        backend: Backend,
        circuit: ParametricCircuit,
        observables: Observables | np.ndarray,
        seed: int | None = None,
    ) -> None:
        parts: Sequence[tuple[ParametricCircuit, Diagonal]] = (
            _turned(circuit, observables)
            if isinstance(observables, Observables)
            else [(circuit, observables)]
        )
        self._runs = [(backend.prepare(turned, seed), part) for turned, part in parts]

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
def _turned(
    source: ParametricCircuit, observables: Observables
) -> list[tuple[ParametricCircuit, Observables]]:
    if observables.is_diagonal:
        return [(source, observables)]
    parts = []
    for axes, part in by_basis(observables):
        circuit = source.circuit.remove_final_measurements(inplace=False)
        for qubit, axis in axes.items():
            if axis == "Y":
                circuit.sdg(qubit)
            if axis != "Z":
                circuit.h(qubit)
        parts.append((source.with_gates(circuit), part))
    return parts
