"""The page of a reproduced paper. Its sections are stored with its trials."""

from qverdict.records.others import ReproductionSummary
from qverdict.records.summary import parse
from qverdict.report.pages.shared import Records, paragraph, software
from qverdict.report.parts import Exhibits, Page, Section


def reproduction_page(summary: ReproductionSummary, records: Records) -> Page:
    exhibits = parse(Exhibits, records[summary.exhibits])
    simulated = "Circuits were simulated, and qverdict ran none on a quantum device."
    methods = paragraph(summary.methods, simulated if summary.cells else "", software(summary))
    return Page(
        f"qverdict: reproducing {summary.paper}",
        summary.sentence,
        [*exhibits.sections, Section("Methods", [methods])],
        summary.notes,
        exhibits.glance,
        headline=_headline(summary),
    )


def _headline(summary: ReproductionSummary) -> str:
    """Count the figures that agree. Results of earlier releases did not record that."""
    judged = [cell["agreement"] for cell in summary.cells if cell.get("agreement")]
    if not judged:
        return f"Reproducing {summary.paper}"
    agreeing = len(judged) - judged.count("differs")
    return f"{agreeing} of the {len(judged)} published figures agree with ours"
