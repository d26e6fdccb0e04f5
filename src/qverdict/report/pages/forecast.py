"""The page of a forecast, of one series or of many."""

from collections.abc import Iterator
from dataclasses import astuple, replace

from qverdict.records.forecast import ForecasterScore, ForecastSummary, StoredSeries
from qverdict.records.summary import Row, parse
from qverdict.report.cells import cell, decimals_for, shown, with_headings
from qverdict.report.pages.forecast_methods import methods, scored_on, subject
from qverdict.report.pages.shared import (
    Records,
    against_classical,
    difference_charts,
    headline,
    judged,
    lead_figure,
    model_verdicts,
    own_figures,
)
from qverdict.report.parts import Chart, KeyFigure, Line, Page, Range, Ranges, Section, Table
from qverdict.report.wording.verdict import own_beside_side

_MOST_PLOTS = 6
_MOST_RANGES = 30


def forecast_page(summary: ForecastSummary, records: Records) -> Page:
    many = bool(summary.by_series)
    metric = "relative MASE" if many else "MASE"
    ranked = sorted(summary.models, key=lambda m: (m.score is None, m.score or 0))
    rows: list[Row] = [
        {"name": m.name, "family": m.family, summary.metric: m.score, "seconds": m.seconds}
        for m in ranked
    ]
    tables = [Table("scores", rows), *model_verdicts(summary, metric)]
    charts = [*_errors(summary, ranked, metric)]
    sections = [Section("Backtest", [*_scoring(summary, metric)], tables, charts)]
    lead, own = summary.difference, own_beside_side(summary.findings)
    figures = [lead_figure(f"Quantum side's lead in {metric}", lead)] if lead else []
    glance, asides = rows, {}
    if any(model.difference for model in ranked):
        glance = [row | against_classical(m) for row, m in zip(rows, ranked, strict=True)]
    if sides := _sides(summary, metric):
        asides["The lead is the difference between the sides:"] = [sides]
    if many:
        sections += _of_many(summary, records)
    elif summary.forecast:
        said = (
            f"The forecast is by {summary.best}, which had the lowest backtest error. Its "
            f"{summary.level:.0%} interval comes from those errors."
        )
        ahead = Table("forecast", summary.forecast, digits=_digits(summary))
        sections.append(Section("Forecast", [said], [ahead]))
        last = summary.forecast[-1]
        value, low, high = (cell(ahead, key, last[key]) for key in ("forecast", "low", "high"))
        when = last["date"] if summary.dated else f"position {last['position']}"
        asides[said] = [f"{when}: {value} ({low} to {high})"]
        detail = f"{summary.level:.0%} interval {low} to {high}"
        figures[:0] = [
            KeyFigure(f"Forecast for {when}", value, detail, "quantum"),
            KeyFigure("Lowest MASE", shown(ranked[0].score), f"by {summary.best}", "control"),
        ]
    sections += [
        Section("Data", [*summary.data_notes, *_data_notes_of_many(summary)]),
        Section("Methods", methods(summary, records)),
    ]
    title = f"for {subject(summary)}, over {scored_on(summary)}, {_steps(summary.horizon)} ahead:"
    return Page(
        f"qverdict: forecasting {subject(summary)}",
        summary.sentence,
        [part for part in sections if part.text],
        summary.notes,
        with_headings(Table("glance", glance, f"{'Relative MASE' if many else 'MASE'} {title}")),
        [
            *([] if many else outlook(summary, records)),
            *difference_charts(
                {"over the classical side": lead}, summary.margin, metric, bool(judged(own)), own
            ),
        ],
        asides,
        headline(summary.verdict, lead, summary.findings.own if summary.findings else ()),
        [*own_figures(own), *figures],
    )


def _steps(count: int) -> str:
    return "one step" if count == 1 else f"{count} steps"


def _sides(summary: ForecastSummary, metric: str) -> str:
    if not (summary.difference and summary.sides):
        return ""
    return (
        f"With the model that each side chose at each origin, the {metric} is "
        f"{shown(summary.sides['classical'])} for the classical side and "
        f"{shown(summary.sides['quantum'])} for the quantum side."
    )


def _scoring(summary: ForecastSummary, metric: str) -> Iterator[str]:
    yield (
        "MASE is the mean absolute error over the naive one-step error up to each origin. Lower is "
        "better, and several steps ahead it is usually above 1."
    )
    if summary.by_series:
        yield (
            "The relative MASE is a model's MASE on a series, divided by the mean of the two "
            "sides' MASE there, and then averaged over the series. A lead of 0.1 is an error about "
            "10% lower."
        )
    if summary.scored_origins is not None:
        yield (
            f"Every score and lead is from the same {scored_on(summary)}. Earlier origins only "
            f"serve to choose each side's first model. {_sides(summary, metric)}"
        ).strip()
    elif summary.difference:
        yield "The scores are from all origins. The leads leave out the first, before any choice."


def _digits(summary: ForecastSummary) -> int:
    width = min((row["high"] - row["low"] for row in summary.forecast), default=0)
    return decimals_for([row["forecast"] for row in summary.forecast], width)


def _of_many(summary: ForecastSummary, records: Records) -> Iterator[Section]:
    results = summary.by_series
    rows = [
        {
            "series": each.name,
            "quantum": each.summary.sides.get("quantum"),
            "classical": each.summary.sides.get("classical"),
            "relative lead": each.relative_lead,
            "weight": each.weight,
            "verdict": each.verdict if each.difference else "no verdict",
            "uncorrected": each.uncorrected_verdict if each.difference else "no verdict",
        }
        for each in results
    ]
    scores = [
        {"series": each.name}
        | {"series (model)" if m.name == "series" else m.name: m.score for m in each.summary.models}
        for each in results
    ]
    ranges = [
        Range(each.name, *(end / unit for end in astuple(lead)))
        for each in results
        if (lead := each.summary.difference) and (unit := sum(each.summary.sides.values()) / 2)
    ]
    leads = Chart(
        "by-series",
        "The quantum side's lead on each series, with its own 95% interval",
        [Ranges(sorted(ranges, key=lambda each: -each.estimate), summary.margin)],
        "lead in relative MASE",
        wide=True,
    )
    yield Section(
        "Each series",
        [
            "The table gives each side's MASE. The lead across the series is the weighted mean of "
            "the relative leads. A series' verdict is corrected for the number of series."
        ],
        [Table("series", rows), Table("series-scores", scores, "Each model's MASE", folded=True)],
        [leads] if 0 < len(ranges) <= _MOST_RANGES else [],
    )
    if not summary.forecast:
        return
    said = (
        "Each series is forecast by the model with the lowest backtest error on it. The "
        f"{summary.level:.0%} interval comes from those errors."
    )
    if len(results) > _MOST_PLOTS:
        said += f" The first {_MOST_PLOTS} series are plotted."
    digits = max(_digits(each.summary) for each in results)
    plots = [
        replace(chart, title=each.name, wide=False)
        for k, each in enumerate(results[:_MOST_PLOTS], start=1)
        for chart in outlook(each.summary, records, f"forecast-{k}")
    ]
    table = Table("forecast", summary.forecast, "Every forecast", digits, folded=True, keys=2)
    yield Section("Forecast", [said], [table], plots)


def _data_notes_of_many(summary: ForecastSummary) -> Iterator[str]:
    for each in summary.by_series:
        yield f"{each.name}: {' '.join(each.summary.data_notes)}"
    for name, reason in summary.left_out.items():
        yield f"{name} is left out: {reason}"


def outlook(summary: ForecastSummary, records: Records, name: str = "forecast") -> Iterator[Chart]:
    if not (ahead := summary.forecast):
        return
    series = parse(StoredSeries, records[summary.series])
    wild = {each.row for each in summary.findings.wild} if summary.findings else set()
    values = [None if row in wild else value for row, value in enumerate(series.values)]
    past = slice(-max(60, 6 * summary.horizon), None)
    unit = "date" if summary.dated else "position"
    dates, guess, low, high = ([row[k] for row in ahead] for k in (unit, "forecast", "low", "high"))
    label = f"{summary.best}, with {summary.level:.0%} interval"
    layers = [
        Line(series.dates[past], values[past], "observed", colour="ink"),
        Line(dates, guess, label, low=low, high=high, marked=True, colour=0),
    ]
    x = "" if summary.dated else unit
    yield Chart(name, subject(summary), layers, x, summary.target, dates=summary.dated, wide=True)


def _errors(
    summary: ForecastSummary, ranked: list[ForecasterScore], metric: str
) -> Iterator[Chart]:
    finished = [model for model in ranked if not model.failure][:6]
    if not finished:
        return
    steps = list(range(1, summary.horizon + 1))
    by_step = [Line(steps, m.by_step, m.name, marked=True) for m in finished]
    yield Chart("by-step", "The best models, by steps ahead", by_step, "steps ahead", metric)
    if summary.origin_dates:
        lines = [Line(summary.origin_dates, m.by_origin, m.name) for m in finished]
        x = "" if summary.dated else "position"
        yield Chart(
            "by-origin", "The best models, by origin", lines, x, metric, dates=summary.dated
        )
