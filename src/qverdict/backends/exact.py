"""Exact values, from the built-in simulator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from qverdict.backends.cost import Work, charge_request, count_pairs
from qverdict.backends.protocol import Backend, Diagonal, Prepared, Readout
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.derivatives import AngleMap, Pullback
from qverdict.engine.expectations import Expectations, check_fits
from qverdict.engine.observables import Observables
from qverdict.engine.simulator import Simulator, simulator
from qverdict.errors import check_count
from qverdict.limits import MEMORY_BUDGET
from qverdict.storable import storable


@storable("exact")
@dataclass(frozen=True)
class Exact(Backend):
    """Simulates circuits exactly, with no sampling error and no noise.

    Parameters
    ----------
    memory : int, default 1 GiB
        Bytes that the simulator may take beside its arguments and its result. With less, it
        works in smaller blocks; a circuit that does not fit at all is refused.

    Examples
    --------
    >>> from qverdict import QuantumKernel
    >>> from qverdict.backends import Exact
    >>> QuantumKernel(backend=Exact(memory=2**26))([[0.1, 0.2]])
    array([[1.]])
    """

    memory: int = MEMORY_BUDGET

    name = "exact"
    shots = None
    max_qubits = None
    is_exact = True
    has_adjoint = True

    def __post_init__(self) -> None:
        check_count("memory", self.memory)

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared:
        return _ExactRun(circuit, simulator(circuit.program, int(self.memory)))

    @property
    def single_precision(self) -> Backend:
        return _SinglePrecision(self.memory)


class _SinglePrecision(Exact):
    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared:
        return _ExactRun(circuit, simulator(circuit.program, int(self.memory), single=True))


@dataclass(frozen=True)
class _ExactRun:
    circuit: ParametricCircuit
    engine: Simulator

    def overlaps(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        charge_request(Work(self.circuit, pair=True), count_pairs(X, Y))
        return self.engine.gram(X, Y)

    def bloch_vectors(self, X: np.ndarray) -> np.ndarray:
        charge_request(Work(self.circuit), 3 * len(X))
        return self.engine.bloch_vectors(X)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        charge_request(Work(self.circuit), len(X))
        return self.engine.probabilities(X)

    def readout(self, X: np.ndarray, observables: Diagonal, by_inputs: bool = False) -> Readout:
        program, engine = self.engine.program, self.engine
        work, n_gates = Work(self.circuit), program.n_parameterised(by_inputs)
        if isinstance(observables, Observables):
            if sweep := engine.sweep(observables):
                angles = AngleMap(program.angles, X, program.n_weights, by_inputs)
                linearise = partial(angles.linearised, run=sweep.linearise)
                return _AdjointReadout(linearise, len(X), n_gates, work)
            check_fits(program.n_qubits, engine.memory)
            observables = _table(observables, program.n_qubits)
        expectations = Expectations(program, engine.memory, X, observables, by_inputs)
        return _AdjointReadout(expectations.linearise, len(X), n_gates, work)


@lru_cache(maxsize=2)
def _table(observables: Observables, n_qubits: int) -> np.ndarray:
    return observables.table(n_qubits)


@dataclass(frozen=True)
class _AdjointReadout:
    """Computes adjoint gradients, but charges what a device would run: two circuits a gate."""

    function: Callable[[np.ndarray], tuple[np.ndarray, Pullback]]
    n_rows: int
    n_trainable_gates: int
    work: Work

    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        charge_request(self.work, self.n_rows)
        values, pullback = self.function(weights)

        def charged(cotangent: np.ndarray) -> np.ndarray:
            charge_request(self.work, 2 * self.n_trainable_gates * self.n_rows)
            return pullback(cotangent)

        return values, charged
