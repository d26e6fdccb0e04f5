"""Which leaks a comparison looked for, and what it did about those that it found."""

from dataclasses import dataclass, field
from typing import Any, Literal

Leak = Literal["copies", "target", "identifiers", "dates"]
SafeguardKind = Literal[
    "copies",
    "target leakage",
    "repeated identifier",
    "time order",
    "sorted by target",
]


@dataclass(frozen=True)
class Safeguard:
    """One finding about the table, made before it is split. Each kind uses the fields it needs."""

    kind: SafeguardKind
    names: list[Any] = field(default_factory=list)
    """The columns that the finding is about."""
    count: int = 0
    total: int = 0
    """The whole of which `count` is a part."""
    text: str = ""


@dataclass(frozen=True)
class Leakage:
    looked_for: list[Leak]
    safeguards: list[Safeguard]
    groups_given: bool
    split_by_time: bool
