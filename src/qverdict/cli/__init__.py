"""The `qverdict` command: a file for each subcommand, and the only place that prints.

Subcommands import the library inside their functions, so that ``--help`` answers at once.
"""

import logging
import sys
from typing import Annotated

import typer

from qverdict._version import __version__
from qverdict.cli.anderson import anderson
from qverdict.cli.compare import compare
from qverdict.cli.console import Notes, checked_output, note
from qverdict.cli.data import data
from qverdict.cli.export import export
from qverdict.cli.forecast import forecast
from qverdict.cli.predict import predict
from qverdict.cli.report import report
from qverdict.cli.reproduce import reproduce
from qverdict.cli.run import run
from qverdict.errors import COMMAND_LINE, InputError
from qverdict.execution.serving import collect_rarely

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (compare, forecast, predict, export, report, run, reproduce, data, anderson):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"qverdict {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Does a quantum model beat a classical one on my data?"""
    token = COMMAND_LINE.set(True)
    context.call_on_close(lambda: COMMAND_LINE.reset(token))


def main() -> None:
    collect_rarely()
    logging.getLogger("qverdict").addHandler(Notes())
    try:
        with checked_output():
            app()
    except InputError as error:
        note(f"Error: {error}", "red")
        sys.exit(2)
