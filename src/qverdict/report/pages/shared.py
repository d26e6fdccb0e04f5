"""What several kinds of page show in the same way."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from qverdict.records.summary import Summary
from qverdict.report.parts import Chart, Range, Ranges
from qverdict.stats.intervals import Interval

Records = Mapping[str, Mapping[str, Any]]
"""The stored trials, by key."""


def difference_charts(
    leads: Mapping[str, Interval | None], margin: float, measured: str
) -> list[Chart]:
    rows = [Range(label, *astuple(lead)) for label, lead in leads.items() if lead]
    title = "The quantum side's lead, with its 95% interval. A tie lies within the grey band."
    return [Chart("difference", title, [Ranges(rows, margin)], measured)] if rows else []


def software(summary: Summary) -> str:
    listed = ", ".join(f"{name} {version}" for name, version in summary.versions.items())
    return f"Software: {listed}."
