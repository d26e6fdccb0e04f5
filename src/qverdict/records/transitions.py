"""Where a phase diagram changes between conductor and insulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

from qverdict.records.summary import Row

STANDARD_ERRORS = 2
"""A point's phase is certain if its slope lies more than so many standard errors from zero."""


@dataclass(frozen=True)
class Transition:
    """Two disorders with certain and different phases, and no certain phase between them."""

    energy: float
    lower_disorder: float
    upper_disorder: float
    phase_below: str
    phase_above: str


def is_certain(point: Row) -> bool:
    return bool(point["phase"]) and abs(point["slope"]) > STANDARD_ERRORS * (point["error"] or 0)


def transitions_of(slopes: Sequence[Row]) -> list[Transition]:
    """Return every transition, in the order of energy and then of disorder."""
    points = sorted(filter(is_certain, slopes), key=itemgetter("energy", "disorder"))
    return [
        Transition(energy, below["disorder"], above["disorder"], below["phase"], above["phase"])
        for energy, line in groupby(points, itemgetter("energy"))
        for below, above in pairwise(line)
        if below["phase"] != above["phase"]
    ]


def featured_energy(slopes: Sequence[Row]) -> float:
    """Return the energy nearest the band's centre that has a transition, or else any nearest."""
    energies = [each.energy for each in transitions_of(slopes)] or [p["energy"] for p in slopes]
    return min(energies, key=lambda energy: (abs(energy), -energy))
