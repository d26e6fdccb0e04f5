"""From a summary and its stored trials to a page: a module for each kind of run."""

from collections.abc import Callable
from typing import Any

from qverdict.records.summary import Summary
from qverdict.report.pages.comparison import comparison_page
from qverdict.report.pages.forecast import forecast_page
from qverdict.report.pages.phases import phases_page
from qverdict.report.pages.reproduction import reproduction_page
from qverdict.report.pages.shared import Records
from qverdict.report.pages.study import study_page
from qverdict.report.parts import Page

_PAGES: dict[str, Callable[[Any, Records], Page]] = {
    "comparison": comparison_page,
    "forecast": forecast_page,
    "study": study_page,
    "reproduction": reproduction_page,
    "phase diagram": phases_page,
}


def build_page(summary: Summary, records: Records) -> Page:
    return _PAGES[summary.kind](summary, records)
