"""Series: their built-in models and their leaks."""

from dataclasses import dataclass

from qverdict.kinds.kind import Samples


@dataclass(frozen=True)
class Series(Samples):
    """Each row is one of the series."""
