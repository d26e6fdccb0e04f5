"""From the two sides' scores to a verdict, and to the sentences that state it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple

from qverdict.records.summary import Verdict
from qverdict.report.parts import decimals
from qverdict.stats.intervals import Interval

SIDES = {
    "quantum": ("quantum", "quantum-inspired"),
    "classical": ("classical",),
    "control": ("control",),
}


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


def state(difference: Interval, margin: float, measured: str) -> str:
    """The verdict in a sentence. `measured` says what `difference` is."""
    rounded = float(f"{margin:.2g}")
    opening = {
        "quantum_better": "The quantum side predicts better on this data",
        "classical_better": "The classical side predicts better on this data",
        "equivalent": f"The two sides predict equally well on this data, to within {rounded:,g}",
        "inconclusive": "This data cannot tell the two sides apart",
    }[decide(difference, margin)]
    return f"{opening}: {measured} is {format_interval(difference)}."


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
    return f"{finding}: quantum minus the unentangled control is {format_interval(over_control)}."


def format_interval(interval: Interval) -> str:
    digits = decimals(100 * max(abs(interval.low), abs(interval.high)))
    estimate, low, high = (f"{value:+z,.{digits}f}" for value in astuple(interval))
    return f"{estimate} (95% interval {low} to {high})"
