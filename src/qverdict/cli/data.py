"""`qverdict data`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from qverdict.cli.console import note, stdout
from qverdict.errors import InputError


def data(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The data set to write.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A new CSV file.", show_default="standard output", metavar="FILE"),
    ] = None,
) -> None:
    """List the built-in data sets, or write one as CSV."""
    from qverdict.datasets import BUILT_IN, load_builtin

    if name is None:
        if out is not None:
            raise InputError(f"Name the data set to write: {', '.join(BUILT_IN)}.")
        listing = Table.grid(padding=(0, 2))
        for known, entry in BUILT_IN.items():
            listing.add_row(known, entry.description)
        stdout.print(listing)
        return
    dataset = load_builtin(name)
    text = dataset.X.join(dataset.y).to_csv(index=False, lineterminator="\n")
    if out is None:
        typer.echo(text, nl=False)
        return
    try:
        if not (out.is_file() and out.read_bytes() == text.encode()):
            with out.open("x", encoding="utf-8", newline="") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"Cannot create {out}: {error.strerror}. Choose another name.") from error
    note(f"Wrote {len(dataset.y):,} rows to {out}; the target is '{dataset.y.name}'.")
