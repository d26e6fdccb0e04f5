"""The page of a reproduced paper. Its sections are stored with its trials."""

from qverdict.report.pages.shared import Document, software
from qverdict.report.parts import Page, section


def reproduction_page(summary: Document, records: Document) -> Page:
    exhibits = records[summary["exhibits"]]
    methods = (
        f"{summary['methods']} Circuits were simulated, and qverdict ran none on a quantum device. "
        + software(summary)
    )
    return Page(
        f"qverdict: reproducing {summary['paper']}",
        summary["sentence"],
        [*exhibits["sections"], section("Methods", [methods])],
        summary["notes"],
        exhibits["glance"],
    )
