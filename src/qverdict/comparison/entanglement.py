"""Find out, by simulation, whether a circuit entangles and whether a control can stand for it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from qverdict.backends import Exact, metered
from qverdict.backends.measurement import Measurement
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.separable import enters_only_by_entangling, without_entanglement
from qverdict.engine.observables import Observables
from qverdict.errors import DomainError, TooLargeError
from qverdict.records.trial import Entanglement

_STEP = 1e-4
_SURELY_MOVES, _SURELY_STILL = 1e-4, 1e-7
"""Derivatives above the first are real, and those below the second are rounding."""
_WORST_FIRST: tuple[Entanglement, ...] = ("inseparable", "removable", "absent")


def entanglement_in(
    circuits: Sequence[ParametricCircuit], observables: Observables | None
) -> Entanglement | None:
    """Classify the circuits that one model ran, of which it reads `observables` or else all."""
    found = {entanglement_of(each, None if circuits[1:] else observables) for each in circuits}
    return next((kind for kind in _WORST_FIRST if kind in found), None)


@lru_cache(maxsize=64)
def entanglement_of(
    circuit: ParametricCircuit, observables: Observables | None = None
) -> Entanglement:
    """Return "absent" if the circuit's states are products, whatever gates it has.

    Otherwise return "inseparable" if taking the entangling gates out would lose information about
    the features, and else "removable". A control that lost a feature would be behind for that
    reason, and not for lack of entanglement. A circuit that cannot be simulated at random inputs
    is judged by its gates alone.
    """
    if (plain := without_entanglement(circuit)) is circuit:
        return "absent"
    lost = enters_only_by_entangling(circuit)
    with suppress(TooLargeError, DomainError), metered(alone=True):
        if circuit.inputs:
            vectors = _values(circuit, None, _points(circuit))
            lengths = np.linalg.norm(vectors.reshape(len(vectors), -1, 3), axis=2)
            if lengths.min() > 1 - 1e-9:
                return "absent"
            lost = lost or any(_loses(circuit, plain, read) for read in {None, observables})
    return "inseparable" if lost else "removable"


def _loses(circuit: ParametricCircuit, plain: ParametricCircuit, read: Observables | None) -> bool:
    """Return True if `plain` ignores a feature, or merges features, that `circuit` tells apart."""
    own, other = (_jacobians(each, read) for each in (circuit, plain))
    ignored = (abs(own).max(axis=(0, 2)) > _SURELY_MOVES) & (
        abs(other).max(axis=(0, 2)) < _SURELY_STILL
    )
    own_rank = np.linalg.matrix_rank(own, _SURELY_MOVES).max()
    return bool(ignored.any() or np.linalg.matrix_rank(other, _SURELY_STILL).max() < own_rank)


def _jacobians(circuit: ParametricCircuit, read: Observables | None) -> np.ndarray:
    """Return the derivatives of what is read, of shape (n_points, n_inputs, n_values)."""
    points, n = _points(circuit), len(circuit.inputs)
    rows = points[:, None, None] + _STEP * np.array([np.eye(n), -np.eye(n)])
    values = _values(circuit, read, rows.reshape(-1, n)).reshape(len(points), 2, n, -1)
    return (values[:, 0] - values[:, 1]) / (2 * _STEP)


def _points(circuit: ParametricCircuit) -> np.ndarray:
    """Return three rows of inputs, which are inside the domain of an arccos or a logarithm."""
    return np.random.default_rng(0).uniform(0.1, 0.9, (3, len(circuit.inputs)))


def _values(circuit: ParametricCircuit, read: Observables | None, rows: np.ndarray) -> np.ndarray:
    """Return the observables' values at random weights; by default, each qubit's Bloch vector."""
    if read is None and not circuit.weights:
        return Exact().prepare(circuit).bloch_vectors(rows).reshape(len(rows), -1)
    read = read or Observables.each("XYZ", range(circuit.program.n_qubits))
    weights = np.random.default_rng(1).uniform(0.1, 0.9, len(circuit.weights))
    return Measurement(Exact(), circuit, read).readout(rows).linearise(weights)[0]
