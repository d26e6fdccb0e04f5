"""The page of a study."""

from collections.abc import Iterator, Sequence

import numpy as np

from qverdict.report.pages.shared import Document, software
from qverdict.report.parts import Page, Part, chart, line, ranges, section, table

_FACTORS = ("data", "preprocessing", "backend", "seed")


def study_page(summary: Document, records: Document) -> Page:
    cells = summary["cells"]
    varied = [key for key in _FACTORS if len({cell[key] for cell in cells}) > 1] or ["data"]
    labels = [", ".join(f"seed {c[k]}" if k == "seed" else c[k] for k in varied) for c in cells]
    spans = [
        {"label": label, **cell["difference"]}
        for label, cell in zip(labels, cells, strict=True)
        if cell["difference"]
    ]
    title = "The quantum side's lead, with intervals that hold together at 95%"
    layers = [ranges(spans[:60], margin=summary["margin"])]
    verdicts = [
        {key: cell[key] for key in _FACTORS}
        | (cell["difference"] or dict.fromkeys(["estimate", "low", "high"]))
        | {"verdict": cell["verdict"], "uncorrected": cell["uncorrected_verdict"]}
        for cell in cells
    ]
    scores = [
        {key: cell[key] for key in _FACTORS} | model for cell in cells for model in cell["models"]
    ]
    sections = [
        section(
            "Verdicts", tables=[table("verdicts", verdicts), table("scores", scores)] * bool(cells)
        ),
        _learning(summary["learning_curve"]),
        _volatility(summary["volatility"], summary["margin"]),
        _drift(summary["drift"]),
        timing_section(summary["timing"], summary["growth"]),
        section("Methods", [_methods(summary)]),
    ]
    narrow = [
        {k: row[k] for k in (*varied, "estimate", "low", "high", "verdict")} for row in verdicts
    ]
    glance = table("glance", narrow, "Quantum minus classical:")
    if not cells:
        glance = table("glance", summary["drift"], "Scores on later data:")
    return Page(
        f"qverdict: {summary['name']}",
        summary["sentence"],
        [part for part in sections if part["tables"] or part["title"] == "Methods"],
        summary["notes"],
        glance,
        [chart("differences", title, layers, "difference in score", wide=True)] * bool(spans),
        {"Run time:": [law["sentence"] for law in summary["growth"]]} if summary["growth"] else {},
    )


def curves(rows: Sequence[Document], x: str, y: str, by: str = "model") -> list[Part]:
    return [
        line([r[x] for r in own], [r[y] for r in own], name, marked=True)
        for name, own in _grouped(rows, by)
    ]


def timing_section(rows: Sequence[Document], growth: Sequence[Document]) -> Part:
    charts = [
        chart(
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
    sentences = [law["sentence"] for law in growth]
    return section("Run time", sentences, [table("timing", rows, digits=4)] * bool(rows), charts)


def _grouped(rows: Sequence[Document], key: str) -> Iterator[tuple[str, list[Document]]]:
    for value in dict.fromkeys(row[key] for row in rows):
        yield value, [row for row in rows if row[key] == value]


def _learning(rows: Sequence[Document]) -> Part:
    charts = [
        chart(
            f"learning-{k}",
            name,
            curves(own, "rows", "score"),
            "training rows",
            "score",
            log_x=True,
        )
        for k, (name, own) in enumerate(_grouped(rows, "data"), start=1)
    ]
    return section("Learning curves", [], [table("learning-curve", rows)] * bool(rows), charts)


def _volatility(rows: Sequence[Document], margin: float) -> Part:
    text = "What single 67/33 splits would have said. A dot is one split's quantum lead."
    spans = [
        {"label": r["data"], "estimate": float(np.mean(r["leads"])), "dots": r["leads"]}
        | {"low": r["lowest"], "high": r["highest"]}
        for r in rows
    ]
    plain = [{key: value for key, value in row.items() if key != "leads"} for row in rows]
    drawn = chart("volatility", "Quantum minus classical", [ranges(spans, margin=margin)], "score")
    return section("Split volatility", [text], [table("volatility", plain)] * bool(rows), [drawn])


def _drift(rows: Sequence[Document]) -> Part:
    text = "Each model is tuned and fitted once, on the first table, and tested on later ones."
    drawn = chart("drift", "Score on later data", curves(rows, "test", "score"), y="score")
    return section("Drift", [text], [table("drift", rows)] * bool(rows), [drawn])


def _methods(summary: Document) -> str:
    hashes = "; ".join(f"{name} {digest}" for name, digest in summary["data_hashes"].items())
    comparisons = (
        f"Each comparison used {summary['repeats']} x {summary['folds']}-fold stratified "
        "cross-validation, with each side represented by its model with the best inner score. "
        "Intervals have the correction of Nadeau and Bengio (2003), at Bonferroni's level of "
        f"{summary['confidence']:.2%} for {len(summary['cells'])} comparisons. "
    )
    data = (
        "Preparation and tuning saw training rows alone. Seeds: "
        f"{', '.join(map(str, summary['seeds']))}. SHA-256 of the tables as read: {hashes}. "
    )
    return (
        f"{comparisons * bool(summary['cells'])}{data * bool(hashes)}Circuits were simulated, and "
        f"none ran on a quantum device. {software(summary)}"
    )
