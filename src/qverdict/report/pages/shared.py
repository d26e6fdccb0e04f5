"""What several kinds of page show in the same way."""

from collections.abc import Mapping
from typing import Any

from qverdict.report.parts import Part, chart, ranges

Document = Mapping[str, Any]


def difference_charts(summary: Document, quantity: str) -> list[Part]:
    rivals = {"difference": "over classical", "over_control": "over the control"}
    rows = [{"label": label, **summary[key]} for key, label in rivals.items() if summary.get(key)]
    title = "The quantum side's lead, with its 95% interval. A tie lies within the grey band."
    layers = [ranges(rows, margin=summary["margin"])]
    return [chart("difference", title, layers, quantity)] if rows else []


def software(summary: Document) -> str:
    listed = ", ".join(f"{name} {version}" for name, version in summary["versions"].items())
    return f"Software: {listed}."
