"""What some work takes on a quantum device."""

from dataclasses import dataclass

from qverdict.storable import storable


@storable("cost")
@dataclass(frozen=True)
class Cost:
    """What some work takes on a device. A fitted model has one as ``cost_``.

    Attributes
    ----------
    circuits, shots : int
        The numbers of circuits and of shots. The exact back end counts the circuits that a device
        would need, and no shots.
    requests : int
        The number of batches of circuits, each of which must return before the next can be made.
    repairs : int
        The number of training Gram matrices that had negative eigenvalues set to zero.
    lowest_eigenvalue : float
        The lowest of those eigenvalues.
    depth, two_qubit_gates : int
        The size of the largest circuit in the device's own gates. For a named device it is that
        of the transpiled circuit, and otherwise it is an estimate.
    qpu_seconds : float
        An estimate of the time that IBM would bill. It assumes 1,024 shots if the back end has
        none, and a device like ibm_marrakesh if none is named.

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
    depth: int = 0
    two_qubit_gates: int = 0
    qpu_seconds: float = 0.0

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


def format_duration(seconds: float) -> str:
    """Return a duration to two significant digits in a suitable unit, such as "3.5 min"."""
    units = (("years", 365.25 * 86_400), ("days", 86_400), ("h", 3_600), ("min", 60))
    name, size = next((unit for unit in units if seconds >= 2 * unit[1]), ("s", 1))
    return f"{float(f'{seconds / size:.2g}'):,g} {name}"
