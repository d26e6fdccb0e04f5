"""How a class of qverdict's says what a model file keeps of it."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)


@dataclasses.dataclass(frozen=True)
class Storable:
    name: str
    """What files call the class. It never changes, wherever the class moves."""
    kind: type
    attributes: tuple[str, ...]
    """What is kept beside the constructor's arguments."""


STORABLE: dict[str, Storable] = {}
"""By name. A class is here once its module has been imported."""


def storable(name: str, *attributes: str) -> Callable[[T], T]:
    """Let model files hold this class: its constructor's arguments, and the fitted `attributes`.

    An estimator's ``n_features_in_`` and ``feature_names_in_`` are kept without being listed.
    """

    def declare(kind: T) -> T:
        STORABLE[name] = Storable(name, kind, attributes)
        return kind

    return declare
