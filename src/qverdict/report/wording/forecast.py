"""The sentence and the notes of a forecast."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from qverdict.phrases import counted, joined, listed
from qverdict.records.forecast import ForecastSummary
from qverdict.report.wording.remarks import sentences_of
from qverdict.report.wording.verdict import selection_notes, verdict_sentence

_BASIS = "earlier errors alone, origin by origin"
_WORDS = {"guessing": "repeating the last value", "chance": "the naive forecast"}
_WILD = (
    "A wild value, far from those around it, is treated as a gap, so that no model learns from it "
    "or is scored on it"
)


def worded_forecast(summary: ForecastSummary, times: Sequence[object]) -> ForecastSummary:
    """Return `summary` with the sentence and the notes that its findings call for."""
    found = summary.findings
    assert found is not None
    notes = [*selection_notes(summary, found, _BASIS), *_backend_notes(summary)]
    if found.wild:
        on = "on" if summary.dated else "at position"
        values = joined(f"{each.value:.10g} {on} {times[each.row]}" for each in found.wild)
        notes.append(f"{_WILD}: {values}.")
    return replace(
        summary,
        sentence=verdict_sentence(summary, found, "MASE", "classical minus quantum MASE", **_WORDS),
        notes=[*notes, *sentences_of(found.remarks)],
    )


def worded_across(summary: ForecastSummary) -> ForecastSummary:
    """As `worded_forecast`, for the summary of many series."""
    found, n = summary.findings, sum(each.weight > 0 for each in summary.by_series)
    assert found is not None
    these = f"these {n:,} series" if n > 1 else "this one series"
    words = {**_WORDS, "where": f" on average over {these}", "evidence": f"the mean over {these}"}
    measured = "classical minus quantum relative MASE"
    notes = [*_series_notes(summary), *selection_notes(summary, found, _BASIS)]
    return replace(
        summary,
        sentence=verdict_sentence(summary, found, "relative MASE", measured, **words),
        notes=[*notes, *_backend_notes(summary), *sentences_of(found.remarks)],
    )


def _series_notes(summary: ForecastSummary) -> Iterator[str]:
    results = summary.by_series
    if summary.difference:
        leads = [each.relative_lead for each in results if each.relative_lead is not None]
        wins = Counter(each.verdict for each in results)
        yield (
            f"The quantum side is ahead on {sum(lead > 0 for lead in leads)} of {len(leads)} "
            f"series, and behind on {sum(lead < 0 for lead in leads)}. Series by series, with a "
            f"correction for their number, it wins {wins['quantum_better']} and loses "
            f"{wins['classical_better']}."
        )
    if copies := [f"{each.name!r} of {each.copy_of!r}" for each in results if each.copy_of]:
        yield f"A series that is a copy of another counts once with it: {joined(copies)}."
    if lacking := [each.name for each in results if not each.weight]:
        yield f"A side has no result on {listed(lacking)}, so the verdict is on the other series."
    by_reason = defaultdict(list)
    for name, reason in summary.left_out.items():
        by_reason[reason].append(name)
    for reason, names in [*by_reason.items()][:3]:
        yield f"Left out {listed(names)}: {reason}"
    if rest := [name for names in [*by_reason.values()][3:] for name in names]:
        yield f"Also left out {listed(rest)}. The report gives the reasons."
    wild = {r.name: len(f.wild) for r in results if (f := r.summary.findings) and f.wild}
    if wild:
        yield f"{_WILD}: {counted(sum(wild.values()), 'value')} in {listed(wild)}."


def _backend_notes(summary: ForecastSummary) -> Iterator[str]:
    backends = [*dict.fromkeys(model.backend for model in summary.models if model.backend)]
    if backends[1:]:
        yield (
            f"Qubit circuits ran on {joined(backends)}. A model with @ in its name ran on a "
            "further back end, and is excluded from the verdict."
        )
    elif backends not in ([], ["exact"]):
        yield f"Qubit circuits ran on {backends[0]}."
