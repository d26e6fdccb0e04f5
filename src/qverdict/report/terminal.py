"""A comparison's summary as terminal text."""

import re
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text


def plain(text: str, style: str = "") -> Text:
    """A user's words as they are: not markup, and not a terminal's control codes."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text), style)


def render_comparison(summary: Mapping[str, Any]) -> RenderableType:
    """The table, best model first, then the verdict and the notes."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    table.add_column("model", overflow="fold")
    table.add_column("family")
    for heading in ("score", "95% interval", "time"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("")
    for model in sorted(summary["models"], key=lambda m: (m["score"] is None, -(m["score"] or 0))):
        cells = ["", "", "", "failed"]
        if model["score"] is not None:
            cells = [
                f"{model['score']:.3f}",
                f"{model['low']:.3f} to {model['high']:.3f}",
                f"{model['seconds']:.1f} s",
                "one class" if model["one_class"] else "",
            ]
        style = "cyan" if model["family"].startswith("quantum") else ""
        table.add_row(plain(model["name"]), model["family"], *cells, style=style)
    heading = (
        f"{summary['metric'].replace('_', ' ').capitalize()} on {summary['n_rows']:,} rows and "
        f"{summary['n_features']:,} features, {summary['repeats']} x {summary['folds']} folds:"
    )
    verdict = plain(summary["sentence"], "bold")
    return Group(Text(), heading, table, Text(), verdict, bullets(summary["notes"]))


def bullets(notes: list[str]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for note in notes:
        grid.add_row("-", plain(note))
    return grid
