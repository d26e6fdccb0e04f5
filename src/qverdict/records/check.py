"""One of the things that a referee asks about, with its finding."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["clear", "attention", "not run"]
    findings: list[str]
