"""The page of a forecast."""

from collections.abc import Iterator

from qverdict.records.forecast import ForecasterScore, ForecastSummary, StoredSeries
from qverdict.records.summary import parse
from qverdict.report.pages.shared import Records, difference_charts, software
from qverdict.report.parts import Chart, Line, Page, Section, Table


def forecast_page(summary: ForecastSummary, records: Records) -> Page:
    series = parse(StoredSeries, records[summary.series])
    ranked = sorted(summary.models, key=lambda m: (m.score is None, m.score or 0))
    rows = [
        {"name": m.name, "family": m.family, "mase": m.score, "seconds": m.seconds} for m in ranked
    ]
    text = (
        "MASE is the mean absolute error over the naive one-step error up to each origin. Lower is "
        "better, and several steps ahead it is usually above 1."
    )
    title = f"MASE over {summary.origins} origins, {summary.horizon} steps ahead:"
    sections = [Section("Backtest", [text], [Table("scores", rows)], [*_errors(summary, ranked)])]
    asides = {}
    if summary.forecast:
        said = (
            f"The forecast is by {summary.best}, which had the lowest backtest error. Its "
            f"{summary.level:.0%} interval comes from those errors."
        )
        ahead = Table("forecast", summary.forecast, digits=2)
        sections.append(Section("Forecast", [said], [ahead]))
        last = summary.forecast[-1]
        figures = (
            f"{last[key]:,.{0 if abs(last[key]) >= 1e3 else 2}f}"
            for key in ("forecast", "low", "high")
        )
        asides[said] = ["{}: {} ({} to {})".format(last["date"], *figures)]
    sections += [Section("Data", summary.data_notes), Section("Methods", [_methods(summary)])]
    return Page(
        f"qverdict: forecasting {summary.target} in {summary.data}",
        summary.sentence,
        [part for part in sections if part.text],
        summary.notes,
        Table("glance", rows, title),
        [
            *difference_charts(
                {"over classical": summary.difference},
                summary.margin,
                "classical minus quantum MASE",
            ),
            *outlook(summary, series),
        ],
        asides,
    )


def outlook(
    summary: ForecastSummary, series: StoredSeries, name: str = "forecast"
) -> Iterator[Chart]:
    if not (ahead := summary.forecast):
        return
    past = slice(-max(60, 6 * summary.horizon), None)
    dates, guess, low, high = (
        [row[k] for row in ahead] for k in ("date", "forecast", "low", "high")
    )
    label = f"{summary.best}, with {summary.level:.0%} interval"
    layers = [
        Line(series.dates[past], series.values[past], "observed", colour="ink"),
        Line(dates, guess, label, low=low, high=high, marked=True, colour=0),
    ]
    title = f"{summary.target} in {summary.data}"
    yield Chart(name, title, layers, y=summary.target, dates=True, wide=True)


def _errors(summary: ForecastSummary, ranked: list[ForecasterScore]) -> Iterator[Chart]:
    finished = [model for model in ranked if not model.failure][:6]
    if not finished:
        return
    steps = list(range(1, summary.horizon + 1))
    by_step = [Line(steps, m.by_step, m.name, marked=True) for m in finished]
    by_origin = [Line(summary.origin_dates, m.by_origin, m.name) for m in finished]
    yield Chart("by-step", "The best models, by steps ahead", by_step, "steps ahead", "MASE")
    yield Chart("by-origin", "The best models, by origin", by_origin, y="MASE", dates=True)


def _methods(summary: ForecastSummary) -> str:
    names = ", ".join(model.name for model in summary.models if not model.failure)
    return (
        f"We backtested {names} on {summary.target} in {summary.data} ({summary.n_rows:,} "
        f"dates; SHA-256 of the series as read {summary.data_hash}) from {summary.origins} "
        f"rolling origins, {summary.horizon} steps ahead, with seed {summary.seed}. At each "
        "origin, every model was tuned and fitted on earlier values alone; the regressors predict "
        "the next change from recent changes, all divided by their recent size. Each side was "
        "represented by its model with the lowest error at the origins already resolved. The "
        "difference in mean absolute scaled error has a 95% interval from the test of Diebold and "
        "Mariano (1995), as corrected by Harvey, Leybourne and Newbold (1997). Circuits were "
        f"simulated, and none ran on a quantum device. {software(summary)}"
    )
