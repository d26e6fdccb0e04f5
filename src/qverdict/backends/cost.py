"""What a computation costs on a device, counted wherever a back end runs a circuit."""

from collections import Counter
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from math import ceil
from typing import NamedTuple, Self, cast

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter

from qverdict.backends.estimate import estimated_size
from qverdict.backends.timing import MOST_EXECUTIONS, USUAL_CLOCK, USUAL_SHOTS, Clock, Size
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.placement import Placement
from qverdict.records.cost import Cost


class BasisChanged(ParametricCircuit):
    """A model's circuit, `source`, followed by one-qubit gates that choose the measured basis."""

    source: ParametricCircuit

    @classmethod
    def of(
        cls, source: ParametricCircuit, gates: QuantumCircuit, angles: Sequence[Parameter] = ()
    ) -> "BasisChanged":
        """Append `gates` to `source`. Their `angles` become its last inputs."""
        circuit = source.circuit.remove_final_measurements(inplace=False).compose(gates)
        changed = cast(Self, cls.verbatim(circuit, [*source.inputs, *angles], source.weights))
        changed.source = source
        return changed


class Work(NamedTuple):
    """One kind of circuit on one device."""

    circuit: ParametricCircuit
    pair: bool = False
    """Whether the circuit is followed by its inverse, as for an overlap."""
    clock: Clock = USUAL_CLOCK
    placement: Placement | None = None
    """The circuit as it was transpiled for a named device. Without it, the size is estimated."""

    def size(self) -> Size:
        if self.placement is None:
            return estimated_size(self.circuit.program, self.pair)
        return _transpiled_size(self.placement, self.clock, self.pair)


@lru_cache(maxsize=64)
def _transpiled_size(placement: Placement, clock: Clock, pair: bool) -> Size:
    return clock.size(placement.pair()[0] if pair else placement.measured())


class Meter:
    """The work that was charged inside one `metered` block."""

    def __init__(self) -> None:
        self.counts = Cost()
        self.executions = Counter[Work]()
        self.jobs = Counter[Work]()

    @property
    def total(self) -> Cost:
        total = self.counts
        for work, executions in self.executions.items():
            size = work.size()
            seconds = work.clock.seconds(size, executions, self.jobs[work])
            total += Cost(
                depth=size.depth, two_qubit_gates=size.two_qubit_gates, qpu_seconds=seconds
            )
        return total

    @property
    def circuits(self) -> list[ParametricCircuit]:
        """The distinct circuits that ran, as the model built them, in the order of first use."""
        ran = (work.circuit for work in self.executions)
        return [*dict.fromkeys(c.source if isinstance(c, BasisChanged) else c for c in ran)]


_RUNNING: ContextVar[tuple[Meter, ...]] = ContextVar("meters", default=())


@contextmanager
def metered(alone: bool = False) -> Iterator[Meter]:
    """Add up the cost of whatever runs inside, however deep in a pipeline.

    Parameters
    ----------
    alone : bool, default False
        Whether to hide this work from any enclosing `metered` block.

    Examples
    --------
    >>> from qverdict import ProjectedKernel
    >>> from qverdict.backends import metered
    >>> with metered() as meter:
    ...     gram = ProjectedKernel()([[0, 1], [2, 3]])
    >>> meter.total.circuits
    6
    """
    meter = Meter()
    token = _RUNNING.set((meter,) if alone else (*_RUNNING.get(), meter))
    try:
        yield meter
    finally:
        _RUNNING.reset(token)


def charge(cost: Cost) -> None:
    for meter in _RUNNING.get():
        meter.counts += cost


def charge_request(
    work: Work, circuits: int, shots_each: int | None = None, requests: int = 1
) -> None:
    executions = circuits * (shots_each or USUAL_SHOTS)
    for meter in _RUNNING.get():
        meter.counts += Cost(circuits, circuits * (shots_each or 0), requests)
        meter.executions[work] += executions
        meter.jobs[work] += requests * ceil(executions / MOST_EXECUTIONS)


def count_pairs(X: Sized, Y: Sized | None) -> int:
    """Count the overlaps to run. Without `Y`, each pair runs once, and each row with itself."""
    return len(X) * (len(X) + 1) // 2 if Y is None else len(X) * len(Y)
