"""A report as plain data, which the terminal, the page and the exports each render.

Tables, charts and sections are dictionaries, so that a run can store them as JSON.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Part = dict[str, Any]


@dataclass(frozen=True)
class Page:
    title: str
    sentence: str
    sections: Sequence[Part]
    notes: Sequence[str] = ()
    glance: Part | None = None
    """A narrow table, for the terminal."""
    lead: Sequence[Part] = ()
    """Charts to stand beside the sentence."""
    asides: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further sentences for the terminal, under their headings."""

    @property
    def tables(self) -> dict[str, Part]:
        return {part["name"]: part for section in self.sections for part in section["tables"]}

    @property
    def charts(self) -> dict[str, Part]:
        inner = [part for section in self.sections for part in section["charts"]]
        return {part["name"]: part for part in [*self.lead, *inner]}


def section(
    title: str,
    text: Iterable[str] = (),
    tables: Iterable[Part] = (),
    charts: Iterable[Part] = (),
    listing: str = "",
) -> Part:
    parts = {"text": list(text), "tables": list(tables), "charts": list(charts)}
    return {"title": title, **parts, "listing": listing}


def table(name: str, rows: Iterable[Mapping[str, Any]], title: str = "", digits: int = 3) -> Part:
    """`name` becomes a file's name, so it is never a user's word."""
    return {"name": name, "title": title, "rows": list(rows), "digits": digits}


def chart(
    name: str, title: str, layers: Iterable[Part], x: str = "", y: str = "", **options: Any
) -> Part:
    """Options: log_x, log_y, dates, equal (the axes' scale), wide."""
    return {"name": name, "title": title, "layers": list(layers), "x": x, "y": y, **options}


def line(x: Any, y: Any, label: str = "", **style: Any) -> Part:
    """Style: colour, dashed, marked, and low and high for a band around it."""
    return {"mark": "line", "x": x, "y": y, "label": label, **style}


def points(x: Any, y: Any, label: str = "", **style: Any) -> Part:
    """Style: colour, size, and values to shade by."""
    return {"mark": "points", "x": x, "y": y, "label": label, **style}


def ranges(rows: Iterable[Mapping[str, Any]], **style: Any) -> Part:
    """Rows have a label, an estimate, low, high, and perhaps colour and dots. Style: margin."""
    return {"mark": "ranges", "rows": list(rows), **style}


def image(values: Any, **style: Any) -> Part:
    """Style: axes (the cells' centres) or labels, and classes, signed or a scale's title."""
    return {"mark": "image", "values": values, **style}


def shown(value: Any, digits: int = 3) -> str:
    """A cell for people to read."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    # A table of many digits is one whose small values matter.
    if abs(value) >= 1e15 or (digits > 3 and 0 < abs(value) < 10.0**-digits):
        return f"{value:.2g}"
    return f"{value:z,.{digits if abs(value) < 1_000 else 0}f}"


def is_numeric(part: Part, column: str) -> bool:
    return any(type(row[column]) in (int, float) for row in part["rows"])
