"""The page of a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, replace

import numpy as np

from qverdict.metrics import METRICS
from qverdict.records.findings import Judgement, OwnModel
from qverdict.records.study import Cell, GrowthLaw, StudySummary, Timing, Volatility
from qverdict.records.summary import Row, parse
from qverdict.records.trial import Outcome
from qverdict.report.cells import VERDICTS, decimals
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

_OVERALL = ("preprocessing", "backend", "verdict", "quantum_ahead", "classical_ahead", "p_value")
_SCORES = (
    *("name", "family", "score", "low", "high", "one_class"),
    *("circuits", "shots", "qpu_seconds", "n_parameters", "failure"),
)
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
    scores = [factors | _fields(model, _SCORES) for factors, model in models]
    alone = [at | {"name": m.name} | verdict_row(m) for at, m in models if m.difference]
    notes = [{"comparison": label, "note": note} for label, c in labelled for note in c.notes]
    sizes = [
        m.score for c in cells if METRICS[c.metric].in_target_units for m in c.models if m.score
    ]
    digits = decimals(min(sizes, default=1))
    tables = [
        Table("verdicts", verdicts, f"The quantum side's lead in {metrics}", digits, keys=4),
        Table("scores", scores, "Every model's score", digits, folded=True, keys=5),
        Table("model-verdicts", alone, "Each quantum model's lead", digits, folded=True, keys=5),
    ]
    sections = [
        Section("Verdicts", tables=_filled(*tables)),
        _across(summary),
        *experiment_sections(dict(labelled), metrics),
        *encoding_sections(list(_searches(labelled, records))),
        Section("Notes on each comparison", tables=_filled(Table("notes", notes, "Notes"))),
        _learning([asdict(point) for point in summary.learning_curve]),
        _volatility(summary.volatility),
        _drift(summary),
        timing_section(summary.timing, summary.growth),
        Section("Methods", _methods(summary)),
    ]
    narrow = [
        {k: row[k] for k in (*varied, "estimate", "low", "high", "verdict")} for row in verdicts
    ]
    glance = Table("glance", narrow, f"The quantum side's lead in {metrics}:", digits)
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
        list(_differences(labelled, metrics)),
        {heading: sentences for heading, sentences in asides.items() if sentences},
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
    return f"{len(summary.cells)} comparisons" if summary.cells else summary.name


def _figures(summary: StudySummary) -> Iterator[KeyFigure]:
    if len(summary.overall) == 1 and (lead := summary.overall[0].difference):
        yield from own_figures(summary.overall[0].own)
        yield lead_figure("Typical quantum lead", lead)
    counts = Counter(cell.verdict if cell.difference else "no verdict" for cell in summary.cells)
    for verdict, count in counts.most_common():
        words, colour = VERDICTS.get(verdict, verdict), _WINNERS.get(verdict, "control")
        detail = f"of {len(summary.cells)}, taken singly"
        yield KeyFigure(words.capitalize(), str(count), detail, colour)


def _differences(labelled: Sequence[tuple[str, Cell]], metrics: str) -> Iterator[Chart]:
    spans = [Range(label, *astuple(c.difference)) for label, c in labelled if c.difference]
    margins = {cell.margin for _, cell in labelled}
    margin = margins.pop() if len(margins) == 1 else None
    size = _MOST_ROWS // 2 if any(len(span.label) > 40 for span in spans) else _MOST_ROWS
    for number, start in enumerate(range(0, len(spans), size), start=1):
        part = spans[start : start + size]
        title = "The quantum side's lead, with intervals that hold together at 95%"
        if len(spans) > size:
            title += f" ({start + 1} to {start + len(part)} of {len(spans)})"
        name = f"differences-{number}" if number > 1 else "differences"
        yield Chart(name, title, [Ranges(part, margin)], f"lead in {metrics}", wide=True)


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
        found.append(f"The report has {len(ranked) - _MOST_NOTES} more.")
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
    text, charts, ranks = [each.sentence for each in summary.overall], [], []
    for number, ranking in enumerate(summary.rankings, start=1):
        where = f" ({ranking.task}, {ranking.preprocessing}, {ranking.backend})" if several else ""
        text.append(
            f"Over {ranking.data_sets} data sets{where}, Friedman's test of the ranks gives "
            f"p = {ranking.p_value:.2g}. Mean ranks that are more than "
            f"{ranking.critical_difference:.2f} apart differ at 95% (Nemenyi)."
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
    title = "Each quantum model's typical lead, with intervals that hold together at 95%"
    tables = [
        Table("overall", overall),
        Table("overall-models", alone, title, keys=3),
        Table("ranks", ranks, "Mean ranks", 2, folded=True),
    ]
    return Section("Across the data sets", text, _filled(*tables), charts)


def _learning(rows: Sequence[Row]) -> Section:
    charts = []
    for k, (name, own) in enumerate(_grouped(rows, "data"), start=1):
        lines = curves(own, "rows", "score")
        charts.append(Chart(f"learning-{k}", name, lines, "training rows", "score", log_x=True))
    return Section("Learning curves", [], _filled(Table("learning-curve", rows)), charts)


def _volatility(rows: Sequence[Volatility]) -> Section:
    text = "What single 67/33 splits would have said. A dot is one split's quantum lead."
    spans = [
        Range(r.data, float(np.mean(r.leads)), r.lowest, r.highest, dots=r.leads) for r in rows
    ]
    plain = [{key: value for key, value in asdict(row).items() if key != "leads"} for row in rows]
    drawn = Chart("volatility", "The quantum side's lead", [Ranges(spans, margin=0)], "score")
    return Section("Split volatility", [text], _filled(Table("volatility", plain)), [drawn])


def _drift(summary: StudySummary) -> Section:
    text = (
        "Each model is tuned and fitted once, on the first table, and tested on later ones. Each "
        "interval is over one table's rows, at 95%."
    )
    rows = [asdict(row) for row in summary.drift]
    verdicts = [
        {"test": v.test, **ends(v.difference), "verdict": v.verdict} for v in summary.drift_verdicts
    ]
    tables = [Table("drift", rows), Table("drift-verdicts", verdicts, "The quantum side's lead")]
    drawn = Chart("drift", "Score on later data", curves(rows, "test", "score"), y="score")
    return Section("Drift", [text], _filled(*tables), [drawn])


def _methods(summary: StudySummary) -> list[str]:
    protocols: dict[str, dict[str, None]] = {}
    for cell in summary.cells:
        interval = f", with an interval from {cell.split.interval}" if cell.difference else ""
        words = f"{METRICS[cell.metric].title} by {cell.split.method}{interval}."
        protocols.setdefault(words, {})[cell.data] = None
        steps = "" if cell.preprocessing == "none" else f" with {cell.preprocessing}"
        for sentence in cell.departures:
            protocols.setdefault(sentence, {})[cell.data + steps] = None
    models = dict.fromkeys(
        m.name for cell in summary.cells for m in cell.models if m.score is not None
    )
    judged = (
        "Each side was represented by its model with the best inner score. Intervals are at "
        f"Bonferroni's level of {summary.confidence:.2%} for {len(summary.cells)} comparisons."
    )
    across = (
        "Each data set counts once, by its mean lead over the seeds and over the tables that "
        "share its rows, and the data sets are taken to be unrelated. The typical lead is Hodges "
        "and Lehmann's, with the interval of Wilcoxon's signed-rank test."
    )
    backends = (cell.backend for cell in summary.cells if any(m.circuits for m in cell.models))
    hashes = "; ".join(f"{name} {digest}" for name, digest in summary.data_hashes.items())
    seeds = ", ".join(map(str, summary.seeds))
    text = paragraph(
        f"We ran {', '.join(models)}." if models else "",
        *(f"On {', '.join(data)}: {sentence}" for sentence, data in protocols.items()),
        judged if any(cell.difference for cell in summary.cells) else "",
        across if any(each.difference for each in summary.overall) else "",
        f"Preparation and tuning saw training rows alone. Seeds: {seeds}." if hashes else "",
        where_circuits_ran(backends),
        "Run times are those of qverdict's simulator." if summary.timing else "",
        software(summary),
    )
    return [text, f"qverdict's fingerprints of the tables as read: {hashes}."] if hashes else [text]
