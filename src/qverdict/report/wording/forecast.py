"""The sentence and the notes of a forecast."""

from collections.abc import Sequence
from dataclasses import replace

from qverdict.phrases import joined
from qverdict.records.forecast import ForecastSummary
from qverdict.report.wording.remarks import sentences_of
from qverdict.report.wording.verdict import selection_notes, verdict_sentence


def worded_forecast(summary: ForecastSummary, dates: Sequence[str]) -> ForecastSummary:
    """Return `summary` with the sentence and the notes that its findings call for."""
    found = summary.findings
    assert found is not None
    notes = selection_notes(summary, found, "earlier errors alone, origin by origin")
    if found.wild:
        values = joined(f"{each.value:.10g} on {dates[each.row]}" for each in found.wild)
        notes.append(
            f"A wild value, far from those around it, is treated as a gap, so that no model learns "
            f"from it or is scored on it: {values}."
        )
    words = {"guessing": "repeating the last value", "chance": "the naive forecast"}
    return replace(
        summary,
        sentence=verdict_sentence(summary, found, "MASE", "classical minus quantum MASE", **words),
        notes=[*notes, *sentences_of(found.remarks)],
    )
