"""`qverdict report`."""

from pathlib import Path
from typing import Annotated

import typer

from qverdict.cli.console import note


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
) -> None:
    """Write a folder's report and tables again, from its stored results."""
    from qverdict.results.result import rebuild_report

    rebuild_report(folder)
    note(f"The report is {folder / 'report.html'}")
