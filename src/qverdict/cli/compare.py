"""`qverdict compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qverdict.cli import options
from qverdict.cli.console import note, stdout, trial_progress
from qverdict.errors import InputError
from qverdict.report.terminal import render_comparison

if TYPE_CHECKING:
    from qverdict.datasets import Dataset


def _protocol(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Protocol")


def compare(
    data: Annotated[
        str,
        typer.Argument(
            metavar="DATA",
            help="A CSV, TSV, Excel or Parquet file, or a name that 'qverdict data' lists.",
        ),
    ],
    target: Annotated[
        str | None, typer.Option(help="The column to predict.", metavar="COL")
    ] = None,
    models: Annotated[
        str | None, typer.Option(help="Such as qsvm,rbf-svm.", show_default="all", metavar="A,B")
    ] = None,
    backend: Annotated[str, typer.Option(help="Where circuits run.", metavar="SPEC")] = "exact",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    json: options.Json = False,
    group: Annotated[
        str | None, _protocol("Rows that share this column's value are never split.", "COL")
    ] = None,
    metric: Annotated[
        str, _protocol("balanced_accuracy, accuracy or f1_macro.", "NAME")
    ] = "balanced_accuracy",
    folds: Annotated[int, _protocol("Cross-validation folds.", "N")] = 5,
    repeats: Annotated[int, _protocol("Repeats of the cross-validation.", "N")] = 3,
    margin: Annotated[float, _protocol("The largest difference that is a tie.", "SCORE")] = 0.02,
    timeout: Annotated[float, _protocol("Time for one model on one fold.", "SECONDS")] = 600,
    drop: options.Drop = None,
    keep: options.Keep = None,
    text: options.AsText = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
) -> None:
    """Compare quantum and classical models on a table, and give a verdict."""
    from qverdict.study.compare import compare
    from qverdict.study.store import as_json

    dataset = _load(
        data,
        target,
        group=group,
        drop=drop,
        keep=keep,
        text=text,
        missing=missing,
        sheet=sheet,
        header_row=header_row,
        decimal=decimal,
        encoding=encoding,
    )
    for sentence in dataset.notes:
        note(sentence)
    folder = options.results_folder(out, dataset.name)
    with trial_progress() as progress:
        result = compare(
            dataset,
            models=models,
            metric=metric,
            folds=folds,
            repeats=repeats,
            margin=margin,
            backend=backend,
            random_state=seed,
            n_jobs=jobs,
            timeout=timeout,
            out=folder,
            progress=progress,
        )
    if json:
        typer.echo(as_json(result.to_dict()))
    else:
        stdout.print(render_comparison(result.to_dict()))
    note(f"Results are in {folder}")
    if all(entry.failure for entry in result.entries):
        raise typer.Exit(1)


def _load(data: str, target: str | None, **reading: Any) -> "Dataset":
    from qverdict.datasets import BUILT_IN, load_builtin, read_table

    given = {name: value for name, value in reading.items() if value is not None}
    name = data.lower().replace("_", "-")
    if Path(data).is_file() or name not in BUILT_IN:
        if not (Path(data).suffix or Path(data).exists()):
            raise InputError(
                f"'{data}' is neither a file nor a built-in data set ({', '.join(BUILT_IN)})."
            )
        return read_table(data, target, **given)
    dataset = load_builtin(name)
    if given or target not in (None, dataset.y.name):
        flag = next(iter(given), "target").replace("_", "-")
        raise InputError(
            f"--{flag} applies to files; the target of '{name}' is '{dataset.y.name}'. "
            f"'qverdict data {name} --out {name}.csv' writes it to a file."
        )
    return dataset
