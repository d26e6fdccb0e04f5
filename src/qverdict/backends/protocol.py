"""What a model may ask of a back end. Models never ask which one they hold."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from qiskit.transpiler import Target

from qverdict.backends.cost import metered
from qverdict.backends.timing import USUAL_CLOCK, Clock
from qverdict.circuits.lines import longest_good_line
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Device
from qverdict.engine.derivatives import Pullback
from qverdict.engine.observables import Observables
from qverdict.errors import check_count
from qverdict.records.cost import Cost

_USUAL_QUBITS = 4

Diagonal = Observables | np.ndarray
"""Sums of strings of Z; or a value for each outcome, of shape (n_outputs, 2^n_qubits)."""


class Limits(NamedTuple):
    """The most qubits that a model should choose by itself; None for no limit."""

    whole: int | None = None
    """If it needs the whole state, as a fidelity kernel does."""
    local: int | None = None
    """If it reads single qubits of a shallow circuit along a line."""

    @classmethod
    def of_device(cls, max_qubits: int | str | None, device: Callable[[], Device]) -> "Limits":
        if not isinstance(max_qubits, str):
            return cls(max_qubits, max_qubits)
        target = device()
        return cls(_USUAL_QUBITS, longest_good_line(target) if isinstance(target, Target) else None)

    @classmethod
    def tightest(cls, every: Sequence["Limits"]) -> "Limits":
        return cls(*(min(filter(None, each), default=None) for each in zip(*every, strict=True)))

    def cap(self, wanted: int, local: bool = False) -> int:
        return min(wanted, (self.local if local else self.whole) or wanted)


def check_max_qubits(max_qubits: int | str | None) -> None:
    if max_qubits not in (None, "auto"):
        check_count("max_qubits, unless 'auto' or None,", max_qubits)


class Readout(Protocol):
    def linearise(self, weights: np.ndarray) -> tuple[np.ndarray, Pullback]:
        """Values of shape (n_rows, n_outputs). Nothing is spent on a gradient until it is asked."""


class Prepared(Protocol):
    """One circuit, ready to run for many rows. Each call charges its cost; see `metered`."""

    def overlaps(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        """|<x|y>|² between the rows of `X` and of `Y`.

        Without `Y`, among the rows of `X`: symmetric and positive semidefinite.
        """

    def bloch_vectors(self, X: np.ndarray) -> np.ndarray:
        """<X>, <Y> and <Z> of every qubit, of shape (n_rows, n_qubits, 3)."""

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """Shape (n_rows, 2^n_qubits); qubit 0 is the lowest bit of an outcome."""

    def readout(self, X: np.ndarray, observables: Diagonal, by_inputs: bool = False) -> Readout:
        """As a function of the weights. With `by_inputs`, its gradient covers `X` too."""


class Backend(ABC):
    """The base of `Exact`, `Shots`, `Noisy` and `IBM`: where circuits run.

    It holds settings only, so that it can be cloned, hashed and sent to a worker.

    Examples
    --------
    >>> from qverdict.backends import Backend, Shots
    >>> isinstance(Shots(100), Backend), Shots(100).name
    (True, 'shots:100')
    """

    shots: int | None
    """None where values carry no sampling error."""
    max_qubits: int | str | None
    is_device = False
    """Whether circuits cost money."""
    has_adjoint = False
    """Whether a gradient costs about as much as a value, and not two circuits for each gate."""

    @property
    @abstractmethod
    def name(self) -> str:
        """As the command line spells it."""

    @abstractmethod
    def prepare(self, circuit: ParametricCircuit, random_state: int | None = None) -> Prepared: ...

    @property
    def tuning_backend(self) -> "Backend":
        """Where to tune: here, unless circuits cost money."""
        return self

    @property
    def single_precision(self) -> "Backend":
        """The same, with only as many digits as it takes to choose between settings."""
        return self

    @property
    def limits(self) -> "Limits":
        return Limits(*[self.max_qubits] * 2)  # type: ignore[arg-type]

    @property
    def clock(self) -> Clock:
        """Of the device that its costs are for."""
        return USUAL_CLOCK

    def approve(self, cost: Cost) -> None:  # noqa: B027
        """State the cost of some work that is about to start, and refuse it if it is too high."""

    def rehearse(self, work: Callable[["Backend"], object]) -> None:
        """Find the cost of many-step `work` on the stand-in, so that it cannot stop half paid."""
        if self.is_device:
            with metered(alone=True) as meter:
                work(self.tuning_backend)
            self.approve(meter.total)
