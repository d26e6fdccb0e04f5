"""The page of a study."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, replace
from itertools import count

import numpy as np

from qverdict.metrics import METRICS, Metric
from qverdict.phrases import counted
from qverdict.records.findings import Judgement, OwnModel
from qverdict.records.study import Cell, GrowthLaw, StudySummary, Timing, Volatility
from qverdict.records.summary import Row, parse
from qverdict.records.trial import Outcome
from qverdict.report.cells import VERDICTS, decimals, heading
from qverdict.report.pages.experiments import experiment_sections
from qverdict.report.pages.settings import encoding_sections
from qverdict.report.pages.shared import (
    Records,
    ends,
    headline,
    lead_figure,
    own_figures,
    paragraph,
    software,
    verdict_row,
    where_circuits_ran,
)
from qverdict.report.parts import Chart, KeyFigure, Line, Page, Range, Ranges, Ranks, Section, Table
from qverdict.report.wording.study import setting_of
from qverdict.report.wording.study_methods import study_methods

_OVERALL = ("preprocessing", "backend", "verdict", "quantum_ahead", "classical_ahead", "p_value")
_SCORES = (
    *("name", "family", "score", "low", "high", "one_class"),
    *("circuits", "shots", "qpu_seconds", "n_parameters", "failure"),
)
_CORRECTED = "with intervals that are corrected for the number of models and comparisons"
_MOST_ROWS = 36
_MOST_NOTES = 12
_WINNERS = {"quantum_better": "quantum", "classical_better": "classical"}
_FACTORS = ("data", "preprocessing", "backend", "seed")


def study_page(summary: StudySummary, records: Records) -> Page:
    cells = summary.cells
    varied = [key for key in _FACTORS if len({getattr(c, key) for c in cells}) > 1] or ["data"]
    labelled = [(_label(cell, varied), cell) for cell in cells]
    metrics = " or ".join(dict.fromkeys(METRICS[cell.metric].title for cell in cells)) or "score"
    verdicts = [
        _fields(cell, _FACTORS)
        | ends(cell.difference)
        | {
            "verdict": cell.verdict if cell.difference else "no verdict",
            "uncorrected": cell.uncorrected_verdict if cell.difference else "no verdict",
            "metric": cell.metric,
        }
        for cell in cells
    ]
    models = [(_fields(cell, _FACTORS), model) for cell in cells for model in cell.models]
    scores = [
        _fields(cell, _FACTORS) | _fields(model, _SCORES) | {"metric": cell.metric}
        for cell in cells
        for model in cell.models
    ]
    alone = [at | {"name": m.name} | verdict_row(m) for at, m in models if m.difference]
    notes = [{"comparison": label, "note": note} for label, c in labelled for note in c.notes]
    sizes = [
        m.score for c in cells if METRICS[c.metric].in_target_units for m in c.models if m.score
    ]
    digits = decimals(min(sizes, default=1))
    if _in_several_units(cells):
        metrics += ", in the units of each data set's target"
    title = (
        f"The quantum side's lead in {metrics}, with its {100 * summary.confidence:.4g}% interval"
    )
    each_lead = f"Each quantum model's lead in {metrics}"
    tables = [
        Table("verdicts", verdicts, title, digits, keys=4),
        Table("scores", scores, f"Each model's {metrics}", digits, folded=True, keys=5),
        Table("model-verdicts", alone, f"{each_lead}, {_CORRECTED}", digits, True, 5),
    ]
    metric_of = {cell.data: METRICS[cell.metric] for cell in cells}
    alone_means = 'The column "on its own" gives the verdict if that comparison stood alone.'
    sections = [
        Section("Verdicts", [alone_means], _filled(*tables)),
        _across(summary),
        *experiment_sections(dict(labelled), metrics),
        *encoding_sections(list(_searches(labelled, records))),
        Section("Notes on each comparison", tables=_filled(Table("notes", notes, "Notes"))),
        _learning([asdict(point) for point in summary.learning_curve], metric_of),
        _volatility(summary.volatility, metric_of),
        _drift(summary),
        timing_section(summary.timing, summary.growth),
        _methods(summary),
    ]
    narrow = [
        {heading(tables[0], key): row[key] for key in (*varied, "estimate", "low", "high")}
        | {"verdict": VERDICTS.get(row["verdict"], row["verdict"])}
        for row in verdicts
    ]
    glance = Table("glance", narrow, f"{title}:", digits)
    if not cells:
        glance = Table("glance", [asdict(row) for row in summary.drift], "Scores on later data:")
    asides = {
        "Notes on the comparisons:": _shared_notes(labelled),
        "Run time:": [law.sentence for law in summary.growth],
    }
    return Page(
        f"qverdict: {summary.name}",
        summary.sentence,
        [part for part in sections if part.tables or part.title == "Methods"],
        summary.notes,
        glance,
        list(_differences(labelled)),
        {topic: sentences for topic, sentences in asides.items() if sentences},
        _headline(summary),
        list(_figures(summary)),
    )


def _searches(labelled: Sequence[tuple[str, Cell]], records: Records) -> Iterator[tuple]:
    for label, cell in labelled:
        for name, keys in cell.trials.items():
            if records[keys[0]].get("screened"):
                outcomes = [parse(Outcome, records[key]) for key in keys]
                yield {"comparison": label, "model": name}, outcomes, METRICS[cell.metric]


def _headline(summary: StudySummary) -> str:
    found = {(each.verdict, each.difference is not None) for each in summary.overall}
    if len(found) == 1 and (first := summary.overall[0]).difference:
        own = first.own if len(summary.overall) == 1 else []
        words = headline(first.verdict, first.difference, own)
        if first.verdict == "inconclusive" and not any(model.judgement for model in own):
            words = "There is no winner"
        return f"{words} on the typical one of {first.data_sets} data sets"
    if len(summary.cells) == 1:
        (cell,) = summary.cells
        own = [
            OwnModel(m.name, "quantum", Judgement(m.verdict, m.difference, summary.confidence, []))
            for m in cell.models
            if m.verdict and m.name in summary.own
        ]
        return headline(cell.verdict, cell.difference, own)
    if summary.cells:
        return _tallied([c.verdict for c in summary.cells if c.difference], summary.cells)
    if summary.drift_verdicts:
        verdicts = [each.verdict for each in summary.drift_verdicts]
        return _tallied(verdicts, verdicts, "later table")
    return "How the run time grows" if summary.growth else summary.name


def _tallied(verdicts: Sequence[str], every: Sequence, noun: str = "comparison") -> str:
    """Return a headline that counts each side's wins."""
    total = counted(len(every), noun)
    if not verdicts:
        return f"None of the {total} has a verdict"
    quantum, classical = map(verdicts.count, _WINNERS)
    if not (quantum or classical):
        return f"Neither side wins in {total}"
    return f"The quantum side wins {quantum} of {total}, and the classical side wins {classical}"


def _figures(summary: StudySummary) -> Iterator[KeyFigure]:
    if len(summary.overall) == 1 and (lead := summary.overall[0].difference):
        yield from own_figures(summary.overall[0].own)
        unit = ", as a share of the error" if summary.overall[0].relative else ""
        yield lead_figure(f"Typical quantum lead{unit}", lead, summary.overall[0].confidence)
    counts = Counter(cell.verdict if cell.difference else "no verdict" for cell in summary.cells)
    for verdict, number in counts.most_common():
        words, colour = VERDICTS.get(verdict, verdict), _WINNERS.get(verdict, "control")
        detail = f"of {counted(len(summary.cells), 'comparison')}"
        yield KeyFigure(words.capitalize(), str(number), detail, colour)


def _in_several_units(cells: Sequence[Cell]) -> bool:
    return len({cell.data for cell in cells if METRICS[cell.metric].in_target_units}) > 1


def _axis_of(cell: Cell, several_units: bool) -> tuple[str, float]:
    """Return the title of the axis that a comparison's lead belongs on, and that axis's unit."""
    metric = METRICS[cell.metric]
    if not (several_units and metric.in_target_units):
        return f"lead in {metric.title}", 1
    if (classical := cell.sides.get("classical")) and classical.estimate:
        return f"lead as a share of the classical side's {metric.title}", classical.estimate
    return f"lead in {metric.title} on {cell.data}", 1


def _differences(labelled: Sequence[tuple[str, Cell]]) -> Iterator[Chart]:
    """Chart every lead. Leads share a chart only if they have the same unit."""
    several_units = _in_several_units([cell for _, cell in labelled])
    spans_by_axis, margins = defaultdict(list), defaultdict(list)
    for label, cell in labelled:
        if cell.difference:
            axis, unit = _axis_of(cell, several_units)
            spans_by_axis[axis].append(Range(label, *(v / unit for v in astuple(cell.difference))))
            margins[axis].append(cell.margin / unit)
    numbers = count(1)
    for axis, spans in spans_by_axis.items():
        margin = margins[axis][0] if np.allclose(margins[axis], margins[axis][0], atol=0) else 0
        size = _MOST_ROWS // 2 if any(len(span.label) > 40 for span in spans) else _MOST_ROWS
        for start, number in zip(range(0, len(spans), size), numbers, strict=False):
            part = spans[start : start + size]
            title = "The quantum side's lead, with intervals that hold together at 95%"
            if len(spans) > size:
                title += f" ({start + 1} to {start + len(part)} of {len(spans)})"
            name = f"differences-{number}" if number > 1 else "differences"
            yield Chart(name, title, [Ranges(part, margin)], axis, wide=True)


def _shared_notes(labelled: Sequence[tuple[str, Cell]]) -> list[str]:
    """Return each different note once, with where it applies, and the commonest first."""
    places: dict[str, list[str]] = {}
    for label, cell in labelled:
        for note in cell.notes:
            places.setdefault(note, []).append(label)
    ranked = sorted(places, key=lambda note: -len(places[note]))
    found = [
        f"{places[n][0] if len(places[n]) == 1 else f'In {len(places[n])} comparisons'}: {n}"
        for n in ranked[:_MOST_NOTES]
    ]
    if len(ranked) > _MOST_NOTES:
        found.append(f"The report has {counted(len(ranked) - _MOST_NOTES, 'more note')}.")
    return found


def curves(rows: Sequence[Row], x: str, y: str) -> list[Line]:
    return [
        Line([r[x] for r in own], [r[y] for r in own], name, marked=True)
        for name, own in _grouped(rows, "model")
    ]


def timing_section(timing: Sequence[Timing], growth: Sequence[GrowthLaw]) -> Section:
    rows = [asdict(row) for row in timing]
    charts = []
    for size, own in _grouped(rows, "varied"):
        title = f"Time to fit and predict, against {size}"
        chart = Chart(f"time-{size}", title, curves(own, size, "seconds"), size, "seconds")
        charts.append(replace(chart, log_x=size == "rows", log_y=True))
    sentences = [law.sentence for law in growth]
    return Section("Run time", sentences, _filled(Table("timing", rows, digits=4)), charts)


def _filled(*tables: Table) -> list[Table]:
    return [table for table in tables if table.rows]


def _fields(record: object, names: Sequence[str]) -> Row:
    return {name: getattr(record, name) for name in names}


def _label(cell: Cell, varied: Sequence[str]) -> str:
    return ", ".join(f"seed {cell.seed}" if k == "seed" else getattr(cell, k) for k in varied)


def _grouped(rows: Sequence[Row], key: str) -> Iterator[tuple[str, list[Row]]]:
    for value in dict.fromkeys(row[key] for row in rows):
        yield value, [row for row in rows if row[key] == value]


def _across(summary: StudySummary) -> Section:
    several = len({(r.preprocessing, r.backend, r.task) for r in summary.rankings}) > 1
    text = [setting_of(summary, each) + each.sentence for each in summary.overall]
    charts, ranks = [], []
    for number, ranking in enumerate(summary.rankings, start=1):
        where = f" ({ranking.task}, {ranking.preprocessing}, {ranking.backend})" if several else ""
        text.append(
            f"Over {ranking.data_sets} data sets{where}, Friedman's test of the ranks gives "
            f"p = {ranking.p_value:.2g}. By Nemenyi's test, two models differ with 95% confidence "
            f"if their mean ranks are more than {ranking.critical_difference:.2f} apart."
        )
        names, families, means = zip(*map(astuple, ranking.models), strict=True)
        title = f"Mean rank{where}. A bar spans the models that cannot be told apart."
        layer = Ranks(names, means, families, ranking.critical_difference)
        charts.append(Chart(f"ranks-{number}", title, [layer], "mean rank; 1 is best", wide=True))
        shared = _fields(ranking, ("preprocessing", "backend", "task"))
        ranks += [shared | asdict(model) for model in ranking.models]
    overall = [_fields(each, _OVERALL) | ends(each.difference) for each in summary.overall]
    alone = [
        _fields(each, _OVERALL[:2]) | {"name": model.name} | verdict_row(model)
        for each in summary.overall
        for model in each.models
        if each.difference
    ]
    unit = " as a share of the error" if any(each.relative for each in summary.overall) else ""
    title = f"Each quantum model's typical lead{unit}, with intervals that hold together at 95%"
    tables = [
        Table("overall", overall, f"The quantum side's typical lead{unit}", keys=2),
        Table("overall-models", alone, title, keys=3),
        Table("ranks", ranks, "Mean ranks", 2, folded=True),
    ]
    return Section("Across the data sets", text, _filled(*tables), charts)


def _learning(rows: Sequence[Row], metric_of: Mapping[str, Metric]) -> Section:
    charts = []
    for k, (name, own) in enumerate(_grouped(rows, "data"), start=1):
        lines, metric = curves(own, "rows", "score"), metric_of[name].title
        charts.append(Chart(f"learning-{k}", name, lines, "training rows", metric, log_x=True))
    return Section("Learning curves", [], _filled(Table("learning-curve", rows, keys=3)), charts)


def _volatility(rows: Sequence[Volatility], metric_of: Mapping[str, Metric]) -> Section:
    text = (
        "This shows how much the result of a single split depends on chance. Each dot is the "
        "quantum side's lead on one split into 67% training rows and 33% test rows."
    )
    spans_by_axis = defaultdict(list)
    for row in rows:
        metric = metric_of[row.data]
        axis = f"lead in {metric.title}" + (f" on {row.data}" if metric.in_target_units else "")
        mean = float(np.mean(row.leads))
        spans_by_axis[axis].append(Range(row.data, mean, row.lowest, row.highest, dots=row.leads))
    charts = [
        Chart(name, "The quantum side's lead", [Ranges(spans, margin=0)], axis)
        for number, (axis, spans) in enumerate(spans_by_axis.items(), start=1)
        for name in [f"volatility-{number}" if number > 1 else "volatility"]
    ]
    plain = [{key: value for key, value in asdict(row).items() if key != "leads"} for row in rows]
    return Section("Split volatility", [text], _filled(Table("volatility", plain)), charts)


def _drift(summary: StudySummary) -> Section:
    text = (
        "Each model is tuned and fitted once, on the first table, and tested on each later table. "
        "A 95% interval reflects the sampling error of that later table's rows."
    )
    metric = METRICS[summary.drift_metric].title if summary.drift_metric else "score"
    rows = [asdict(row) for row in summary.drift]
    verdicts = [
        {"test": v.test, **ends(v.difference), "verdict": v.verdict} for v in summary.drift_verdicts
    ]
    tables = [
        Table("drift", rows, f"Each model's {metric} on later data", keys=2),
        Table("drift-verdicts", verdicts, f"The quantum side's lead in {metric} on later data"),
    ]
    drawn = Chart("drift", "Score on later data", curves(rows, "test", "score"), y=metric)
    return Section("Drift", [text], _filled(*tables), [drawn])


def _methods(summary: StudySummary) -> Section:
    backends = [m.backend or c.backend for c in summary.cells for m in c.models if m.circuits]
    backends += filter(None, [summary.drift_backend])
    text = [paragraph(*study_methods(summary), where_circuits_ran(backends), software(summary))]
    if hashes := "; ".join(f"{name} {digest}" for name, digest in summary.data_hashes.items()):
        text.append(f"qverdict's fingerprints of the tables, as they were read, are: {hashes}.")
    rows = [
        {"data": name, "rows": cell.n_rows, "features": cell.n_features}
        for name, cell in {cell.data: cell for cell in summary.cells}.items()
        if cell.n_rows
    ]
    title = "The data sets as they were read, with training and test rows counted together"
    return Section("Methods", text, _filled(Table("data", rows, title)))
