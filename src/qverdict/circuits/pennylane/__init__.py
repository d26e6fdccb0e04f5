"""Read a PennyLane QNode or quantum function, and check the result against PennyLane."""

from qverdict.circuits.pennylane.tracing import traced

__all__ = ["traced"]
