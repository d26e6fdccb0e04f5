"""`forecast`: one series or many, backtested and forecast."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from qverdict.backends import Backend
from qverdict.comparison.lineup import Models
from qverdict.comparison.run import Backends, resolve_all
from qverdict.datasets.series import Panel, Series, read_series
from qverdict.datasets.timeline import UnusableSeriesError
from qverdict.errors import InputError, TooLargeError, check_count, option
from qverdict.execution.folder import Job
from qverdict.execution.runner import Execution, Progress, Runner
from qverdict.forecasting.across import Across
from qverdict.forecasting.backtest import FEWEST_ORIGINS, Backtest, run_backtests
from qverdict.forecasting.lineup import forecasters, only_one_side_reads_window
from qverdict.forecasting.scores import Scores
from qverdict.limits import MAX_BACKTEST_CELLS
from qverdict.options import USUAL_ORIGINS
from qverdict.records.forecast import ForecastSummary
from qverdict.results.result import Forecast, publish
from qverdict.silence import filters_restored

_FEW_SERIES = 5


@filters_restored()
def forecast(
    data: Any,
    target: str | Sequence[str] | None = None,
    date: str | Literal[False] | None = None,
    horizon: int | None = None,
    models: Models = None,
    *,
    series: str | Sequence[str] = (),
    covariates: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    since: str | float | None = None,
    until: str | float | None = None,
    day_first: bool | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    origins: int | None = None,
    backend: Backends = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    timeout: float | None = 600,
    out: str | os.PathLike | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Forecast:
    """Backtest quantum and classical forecasters on one series or many, and forecast them.

    Parameters
    ----------
    data : path, built-in name, DataFrame, Series, list or array
        Rows with dates may be in any order, and rows without are taken in their order. An array
        has the shape (n_values,) or (n_values, n_series).
    target : str or list of str, optional
        The column to forecast. Several columns are several series, and "all" stands for every
        column of numbers. A table with only one such column needs no target.
    date : str or False, optional
        The column of dates, or of evenly spaced numbers. By default it is a date index, or the
        column with such a name. False takes the rows in their order, whatever the columns hold.
    horizon : int, optional
        Steps ahead; by default 7, or fewer if a series is too short for that.
    models : list, optional
        Built-in names, scikit-learn regressors and circuits, as in `compare`. A pipeline with a
        `QuantumReservoir` or an `EchoStateNetwork` gets a window of the past.
    series : str or list of str, optional
        In a long table, the column that names each row's series. There is one verdict across the
        series, and each one's own result is in `Forecast.series`.
    covariates : list of str
        Further number columns, of which only past values are used.
    where : dict, optional
        Keeps the rows with these values, such as ``{"Country": "India"}``.
    since : str or number, optional
        The first date to use, such as 2024-01-31. For a series without dates, it is a position.
    until : str or number, optional
        The last date or position to use.
    day_first : bool, optional
        Settles dates such as 01/02/2024, where the column itself does not.
    missing : sequence of str
        Further words or numbers that mean a missing cell.
    sheet : str, optional
        A workbook's sheet, by name or position.
    header_row : int, optional
        The line or row of the column names, from 1; 0 if there is none.
    decimal : "." or ",", optional
        The decimal mark.
    encoding : str, optional
        A text file's encoding, if it is not Unicode or Windows-1252.
    origins : int, optional
        The most origins to forecast each series from: by default 40, or 20 for over five series.
    backend : Backend, str or a list of them, optional
        The simulator on which qubit models run, such as "shots:1024". The first gives the verdict,
        and any others are shown beside it. A device is refused.
    random_state : int, default 0
        Seeds the models.
    n_jobs : int, optional
        Worker processes; by default one per core. With 1 and ``timeout=None``, none is started.
    timeout : float or None, default 600
        Seconds that one model may take at one origin before it is stopped and left out.
    out : path, optional
        A folder for the backtest, the forecast and the report. Running again resumes.
    progress : callable, optional
        Called with the counts of trials (done, total, resumed) whenever one finishes.

    Returns
    -------
    Forecast

    Examples
    --------
    >>> from qverdict import forecast
    >>> forecast(range(60), horizon=2, models=["naive", "drift"]).forecast["forecast"].tolist()
    [60.0, 61.0]
    """
    execution, backends = Execution(out, n_jobs, timeout, progress), _simulators(backend)
    if not isinstance(data, Series | Panel):
        rows: dict[str, Any] = {"where": where, "since": since, "until": until}
        rows |= {"day_first": day_first, "missing": missing, "decimal": decimal}
        rows |= {"sheet": sheet, "header_row": header_row, "encoding": encoding}
        data = read_series(data, target, date, series=series, covariates=covariates, **rows)
    plans, left_out = _plans(data, models, horizon, origins, random_state, backends)
    job = Job(data.digest, data.files, ("report.html", "forecast.csv", "forecast.png"))
    with execution.start(job) as runner:
        failures, records = run_backtests(list(plans.values()), runner), runner.store.records
        boards = {name: Scores.of(plan, records, failures) for name, plan in plans.items()}
        if isinstance(data, Series):
            return publish(runner.store, boards[data.target].summary(), Forecast)
        panel = replace(data, left_out={**data.left_out, **left_out})
        return publish(runner.store, Across(panel, boards).summary(), Forecast)


def make_backtest(
    series: Series | Panel, models: Models, horizon: int | None, origins: int, seed: int
) -> Backtest:
    """Return the backtest of one series on the exact simulator."""
    (plan,) = _plans(series, models, horizon, origins, seed, resolve_all(None))[0].values()
    return plan


def run_backtest(plan: Backtest, runner: Runner) -> ForecastSummary:
    return Scores.of(plan, runner.store.records, run_backtests([plan], runner)).summary()


def default_horizon(n_values: int) -> int:
    return int(np.clip((n_values - 24) // 7, 1, 7))


def _simulators(backend: Backends) -> list[Backend]:
    backends = resolve_all(backend)
    if backends[0].is_device:
        raise InputError(
            f"A forecast refits every model at every origin, which is too many circuits for the "
            f"device {backends[0].name}. Use a simulator of a device, such as "
            f"{option('backend', 'noisy:melbourne')}."
        )
    return backends


def _plans(
    data: Series | Panel,
    models: Models,
    horizon: int | None,
    origins: int | None,
    seed: int,
    backends: Sequence[Backend],
) -> tuple[dict[str, Backtest], dict[str, str]]:
    """Return each series' backtest, and the reason for each of many series that can have none."""
    many = isinstance(data, Panel)
    members = data.members if isinstance(data, Panel) else {data.target: data}
    if horizon is None:
        horizon = default_horizon(min(len(series.values) for series in members.values()))
    if origins is None:
        origins = USUAL_ORIGINS if len(members) <= _FEW_SERIES else USUAL_ORIGINS // 2
    check_count("horizon", horizon)
    check_count("origins", origins, least=FEWEST_ORIGINS)
    check_count("seed", seed, least=0)
    cells = sum(s.values.size * min(origins, len(s.values)) for s in members.values())
    if cells > MAX_BACKTEST_CELLS:
        raise TooLargeError(
            f"The values times the origins come to {cells:,}, and the limit is "
            f"{MAX_BACKTEST_CELLS:,}. Lower {option('origins')}, or keep the recent values with "
            f"{option('since')}."
        )
    plans, left_out = {}, {}
    lineup = cache(partial(forecasters, models, backends))
    for name, series in members.items():
        plan = Backtest(series, [], int(horizon), int(origins), int(seed), models is not None, many)
        try:
            Scores(plan, [], {}, {}).check_scorable()
        except UnusableSeriesError as error:
            if not many:
                raise
            left_out[name] = str(error)
            continue
        if only_one_side_reads_window(lineup(plan.n_features, plan.is_large)):
            plan = replace(plan, window_for_all=True)
        plans[name] = plan.with_models(lineup(plan.n_features, plan.is_large))
    if not plans:
        raise InputError("No series is usable. {}: {}".format(*next(iter(left_out.items()))))
    return plans, left_out
