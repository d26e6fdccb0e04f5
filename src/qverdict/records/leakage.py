"""Which leaks a comparison looked for, and what it did about those that it found."""

from dataclasses import dataclass, field
from typing import Any, Literal

Leak = Literal[
    "copies", "near-copies", "interpolation", "target", "formula", "identifiers", "dates", "order"
]
SafeguardKind = Literal[
    "copies",
    "target leakage",
    "repeated identifier",
    "time order",
    "sorted by target",
    "near-copies",
    "interpolated",
    "row order",
    "row order in own split",
    "windows",
    "windows in own split",
    "formula",
    "wild cells",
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
    rows: list[str] = field(default_factory=list)
    """For the first few wild cells, each one's label in the index, which is empty for a file."""
    values: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Leakage:
    looked_for: list[Leak]
    safeguards: list[Safeguard]
    groups_given: bool
    split_by_time: bool
    switched_off: list[Leak] = field(default_factory=list)
    """The leaks that the user asked not to look for."""
