"""`qverdict run`."""

from pathlib import Path
from typing import Annotated

import typer

from qverdict.cli import options
from qverdict.cli.console import show, trial_progress
from qverdict.files import as_json


def run(
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    out: options.Out = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the file and count the trials.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Run a study: every combination of data sets, preprocessing, models, back ends and seeds."""
    from qverdict.execution.store import Store, folder_for
    from qverdict.study.run import design_of, run_study

    folder = options.results_folder(out, study.stem)
    if dry_run:
        design = design_of(study)
        store = Store(folder_for(folder, design.job))
        keys = [*design.trials, *design.timed]
        counts = {
            "comparisons": len(design.cells),
            "trials": len(keys),
            "stored": sum(map(store.has, keys)),
        }
        words = "{trials:,} trials, for {comparisons:,} comparisons; {stored:,} are already stored."
        typer.echo(as_json(counts) if json else words.format(**counts))
        return
    with trial_progress() as progress:
        result = run_study(study, out=folder, n_jobs=jobs, scheduler=scheduler, progress=progress)
    show(result, json)
