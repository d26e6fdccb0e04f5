"""Results go to standard output; progress and notes go to standard error."""

import io
import logging
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from rich.console import Console

from qverdict.errors import InputError
from qverdict.execution.folder import write_output
from qverdict.files import as_json

if TYPE_CHECKING:
    from qverdict.execution.runner import Progress
    from qverdict.results.result import Result

stdout = Console(highlight=False)
stderr = Console(highlight=False, stderr=True)


def note(text: str, style: str = "") -> None:
    from qverdict.report.terminal import plain

    stderr.print(plain(text, style), soft_wrap=True)


class _Output(io.RawIOBase):
    """A raw stream whose first failure is an `InputError`. Later writes are dropped."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._failed = False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, content: Any) -> int:
        try:
            return len(content) if self._failed else self._stream.write(content)
        except OSError as error:
            self._failed = True
            if isinstance(error, BrokenPipeError):
                raise
            raise InputError(
                f"Cannot write to standard output: {error.strerror}. The output is incomplete."
            ) from error


@contextmanager
def checked_output() -> Iterator[None]:
    """Raise `InputError` if anything that is printed does not arrive, as on a full disk.

    The buffer is needed: under PYTHONUNBUFFERED, Python ignores a write that was cut short.
    """
    # A column's name may hold characters that the terminal lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if sys.stdout.isatty():
        yield
        return
    buffer = io.BufferedWriter(_Output(getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)))
    checked = io.TextIOWrapper(buffer, sys.stdout.encoding, sys.stdout.errors, line_buffering=True)
    with checked, redirect_stdout(checked):
        yield


@contextmanager
def trial_progress() -> Iterator[Callable[["Progress"], None]]:
    """Show progress as a bar on a terminal, or in a log as a line for each fifth of the work."""
    from rich import progress as bars

    columns = bars.TextColumn("Trials"), bars.BarColumn(), bars.MofNCompleteColumn()
    bar = bars.Progress(
        *columns,
        bars.TimeElapsedColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    )
    task = bar.add_task("", visible=False)
    fifths_shown: int | None = None

    def update(progress: "Progress") -> None:
        nonlocal fifths_shown
        fifths = 5 * progress.done // progress.total
        if fifths_shown is None and progress.resumed:
            note(f"Resuming: {progress.resumed} of {progress.total} trials are already stored.")
        elif fifths != fifths_shown and not stderr.is_terminal:
            note(f"Trials: {progress.done} of {progress.total}")
        fifths_shown = fifths
        bar.update(task, completed=progress.done, total=progress.total, visible=True)

    with bar:
        try:
            yield update
        except KeyboardInterrupt:
            note("Interrupted. Finished trials are stored; run the same command to resume.")
            raise


def show(result: "Result", as_document: bool) -> None:
    """Print the result, and exit with status 1 if no model finished."""
    summary = result.to_dict()
    if as_document:
        typer.echo(as_json(summary))
    else:
        from qverdict.report.terminal import render

        stdout.print(render(result.page))
    note(f"The report is {Path(result.folder or '', 'report.html')}")
    if "models" in summary and all(model["failure"] for model in summary["models"]):
        raise typer.Exit(1)


def deliver(text: str, out: Path | None, protected: Collection[str | Path] = ()) -> None:
    """Write to `out`, or else to standard output. `out` may not be one of the command's inputs."""
    if out is None:
        typer.echo(text, nl=False)
        return
    write_output(out, text.encode(errors="replace"), protected)


class Notes(logging.Handler):
    """Shows what the library logs: a download's terms, a device's cost."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())
