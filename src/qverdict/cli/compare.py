"""`qverdict compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from qverdict.cli import options
from qverdict.cli.console import note, show, trial_progress
from qverdict.errors import InputError

_own = options.panel("Your own circuit")
_protocol = options.panel("Protocol")


def compare(
    data: options.Data,
    target: Annotated[
        str | None, typer.Option(help="The column to predict.", metavar="COL")
    ] = None,
    models: options.Models = None,
    circuit: Annotated[
        list[Path] | None,
        _own("Add your circuit, in OpenQASM 3 or QPY, to the models. Repeatable.", "FILE"),
    ] = None,
    circuit_as: Annotated[
        str | None,
        _own("kernel, projected or variational. By default the last if it has weights.", "KIND"),
    ] = None,
    observable: Annotated[
        list[str] | None, _own("What a variational model reads, such as IZZ. Repeatable.", "PAULI")
    ] = None,
    backend: Annotated[
        str,
        typer.Option(
            help="exact, shots:1024, noisy:melbourne or ibm:DEVICE. Several, with commas between, "
            "are shown side by side.",
            metavar="SPEC",
        ),
    ] = "exact",
    budget: Annotated[
        str,
        typer.Option(
            help="The most to spend on a device: QPU time, such as 10min, or shots.",
            metavar="TIME|SHOTS",
        ),
    ] = "0",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    json: options.Json = False,
    group: Annotated[
        str | None,
        _protocol(
            "Rows with one value here are never split. By default a repeated ID; or none.",
            "COL",
        ),
    ] = None,
    group_pattern: Annotated[
        str | None, _protocol("The part of that value that counts, such as '^[^_]+'.", "REGEX")
    ] = None,
    split_copies: Annotated[
        bool,
        typer.Option(
            "--split-copies",
            help="Let copies of a row fall on both sides of a split.",
            rich_help_panel="Protocol",
        ),
    ] = False,
    task: Annotated[str | None, _protocol("classification or regression.", "KIND")] = None,
    metric: Annotated[
        str | None,
        _protocol(
            "balanced_accuracy (default), accuracy, f1_macro, mcc, roc_auc, average_precision or "
            "log_loss. For a continuous target: r2 (default), mae or rmse.",
            "NAME",
        ),
    ] = None,
    positive: Annotated[
        str | None, _protocol("Of two classes, the one that is looked for.", "LABEL")
    ] = None,
    test: Annotated[str | None, _protocol("Test on this file's rows.", "FILE")] = None,
    split: Annotated[
        str | None, _protocol("This column says train or test, or numbers the folds.", "COL")
    ] = None,
    time: Annotated[
        str | None, _protocol("Test on rows that are later by this column; or none.", "COL")
    ] = None,
    folds: Annotated[int, _protocol("Cross-validation folds, or stretches of time.", "N")] = 5,
    repeats: Annotated[
        int | None, _protocol("Repeats of the cross-validation: 3, or past 5,000 rows 1.", "N")
    ] = None,
    margin: Annotated[
        float | None,
        _protocol("The largest difference that is a tie: 0.02, or 2% of an MAE or RMSE.", "SCORE"),
    ] = None,
    timeout: Annotated[float, _protocol("Time for one model on one fold.", "SECONDS")] = 600,
    settings: options.Set = None,
    drop: options.Drop = None,
    keep: options.Keep = None,
    text: options.AsText = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    day_first: options.DayFirst = None,
) -> None:
    """Compare quantum and classical models on a table, and give a verdict."""
    from qverdict.execution.early import start_early

    start_early(jobs, "qverdict.comparison.compare")
    from qverdict.backends import IBM
    from qverdict.comparison.compare import compare, resolve_all
    from qverdict.datasets.sources import load_source
    from qverdict.models.circuit_model import CircuitModel
    from qverdict.report.wording.remarks import sentences_of

    if (circuit_as or observable) and not circuit:
        raise InputError("--circuit-as and --observable describe a circuit. Add --circuit FILE.")
    own = [
        CircuitModel(path, circuit_as and circuit_as.lower(), observable) for path in circuit or ()
    ]
    named = [name for name in ("default" if models is None else models).split(",") if name.strip()]

    backends = [
        replace(b, budget=budget) if isinstance(b, IBM) else b for b in resolve_all(backend)
    ]
    reading = {
        "group": group,
        "test": test,
        "split": split,
        "time": time,
        "day_first": day_first,
        "drop": drop,
        "keep": keep,
        "text": text,
        "missing": missing,
        "sheet": sheet,
        "header_row": header_row,
        "decimal": decimal,
        "encoding": encoding,
    }
    dataset = load_source(data, target, reading, options.builtin_options(settings))
    for sentence in dataset.notes:
        note(sentence)
    folder = options.results_folder(out, options.stem(dataset.name))
    with trial_progress() as progress:
        result = compare(
            dataset,
            models=[*named, *own],
            group_pattern=group_pattern,
            split_copies=split_copies,
            task=task,
            metric=metric,
            positive=positive,
            folds=folds,
            repeats=repeats,
            margin=margin,
            backend=backends,
            random_state=seed,
            n_jobs=jobs,
            timeout=timeout,
            out=folder,
            progress=progress,
        )
    found = result.summary.findings
    assert found is not None
    # The printed report has the safeguards among its notes.
    unsaid = [*found.guesses, *found.leakage.safeguards] if json else found.guesses
    for sentence in sentences_of(unsaid):
        note(sentence)
    show(result, json)
    for side, name in result.summary.saved.items():
        note(f"The best {side} model is {Path(result.folder or '', name)}")
