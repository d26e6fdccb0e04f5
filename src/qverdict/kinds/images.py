"""Images: their built-in models and their leaks."""

from dataclasses import dataclass

from qverdict.kinds.kind import Samples


@dataclass(frozen=True)
class Images(Samples):
    """Each row is one of the images."""
