"""The sentences of a study, of its timings, and of a phase diagram."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from qverdict.datasets.tables.phrases import counted
from qverdict.metrics import METRICS
from qverdict.records.findings import Verdict, leader
from qverdict.records.others import PhaseDiagramSummary
from qverdict.records.study import GrowthLaw, Overall, StudySummary
from qverdict.report.wording.phrases import format_interval
from qverdict.report.wording.remarks import sentences_of
from qverdict.report.wording.verdict import predicts_better
from qverdict.stats.ranks import fewest_data_sets

_OUTCOMES: dict[Verdict | None, str] = {
    "quantum_better": "the quantum side is better",
    "classical_better": "the classical side is better",
    "equivalent": "the sides are equivalent",
    "inconclusive": "the data cannot tell",
    None: "a side has no result",
}


def worded_study(summary: StudySummary, n_trials: int) -> StudySummary:
    """Return `summary` with the sentences that its findings call for."""
    overall = [replace(each, sentence=_overall(each)) for each in summary.overall]
    notes = [each.sentence for each in overall if not each.difference]
    if len(cells := summary.cells) > 1:
        changed = sum(cell.verdict != cell.uncorrected_verdict for cell in cells)
        notes.append(
            f"Each interval is at {summary.confidence:.2%}, so that all {len(cells)} hold together "
            f"at 95% (Bonferroni). That changed {changed} of the verdicts."
        )
    sentence = f"The study ran {n_trials:,} trials, and asks for no verdict."
    return replace(
        summary,
        sentence=_sentence(summary, overall) if cells else sentence,
        notes=[*notes, *sentences_of(summary.remarks)],
        overall=overall,
    )


def _sentence(summary: StudySummary, overall: Sequence[Overall]) -> str:
    sentences = []
    for each in overall:
        where = f"With {each.preprocessing} on {each.backend}: " if len(overall) > 1 else ""
        if each.difference:
            sentences.append(where + each.sentence)
    counts = Counter(cell.verdict if cell.difference else None for cell in summary.cells)
    found = ", ".join(f"{words} in {counts[k]}" for k, words in _OUTCOMES.items() if counts[k])
    metrics = " or ".join(dict.fromkeys(METRICS[cell.metric].title for cell in summary.cells))
    opening = "Taken singly, of" if sentences else "Of"
    singly = f"{opening} {counted(len(summary.cells), 'comparison')} by {metrics}, {found}."
    return " ".join([*sentences, singly])


def _overall(found: Overall) -> str:
    counts = (
        f"the quantum side led on {found.quantum_ahead} and the classical side on "
        f"{found.classical_ahead}"
    )
    if found.difference is None:
        return (
            f"{found.data_sets} data sets are too few for one verdict across them, which takes "
            f"{fewest_data_sets(found.confidence)}: {counts}."
        )
    ahead = leader(found.difference)
    if found.verdict == "equivalent":
        outcome = f"the two sides predict equally well, to within {found.margin:g}"
        if ahead:
            outcome += f", although the {ahead} side is reliably a little ahead"
    elif ahead is None:
        outcome = "neither side is reliably ahead"
    elif found.verdict == "inconclusive":
        outcome = f"no side wins, since the {ahead} side is mostly no better than chance"
    else:
        outcome = f"the {predicts_better(ahead, found.beaten)}"
    unit = ", as a share of the error," if found.relative else ""
    return (
        f"Across {found.data_sets} data sets, {outcome}: {counts}, and the typical quantum lead"
        f"{unit} is {format_interval(found.difference, found.confidence)}, with "
        f"p = {found.p_value:.2g} by Wilcoxon's signed-rank test."
    )


def worded_growth(law: GrowthLaw, smallest: float, largest: float) -> GrowthLaw:
    """Return `law` with its sentence, given the range of sizes that were timed."""
    exponential = law.law == "exponential"
    formula = f"{law.value:.2f}^qubits" if exponential else f"{law.varied}^{law.value:.2f}"
    return replace(
        law,
        sentence=f"From {smallest:,.0f} to {largest:,.0f} {law.varied}, the time of {law.model} "
        f"grows as {formula}, beside a fixed cost.",
    )


def worded_phase_diagram(summary: PhaseDiagramSummary, n_doubtful: int) -> PhaseDiagramSummary:
    phases = Counter(point["phase"] for point in summary.slopes)
    return replace(
        summary,
        sentence=f"Of {len(summary.slopes):,} points, {phases['conductor']:,} conduct and "
        f"{phases['insulator']:,} insulate; the rest have a flat or unknown slope.",
        notes=[f"{n_doubtful:,} labels rest on a slope within two standard errors of zero."],
    )
