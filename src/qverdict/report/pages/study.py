"""The page of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple

import numpy as np

from qverdict.metrics import METRICS
from qverdict.records.study import Cell, GrowthLaw, StudySummary, Timing, Volatility
from qverdict.records.summary import Row
from qverdict.report.pages.shared import Records, software
from qverdict.report.parts import Chart, Line, Page, Range, Ranges, Ranks, Section, Table
from qverdict.stats.intervals import Interval

_OVERALL = ("preprocessing", "backend", "verdict", "quantum_ahead", "classical_ahead", "p_value")
_FACTORS = ("data", "preprocessing", "backend", "seed")


def study_page(summary: StudySummary, records: Records) -> Page:
    cells = summary.cells
    varied = [key for key in _FACTORS if len({getattr(c, key) for c in cells}) > 1] or ["data"]
    labelled = [(_label(cell, varied), cell) for cell in cells]
    spans = [Range(label, *astuple(c.difference)) for label, c in labelled if c.difference]
    title = "The quantum side's lead, with intervals that hold together at 95%"
    margins = {cell.margin for cell in cells}
    layers = [Ranges(spans[:60], margins.pop() if len(margins) == 1 else None)]
    verdicts = [
        _factors(cell)
        | _ends(cell.difference)
        | {"verdict": cell.verdict, "uncorrected": cell.uncorrected_verdict, "metric": cell.metric}
        for cell in cells
    ]
    scores = [_factors(cell) | asdict(model) for cell in cells for model in cell.models]
    notes = [{"comparison": label, "note": note} for label, c in labelled for note in c.notes]
    tables = [Table("verdicts", verdicts), Table("scores", scores), Table("notes", notes)]
    sections = [
        Section("Verdicts", tables=[table for table in tables if table.rows]),
        _across(summary),
        _learning([asdict(point) for point in summary.learning_curve]),
        _volatility(summary.volatility),
        _drift(summary),
        timing_section(summary.timing, summary.growth),
        Section("Methods", [_methods(summary)]),
    ]
    narrow = [
        {k: row[k] for k in (*varied, "estimate", "low", "high", "verdict")} for row in verdicts
    ]
    glance = Table("glance", narrow, "The quantum side's lead:")
    if not cells:
        glance = Table("glance", [asdict(row) for row in summary.drift], "Scores on later data:")
    return Page(
        f"qverdict: {summary.name}",
        summary.sentence,
        [part for part in sections if part.tables or part.title == "Methods"],
        summary.notes,
        glance,
        [Chart("differences", title, layers, "lead in score", wide=True)] * bool(spans),
        {"Run time:": [law.sentence for law in summary.growth]} if summary.growth else {},
    )


def curves(rows: Sequence[Row], x: str, y: str, by: str = "model") -> list[Line]:
    return [
        Line([r[x] for r in own], [r[y] for r in own], name, marked=True)
        for name, own in _grouped(rows, by)
    ]


def timing_section(timing: Sequence[Timing], growth: Sequence[GrowthLaw]) -> Section:
    rows = [asdict(row) for row in timing]
    charts = [
        Chart(
            f"time-{size}",
            f"Time to fit and predict, against {size}",
            curves(own, size, "seconds"),
            size,
            "seconds",
            log_x=size == "rows",
            log_y=True,
        )
        for size, own in _grouped(rows, "varied")
    ]
    sentences = [law.sentence for law in growth]
    return Section("Run time", sentences, [Table("timing", rows, digits=4)] * bool(rows), charts)


def _factors(cell: Cell) -> Row:
    return {key: getattr(cell, key) for key in _FACTORS}


def _label(cell: Cell, varied: Sequence[str]) -> str:
    return ", ".join(f"seed {cell.seed}" if k == "seed" else getattr(cell, k) for k in varied)


def _ends(interval: Interval | None) -> Row:
    return asdict(interval) if interval else dict.fromkeys(["estimate", "low", "high"])


def _grouped(rows: Sequence[Row], key: str) -> Iterator[tuple[str, list[Row]]]:
    for value in dict.fromkeys(row[key] for row in rows):
        yield value, [row for row in rows if row[key] == value]


def _across(summary: StudySummary) -> Section:
    several = len({(r.preprocessing, r.backend, r.task) for r in summary.rankings}) > 1
    text, charts, ranks = [each.sentence for each in summary.overall], [], []
    for number, ranking in enumerate(summary.rankings, start=1):
        where = f" ({ranking.task}, {ranking.preprocessing}, {ranking.backend})" * several
        text.append(
            f"Over {ranking.data_sets} data sets{where}, Friedman's test of the ranks gives "
            f"p = {ranking.p_value:.2g}. Mean ranks that are more than "
            f"{ranking.critical_difference:.2f} apart differ at 95% (Nemenyi)."
        )
        names, families, means = zip(*map(astuple, ranking.models), strict=True)
        title = f"Mean rank{where}. A bar joins models that the data cannot tell apart."
        layer = Ranks(names, means, families, ranking.critical_difference)
        charts.append(Chart(f"ranks-{number}", title, [layer], "mean rank; 1 is best", wide=True))
        shared = {key: getattr(ranking, key) for key in ("preprocessing", "backend", "task")}
        ranks += [shared | asdict(model) for model in ranking.models]
    overall = [
        {key: getattr(each, key) for key in _OVERALL} | _ends(each.difference)
        for each in summary.overall
    ]
    tables = [Table("overall", overall), Table("ranks", ranks, folded=True)]
    return Section("Across the data sets", text, [table for table in tables if table.rows], charts)


def _learning(rows: Sequence[Row]) -> Section:
    charts = [
        Chart(
            f"learning-{k}",
            name,
            curves(own, "rows", "score"),
            "training rows",
            "score",
            log_x=True,
        )
        for k, (name, own) in enumerate(_grouped(rows, "data"), start=1)
    ]
    return Section("Learning curves", [], [Table("learning-curve", rows)] * bool(rows), charts)


def _volatility(rows: Sequence[Volatility]) -> Section:
    text = "What single 67/33 splits would have said. A dot is one split's quantum lead."
    spans = [
        Range(r.data, float(np.mean(r.leads)), r.lowest, r.highest, dots=r.leads) for r in rows
    ]
    plain = [{key: value for key, value in asdict(row).items() if key != "leads"} for row in rows]
    drawn = Chart("volatility", "The quantum side's lead", [Ranges(spans, margin=0)], "score")
    return Section("Split volatility", [text], [Table("volatility", plain)] * bool(rows), [drawn])


def _drift(summary: StudySummary) -> Section:
    text = (
        "Each model is tuned and fitted once, on the first table, and tested on later ones. Each "
        "interval is over one table's rows, at 95%."
    )
    rows = [asdict(row) for row in summary.drift]
    verdicts = [
        {"test": v.test, **_ends(v.difference), "verdict": v.verdict}
        for v in summary.drift_verdicts
    ]
    tables = [Table("drift", rows), Table("drift-verdicts", verdicts, "The quantum side's lead")]
    drawn = Chart("drift", "Score on later data", curves(rows, "test", "score"), y="score")
    return Section("Drift", [text], [table for table in tables if table.rows], [drawn])


def _methods(summary: StudySummary) -> str:
    hashes = "; ".join(f"{name} {digest}" for name, digest in summary.data_hashes.items())
    protocols: dict[str, dict[str, None]] = {}
    for cell in summary.cells:
        words = (
            f"{METRICS[cell.metric].title} by {cell.split.method}, with an interval from "
            f"{cell.split.interval}"
        )
        protocols.setdefault(words, {})[cell.data] = None
    comparisons = "".join(f"{', '.join(data)}: {words}. " for words, data in protocols.items()) + (
        "Each side was represented by its model with the best inner score. Intervals are at "
        f"Bonferroni's level of {summary.confidence:.2%} for {len(summary.cells)} comparisons. "
    )
    data = (
        "Preparation and tuning saw training rows alone. Seeds: "
        f"{', '.join(map(str, summary.seeds))}. SHA-256 of the tables as read: {hashes}. "
    )
    return (
        f"{comparisons * bool(summary.cells)}{data * bool(hashes)}Circuits were simulated, and "
        f"none ran on a quantum device. {software(summary)}"
    )
