"""`forecast`: one dated series, backtested and forecast."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from qverdict.comparison.lineup import Models, choose, resolved
from qverdict.datasets.series import Series, read_series
from qverdict.datasets.tables.calendar import format_dates
from qverdict.errors import check_count
from qverdict.execution.folder import Job
from qverdict.execution.runner import Execution, Progress, Runner
from qverdict.forecasting.backtest import Backtest
from qverdict.forecasting.baselines import BASELINES, Baseline
from qverdict.forecasting.features import filled
from qverdict.models.contender import Contender
from qverdict.models.registry import REGRESSORS
from qverdict.options import USUAL_ORIGINS
from qverdict.records.forecast import ForecastSummary, StoredSeries
from qverdict.records.summary import as_document
from qverdict.results.result import Forecast, publish
from qverdict.silence import filters_restored

_ON_REQUEST = ("projected-qsvr", "vqr", "unentangled-qsvr", "knn", "forest")


@filters_restored()
def forecast(
    data: str | os.PathLike | pd.DataFrame | pd.Series | Series,
    target: str | None = None,
    date: str | None = None,
    horizon: int | None = None,
    models: Models = None,
    *,
    covariates: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    since: str | None = None,
    until: str | None = None,
    day_first: bool | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    origins: int = USUAL_ORIGINS,
    random_state: int = 0,
    n_jobs: int | None = None,
    timeout: float | None = 600,
    out: str | os.PathLike | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Forecast:
    """Backtest quantum and classical forecasters on a series, give a verdict, and forecast it.

    Parameters
    ----------
    data : path, built-in name, DataFrame, or Series indexed by date
        Rows may be in any order.
    target, date : str
        The columns. `date` is optional if there is a date index, or one column with such a name.
    horizon : int, optional
        Steps ahead; by default 7, or fewer if the series is too short for that.
    models : list, optional
        Built-in names and scikit-learn regressors, as in `compare`.
    covariates : list of str
        Further number columns, of which only past values are used.
    where : dict, optional
        Keeps the rows with these values, such as ``{"Country": "India"}``.
    since, until : str, optional
        The first and last date to use, as 2024-01-31.
    day_first, missing, sheet, header_row, decimal, encoding
        As for `read_table`.
    origins : int, default 40
        The most origins to forecast from.
    random_state, n_jobs, timeout, out, progress
        As for `compare`.

    Returns
    -------
    Forecast

    Examples
    --------
    >>> import pandas as pd
    >>> from qverdict import forecast
    >>> sales = pd.Series(range(60), pd.date_range("2024-01-01", periods=60))
    >>> forecast(sales, horizon=2, models=["naive", "drift"]).forecast["forecast"].tolist()
    [60.0, 61.0]
    """
    execution = Execution(out, n_jobs, timeout, progress)
    if not isinstance(data, Series):
        names = [covariates] if isinstance(covariates, str) else covariates
        rows: dict[str, Any] = {"where": where, "since": since, "until": until}
        rows |= {"day_first": day_first, "missing": missing, "decimal": decimal}
        rows |= {"sheet": sheet, "header_row": header_row, "encoding": encoding}
        data = read_series(data, target, date, covariates=names, **rows)
    plan = make_backtest(data, models, horizon, origins, random_state)
    job = Job(data.digest, data.files, ("report.html", "forecast.csv", "forecast.png"))
    with execution.start(job) as runner:
        return publish(runner.store, run_backtest(plan, runner), Forecast)


def make_backtest(
    series: Series, models: Models, horizon: int | None, origins: int, seed: int
) -> Backtest:
    if horizon is None:
        horizon = int(np.clip((len(series.dates) - 24) // 7, 1, 7))
    check_count("horizon", horizon)
    check_count("origins", origins, least=10)
    check_count("seed", seed, least=0)
    offered: list[Contender | Baseline] = [*REGRESSORS, *BASELINES]
    usual = [model.name for model in offered if model.name not in _ON_REQUEST]
    plan = Backtest(series, [], int(horizon), int(origins), int(seed), models is not None)
    n_features = len(plan.features.row(filled(series.values)))
    chosen = choose(usual if models is None else models, offered, n_features)
    return replace(plan, models=[_for_series(model, n_features) for model in chosen])


def _for_series(model: Contender | Baseline, n_features: int) -> Contender | Baseline:
    if isinstance(model, Baseline):
        return model
    model = resolved(model, n_features)
    # The features share one unit already, so there are no scalings to choose between.
    return replace(model, scalings=("standard",)) if len(model.recipe.scalings or ()) > 1 else model


def run_backtest(plan: Backtest, runner: Runner) -> ForecastSummary:
    """Run the backtest and return its summary. The series is stored for the report to draw."""
    by_origin = zip(*(tasks.items() for tasks in plan.tasks.values()), strict=True)
    failures = runner.run(dict(chain.from_iterable(by_origin)))
    series, key = plan.series, plan.series_key
    if not runner.store.has(key):
        values = [None if np.isnan(value) else value for value in series.values[:, 0]]
        runner.store.add(key, as_document(StoredSeries(format_dates(series.dates), values)))
    return plan.summary(runner.store.records, failures)
