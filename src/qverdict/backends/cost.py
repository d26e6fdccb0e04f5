"""What a computation costs on a device, counted wherever a back end runs a circuit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from qverdict.storable import storable


@storable("cost")
@dataclass(frozen=True)
class Cost:
    """The exact back end counts the circuits that a device would need, and no shots."""

    circuits: int = 0
    shots: int = 0
    requests: int = 0
    """Batches of circuits, each of which must return before the next can be made."""
    repairs: int = 0
    """Training Gram matrices that had negative eigenvalues set to zero."""
    lowest_eigenvalue: float = 0.0
    """The lowest of those eigenvalues."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.circuits + other.circuits,
            self.shots + other.shots,
            self.requests + other.requests,
            self.repairs + other.repairs,
            min(self.lowest_eigenvalue, other.lowest_eigenvalue),
        )


@dataclass
class Meter:
    total: Cost


_RUNNING: ContextVar[tuple[Meter, ...]] = ContextVar("meters", default=())


@contextmanager
def metered(alone: bool = False) -> Iterator[Meter]:
    """Add up the cost of whatever runs inside, however deep in a pipeline.

    Meters further out count it too, unless `alone`.
    """
    meter = Meter(Cost())
    token = _RUNNING.set((meter,) if alone else (*_RUNNING.get(), meter))
    try:
        yield meter
    finally:
        _RUNNING.reset(token)


def charge(cost: Cost) -> None:
    for meter in _RUNNING.get():
        meter.total += cost


def charge_request(circuits: int, shots_each: int | None = None) -> None:
    charge(Cost(circuits, circuits * (shots_each or 0), requests=1))


def count_pairs(n_rows: int, n_others: int | None) -> int:
    """Among one set of rows, each pair is run once, and each row with itself."""
    return n_rows * (n_rows + 1) // 2 if n_others is None else n_rows * n_others
