"""A report as typed parts, which the terminal, the page and the exports each render.

A reproduction stores its parts as JSON, so their fields belong to the format of a results folder.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from qverdict.records.check import Check
from qverdict.records.comparison import Drawing

Colour = int | str | None
"""A place in the cycle, or a family's name, or "ink". By default, the layer's own place."""


@dataclass(frozen=True)
class Table:
    name: str
    """The name becomes a file's name, so it never comes from the user."""
    rows: Sequence[Mapping[str, Any]]
    title: str = ""
    digits: int = 3
    folded: bool = False
    keys: int = 1
    """How many leading columns say what a row is. They are repeated if the table is divided."""


@dataclass(frozen=True)
class Line:
    x: Any
    y: Any
    label: str = ""
    _: KW_ONLY
    colour: Colour = None
    dashed: bool = False
    marked: bool = False
    low: Any = None
    high: Any = None
    """`low` and `high` are the edges of a band around the line."""
    mark: Literal["line"] = "line"


@dataclass(frozen=True)
class Points:
    x: Any
    y: Any
    label: str = ""
    _: KW_ONLY
    colour: Colour = None
    size: float = 9
    mark: Literal["points"] = "points"


@dataclass(frozen=True)
class Range:
    label: str
    estimate: float
    low: float
    high: float
    colour: str = "ink"
    dots: Sequence[float | None] = ()


@dataclass(frozen=True)
class Ranges:
    rows: Sequence[Range]
    margin: float | None = None
    mark: Literal["ranges"] = "ranges"


@dataclass(frozen=True)
class Image:
    values: Any
    _: KW_ONLY
    axes: Any = None
    """The cells' centres."""
    labels: Sequence[Any] | None = None
    """The classes of a confusion matrix."""
    classes: int = 0
    signed: bool = False
    scale: str | None = None
    """The colour bar's title."""
    limits: Sequence[float] | None = None
    """The values at the ends of the colour bar."""
    mark: Literal["image"] = "image"


@dataclass(frozen=True)
class Ranks:
    """A critical-difference plot. The models come best first."""

    names: Sequence[str]
    ranks: Sequence[float]
    colours: Sequence[str]
    critical_difference: float
    mark: Literal["ranks"] = "ranks"


@dataclass(frozen=True)
class Gallery:
    """Pictures side by side. Each is an array of 8-bit values with one or three colours last."""

    pictures: Sequence[Any]
    names: Sequence[str]
    """The lines below each picture."""
    mark: Literal["gallery"] = "gallery"


Layer = Line | Points | Ranges | Image | Ranks | Gallery


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    layers: Sequence[Layer]
    x: str = ""
    y: str = ""
    _: KW_ONLY
    log_x: bool = False
    log_y: bool = False
    dates: bool = False
    equal: float | None = None
    """The length of a unit of y over that of x."""
    wide: bool = False

    @property
    def words(self) -> Iterator[str]:
        """Every piece of text in the chart."""
        yield from (self.title, self.x, self.y)
        for layer in self.layers:
            yield from (str(getattr(layer, name, "")) for name in ("label", "scale"))
            yield from (row.label for row in getattr(layer, "rows", ()))
            for name in ("labels", "names", "x"):
                if (values := getattr(layer, name, None)) is not None:
                    yield from (value for value in values if isinstance(value, str))


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    listing: str = ""
    circuits: Mapping[str, Drawing] = field(default_factory=dict)
    """Drawings, by the names of their files."""


@dataclass(frozen=True)
class Exhibits:
    """The parts that a reproduction stores."""

    sections: Sequence[Section]
    glance: Table | None


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    detail: str = ""
    colour: str = "ink"


@dataclass(frozen=True)
class Page:
    title: str
    sentence: str
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    glance: Table | None = None
    """A narrow table, for the terminal."""
    lead: Sequence[Chart] = ()
    """Charts to stand beside the sentence."""
    asides: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further sentences for the terminal, under their headings."""
    headline: str = ""
    """The finding in a few words. Without it, the title stands there."""
    figures: Sequence[KeyFigure] = ()
    checks: Sequence[Check] = ()

    @property
    def other_notes(self) -> list[str]:
        said = {finding for check in self.checks for finding in check.findings}
        return [note for note in self.notes if note not in said]

    @property
    def tables(self) -> dict[str, Table]:
        return {part.name: part for section in self.sections for part in section.tables}

    @property
    def circuits(self) -> dict[str, Drawing]:
        return {name: part for section in self.sections for name, part in section.circuits.items()}

    @property
    def charts(self) -> dict[str, Chart]:
        inner = [part for section in self.sections for part in section.charts]
        return {part.name: part for part in [*self.lead, *inner]}
