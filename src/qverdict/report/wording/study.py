"""The sentences of a study, of its timings, and of a phase diagram."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from qverdict.metrics import METRICS
from qverdict.phrases import counted, joined, listed
from qverdict.records.findings import Verdict
from qverdict.records.others import PhaseDiagramSummary
from qverdict.records.study import GrowthLaw, Overall, StudySummary
from qverdict.report.wording.phrases import format_interval
from qverdict.report.wording.remarks import sentences_of
from qverdict.report.wording.verdict import (
    Terms,
    is_whole_side,
    model_clause,
    own_sentences,
    sides_clause,
)
from qverdict.stats.ranks import fewest_data_sets

_OUTCOMES: dict[Verdict | None, str] = {
    "quantum_better": "the quantum side is better",
    "classical_better": "the classical side is better",
    "equivalent": "the sides are equivalent",
    "inconclusive": "the data cannot tell",
    None: "a side has no result",
}
_OWN_OUTCOMES: dict[Verdict | None, str] = {
    "quantum_better": "is better",
    "classical_better": "is worse",
    "equivalent": "ties",
    "inconclusive": "cannot be told apart",
    None: "has no verdict",
}
_MOST_OWN = 5
_MOST_EXCEPTIONS = 12

_MATCHES = {
    ("surrogate", "matches"): "A classical surrogate matches the quantum win on {}.",
    ("surrogate", "cannot tell"): "A classical surrogate cannot be told apart from the quantum "
    "winner on {}.",
    ("control", "matches"): "The control, without entanglement, matches the quantum win on {}.",
    ("control", "cannot tell"): "The control, without entanglement, cannot be told apart from the "
    "quantum winner on {}.",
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
        sentence=" ".join(_sentences(summary, overall)) if cells else sentence,
        notes=[*notes, *sentences_of(summary.remarks)],
        overall=overall,
    )


def _sentences(summary: StudySummary, overall: Sequence[Overall]) -> Iterator[str]:
    decided = [each for each in overall if each.difference]
    for each in decided:
        where = f"With {each.preprocessing} on {each.backend}: " if len(overall) > 1 else ""
        yield where + each.sentence
    if not decided:
        yield from _own_singly(summary)
    metrics = " or ".join(dict.fromkeys(METRICS[cell.metric].title for cell in summary.cells))
    found = _tally([cell.verdict if cell.difference else None for cell in summary.cells], _OUTCOMES)
    opening = "Taken singly, of" if decided else "Of"
    yield f"{opening} {counted(len(summary.cells), 'comparison')} by {metrics}, {found}."
    claimed = any(each.verdict == "quantum_better" for each in overall)
    wins = [cell for cell in summary.cells if claimed or cell.verdict == "quantum_better"]
    for (rival, match), sentence in _MATCHES.items():
        if tables := [cell.data for cell in wins if cell.matches.get(rival) == match]:
            yield sentence.format(joined(dict.fromkeys(tables)))
    for names in summary.shared_rows:
        yield f"The tables {listed(names)} share their rows, and count as one data set."


def _tally(verdicts: Sequence[Verdict | None], words: Mapping[Verdict | None, str]) -> str:
    return ", ".join(f"{words[k]} in {verdicts.count(k)}" for k in words if k in verdicts)


def _own_singly(summary: StudySummary) -> Iterator[str]:
    """Count the verdicts on each of the user's quantum models, comparison by comparison."""
    for name in summary.own[:_MOST_OWN]:
        scores = [model for cell in summary.cells for model in cell.models if model.name == name]
        found = _tally([m.verdict if m.difference else None for m in scores], _OWN_OUTCOMES)
        yield (
            f"Your model {name}, against the classical side in "
            f"{counted(len(scores), 'comparison')}, {found}."
        )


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
    terms = Terms(found.margin, found.members, " on the typical one", "the evidence")
    unit = ", as a share of the error," if found.relative else ""
    own = replace(terms, where=f" on the typical one of {found.data_sets} data sets")
    sentences = own_sentences(found.own, own, f"the typical lead of {{}}{unit}")
    clause = sides_clause(found.judgement, terms)
    if is_whole_side(found.own, [model.name for model in found.models]):
        sentences, clause = [], model_clause(found.own[0], terms)
    sentences.append(
        f"Across {found.data_sets} data sets, {clause}: {counts}, "
        f"and the typical quantum lead{unit} is "
        f"{format_interval(found.difference, found.confidence)}, with p = {found.p_value:.2g} by "
        "Wilcoxon's signed-rank test."
    )
    if exceptions := [
        f"{words} on {joined(found.exceptions[verdict], _MOST_EXCEPTIONS)}"
        for verdict, words in _OUTCOMES.items()
        if verdict in found.exceptions
    ]:
        sentences.append(f"Some tables differ from that: {'; '.join(exceptions)}.")
    return " ".join(sentences)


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
