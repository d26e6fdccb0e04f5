"""A device with sampling error and no other noise."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from qverdict.backends.measured import MOST_QUBITS_BY_OUTCOMES, MeasuredRun
from qverdict.backends.protocol import Backend, Limits, Prepared
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.untied import Untied, untie
from qverdict.engine.observables import Observables
from qverdict.engine.simulator import simulator
from qverdict.errors import check_count
from qverdict.storable import storable


@storable("shots")
@dataclass(frozen=True)
class Shots(Backend):
    """Draws from the exact probabilities. The model's `random_state` seeds them.

    Parameters
    ----------
    shots : int, default 1024
        Runs of each circuit.
    max_qubits : int, optional
        A cap on the qubits that a model chooses by itself.
    max_local_qubits : int, optional
        A cap that replaces `max_qubits` for projected kernels and variational models along a line.

    Examples
    --------
    >>> from qverdict import QuantumKernel
    >>> from qverdict.backends import Shots
    >>> kernel = QuantumKernel("angle", reps=1, backend=Shots(100_000), random_state=0)
    >>> kernel([[0.0]], [[1.0]]).round(2)
    array([[0.77]])
    """

    shots: int = 1024
    _: KW_ONLY
    max_qubits: int | None = None
    max_local_qubits: int | None = None

    def __post_init__(self) -> None:
        check_count("shots", self.shots)

    @property
    def name(self) -> str:
        return f"shots:{self.shots}"

    @property
    def limits(self) -> Limits:
        return Limits(self.max_qubits, self.max_local_qubits or self.max_qubits)

    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared:
        return _ShotsRun(self, circuit, random_state)


@dataclass(frozen=True)
class _ShotsRun(MeasuredRun):
    backend: Shots

    @cached_property
    def untied(self) -> Untied:
        return untie(self.circuit, keep_loading=True)

    def measure_overlaps(self, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        exact = simulator(self.circuit.program).gram(X, Y)
        wanted = exact if Y is not None else np.triu(exact)
        return binomial_frequencies(wanted, self.backend.shots, self.rng(X, Y))

    def measure_outcomes(self, angles: np.ndarray) -> np.ndarray:
        exact = simulator(self.untied.circuit.program).probabilities(angles)
        return multinomial_frequencies(exact, self.backend.shots, self.rng(angles))

    def measure_strings(self, angles: np.ndarray, strings: Observables) -> np.ndarray:
        engine = simulator(self.untied.circuit.program)
        if self.n_qubits > MOST_QUBITS_BY_OUTCOMES and (sweep := engine.sweep(strings)):
            return sampled_means(sweep.at_rows(angles), self.backend.shots, self.rng(angles))
        return super().measure_strings(angles, strings)

    def bloch_vectors(self, X: np.ndarray) -> np.ndarray:
        self.charge(3 * len(X))
        exact = simulator(self.circuit.program).bloch_vectors(X)
        return sampled_means(exact, self.backend.shots, self.rng(X))


def binomial_frequencies(
    probabilities: np.ndarray, shots: int, rng: np.random.Generator
) -> np.ndarray:
    return rng.binomial(shots, probabilities.clip(0, 1)) / shots


def sampled_means(means: np.ndarray, shots: int, rng: np.random.Generator) -> np.ndarray:
    """Sample the mean of `shots` readings, each 1 or -1, for each of the exact `means`."""
    return 2 * binomial_frequencies((1 + means) / 2, shots, rng) - 1


def multinomial_frequencies(
    probabilities: np.ndarray, shots: int, rng: np.random.Generator
) -> np.ndarray:
    probabilities = probabilities.clip(0)
    return rng.multinomial(shots, probabilities / probabilities.sum(axis=1, keepdims=True)) / shots
