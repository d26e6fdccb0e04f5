"""A report as terminal text."""

import io
import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from qverdict.report.cells import is_numeric, shown
from qverdict.report.parts import Page, Table

_LONGEST_NAME = 30


def plain(text: str, style: str = "") -> Text:
    """Return text that is shown literally, and not read as markup or as terminal control codes."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text), style)


def render(page: Page) -> RenderableType:
    """Render the narrow table, then the finding and the notes."""
    return Group(*_blocks(page))


def as_text(page: Page) -> str:
    text = io.StringIO()
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(render(page))
    return "\n".join(line.rstrip() for line in text.getvalue().strip().splitlines())


def _blocks(page: Page) -> Iterator[RenderableType]:
    if page.glance and page.glance.rows:
        yield from (Text(), plain(page.glance.title), _table(page.glance))
    yield from (Text(), plain(page.sentence, "bold"), _bullets(page.notes))
    for heading, sentences in page.asides.items():
        yield from (Text(), plain(heading), _bullets(sentences))


def _table(part: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    for k, column in enumerate(part.rows[0]):
        side: JustifyMethod = "right" if is_numeric(part, column) else "left"
        # The other columns can wrap between words, and a model's name cannot.
        is_name = k == 0 and all(len(str(row[column])) <= _LONGEST_NAME for row in part.rows)
        table.add_column(plain(column), justify=side, overflow="fold", no_wrap=is_name)
    for row in part.rows:
        style = "cyan" if str(row.get("family")).startswith("quantum") else ""
        table.add_row(*(plain(shown(cell, part.digits)) for cell in row.values()), style=style)
    return table


def _bullets(notes: Sequence[str]) -> RichTable:
    grid = RichTable.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for note in notes:
        grid.add_row("-", plain(note))
    return grid
