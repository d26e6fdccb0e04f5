"""What a computation costs on a device, counted wherever a back end runs a circuit."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from qverdict.backends.timing import (
    MOST_EXECUTIONS,
    USUAL_CLOCK,
    USUAL_SHOTS,
    Clock,
    Size,
    usual_size,
)
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.records.cost import Cost


class Work(NamedTuple):
    """One kind of circuit on one device."""

    circuit: ParametricCircuit
    pair: bool = False
    """It is followed by its inverse, as for an overlap."""
    clock: Clock = USUAL_CLOCK
    size: Callable[[ParametricCircuit, bool], Size] = usual_size


@dataclass
class Meter:
    counts: Cost = field(default_factory=Cost)
    executions: Counter[Work] = field(default_factory=Counter)
    jobs: Counter[Work] = field(default_factory=Counter)

    @property
    def total(self) -> Cost:
        depth, gates, seconds = 0, 0, 0.0
        for work, executions in self.executions.items():
            size = work.size(work.circuit, work.pair)
            depth, gates = max(depth, size.depth), max(gates, size.two_qubit_gates)
            seconds += work.clock.seconds(size, executions, self.jobs[work])
        return replace(self.counts, depth=depth, two_qubit_gates=gates, qpu_seconds=seconds)


_RUNNING: ContextVar[tuple[Meter, ...]] = ContextVar("meters", default=())


@contextmanager
def metered(alone: bool = False) -> Iterator[Meter]:
    """Add up the cost of whatever runs inside, however deep in a pipeline.

    Parameters
    ----------
    alone : bool, default False
        Keep it from the meters further out.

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
        meter.jobs[work] += requests * -(-executions // MOST_EXECUTIONS)


def count_pairs(n_rows: int, n_others: int | None) -> int:
    """Among one set of rows, each pair is run once, and each row with itself."""
    return n_rows * (n_rows + 1) // 2 if n_others is None else n_rows * n_others
