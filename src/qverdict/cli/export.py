"""`qverdict export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from qverdict.cli import options
from qverdict.cli.console import deliver, note


class Format(StrEnum):
    json = "json"
    html = "html"
    qasm = "qasm"


def export(
    model: options.Model,
    format: Annotated[Format, typer.Option(help="The rule, a page that runs it, or the circuits.")],
    out: Annotated[
        Path | None, typer.Option(help="The file.", show_default="standard output", metavar="PATH")
    ] = None,
    data: Annotated[
        str | None, typer.Option(help="Held-out rows to evaluate the rule on.", metavar="FILE")
    ] = None,
    target: Annotated[str | None, typer.Option(help="Their labels.", metavar="COL")] = None,
) -> None:
    """Write a least-squares QSVM as JSON or as a page, or any model's circuits as OpenQASM 3."""
    from qverdict.datasets.sources import source_table
    from qverdict.export import exported
    from qverdict.models.apply import labelled_rows
    from qverdict.persistence.model_file import load

    fitted = load(model)
    held_out = labelled_rows(fitted, source_table(data), target) if data else None
    deliver(exported(fitted, format.value, held_out), out, protected=[model, data or model])
    if out:
        note(f"Wrote {out}")
