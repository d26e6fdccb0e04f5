"""The interface between models and back ends."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from qiskit.transpiler import Target

from qverdict.backends.capacity import Reading, affordable_qubits, check_fits, demand
from qverdict.backends.cost import metered
from qverdict.backends.timing import USUAL_CLOCK, Clock
from qverdict.circuits.lines import longest_good_line
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Device
from qverdict.engine.demand import Demand
from qverdict.engine.derivatives import Pullback
from qverdict.engine.observables import Diagonal
from qverdict.engine.simulator import Simulator, simulator
from qverdict.errors import check_count
from qverdict.records.cost import Cost

_USUAL_QUBITS = 4


class Limits(NamedTuple):
    """The most qubits that a model should choose by itself. None means no limit."""

    whole: int | None = None
    """The limit for a model that needs the whole state, as a fidelity kernel does."""
    local: int | None = None
    """The limit for a model that reads single qubits of a shallow circuit along a line."""

    @classmethod
    def of_device(cls, max_qubits: int | str | None, device: Callable[[], Device]) -> "Limits":
        """Resolve `max_qubits`. Only "auto" calls `device`, which may open a connection."""
        if not isinstance(max_qubits, str):
            return cls(max_qubits, max_qubits)
        target = device()
        return cls(_USUAL_QUBITS, longest_good_line(target) if isinstance(target, Target) else None)

    @classmethod
    def tightest(cls, every: Sequence["Limits"]) -> "Limits":
        return cls(*(min(filter(None, each), default=None) for each in zip(*every, strict=True)))

    def cap(self, wanted: int, local: bool = False) -> int:
        return min(wanted, (self.local if local else self.whole) or wanted)

    def qubits_for(self, sample: ParametricCircuit, reading: Reading) -> int:
        """Return the width that a model should choose for circuits like `sample`."""
        return self.cap(*affordable_qubits(sample.program, reading))


def check_max_qubits(max_qubits: int | str | None) -> None:
    if max_qubits not in (None, "auto"):
        check_count("max_qubits, unless 'auto' or None,", max_qubits)


class Readout(Protocol):
    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        """Return (n_rows, n_outputs) values, and a pullback that is charged only when called."""


class Prepared(Protocol):
    """One circuit, ready to run for many rows. Each call charges its cost; see `metered`."""

    def overlaps(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        """Return |<x|y>|² between the rows of `X` and of `Y`.

        Without `Y`, return the symmetric, positive semidefinite matrix among the rows of `X`.
        """

    def bloch_vectors(self, X: np.ndarray) -> np.ndarray:
        """Return <X>, <Y> and <Z> of every qubit, of shape (n_rows, n_qubits, 3)."""

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """Return probabilities of shape (n_rows, 2^n_qubits). Qubit 0 is the lowest bit."""

    def readout(self, X: np.ndarray, observables: Diagonal, by_inputs: bool = False) -> Readout:
        """Return expectations as a function of the weights. `by_inputs` adds gradients by `X`."""


class Backend(ABC):
    """The base class of `Exact`, `Shots`, `Noisy` and `IBM`, which run circuits.

    A back end holds settings only, so that it can be cloned, hashed and sent to a worker.

    Examples
    --------
    >>> from qverdict.backends import Backend, Shots
    >>> isinstance(Shots(100), Backend), Shots(100).name
    (True, 'shots:100')
    """

    shots: int | None
    """The runs of each circuit, or None if values carry no sampling error."""
    max_qubits: int | str | None
    memory: int | None = None
    """The bytes that simulating a circuit may take, or None for a share of the machine's."""
    is_exact = False
    """Whether values carry neither sampling error nor noise."""
    is_single_precision = False
    """Whether values may be rounded to single precision."""
    is_device = False
    """Whether circuits cost money."""
    has_adjoint = False
    """Whether a gradient costs about as much as a value, and not two circuits for each gate."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The back end's name, as ``--backend`` spells it."""

    @abstractmethod
    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared: ...

    @property
    def tuning_backend(self) -> "Backend":
        """The back end to tune on: this one, or a simulator if circuits cost money."""
        return self

    @property
    def single_precision(self) -> "Backend":
        """A form of this back end that may use single precision, which is enough for tuning."""
        return self

    @property
    def limits(self) -> Limits:
        return Limits(self.max_qubits, self.max_qubits)  # type: ignore[arg-type]

    @property
    def clock(self) -> Clock:
        """The gate times of the device for which costs are estimated."""
        return USUAL_CLOCK

    def check_fits(self, circuit: ParametricCircuit, reading: Reading) -> None:
        """Raise `TooLargeError` if the circuit is too wide to be simulated and read in this way."""
        check_fits(self._simulator(circuit), reading)

    def demand(self, circuit: ParametricCircuit, reading: Reading, n_rows: int) -> Demand:
        """Estimate the exact simulation of `n_rows` rows. Shots and noise can only add to it."""
        return demand(self._simulator(circuit), reading, n_rows)

    def _simulator(self, circuit: ParametricCircuit) -> Simulator:
        return simulator(circuit.program, self.memory, self.is_single_precision)

    def approve(self, cost: Cost) -> None:  # noqa: B027
        """State the cost of some work that is about to start, and refuse it if it is too high."""

    def rehearse(self, work: Callable[["Backend"], object]) -> None:
        """Run `work` on the tuning back end and approve its cost, so it cannot stop half paid."""
        if self.is_device:
            with metered(alone=True) as meter:
                work(self.tuning_backend)
            self.approve(meter.total)
