"""What a computation costs on a device, counted wherever a back end runs a circuit."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from qverdict.backends.timing import (
    MOST_EXECUTIONS,
    USUAL_CLOCK,
    USUAL_SHOTS,
    Clock,
    Size,
    usual_size,
)
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.storable import storable

_TRANSPILED = ("depth", "two_qubit_gates", "qpu_seconds")


@storable("cost")
@dataclass(frozen=True)
class Cost:
    """What some work takes on a device. A fitted model has one as ``cost_``.

    Attributes
    ----------
    circuits, shots : int
        The exact back end counts the circuits that a device would need, and no shots.
    requests : int
        Batches of circuits, each of which must return before the next can be made.
    repairs : int
        Training Gram matrices that had negative eigenvalues set to zero.
    lowest_eigenvalue : float
        The lowest of those eigenvalues.
    depth, two_qubit_gates : int
        Of the largest circuit, once transpiled.
    qpu_seconds : float
        An estimate of the time that IBM would bill. Without shots it is for 1,024, and without a
        named device for one like ibm_marrakesh.

    Examples
    --------
    >>> from qverdict import QuantumSVC
    >>> from qverdict.backends import Cost
    >>> cost = QuantumSVC().fit([[0, 1], [1, 0], [8, 9], [9, 8]], list("aabb")).cost_
    >>> cost.circuits, cost.two_qubit_gates, round(cost.qpu_seconds, 1)
    (10, 8, 4.6)
    """

    circuits: int = 0
    shots: int = 0
    requests: int = 0
    repairs: int = 0
    lowest_eigenvalue: float = 0.0
    # With factories these are no attributes of the class, so `__getattr__` can supply them.
    depth: int = field(default_factory=int)
    two_qubit_gates: int = field(default_factory=int)
    qpu_seconds: float = field(default_factory=float)

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.circuits + other.circuits,
            self.shots + other.shots,
            self.requests + other.requests,
            self.repairs + other.repairs,
            min(self.lowest_eigenvalue, other.lowest_eigenvalue),
            max(self.depth, other.depth),
            max(self.two_qubit_gates, other.two_qubit_gates),
            self.qpu_seconds + other.qpu_seconds,
        )

    def __getattr__(self, name: str) -> Any:
        """Transpiling can take longer than a fit, so it waits until its result is asked for."""
        if name not in _TRANSPILED or "_priced" not in vars(self):
            raise AttributeError(name)
        vars(self).update(zip(_TRANSPILED, vars(self)["_priced"](), strict=True))
        return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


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
        done = [(work, count, self.jobs[work]) for work, count in self.executions.items()]

        def priced() -> tuple[int, int, float]:
            depth, gates, seconds = 0, 0, 0.0
            for work, executions, jobs in done:
                size = work.size(work.circuit, work.pair)
                depth, gates = max(depth, size.depth), max(gates, size.two_qubit_gates)
                seconds += work.clock.seconds(size, executions, jobs)
            return depth, gates, seconds

        cost = object.__new__(Cost)
        vars(cost).update({n: v for n, v in vars(self.counts).items() if n not in _TRANSPILED})
        vars(cost)["_priced"] = priced
        return cost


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
