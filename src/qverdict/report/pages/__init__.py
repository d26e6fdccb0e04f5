"""From a summary and its stored trials to a page: a module for each kind of run."""

from collections.abc import Mapping
from typing import Any

from qverdict.errors import InputError
from qverdict.report.pages.comparison import comparison_page
from qverdict.report.pages.forecast import forecast_page
from qverdict.report.pages.phases import phases_page
from qverdict.report.pages.reproduction import reproduction_page
from qverdict.report.pages.study import study_page
from qverdict.report.parts import Page

_PAGES = {
    "comparison": comparison_page,
    "forecast": forecast_page,
    "study": study_page,
    "reproduction": reproduction_page,
    "phase diagram": phases_page,
}


def build_page(summary: Mapping[str, Any], records: Mapping[str, Any]) -> Page:
    if summary["kind"] not in _PAGES:
        raise InputError(f"This qverdict knows no results of kind {summary['kind']!r}. Upgrade.")
    return _PAGES[summary["kind"]](summary, records)
