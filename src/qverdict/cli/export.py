"""`qverdict export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from qverdict.cli import options
from qverdict.cli.console import deliver, note
from qverdict.cli.options import flag
from qverdict.options import FORMAT


class Format(StrEnum):
    json = "json"
    html = "html"
    qasm = "qasm"


@options.with_flags(reading=FORMAT)
def export(
    model: options.Model,
    format: Annotated[Format, typer.Option(help="The rule, a page that runs it, or the circuits.")],
    out: Annotated[Path | None, flag("The file.", "PATH", default="standard output")] = None,
    data: Annotated[str | None, flag("Held-out rows to evaluate the rule on.", "FILE")] = None,
    target: Annotated[str | None, flag("Their labels.", "COL")] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Write a least-squares QSVM as JSON or as a page, or any model's circuits as OpenQASM 3."""
    from qverdict.datasets.sources import source_table
    from qverdict.export import exported
    from qverdict.models.apply import labelled_rows
    from qverdict.persistence.model_file import load

    fitted, held_out = load(model), None
    if data:
        expected = [target or getattr(fitted, "target", "")]
        table = source_table(data, expect=expected, **reading)
        X, y, notes = labelled_rows(fitted, table, target)
        held_out = X, y
        for sentence in (*table.notes, *notes):
            note(sentence)
    deliver(exported(fitted, format.value, held_out), out, protected=[model, data or model])
    if out:
        note(f"Wrote {out}")
