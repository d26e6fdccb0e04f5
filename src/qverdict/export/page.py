"""An exported rule as one HTML page, which needs no other file."""

from typing import Any

from jinja2 import Environment, PackageLoader

from qverdict.datasets.digits import RATIOS
from qverdict.datasets.tables.cells import MAYBE_MISSING, MISSING, fold, to_cell
from qverdict.export.evaluation import figures
from qverdict.report.colours import colour_of

_MOST_BANDS = 8
"""The most categories that an axis of the map has room to name."""


def rule_page(rule: dict[str, Any]) -> str:
    """Return the page for a rule's document, as read back from its JSON."""
    inputs, declared = rule["inputs"], {fold(to_cell(word)) for word in rule["missing"]}
    bands = {entry["column"]: len(entry.get("categories", ())) for entry in inputs}
    templates = Environment(loader=PackageLoader("qverdict.export"), autoescape=True)
    return templates.get_template("page.html").render(
        rule=rule,
        digits=[entry["column"] for entry in inputs] == RATIOS,
        has_map=len(bands) == 2 and max(bands.values()) <= _MOST_BANDS,
        is_prepared=any(map(_is_prepared, inputs)),
        gap_words=sorted(MISSING | MAYBE_MISSING | declared),
        figures=figures,
        colours=[*map(colour_of, range(len(rule["classes"])))],
    )


def _is_prepared(entry: dict[str, Any]) -> bool:
    """Return True if an input differs from the number that a user types for it."""
    is_scaled = (entry["knee"], entry["centre"], entry["scale"]) != (None, 0, 1)
    return is_scaled or "equals" in entry or bool(entry["written_as"])
