"""From the two sides' scores to a verdict, and to the sentences that state it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from qverdict.records.summary import Verdict
from qverdict.report.cells import decimals
from qverdict.stats.intervals import CONFIDENCE, Interval

SIDES = {
    "quantum": ("quantum", "quantum-inspired"),
    "classical": ("classical",),
    "control": ("control",),
}

_FOR_POWER = (1.96 + 0.84) / 1.96


def decide(difference: Interval | None, margin: float) -> Verdict:
    """Positive favours quantum. A difference within `margin` counts as equivalent."""
    if difference is None:
        return "inconclusive"
    if -margin <= difference.low and difference.high <= margin:
        return "equivalent"
    if difference.low > 0:
        return "quantum_better"
    if difference.high < 0:
        return "classical_better"
    return "inconclusive"


@dataclass(frozen=True)
class Sides:
    """Who took part."""

    quantum: Sequence[str]
    classical: Sequence[str]
    hand_picked: bool
    caveats: Mapping[str, str]
    """Of the selected quantum models."""


def state(
    difference: Interval, margin: float, measured: str, sides: Sides, verdict: Verdict | None = None
) -> str:
    """The verdict in a sentence. `verdict` is given if it is not what `difference` alone says."""
    plain, rounded = decide(difference, margin), float(f"{margin:.2g}")
    quantum, classical = (
        f" than {spelt_out(names)}" * sides.hand_picked
        for names in (sides.quantum, sides.classical)
    )
    opening = {
        "quantum_better": f"The quantum side predicts better{classical} on this data",
        "classical_better": f"The classical side predicts better{quantum} on this data",
        "equivalent": f"The two sides predict equally well on this data, to within {rounded:,g}",
        "inconclusive": "This data cannot tell the two sides apart",
    }[plain]
    if verdict not in (None, plain):
        side = plain.removesuffix("_better")
        opening = f"No side wins, since the {side} side is ahead but not surely above chance"
    sentence = f"{opening}: {measured} is {format_interval(difference)}."
    if sides.caveats:
        sentence += (
            f" The quantum side here is {spelt_out(list(sides.caveats))}, which learns classically."
        )
    return sentence


def rows_to_settle(difference: Interval, margin: float, n_rows: int) -> int | None:
    """For a four in five chance of a win or a tie, if the true difference is the estimated one.

    The interval narrows with the root of the rows, and it must come to exclude zero or to fit
    within the margin, whichever is nearer.
    """
    size = abs(difference.estimate)
    if not (room := max(size, margin - size)):
        return None
    reach = max(difference.high - difference.estimate, difference.estimate - difference.low)
    return int(float(f"{n_rows * max(_FOR_POWER * reach / room, 1.25) ** 2:.2g}"))


def spelt_out(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def no_verdict(has_quantum: bool) -> str:
    side = "classical" if has_quantum else "quantum"
    return f"There is no verdict, because no {side} model has a result."


def tally(champions: Sequence[str]) -> str:
    counts = Counter(champions).most_common()
    return counts[0][0] if len(counts) == 1 else ", ".join(f"{m} ({n})" for m, n in counts)


def credit_entanglement(over_control: Interval, quantum_won: bool) -> str:
    """What the quantum side's lead over the unentangled control says."""
    if over_control.low > 0:
        lead = format_interval(over_control)
        return f"Entanglement helped: the lead over the unentangled control is {lead}."
    if over_control.high < 0:
        finding = "Entanglement hurt"
    elif quantum_won:
        finding = "The win owes nothing to entanglement that this data can show"
    else:
        finding = "Entanglement made no measurable difference"
    return f"{finding}: the lead over the unentangled control is {format_interval(over_control)}."


def format_interval(interval: Interval, confidence: float = CONFIDENCE) -> str:
    digits = decimals(100 * max(abs(interval.low), abs(interval.high)))
    estimate, low, high = (f"{value:+z,.{digits}f}" for value in astuple(interval))
    return f"{estimate} ({100 * confidence:.3g}% interval {low} to {high})"
