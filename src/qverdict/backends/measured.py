"""What the back ends that measure have in common: each runs an untied circuit and counts."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from qiskit.circuit import Parameter
from scipy.linalg import eigh

from qverdict.backends.cost import Cost, charge, charge_request, count_pairs
from qverdict.backends.protocol import Backend, Readout
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.readouts import z_observables
from qverdict.circuits.untied import Untied, untie
from qverdict.engine.angles import AngleValues
from qverdict.engine.derivatives import AngleMap
from qverdict.engine.expectations import Pullback
from qverdict.errors import TooLargeError

_MOST_NUMBERS = 2**25
# The turns about Z and then Y that bring the X, Y and Z axes onto Z.
_BASES = np.array([[0, -1], [-1, -1], [0, 0]]) * np.pi / 2


@dataclass(frozen=True)
class MeasuredRun(ABC):
    backend: Backend
    circuit: ParametricCircuit
    random_state: int | None

    @abstractmethod
    def measure_overlaps(self, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        """The share of all-zeros outcomes. Without `Y`, only the upper triangle is read."""

    @abstractmethod
    def measure_outcomes(self, angles: np.ndarray) -> np.ndarray:
        """The share of each outcome, for rows of the untied circuit's angles."""

    @cached_property
    def untied(self) -> Untied:
        return untie(self.circuit)

    def overlaps(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        gram = self.measure_overlaps(X, Y)
        charge_request(count_pairs(len(X), None if Y is None else len(Y)), self.backend.shots)
        return gram if Y is not None else repaired(gram)

    def bloch_vectors(self, X: np.ndarray) -> np.ndarray:
        run = self.backend.prepare(_with_basis_change(self.circuit), self.random_state)
        assert isinstance(run, MeasuredRun)
        rows = np.hstack([np.repeat(X, 3, axis=0), np.tile(_BASES, (len(X), 1))])
        outcomes = run.outcomes(run.angles(rows))
        return (outcomes @ z_observables(self.n_qubits).T).reshape(len(X), 3, -1).swapaxes(1, 2)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        # Mitigation can push an estimate below zero.
        shares = self.outcomes(self.angles(X)).clip(0)
        return shares / shares.sum(axis=1, keepdims=True)

    def readout(self, X: np.ndarray, observables: np.ndarray) -> Readout:
        angles = AngleMap(self.untied.angles, X, len(self.circuit.weights))
        return _ShiftReadout(self, angles, observables)

    @property
    def n_qubits(self) -> int:
        return self.circuit.program.n_qubits

    def angles(self, X: np.ndarray) -> np.ndarray:
        return self.untied.bind(self.untied.angles.evaluate(X))

    def outcomes(self, angles: np.ndarray) -> np.ndarray:
        if len(angles) << self.n_qubits > 2 * _MOST_NUMBERS:
            raise TooLargeError(
                f"The outcomes of {self.n_qubits} qubits for {len(angles):,} circuits are past the "
                f"limit of {2 * _MOST_NUMBERS:,} numbers. Use fewer qubits or rows."
            )
        shares = self.measure_outcomes(angles)
        charge_request(len(angles), self.backend.shots)
        return shares

    def rng(self, *request: np.ndarray | None) -> np.random.Generator:
        """With a seed, a request always gets the same draws, and other requests unrelated ones."""
        if self.random_state is None:
            return np.random.default_rng()
        content = hashlib.sha256(b"|".join(b"" if a is None else a.tobytes() for a in request))
        return np.random.default_rng([self.random_state, int.from_bytes(content.digest())])


def repaired(gram: np.ndarray) -> np.ndarray:
    """The nearest positive semidefinite matrix to `gram`'s upper triangle, mirrored."""
    gram = np.triu(gram)
    gram += np.triu(gram, 1).T
    values, vectors = eigh(gram, driver="evd", check_finite=False)
    if values[0] > -1e-12:
        return gram
    charge(Cost(repairs=1, lowest_eigenvalue=float(values[0])))
    roots = vectors[:, values > 0] * np.sqrt(values[values > 0])
    return roots @ roots.T


@lru_cache(maxsize=64)
def _with_basis_change(source: ParametricCircuit) -> ParametricCircuit:
    circuit = source.circuit.remove_final_measurements(inplace=False)
    turns = Parameter("basis change z"), Parameter("basis change y")
    circuit.rz(turns[0], circuit.qubits)
    circuit.ry(turns[1], circuit.qubits)
    return ParametricCircuit(circuit, [*source.inputs, *turns])


@dataclass(frozen=True)
class _ShiftReadout:
    """Gradients by the parameter-shift rule, a gate at a time, and then the chain rule."""

    run: MeasuredRun
    angles: AngleMap
    observables: np.ndarray

    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        untied, values = self.run.untied, self.angles.values(weights)
        rows = untied.bind(values)

        def pullback(cotangent: np.ndarray) -> np.ndarray:
            slopes = np.zeros((len(values.shared), len(rows)))
            at_once = max(1, _MOST_NUMBERS // (2 * (rows.size + (len(rows) << self.run.n_qubits))))
            trainable = untied.trainable
            for gates in np.split(trainable, range(at_once, len(trainable), at_once)):
                shifts = np.pi / 2 * np.eye(rows.shape[1])[gates, None]
                shifted = np.concatenate([rows + shifts, rows - shifts]).reshape(-1, rows.shape[1])
                plus, minus = self._values(shifted).reshape(2, len(gates), *cotangent.shape)
                by_gate = ((plus - minus) / 2 * cotangent).sum(axis=2)
                np.add.at(slopes, untied.angle_of_gate[gates], by_gate)
            by_angle = AngleValues(slopes.sum(axis=1), values.varying, slopes[values.varying])
            return self.angles.gradient(weights, by_angle)

        return self._values(rows), pullback

    def _values(self, angles: np.ndarray) -> np.ndarray:
        return self.run.outcomes(angles) @ self.observables.T
