"""`qverdict data`."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from qverdict.cli import options
from qverdict.cli.console import deliver, note, stdout
from qverdict.cli.options import flag
from qverdict.errors import InputError
from qverdict.execution.folder import write_output

if TYPE_CHECKING:
    from qverdict.datasets import Dataset


def data(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The data set to write.")
    ] = None,
    out: Annotated[
        Path | None, flag("A new CSV file, or .npz for states.", "FILE", default="standard output")
    ] = None,
    settings: options.Set = None,
    plot: Annotated[
        Path | None, flag("Draw it, to a PNG or SVG file: for counties, a map.", "FILE")
    ] = None,
) -> None:
    """List the built-in data sets, or write one to a file."""
    from qverdict.datasets import BUILT_IN, load_builtin

    if name is None:
        if out or plot:
            raise InputError(f"Name the data set to write: {', '.join(BUILT_IN)}.")
        listing = Table.grid(padding=(0, 2))
        for known, entry in BUILT_IN.items():
            defaults = " ".join(f"{key}={value}" for key, value in entry.options.items())
            suffix = f". Options: {defaults}" if defaults else ""
            listing.add_row(known, entry.description + suffix)
        stdout.print(listing)
        return
    chosen = options.builtin_options(settings)
    dataset = load_builtin(name.lower(), **chosen)
    if plot:
        from qverdict.report.drawing import as_image
        from qverdict.report.portraits import portrait

        if plot.suffix not in (".png", ".svg"):
            raise InputError(f"Give --plot a name that ends in .png or .svg, not {plot.name}.")
        write_output(plot, as_image(portrait(dataset, chosen), plot.suffix[1:]))
        note(f"Drew {plot}")
        if out is None:
            return
    if out is None:
        deliver(_as_csv(dataset), None)
        return
    is_npz = dataset.form and out.suffix.lower() == ".npz"
    if not is_npz and out.suffix.lower() in (".npz", ".npy"):
        raise InputError("Give --out a name that ends in .csv or, for quantum states, in .npz.")
    content = _as_npz(dataset) if is_npz else _as_csv(dataset).encode()
    if out.exists() and not (out.is_file() and out.read_bytes() == content):
        raise InputError(f"{out} exists already. Choose another name.")
    write_output(out, content)
    layout = "the states are X, and the labels y" if is_npz else f"the target is '{dataset.y.name}'"
    kind = f" Read it with --kind {dataset.form.kind}." if dataset.form and not is_npz else ""
    note(f"Wrote {len(dataset.y):,} rows to {out}; {layout}.{kind}")


def _as_csv(dataset: "Dataset") -> str:
    return dataset.X.join(dataset.y).to_csv(index=False, lineterminator="\n")


def _as_npz(dataset: "Dataset") -> bytes:
    """Write the amplitudes as complex numbers, by which they are known for states."""
    import numpy as np

    content = io.BytesIO()
    np.savez(content, X=dataset.X.to_numpy(complex), y=dataset.y.to_numpy(str))
    return content.getvalue()
