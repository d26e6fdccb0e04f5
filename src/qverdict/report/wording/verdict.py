"""The sentence and the notes that state a verdict, for a comparison or a forecast."""

from collections.abc import Sequence
from dataclasses import replace

from qverdict.records.findings import Findings, leader
from qverdict.records.forecast import ForecastSummary
from qverdict.records.summary import JudgedSummary
from qverdict.report.wording.phrases import and_list, format_interval, tally
from qverdict.report.wording.remarks import sentences_of


def predicts_better(side: str, beaten: Sequence[str]) -> str:
    """Say that `side` wins. The `beaten` models are given if the line-up was picked by hand."""
    than = f" than {and_list(beaten)}" if beaten else ""
    return f"{side} side predicts better{than}"


def verdict_sentence(summary: JudgedSummary, found: Findings, measured: str, chance: str) -> str:
    """State the verdict. `measured` names the difference, and `chance` what a winner must beat."""
    if summary.difference is None:
        lacking = "classical" if found.members["quantum"] else "quantum"
        return f"There is no verdict, because no {lacking} model has a result."
    ahead = leader(summary.difference)
    if summary.verdict == "equivalent":
        margin = float(f"{summary.margin:.2g}")
        opening = f"The two sides predict equally well on this data, to within {margin:,g}"
    elif ahead is None:
        opening = "This data cannot tell the two sides apart"
    elif summary.verdict == "inconclusive":
        opening = (
            f"No side wins, since the {ahead} side is ahead but not significantly better than "
            f"{chance}"
        )
    else:
        beaten = found.rivals(ahead) if found.hand_picked else []
        opening = f"The {predicts_better(ahead, beaten)} on this data"
    sentence = f"{opening}: {measured} is {format_interval(summary.difference)}."
    if names := [r.names[0] for r in found.remarks if r.kind == "selected despite caveat"]:
        sentence += f" The quantum side here is {and_list(names)}, which learns classically."
    return sentence


def selection_notes(summary: JudgedSummary, found: Findings, basis: str, chance: str) -> list[str]:
    """Say which models stood for the two sides, and whether both are at chance."""
    if summary.difference is None:
        return []
    quantum, classical = (tally(summary.champions[side]) for side in ("quantum", "classical"))
    notes = [f"Chosen on {basis}: {quantum} against {classical}."]
    if len(found.at_chance) == 2:
        notes.append(f"Neither side is significantly better than {chance}.")
    return notes


def worded_forecast(summary: ForecastSummary) -> ForecastSummary:
    """Return `summary` with the sentence and the notes that its findings call for."""
    found, naive = summary.findings, "the naive forecast, which repeats the last value"
    assert found is not None
    notes = selection_notes(summary, found, "earlier errors alone, origin by origin", naive)
    return replace(
        summary,
        sentence=verdict_sentence(summary, found, "classical minus quantum MASE", naive),
        notes=[*notes, *sentences_of(found.remarks)],
    )
