"""The page of a forecast."""

from collections.abc import Iterator

from qverdict.phrases import counted
from qverdict.records.forecast import ForecasterScore, ForecastSummary, StoredSeries
from qverdict.records.summary import parse
from qverdict.report.cells import cell, decimals_for, shown
from qverdict.report.pages.shared import (
    Records,
    against_classical,
    difference_charts,
    headline,
    judged,
    lead_figure,
    model_verdicts,
    own_figures,
    paragraph,
    provenance,
    software,
)
from qverdict.report.parts import Chart, KeyFigure, Line, Page, Section, Table
from qverdict.report.wording.verdict import own_beside_side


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
    reach = f"{summary.origins} origins, {summary.horizon} steps ahead"
    title = f"MASE for {_subject(summary)}, over {reach}:"
    tables = [Table("scores", rows), *model_verdicts(summary, "MASE")]
    sections = [Section("Backtest", [text], tables, [*_errors(summary, ranked)])]
    asides, lead, own = {}, summary.difference, own_beside_side(summary.findings)
    figures = [lead_figure("Quantum side's lead in MASE", lead)] if lead else []
    glance = rows
    if any(model.difference for model in ranked):
        glance = [row | against_classical(m) for row, m in zip(rows, ranked, strict=True)]
    if summary.forecast:
        said = (
            f"The forecast is by {summary.best}, which had the lowest backtest error. Its "
            f"{summary.level:.0%} interval comes from those errors."
        )
        width = min(row["high"] - row["low"] for row in summary.forecast)
        digits = decimals_for([row["forecast"] for row in summary.forecast], width)
        ahead = Table("forecast", summary.forecast, digits=digits)
        sections.append(Section("Forecast", [said], [ahead]))
        last = summary.forecast[-1]
        value, low, high = (cell(ahead, key, last[key]) for key in ("forecast", "low", "high"))
        asides[said] = [f"{last['date']}: {value} ({low} to {high})"]
        detail = f"{summary.level:.0%} interval {low} to {high}"
        figures[:0] = [
            KeyFigure(f"Forecast for {last['date']}", value, detail, "quantum"),
            KeyFigure("Lowest MASE", shown(ranked[0].score), f"by {summary.best}", "control"),
        ]
    sections += [
        Section("Data", summary.data_notes),
        Section("Methods", _methods(summary, series)),
    ]
    return Page(
        f"qverdict: forecasting {_subject(summary)}",
        summary.sentence,
        [part for part in sections if part.text],
        summary.notes,
        Table("glance", glance, title),
        [
            *outlook(summary, records),
            *difference_charts(
                {"over the classical side": lead}, summary.margin, "MASE", bool(judged(own)), own
            ),
        ],
        asides,
        headline(summary.verdict, lead, summary.findings.own if summary.findings else ()),
        [*own_figures(own), *figures],
    )


def _subject(summary: ForecastSummary) -> str:
    chosen = ", ".join(f"{column} = {value}" for column, value in summary.where.items())
    subject = f"{summary.target} in {summary.data}"
    return f"{subject} ({chosen})" if chosen else subject


def outlook(summary: ForecastSummary, records: Records, name: str = "forecast") -> Iterator[Chart]:
    if not (ahead := summary.forecast):
        return
    series = parse(StoredSeries, records[summary.series])
    wild = {each.row for each in summary.findings.wild} if summary.findings else set()
    values = [None if row in wild else value for row, value in enumerate(series.values)]
    past = slice(-max(60, 6 * summary.horizon), None)
    dates, guess, low, high = (
        [row[k] for row in ahead] for k in ("date", "forecast", "low", "high")
    )
    label = f"{summary.best}, with {summary.level:.0%} interval"
    layers = [
        Line(series.dates[past], values[past], "observed", colour="ink"),
        Line(dates, guess, label, low=low, high=high, marked=True, colour=0),
    ]
    yield Chart(name, _subject(summary), layers, y=summary.target, dates=True, wide=True)


def _errors(summary: ForecastSummary, ranked: list[ForecasterScore]) -> Iterator[Chart]:
    finished = [model for model in ranked if not model.failure][:6]
    if not finished:
        return
    steps = list(range(1, summary.horizon + 1))
    by_step = [Line(steps, m.by_step, m.name, marked=True) for m in finished]
    by_origin = [Line(summary.origin_dates, m.by_origin, m.name) for m in finished]
    yield Chart("by-step", "The best models, by steps ahead", by_step, "steps ahead", "MASE")
    yield Chart("by-origin", "The best models, by origin", by_origin, y="MASE", dates=True)


def _methods(summary: ForecastSummary, series: StoredSeries) -> list[str]:
    finished = [model for model in summary.models if not model.failure]
    regressors = [m.name for m in finished if m.uses_features]
    quantum = [model.name for model in finished if model.family == "quantum"]
    names = ", ".join(summary.covariates)
    covariates = f", and from the past of {names}" if names else ""
    features = (
        f"{', '.join(regressors)} predicted the next change from recent changes, all divided by "
        f"their recent size{covariates}, with tuning and training on at most the last 240 dates."
    )
    verdict = (
        "Each side was represented by its model with the lowest error at the origins already "
        "resolved. The difference in mean absolute scaled error has a 95% interval from the test "
        "of Diebold and Mariano (1995), as corrected by Harvey, Leybourne and Newbold (1997)."
    )
    if summary.findings:
        verdict += " A win or a tie also needed a significant lead over the naive forecast."
        if summary.findings.wild:
            verdict += (
                f" We treated {counted(len(summary.findings.wild), 'wild value')} as missing."
            )
    return [
        paragraph(
            f"We backtested {', '.join(model.name for model in finished) or 'no model'} on "
            f"{_subject(summary)}, {summary.n_rows:,} dates from {series.dates[0]} to "
            f"{series.dates[-1]}, from {summary.origins} rolling origins, {summary.horizon} steps "
            f"ahead, with seed {summary.seed}. At each origin, every model was fitted on earlier "
            "values alone.",
            features if regressors else "",
            "No model that ran uses covariates." if covariates and not regressors else "",
            verdict if summary.difference else "",
            f"qverdict ran {', '.join(quantum)} on no quantum device." if quantum else "",
            software(summary),
        ),
        provenance(summary, "series"),
    ]
