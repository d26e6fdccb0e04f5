"""`qverdict forecast`."""

from typing import Annotated

import typer

from qverdict.cli import options
from qverdict.cli.console import note, show, trial_progress

_rows = options.panel("Choosing the series")


def forecast(
    data: options.Data,
    target: Annotated[
        str | None, typer.Option(help="The column to forecast.", metavar="COL")
    ] = None,
    date: Annotated[str | None, typer.Option(help="The column of dates.", metavar="COL")] = None,
    horizon: Annotated[
        int | None, typer.Option(help="Steps ahead.", show_default="up to 7", metavar="N")
    ] = None,
    models: options.Models = None,
    origins: Annotated[int, typer.Option(help="The most origins to test from.", metavar="N")] = 40,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    json: options.Json = False,
    where: Annotated[list[str] | None, _rows("Keep these rows. Repeatable.", "COL=VALUE")] = None,
    covariate: Annotated[list[str] | None, _rows("Use its past too. Repeatable.", "COL")] = None,
    since: Annotated[str | None, _rows("The first date to use.", "YYYY-MM-DD")] = None,
    until: Annotated[str | None, _rows("The last date to use.", "YYYY-MM-DD")] = None,
    day_first: options.DayFirst = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
) -> None:
    """Backtest quantum and classical forecasters on a dated series, and forecast it."""
    from qverdict.execution.early import start_early

    start_early(jobs, "qverdict.forecasting.forecast")
    from qverdict.datasets.series import read_series
    from qverdict.forecasting.forecast import forecast

    series = read_series(
        data,
        target,
        date,
        covariates=covariate or (),
        where=options.pairs(where, "--where"),
        since=since,
        until=until,
        day_first=day_first,
        missing=missing or (),
        decimal=decimal,
        sheet=sheet,
        header_row=header_row,
        encoding=encoding,
    )
    for sentence in series.notes:
        note(sentence)
    folder = options.results_folder(out, f"{options.stem(series.name)}-forecast")
    with trial_progress() as progress:
        result = forecast(
            series,
            horizon=horizon,
            models=models,
            origins=origins,
            random_state=seed,
            n_jobs=jobs,
            out=folder,
            progress=progress,
        )
    show(result, json)
    note("Beside it are forecast.csv and forecast.png.")
