"""States: their built-in models and their leaks."""

from dataclasses import dataclass

from qverdict.kinds.kind import Samples


@dataclass(frozen=True)
class States(Samples):
    """Each row is one of the states."""

    copies: int | None = None
    """The copies of each state that the classical side may measure."""
