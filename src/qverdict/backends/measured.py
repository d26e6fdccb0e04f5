"""The code that `Shots`, `Noisy` and `IBM` share. Each runs an untied circuit and measures it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from scipy.linalg import eigh

from qverdict.backends.cost import BasisChanged, Work, charge, charge_request, count_pairs
from qverdict.backends.protocol import Backend, Readout
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Placement
from qverdict.circuits.untied import Untied, untie
from qverdict.engine.angles import AngleValues
from qverdict.engine.derivatives import AngleMap, Pullback, Slopes
from qverdict.engine.observables import Diagonal, Observables
from qverdict.errors import TooLargeError
from qverdict.records.cost import Cost

GateSlopes = Callable[[np.ndarray], np.ndarray]
"""Maps dL/d(values) to dL/d(angle) of the chosen gates, of shape (n_gates, n_rows)."""

_MOST_NUMBERS = 2**25

MOST_QUBITS_BY_OUTCOMES = 6
"""With more qubits, a simulated device samples each Pauli string's mean independently, if a sweep
gives the means. A real device reads all qubits in one shot, so its errors can be correlated."""
# The rotations about Z and then Y that bring the X, Y and Z axes onto Z.
_BASES = np.array([[0, -1], [-1, -1], [0, 0]]) * np.pi / 2


@dataclass(frozen=True)
class MeasuredRun(ABC):
    backend: Backend
    circuit: ParametricCircuit
    random_state: int | None

    @abstractmethod
    def measure_overlaps(self, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        """Return the frequency of all zeros. Without `Y`, only the upper triangle is used."""

    @abstractmethod
    def measure_outcomes(self, angles: np.ndarray) -> np.ndarray:
        """Return the frequency of each outcome, for each row of the untied circuit's angles."""

    def measure_strings(self, angles: np.ndarray, strings: Observables) -> np.ndarray:
        """Return the mean of each string of Z. Subclasses override this for wide circuits."""
        return self._all_outcomes(angles) @ strings.table(self.n_qubits).T

    @cached_property
    def untied(self) -> Untied:
        return untie(self.circuit)

    def overlaps(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        gram = self.measure_overlaps(X, Y)
        self.charge(count_pairs(X, Y), pair=True)
        return gram if Y is not None else repaired(gram)

    def bloch_vectors(self, X: np.ndarray) -> np.ndarray:
        run = self.backend.prepare(_with_basis_change(self.circuit), self.random_state)
        assert isinstance(run, MeasuredRun)
        rows = np.hstack([np.repeat(X, 3, axis=0), np.tile(_BASES, (len(X), 1))])
        values = run.expectations(run.angles(rows), Observables.each("Z", range(self.n_qubits)))
        return values.reshape(len(X), 3, -1).swapaxes(1, 2)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        # Mitigation can push an estimate below zero.
        shares = self.outcomes(self.angles(X)).clip(0)
        return shares / shares.sum(axis=1, keepdims=True)

    def readout(self, X: np.ndarray, observables: Diagonal, by_inputs: bool = False) -> Readout:
        angles = AngleMap(self.untied.angles, X, len(self.circuit.weights), by_inputs)
        leaves = ("weight", "input") if by_inputs else ("weight",)
        return _GateReadout(self, angles, observables, self.untied.gates_with(*leaves))

    @property
    def n_qubits(self) -> int:
        return self.circuit.program.n_qubits

    @property
    def placement(self) -> Placement | None:
        """The circuit as transpiled for the back end's named device, if it has one."""
        return None

    def charge(self, circuits: int, pair: bool = False, requests: int = 1) -> None:
        work = Work(self.circuit, pair, self.backend.clock, self.placement)
        charge_request(work, circuits, self.backend.shots, requests)

    def differentiated(
        self, angles: np.ndarray, observables: Diagonal, gates: np.ndarray
    ) -> tuple[np.ndarray, GateSlopes]:
        """Return the expectations, and a function for their parameter-shift derivatives."""

        def slopes(cotangent: np.ndarray) -> np.ndarray:
            outcomes = len(angles) << min(self.n_qubits, MOST_QUBITS_BY_OUTCOMES)
            at_once = max(1, _MOST_NUMBERS // (2 * (angles.size + outcomes)))
            parts = []
            for some in np.split(gates, range(at_once, len(gates), at_once)):
                shifts = np.pi / 2 * (some[:, None, None] == np.arange(angles.shape[1]))
                shifted = np.concatenate([angles + shifts, angles - shifts])
                found = self.expectations(shifted.reshape(-1, angles.shape[1]), observables)
                plus, minus = found.reshape(2, len(some), *cotangent.shape)
                parts.append(((plus - minus) / 2 * cotangent).sum(axis=2))
            return np.concatenate(parts)

        return self.expectations(angles, observables), slopes

    def angles(self, X: np.ndarray) -> np.ndarray:
        return self.untied.bind(self.untied.angles.evaluate(X))

    def expectations(self, angles: np.ndarray, observables: Diagonal) -> np.ndarray:
        if isinstance(observables, np.ndarray):
            return self.outcomes(angles) @ observables.T
        strings, sums = observables.strings
        values = self.measure_strings(angles, strings)
        self.charge(len(angles))
        return values if strings == observables else values @ sums

    def outcomes(self, angles: np.ndarray) -> np.ndarray:
        shares = self._all_outcomes(angles)
        self.charge(len(angles))
        return shares

    def _all_outcomes(self, angles: np.ndarray) -> np.ndarray:
        if len(angles) << self.n_qubits > 2 * _MOST_NUMBERS:
            raise TooLargeError(
                f"The outcomes of {self.n_qubits} qubits for {len(angles):,} circuits are past the "
                f"limit of {2 * _MOST_NUMBERS:,} numbers. Use fewer qubits or rows."
            )
        return self.measure_outcomes(angles)

    def rng(self, *request: np.ndarray | None) -> np.random.Generator:
        """Return a generator. With a seed, equal requests get equal draws, and others do not."""
        if self.random_state is None:
            return np.random.default_rng()
        content = hashlib.sha256(b"|".join(b"" if a is None else a.tobytes() for a in request))
        return np.random.default_rng([self.random_state, int.from_bytes(content.digest())])


def repaired(gram: np.ndarray) -> np.ndarray:
    """Mirror the upper triangle, and return the nearest positive semidefinite matrix."""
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
    gates = QuantumCircuit(source.circuit.num_qubits)
    angles = Parameter("basis change z"), Parameter("basis change y")
    gates.rz(angles[0], gates.qubits)
    gates.ry(angles[1], gates.qubits)
    return BasisChanged.of(source, gates, angles)


@dataclass(frozen=True)
class _GateReadout:
    """Differentiates by each gate's angle, and then applies the chain rule."""

    run: MeasuredRun
    angles: AngleMap
    observables: Diagonal
    gates: np.ndarray

    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        return self.angles.linearised(weights, self._at)

    def _at(self, values: AngleValues) -> tuple[np.ndarray, Slopes]:
        untied = self.run.untied
        found, by_gate = self.run.differentiated(untied.bind(values), self.observables, self.gates)

        def slopes(cotangent: np.ndarray) -> AngleValues:
            table = np.zeros((len(values.shared), len(found)))
            if len(self.gates):
                np.add.at(table, untied.angle_of_gate[self.gates], by_gate(cotangent))
            return AngleValues(table.sum(axis=1), values.varying, table[values.varying])

        return found, slopes
