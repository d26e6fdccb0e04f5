"""`qverdict forecast`."""

from functools import partial
from typing import Annotated, Any

from qverdict.cli import options
from qverdict.cli.console import note, show, trial_progress
from qverdict.cli.options import flag
from qverdict.options import FORMAT, USUAL_ORIGINS

_rows = partial(flag, panel="Choosing the series")


@options.with_flags(reading=FORMAT)
def forecast(
    data: options.Data,
    target: Annotated[str | None, flag("The column to forecast.", "COL")] = None,
    date: Annotated[str | None, flag("The column of dates.", "COL")] = None,
    horizon: Annotated[int | None, flag("Steps ahead.", "N", default="up to 7")] = None,
    models: options.Models = None,
    origins: Annotated[int, flag("The most origins to test from.", "N")] = USUAL_ORIGINS,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    json: options.Json = False,
    where: Annotated[list[str] | None, _rows("Keep these rows. Repeatable.", "COL=VALUE")] = None,
    covariate: Annotated[list[str] | None, _rows("Use its past too. Repeatable.", "COL")] = None,
    since: Annotated[str | None, _rows("The first date to use.", "YYYY-MM-DD")] = None,
    until: Annotated[str | None, _rows("The last date to use.", "YYYY-MM-DD")] = None,
    *,
    reading: dict[str, Any],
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
        **reading,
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
