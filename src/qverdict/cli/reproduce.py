"""`qverdict reproduce`."""

from enum import StrEnum
from typing import Annotated

import typer

from qverdict.cli import options
from qverdict.cli.console import show, trial_progress


class Paper(StrEnum):
    classifiers = "classifiers"
    networks = "networks"
    ls_qsvm = "ls-qsvm"


def reproduce(
    paper: Annotated[Paper, typer.Argument(help="The study to reproduce.")],
    out: options.Out = None,
    json: options.Json = False,
    jobs: options.Jobs = None,
    fair: Annotated[
        bool,
        typer.Option("--fair/--published-only", help="Also run the data under a fair protocol."),
    ] = True,
) -> None:
    """Recompute a paper's results, and set them beside the published ones."""
    from qverdict.reproduce import reproduce

    folder = options.results_folder(out, f"reproduce-{paper}")
    with trial_progress() as progress:
        result = reproduce(paper.value, fair=fair, out=folder, n_jobs=jobs, progress=progress)
    show(result, json)
