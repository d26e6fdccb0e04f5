"""`qverdict predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from qverdict.cli import options
from qverdict.cli.console import deliver, note
from qverdict.cli.options import flag
from qverdict.options import FORMAT, TRANSPOSE


@options.with_flags(reading={**TRANSPOSE, **FORMAT})
def predict(
    model: options.Model,
    data: options.Data,
    out: Annotated[Path | None, flag("A CSV file.", "FILE", default="standard output")] = None,
    carry: Annotated[
        list[str] | None, flag("Copy this column, such as an ID, to the output.", "COL")
    ] = None,
    proba: Annotated[
        bool, typer.Option("--proba", help="Also write each class's probability.")
    ] = False,
    image_size: Annotated[int | None, flag("Resize the images to N x N pixels.", "N")] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Apply a saved model to a table: one output row for each of its rows."""
    from qverdict.datasets.sources import source_table
    from qverdict.models.apply import predict_table
    from qverdict.persistence.model_file import load
    from qverdict.report.exports import to_csv

    fitted = load(model)
    names = list(getattr(fitted, "columns", ()))
    if form := getattr(fitted, "form", None):
        reading |= {"kind": form.kind, "image_size": image_size}
    table = source_table(data, expect=names[:1], **reading)
    carry = carry or (["file"] if table.unit == "image" else [])
    predictions, notes = predict_table(fitted, table, carry, proba)
    for sentence in (*table.notes, *notes):
        note(sentence)
    deliver(to_csv(predictions), out, protected=[model, data])
    if out:
        note(f"Wrote {len(table.cells):,} predictions to {out}")
