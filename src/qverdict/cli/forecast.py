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
    target: Annotated[
        list[str] | None, flag("The column to forecast. Repeat it for several, or give all.", "COL")
    ] = None,
    date: Annotated[
        str | None, flag("The column of dates; or none, to take the rows in their order.", "COL")
    ] = None,
    series: Annotated[
        list[str] | None, flag("The column that names each row's series. Repeatable.", "COL")
    ] = None,
    horizon: Annotated[int | None, flag("Steps ahead.", "N", default="up to 7")] = None,
    models: options.Models = None,
    origins: Annotated[
        int | None,
        flag("The most origins to test from.", "N", f"{USUAL_ORIGINS}, or half for many series"),
    ] = None,
    backend: Annotated[
        str,
        flag(
            "exact, exact:gpu, shots:1024 or noisy:melbourne. Several, with commas between, are "
            "shown side by side.",
            "SPEC",
        ),
    ] = "exact",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    out: options.Out = None,
    json: options.Json = False,
    where: Annotated[list[str] | None, _rows("Keep these rows. Repeatable.", "COL=VALUE")] = None,
    covariate: Annotated[list[str] | None, _rows("Use its past too. Repeatable.", "COL")] = None,
    since: Annotated[str | None, _rows("The first date, or position.", "YYYY-MM-DD")] = None,
    until: Annotated[str | None, _rows("The last date, or position.", "YYYY-MM-DD")] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Backtest quantum and classical forecasters on one series or many, and forecast them."""
    from qverdict.execution.early import start_early

    start_early(jobs, "qverdict.forecasting.forecast")
    from qverdict.datasets.series import read_series
    from qverdict.forecasting.forecast import forecast

    found = read_series(
        data,
        target,
        date,
        series=series or (),
        covariates=covariate or (),
        where=options.pairs(where, "--where"),
        since=since,
        until=until,
        **reading,
    )
    for sentence in found.notes:
        note(sentence)
    folder = options.results_folder(out, f"{options.stem(found.name)}-forecast")
    with trial_progress() as progress:
        result = forecast(
            found,
            horizon=horizon,
            models=models,
            origins=origins,
            backend=backend,
            random_state=seed,
            n_jobs=jobs,
            out=folder,
            progress=progress,
        )
    show(result, json)
    if result.summary.by_series:
        note("Beside it are forecast.csv, and each series' result in tables/series.csv.")
    else:
        note("Beside it are forecast.csv and forecast.png.")
