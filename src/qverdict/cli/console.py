"""Results go to standard output; progress and notes go to standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

from qverdict.report.terminal import plain

if TYPE_CHECKING:
    from qverdict.study.runner import Progress

stdout = Console(highlight=False)
stderr = Console(highlight=False, stderr=True)


def note(text: str, style: str = "") -> None:
    stderr.print(plain(text, style), soft_wrap=True)


@contextmanager
def trial_progress() -> Iterator[Callable[["Progress"], None]]:
    """A bar on a terminal; in a log, a line for each fifth of the work."""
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

    def show(progress: "Progress") -> None:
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
            yield show
        except KeyboardInterrupt:
            note("Interrupted. Finished trials are stored; run the same command to resume.")
            raise
