"""The rules of a verdict, which comparisons, studies and forecasts share."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from qverdict.records.findings import Remark, Verdict, leader
from qverdict.stats.intervals import Interval

SIDES = ("quantum", "classical")
FAMILIES = {
    "quantum": ("quantum", "quantum-inspired"),
    "classical": ("classical",),
    "control": ("control",),
}
USUAL_MARGIN = 0.02
"""The default margin: in the metric's units, or for an error as a share of the classical one."""

_FOR_POWER = (1.96 + 0.84) / 1.96


def decide(
    difference: Interval | None, margin: float, beats_chance: Callable[[str], bool]
) -> Verdict:
    """Return the verdict on the quantum side's lead over the classical side.

    The sides are equivalent if the whole interval lies within `margin`. A side that is ahead wins
    only if `beats_chance(side)`, since a lead over a model that overfits shows no learning.
    """
    if difference and -margin <= difference.low and difference.high <= margin:
        return "equivalent"
    ahead = leader(difference)
    if ahead is None or not beats_chance(ahead):
        return "inconclusive"
    return "quantum_better" if ahead == "quantum" else "classical_better"


def rows_to_settle(difference: Interval, margin: float, n_rows: int) -> int | None:
    """Return the rows that give an 80% chance of a win or a tie, if the estimate is the truth.

    The interval narrows with the root of the rows, and it must come to exclude zero or to fit
    within the margin, whichever is nearer.
    """
    size = abs(difference.estimate)
    if not (room := max(size, margin - size)):
        return None
    reach = max(difference.high - difference.estimate, difference.estimate - difference.low)
    return int(float(f"{n_rows * max(_FOR_POWER * reach / room, 1.25) ** 2:.2g}"))


def eligible(finished: Iterable[Any], side: str) -> list[str]:
    """Return the names of the `finished` contenders or baselines that `side` can select.

    A model with a caveat is eligible only if the side has no model without one.
    """
    members = [model for model in finished if model.family in FAMILIES[side] and not model.aside]
    return [model.name for model in members if not model.caveat] or [m.name for m in members]


def standing(model: Any, failure: str | None, selected: Collection[str]) -> Iterator[Remark]:
    """Yield the remark, if any, on the part that a failed or caveated model has in the verdict."""
    if failure:
        yield Remark("failed", [model.name], text=failure)
    elif model.caveat and model.name in selected:
        yield Remark("selected despite caveat", [model.name], text=model.caveat)
    elif model.caveat and not model.aside:
        yield Remark("excluded by caveat", [model.name], text=model.caveat)
