"""The page of a comparison."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from qverdict.metrics import METRICS, Metric
from qverdict.records.comparison import ComparisonSummary, FinalModel, ModelScore
from qverdict.records.cost import format_duration
from qverdict.records.summary import parse
from qverdict.report.cells import decimals, shown
from qverdict.report.pages.experiments import experiment_sections
from qverdict.report.pages.methods import methods
from qverdict.report.pages.settings import circuit_sections
from qverdict.report.pages.shared import (
    Records,
    against_classical,
    difference_charts,
    headline,
    lead_figure,
    model_verdicts,
    own_figures,
)
from qverdict.report.pages.trials import most_selected, trial_sections
from qverdict.report.pages.wrong_images import wrong_images_section
from qverdict.report.parts import Chart, KeyFigure, Line, Page, Range, Ranges, Section, Table
from qverdict.report.wording.comparison import data_size
from qverdict.report.wording.verdict import own_beside_side

_TRANSPILED = ("depth", "two_qubit_gates", "qpu_seconds")
_COLUMNS = ("name", "family", "score", "low", "high", "seconds", "one_class", "n_parameters")


def comparison_page(summary: ComparisonSummary, records: Records) -> Page:
    metric = METRICS[summary.metric]
    finals = {side: parse(FinalModel, records[summary.finals[side]]) for side in summary.saved}
    sections = [
        _scores(summary, metric),
        *experiment_sections({"": summary}, metric.title),
        *trial_sections(summary, finals, records),
        wrong_images_section(summary),
        *circuit_sections(finals),
        *_hardware_cost(summary, metric),
        Section("Data", summary.data_notes),
        Section("Methods", methods(summary)),
    ]
    found, own = summary.diagnostics, own_beside_side(summary.findings)
    is_states = summary.data_kind == "states"
    surrogate = "unlimited copies" if is_states else "its classical surrogate"
    leads = {
        "over the classical side": summary.difference,
        "over its unentangled control": summary.over_control,
        f"over {surrogate}": summary.over_surrogate,
    }
    return Page(
        f"qverdict: predicting {summary.target} in {summary.data}",
        summary.sentence,
        [part for part in sections if part.text or part.charts or part.listing or part.circuits],
        summary.notes,
        _glance(summary, metric),
        difference_charts(leads, summary.margin, metric.title, True, own),
        {f"The kernel of {found.model}:": found.sentences} if found else {},
        headline(
            summary.verdict, summary.difference, summary.findings.own if summary.findings else ()
        ),
        [*own_figures(own), *_figures(summary, metric)],
        summary.checks,
    )


def _figures(summary: ComparisonSummary, metric: Metric) -> Iterator[KeyFigure]:
    for side, score in summary.sides.items():
        by = "mostly by" if len(summary.champions[side]) > 1 else "by"
        detail = f"{metric.title}, {by} {most_selected(summary)[side].name}"
        value = shown(score.estimate, _digits(summary))
        yield KeyFigure(f"{side.capitalize()} side", value, detail, side)
    if summary.difference:
        yield lead_figure("Quantum side's lead", summary.difference)
    if time := summary.device_time:
        fit, row = (format_duration(cost.qpu_seconds) for cost in (time.fit, time.predict))
        yield KeyFigure("QPU time to fit, estimated", fit, f"and {row} to predict a row", "control")


def _ranked(summary: ComparisonSummary) -> list[ModelScore]:
    sign = METRICS[summary.metric].sign
    return sorted(summary.models, key=lambda m: (m.score is None, -sign * (m.score or 0)))


def _digits(summary: ComparisonSummary) -> int:
    sizes = [model.score for model in summary.models if model.score]
    return decimals(min(sizes)) if sizes and METRICS[summary.metric].in_target_units else 3


def _glance(summary: ComparisonSummary, metric: Metric) -> Table:
    constant, digits = "one class" if summary.classes else "constant", _digits(summary)
    judged, rows = any(model.difference for model in summary.models), []
    for m in _ranked(summary):
        # The verdict and the flag share a column, so that the table fits 80 characters.
        ((heading, verdict),) = against_classical(m).items()
        flag = "failed" if m.failure else constant if m.one_class else ""
        interval = "" if m.failure else f"{shown(m.low, digits)} to {shown(m.high, digits)}"
        rows.append(
            {
                "model": m.name,
                "family": m.family,
                "score": m.score,
                "95% interval": interval,
                "time": "" if m.failure else f"{m.seconds:5.1f} s",
                heading if judged else "": ", ".join(filter(None, (verdict, flag))),
            }
        )
    where = f"{data_size(summary)}, {summary.split.short}"
    if summary.split.kind == "holdout":
        where = f"{summary.split.short}, out of {data_size(summary, ' with ')} in all"
    title = f"{metric.title[0].upper()}{metric.title[1:]}{_direction(metric)} on {where}:"
    return Table("glance", rows, title, digits)


def _direction(metric: Metric) -> str:
    return "" if metric.greater_is_better else " (lower is better)"


def _scores(summary: ComparisonSummary, metric: Metric) -> Section:
    columns = [*_COLUMNS, "failure"] if any(m.failure for m in summary.models) else _COLUMNS
    rows = [{column: getattr(m, column) for column in columns} for m in summary.models]
    scores = {m.name: m.fold_scores for m in summary.models if not m.failure}
    folds = [dict(zip(scores, row, strict=True)) for row in zip(*scores.values(), strict=True)]
    text = f"Held-out {metric.title}{_direction(metric)}, with its 95% interval."
    digits = _digits(summary)
    tables = [
        Table("scores", rows, "", digits),
        *model_verdicts(summary, metric.title, digits),
        Table("folds", folds, "Each split's scores", digits, True, keys=0),
    ]
    return Section("Scores", [text], tables, [*_score_charts(summary, metric)])


def _score_charts(summary: ComparisonSummary, metric: Metric) -> Iterator[Chart]:
    several = 1 < summary.folds <= 100
    # A baseline's score is in the table; in the chart it would squeeze the others together.
    rows = [
        Range(m.name, m.score, m.low or 0, m.high or 0, m.family, m.fold_scores if several else ())
        for m in _ranked(summary)
        if m.score is not None and not m.is_baseline
    ]
    if rows:
        title = "Quantum is blue, classical orange and a control grey."
        if several:
            title += " Dots are splits."
        axis = f"{metric.title}, with its 95% interval"
        yield Chart("scores", title, [Ranges(rows)], axis, wide=True)


def _hardware_cost(summary: ComparisonSummary, metric: Metric) -> Iterator[Section]:
    timed = any(model.cost.qpu_seconds for model in summary.models)
    running = [model for model in summary.models if model.backend]
    rows = [
        {"name": m.name, "backend": m.backend, "score": m.score}
        | {"circuits": m.cost.circuits, "shots": m.cost.shots, "repairs": m.cost.repairs}
        | ({name: getattr(m.cost, name) for name in _TRANSPILED} if timed else {})
        for m in running
    ]
    text = (
        "Circuits and shots to fit and test the chosen setting on every fold; tuning is not "
        "counted. For the exact back end, these are the circuits that a device would need. A "
        "repair sets a measured Gram matrix's negative eigenvalues to zero."
    )
    if timed:
        text += " Depth and gates are of the largest transpiled circuit. QPU time is an estimate."
    if rows:
        table = Table("cost", rows, digits=_digits(summary))
        yield Section("Hardware cost", [text], [table], [*_shots(running, metric)])


def _shots(models: list[ModelScore], metric: Metric) -> Iterator[Chart]:
    curves = defaultdict(list)
    for m in models:
        if m.shots_per_circuit:
            curves[m.variant_of or m.name].append((m.shots_per_circuit, m.score, m.low, m.high))
    layers = []
    for name, curve in curves.items():
        x, y, low, high = np.array(sorted(curve), dtype=float).T
        if len(x) > 1:
            layers.append(Line(x, y, name, marked=True, low=low, high=high))
    if layers:
        yield Chart(
            "shots",
            "Score against shots",
            layers,
            "shots for each circuit",
            metric.title,
            log_x=True,
        )
