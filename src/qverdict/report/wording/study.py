"""The sentences of a study and of its timings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from qverdict.metrics import METRICS
from qverdict.phrases import counted, joined, listed
from qverdict.records.findings import Verdict
from qverdict.records.study import Cell, GrowthLaw, Overall, StudySummary
from qverdict.report.wording.phrases import and_list, format_interval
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
    "inconclusive": "the data shows no winner",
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
    ("copies", "matches"): "With unlimited copies of each state, the shadow kernel matches the "
    "quantum win on {}.",
    ("copies", "cannot tell"): "With unlimited copies of each state, the shadow kernel cannot be "
    "told apart from the quantum winner on {}.",
    ("control", "matches"): "The control, without entanglement, matches the quantum win on {}.",
    ("control", "cannot tell"): "The control, without entanglement, cannot be told apart from the "
    "quantum winner on {}.",
    ("product state", "matches"): "The winning circuit has no entanglement on {}.",
}
_WIN_ALONE = (
    "On its own this comparison would be a quantum win, but not after the correction for the "
    "number of comparisons."
)


def worded_study(summary: StudySummary, n_trials: int) -> StudySummary:
    """Return `summary` with the sentences that its findings call for."""
    overall = [replace(each, sentence=_overall(each)) for each in summary.overall]
    notes = [
        setting_of(summary, each) + each.sentence for each in overall if each.difference is None
    ]
    if len(cells := summary.cells) > 1:
        changed = sum(cell.verdict != cell.uncorrected_verdict for cell in cells)
        notes.append(
            f"Each comparison has a {summary.confidence:.2%} interval, so that the {len(cells)} "
            f"intervals hold together with 95% confidence (Bonferroni's correction). The "
            f"correction changed {changed} of the verdicts."
        )
    sentences = [*(_sentences(summary, overall) if cells else ()), *_drift(summary)]
    sentences = sentences or [law.sentence for law in summary.growth]
    unjudged = f"The study ran {counted(n_trials, 'trial')}, which give no verdict."
    return replace(
        summary,
        sentence=" ".join(sentences) or unjudged,
        notes=[*notes, *sentences_of(summary.remarks)],
        overall=overall,
        cells=[_with_lost_win_noted(cell) for cell in cells],
    )


def _with_lost_win_noted(cell: Cell) -> Cell:
    """A comparison's notes speak of its own verdict, which the correction may have changed."""
    is_lost = cell.uncorrected_verdict == "quantum_better" != cell.verdict
    return replace(cell, notes=[_WIN_ALONE, *cell.notes]) if is_lost else cell


def _rivals(cells: Sequence[Cell]) -> Iterator[str]:
    """Name the hand-picked classical models that the quantum side beat or tied with."""
    tables = defaultdict(list)
    for cell in cells:
        if cell.picked and cell.verdict in ("quantum_better", "equivalent"):
            tables[and_list(cell.picked["classical"])].append(cell.data)
    for names, each in tables.items():
        where = f" on {joined(dict.fromkeys(each))}" if len(tables) > 1 else ""
        yield f"The classical side had only {names}{where}."


def _sentences(summary: StudySummary, overall: Sequence[Overall]) -> Iterator[str]:
    decided = [each for each in overall if each.difference]
    for each in decided:
        yield setting_of(summary, each) + each.sentence
    if decided:
        yield "Each comparison also has a verdict of its own, with a correction for their number."
    else:
        yield from _own_singly(summary)
    for backend in dict.fromkeys(cell.backend for cell in summary.cells):
        cells = [cell for cell in summary.cells if cell.backend == backend]
        where = f" on the back end {backend}" if len(cells) < len(summary.cells) else ""
        metrics = " or ".join(dict.fromkeys(METRICS[cell.metric].title for cell in cells))
        found = _tally([cell.verdict if cell.difference else None for cell in cells], _OUTCOMES)
        yield f"Of {counted(len(cells), 'comparison')} by {metrics}{where}, {found}."
    if not decided:  # An overall verdict names them itself.
        yield from _rivals(summary.cells)
    claimed = any(each.verdict == "quantum_better" for each in overall)
    wins = [cell for cell in summary.cells if claimed or cell.verdict == "quantum_better"]
    for (rival, match), sentence in _MATCHES.items():
        if tables := [cell.data for cell in wins if cell.matches.get(rival) == match]:
            yield sentence.format(joined(dict.fromkeys(tables)))
    for names in summary.shared_rows:
        yield f"The tables {listed(names)} share their rows, and count as one data set."


def setting_of(summary: StudySummary, found: Overall) -> str:
    """Return the words that say which back end and preprocessing a verdict is for, if they vary."""
    parts = []
    if len({cell.backend for cell in summary.cells}) > 1:
        parts.append(f"on the back end {found.backend}")
    if len({cell.preprocessing for cell in summary.cells}) > 1:
        plain = found.preprocessing == "none"
        parts.append("without preprocessing" if plain else f"after {found.preprocessing}")
    words = ", ".join(parts)
    return f"{words[0].upper()}{words[1:]}: " if words else ""


def _drift(summary: StudySummary) -> Iterator[str]:
    if verdicts := [each.verdict for each in summary.drift_verdicts]:
        found = _tally(verdicts, _OUTCOMES)
        yield f"Of {counted(len(verdicts), 'test')} on a later table, {found}."


def _tally(verdicts: Sequence[Verdict | None], words: Mapping[Verdict | None, str]) -> str:
    return and_list(f"{words[k]} in {verdicts.count(k)}" for k in words if k in verdicts)


def _own_singly(summary: StudySummary) -> Iterator[str]:
    """Count the verdicts on each of the user's quantum models, comparison by comparison."""
    for name in summary.own[:_MOST_OWN]:
        for backend in (backends := dict.fromkeys(cell.backend for cell in summary.cells)):
            cells = [cell for cell in summary.cells if cell.backend == backend]
            scores = [model for cell in cells for model in cell.models if model.name == name]
            if scores:
                found = _tally([m.verdict if m.difference else None for m in scores], _OWN_OUTCOMES)
                where = f" on the back end {backend}" if len(backends) > 1 else ""
                yield (
                    f"Your model {name}, against the classical side in "
                    f"{counted(len(scores), 'comparison')}{where}, {found}."
                )


def _overall(found: Overall) -> str:
    counts = (
        f"the quantum side led on {found.quantum_ahead} and the classical side on "
        f"{found.classical_ahead}"
    )
    if found.difference is None:
        return (
            f"{found.data_sets} data sets are too few for one verdict across them, which needs "
            f"at least {fewest_data_sets(found.confidence)}. So far, {counts}."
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
        f"grows as {formula}, on top of a fixed cost.",
    )
