"""Exact values, from the built-in simulator."""

from dataclasses import dataclass

import numpy as np

from qverdict.backends.cost import Work, charge_request, count_pairs
from qverdict.backends.protocol import Backend, Limits, Prepared, Readout
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.states import with_preparation
from qverdict.engine.derivatives import Linearise, Pullback
from qverdict.engine.gpu.card import usable_memory
from qverdict.engine.observables import Diagonal
from qverdict.engine.simulator import Simulator
from qverdict.errors import check_choice, check_count
from qverdict.memory import simulator_memory
from qverdict.storable import storable


@storable("exact")
@dataclass(frozen=True)
class Exact(Backend):
    """Simulates circuits exactly, with no sampling error and no noise.

    Parameters
    ----------
    memory : int, optional
        Bytes that the simulator may take beside its arguments and its result. The default is
        half the machine's memory, divided among a comparison's workers, and at least 1 GiB. With
        less, it works in smaller blocks; a circuit that does not fit at all is refused.
    device : "cpu" or "gpu", default "cpu"
        Where statevectors are computed. "gpu" needs an NVIDIA GPU and the ``gpu`` extra, and
        keeps the states in the GPU's memory, which does not count towards `memory`.

    Examples
    --------
    >>> from qverdict import QuantumKernel
    >>> from qverdict.backends import Exact
    >>> QuantumKernel(backend=Exact(memory=2**26))([[0.1, 0.2]])
    array([[1.]])
    """

    memory: int | None = None
    device: str = "cpu"

    shots = None
    max_qubits = None
    is_exact = True
    has_adjoint = True

    def __post_init__(self) -> None:
        if self.memory is not None:
            check_count("memory", self.memory)
        check_choice("device", self.device, ("cpu", "gpu"))

    @property
    def name(self) -> str:
        return "exact:gpu" if self.device == "gpu" else "exact"

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared:
        return _ExactRun(circuit, self._simulator(circuit))

    @property
    def single_precision(self) -> Backend:
        return self if self.device == "gpu" else _SinglePrecision(self.memory)

    @property
    def limits(self) -> Limits:
        if self.device == "gpu":
            usable_memory()  # A comparison asks first, and so stops before any trial fails.
        return super().limits

    def _simulator(self, circuit: ParametricCircuit) -> Simulator:
        if self.device == "cpu":
            return super()._simulator(circuit)
        usable_memory()
        from qverdict.engine.gpu.simulator import gpu_simulator

        return gpu_simulator(with_preparation(circuit), int(self.memory or simulator_memory()))


class _SinglePrecision(Exact):
    is_single_precision = True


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
        linearise = self.engine.expectations(X, observables, by_inputs)
        n_gates = self.engine.program.n_parameterised(by_inputs)
        return _AdjointReadout(linearise, len(X), n_gates, Work(self.circuit))


@dataclass(frozen=True)
class _AdjointReadout:
    """Computes adjoint gradients, but charges what a device would run: two circuits a gate."""

    function: Linearise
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
