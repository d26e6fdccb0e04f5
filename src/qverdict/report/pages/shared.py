"""What several kinds of page show in the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import Any

from qverdict.records.findings import Verdict
from qverdict.records.summary import JudgedSummary, Summary
from qverdict.report.parts import Chart, KeyFigure, Range, Ranges
from qverdict.report.wording.phrases import interval_parts
from qverdict.stats.intervals import Interval

Records = Mapping[str, Mapping[str, Any]]
"""The stored trials, by key."""


_HEADLINES = {
    "quantum_better": "The quantum side predicts better",
    "classical_better": "The classical side predicts better",
    "equivalent": "The two sides predict equally well",
    "inconclusive": "This data shows no winner",
}


def difference_charts(
    leads: Mapping[str, Interval | None], margin: float, metric: str, wide: bool = False
) -> list[Chart]:
    rows = [Range(label, *astuple(lead)) for label, lead in leads.items() if lead]
    title = "The quantum side's lead, with its 95% interval. The grey band is a tie."
    chart = Chart("difference", title, [Ranges(rows, margin)], f"lead in {metric}", wide=wide)
    return [chart] if rows else []


def software(summary: Summary) -> str:
    listed = ", ".join(f"{name} {version}" for name, version in summary.versions.items())
    return f"Software: {listed}."


def headline(verdict: Verdict, difference: Interval | None) -> str:
    return _HEADLINES[verdict] if difference else "No verdict: one side has no result"


def lead_figure(label: str, lead: Interval) -> KeyFigure:
    return KeyFigure(label, *interval_parts(lead))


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
    return f"Qubit circuits ran on {', '.join(names)}{how}."


def paragraph(*sentences: str) -> str:
    """Join the sentences that are not empty."""
    return " ".join(filter(None, sentences))
