"""What several kinds of page show in the same way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from typing import Any

from qverdict.records.findings import Judgement, ModelVerdict, OwnModel, Verdict
from qverdict.records.summary import JudgedSummary, Row, Summary
from qverdict.report.parts import Chart, KeyFigure, Range, Ranges, Table
from qverdict.report.wording.phrases import and_list, interval_parts
from qverdict.report.wording.verdict import Judged
from qverdict.stats.intervals import CONFIDENCE, Interval

Records = Mapping[str, Mapping[str, Any]]
"""The stored trials, by key."""


_HEADLINES = {
    "quantum_better": "The quantum side predicts better",
    "classical_better": "The classical side predicts better",
    "equivalent": "The two sides predict equally well",
    "inconclusive": "This data shows no winner",
}
_OWN_HEADLINES = {
    "quantum_better": "Your model {} predicts better than the classical side",
    "classical_better": "Your model {} predicts worse than the classical side",
    "equivalent": "Your model {} predicts as well as the classical side",
    "inconclusive": "There is no winner between your model {} and the classical side",
}
_AGAINST = {
    "quantum_better": "better",
    "classical_better": "worse",
    "equivalent": "tie",
    "inconclusive": "cannot tell",
}
_MOST_OWN_ROWS = 12
_MOST_OWN_FIGURES = 2


def difference_charts(
    leads: Mapping[str, Interval | None],
    margin: float,
    metric: str,
    wide: bool = False,
    own: Sequence[OwnModel] = (),
) -> list[Chart]:
    """Chart the quantum side's `leads`, below those of the user's `own` quantum models."""
    rows = [
        Range(f"{name} over the classical side", lead.estimate, lead.low, lead.high, "quantum")
        for name, found in judged(own)[:_MOST_OWN_ROWS]
        if (lead := found.difference)
    ]
    subject = (
        "Quantum leads, with their intervals"
        if rows
        else "The quantum side's lead, with its 95% interval"
    )
    prefix = "the quantum side " if rows else ""
    rows += [Range(prefix + label, *astuple(lead)) for label, lead in leads.items() if lead]
    title = f"{subject}. The grey band is a tie."
    chart = Chart("difference", title, [Ranges(rows, margin)], f"lead in {metric}", wide=wide)
    return [chart] if rows else []


def judged(own: Sequence[OwnModel]) -> list[tuple[str, Judgement]]:
    """Return the name and judgement of each quantum model of the user's that has a verdict."""
    return [
        (model.name, model.judgement)
        for model in own
        if model.judgement and model.judgement.difference and not model.aside
    ]


def own_figures(own: Sequence[OwnModel]) -> Iterator[KeyFigure]:
    for name, found in judged(own)[:_MOST_OWN_FIGURES]:
        assert found.difference is not None
        parts = interval_parts(found.difference, found.confidence)
        yield KeyFigure(f"Lead of {name}", *parts, "quantum")


def verdict_row(model: ModelVerdict) -> Row:
    return ends(model.difference) | {
        "verdict": model.verdict if model.difference else "no verdict",
        "uncorrected": model.uncorrected_verdict if model.difference else "no verdict",
    }


def ends(interval: Interval | None) -> Row:
    return asdict(interval) if interval else dict.fromkeys(["estimate", "low", "high"])


def model_verdicts(summary: Judged, metric: str, digits: int = 3) -> Iterator[Table]:
    """Yield the table of each quantum model alone, with the user's models first."""
    own = {model.name for model in summary.findings.own} if summary.findings else set()
    models = [model for model in summary.models if model.difference]
    if not models:
        return
    rows = [
        {"name": m.name} | verdict_row(m) for m in sorted(models, key=lambda m: m.name not in own)
    ]
    title = f"Each quantum model's lead in {metric} over the classical side"
    if len(rows) > 1:
        title += f", with {models[0].confidence:.2%} intervals that hold together at 95%"
    yield Table("verdicts", rows, title, digits)


def against_classical(model: ModelVerdict) -> Row:
    """Return the terminal's cell for a model's own verdict."""
    return {"vs classical": _AGAINST[model.verdict] if model.verdict and model.difference else ""}


def software(summary: Summary) -> str:
    listed = ", ".join(f"{name} {version}" for name, version in summary.versions.items())
    return f"Software: {listed}."


def headline(verdict: Verdict, difference: Interval | None, own: Sequence[OwnModel] = ()) -> str:
    """Return the finding in a few words. The user's own quantum models come before the sides."""
    if difference is None:
        return "No verdict: one side has no result"
    if len(models := judged(own)) == 1:
        return _OWN_HEADLINES[models[0][1].verdict].format(models[0][0])
    if models:
        wins = sum(found.verdict == "quantum_better" for _, found in models)
        verb = "predict" if wins > 1 else "predicts" if wins else "is shown to predict"
        subject = f"{wins or 'None'} of your {len(models)} quantum models"
        return f"{subject} {verb} better than the classical side"
    if any(model.side == "quantum" for model in own):
        return "No verdict on your model"
    return _HEADLINES[verdict]


def lead_figure(label: str, lead: Interval, confidence: float = CONFIDENCE) -> KeyFigure:
    return KeyFigure(label, *interval_parts(lead, confidence))


def provenance(summary: JudgedSummary, what: str) -> str:
    files = [
        f"The file {name} has SHA-256 {digest}. " for name, digest in summary.file_hashes.items()
    ]
    return f"{''.join(files)}The {what} as read has qverdict's fingerprint {summary.data_hash}."


def where_circuits_ran(backends: Iterable[str]) -> str:
    if not (names := sorted(set(backends))):
        return ""
    simulated = all(":fake_" in name or not name.startswith("ibm:") for name in names)
    how = ", in simulation and not on a quantum device" if simulated else ""
    return f"Qubit circuits ran on the back end{'s' if names[1:] else ''} {and_list(names)}{how}."


def paragraph(*sentences: str) -> str:
    """Join the sentences that are not empty."""
    return " ".join(filter(None, sentences))
