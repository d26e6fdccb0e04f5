"""The decorator that declares which classes and attributes a model file may hold."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)


@dataclasses.dataclass(frozen=True)
class Storable:
    name: str
    """The class's name in model files. The name never changes, even if the class moves."""
    kind: type
    attributes: tuple[str, ...]
    """The fitted attributes that are saved along with the constructor's arguments."""


STORABLE: dict[str, Storable] = {}
"""The storable classes by name. A class is registered when its module is imported."""


def storable(name: str, *attributes: str) -> Callable[[T], T]:
    """Let model files hold this class: its constructor's arguments, and the fitted `attributes`.

    An estimator's ``n_features_in_`` and ``feature_names_in_`` are kept without being listed.
    """

    def declare(kind: T) -> T:
        STORABLE[name] = Storable(name, kind, attributes)
        return kind

    return declare
