"""The page of a comparison."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from qverdict.report.pages.shared import Document, difference_charts, software
from qverdict.report.parts import Page, Part, chart, image, line, points, ranges, section, table
from qverdict.stats.metrics import METRIC_NAMES

_SCALINGS = {"standard": "standardised", "log": "logarithms", None: "as given"}
_COLUMNS = ("name", "family", "score", "low", "high", "seconds", "one_class")


def comparison_page(summary: Document, records: Document) -> Page:
    metric = METRIC_NAMES[summary["metric"]]
    trials = {name: [records[key] for key in keys] for name, keys in summary["trials"].items()}
    finals = {role: records[key] for role, key in summary.get("finals", {}).items()}
    diagnosis = finals.pop("diagnosis", None)
    sections = [
        _scores(summary, metric),
        section("Held-out predictions", charts=_predictions(summary, trials)),
        section("Decision boundaries", charts=_boundaries(summary, finals)),
        *_kernel(summary, diagnosis, list(_bandwidths(trials, metric))),
        section("Training", charts=_losses(trials)),
        *_circuits(summary, finals.get("quantum"), metric),
        section("Data", summary["data_notes"]),
        section("Methods", [_methods(summary, metric)]),
    ]
    asides = {}
    if diagnosis:
        asides[f"The kernel of {diagnosis['model']}:"] = summary["diagnostics"]["sentences"]
    return Page(
        f"qverdict: predicting {summary['target']} in {summary['data']}",
        summary["sentence"],
        [part for part in sections if part["text"] or part["charts"] or part["listing"]],
        summary["notes"],
        _glance(summary, metric),
        [*difference_charts(summary, f"difference in {metric}"), *_score_charts(summary, metric)],
        asides,
    )


def _ranked(summary: Document) -> list[Document]:
    return sorted(summary["models"], key=lambda m: (m["score"] is None, -(m["score"] or 0)))


def _glance(summary: Document, metric: str) -> Part:
    constant = "one class" if summary["classes"] else "constant"
    rows = [
        {
            "model": m["name"],
            "family": m["family"],
            "score": m["score"],
            "95% interval": "" if m["failure"] else f"{m['low']:.3f} to {m['high']:.3f}",
            "time": "" if m["failure"] else f"{m['seconds']:5.1f} s",
            "": "failed" if m["failure"] else constant * m["one_class"],
        }
        for m in _ranked(summary)
    ]
    title = (
        f"{metric[0].upper()}{metric[1:]} on {summary['n_rows']:,} rows and "
        f"{summary['n_features']:,} features, {summary['repeats']} x {summary['folds']} folds:"
    )
    return table("glance", rows, title)


def _scores(summary: Document, metric: str) -> Part:
    extra = ["failure"] if any(model["failure"] for model in summary["models"]) else []
    rows = [{column: m[column] for column in [*_COLUMNS, *extra]} for m in summary["models"]]
    scores = {m["name"]: m["fold_scores"] for m in summary["models"] if not m["failure"]}
    folds = [dict(zip(scores, row, strict=True)) for row in zip(*scores.values(), strict=True)]
    text = f"Mean {metric} on held-out rows, with a 95% interval from low to high."
    tables = [table("scores", rows), table("folds", folds) | {"folded": True}]
    return section("Scores", [text], tables)


def _score_charts(summary: Document, metric: str) -> Iterator[Part]:
    # A baseline's score is in the table; in the chart it would squeeze the others together.
    rows = [
        {"label": m["name"], "estimate": m["score"], "low": m["low"], "high": m["high"]}
        | {"colour": m["family"], "dots": m["fold_scores"]}
        for m in _ranked(summary)
        if not m["failure"] and m["name"] not in ("majority", "mean")
    ]
    if rows:
        title = "Quantum is blue, classical orange; dots are folds"
        yield chart("scores", title, [ranges(rows)], f"{metric}, with its 95% interval")


def _predictions(summary: Document, trials: Document) -> Iterator[Part]:
    """For the model that each side chose most often, over the first repeat."""
    models = {model["name"]: model for model in summary["models"]}
    for side in ("quantum", "classical"):
        if not (counts := summary["champions"][side]):
            continue
        name = max(counts, key=counts.get)
        if summary["classes"]:
            layers = [image(models[name]["confusion"], labels=summary["classes"])]
            yield chart(f"confusion-{side}", f"{name} ({side})", layers, "predicted", "true")
            continue
        pairs = np.hstack(
            [[t["truth"], t["predictions"]] for t in trials[name][: summary["folds"]]]
        )
        truth, guesses = pairs[:, :: pairs.shape[1] // 3_000 + 1]
        ends = [truth.min(), truth.max()]
        layers = [points(truth, guesses, colour=side), line(ends, ends, colour="ink", dashed=True)]
        yield chart(f"fit-{side}", f"{name} ({side})", layers, summary["target"], "predicted")


def _boundaries(summary: Document, finals: Document) -> Iterator[Part]:
    for side, final in finals.items():
        if not (found := final["boundary"]):
            continue
        (x, y), targets = np.array(found["points"]), np.array(found["targets"])
        if classes := summary["classes"]:
            layers = [image(found["values"], axes=found["axes"], classes=len(classes))]
            layers += [
                points(x[targets == k], y[targets == k], str(label), colour=k)
                for k, label in enumerate(classes)
            ]
        else:
            layers = [image(found["values"], axes=found["axes"], scale=summary["target"])]
            layers.append(points(x, y, colour="ink", size=3))
        title, (log_x, log_y) = f"{final['model']} ({side}), fitted to all rows", found["logs"]
        yield chart(f"boundary-{side}", title, layers, *found["columns"], log_x=log_x, log_y=log_y)


def _bandwidths(trials: Document, metric: str) -> Iterator[Part]:
    """Folds try the same settings in the same order, at bandwidths that differ a little."""
    for number, (name, records) in enumerate(trials.items()):
        curves: dict = defaultdict(lambda: defaultdict(list))
        for record in records:
            tried = [t for t in record["search"] if isinstance(t["params"].get("bandwidth"), float)]
            for scaling, some in groupby(tried, lambda t: t["scaling"]):
                steps = groupby(some, lambda t: t["params"]["bandwidth"])
                for k, (bandwidth, alike) in enumerate(steps):
                    curves[scaling][k].append((bandwidth, max(t["score"] for t in alike)))
        layers = []
        for scaling, curve in curves.items():
            x, y = np.transpose(sorted(np.mean(pairs, axis=0).tolist() for pairs in curve.values()))
            colour = list(_SCALINGS).index(scaling)
            layers.append(line(x, y, _SCALINGS[scaling], marked=True, colour=colour))
        if layers and "@" not in name:
            title = f"{name}: inner score against bandwidth"
            yield chart(f"bandwidth-{number + 1}", title, layers, "bandwidth", metric, log_x=True)


def _kernel(summary: Document, diagnosis: Document | None, curves: list[Part]) -> Iterator[Part]:
    yield section("Encoding", charts=curves)
    if diagnosis:
        titles = {"gram": diagnosis["model"], "rbf_gram": "Tuned RBF"}
        maps = [
            chart(key, f"{title}: rows in order of target", [image(diagnosis[key], scale="kernel")])
            for key, title in titles.items()
        ]
        sentences = summary["diagnostics"]["sentences"]
        yield section(f"The kernel of {diagnosis['model']}", sentences, charts=maps)


def _losses(trials: Document) -> Iterator[Part]:
    curves = {
        name: records[0]["losses"] for name, records in trials.items() if records[0]["losses"]
    }
    if curves:
        layers = [line(np.arange(len(y)) + 1, y, name) for name, y in curves.items()]
        yield chart("loss", "Training loss on the first fold", layers, "iteration", "loss")


def _circuits(summary: Document, final: Document | None, metric: str) -> Iterator[Part]:
    if final and (drawn := final["circuit"]):
        title = f"The circuit of {final['model']}"
        yield section(title, filter(None, [drawn["caption"]]), listing=drawn["text"])
    running = [model for model in summary["models"] if model["backend"]]
    rows = [
        {"name": m["name"], "backend": m["backend"], "score": m["score"]}
        | {key: m["cost"][key] for key in ("circuits", "shots", "repairs")}
        for m in running
    ]
    text = (
        "Circuits and shots to fit and test the chosen setting on every fold; tuning is not "
        "counted. For the exact back end, these are the circuits that a device would need. A "
        "repair sets a measured Gram matrix's negative eigenvalues to zero."
    )
    if rows:
        yield section("Hardware cost", [text], [table("cost", rows)], _shots(running, metric))


def _shots(models: list[Document], metric: str) -> Iterator[Part]:
    curves = defaultdict(list)
    for m in models:
        if m["backend"].startswith("shots:"):
            shots = int(m["backend"].removeprefix("shots:"))
            curves[m["name"].partition("@")[0]].append((shots, m["score"], m["low"], m["high"]))
    layers = []
    for name, curve in curves.items():
        x, y, low, high = np.transpose(sorted(curve))
        if len(x) > 1:
            layers.append(line(x, y, name, marked=True, low=low, high=high))
    if layers:
        yield chart("shots", "Score against shots", layers, "shots a circuit", metric, log_x=True)


def _methods(summary: Document, metric: str) -> str:
    finished = [model for model in summary["models"] if not model["failure"]]
    backends = sorted({model["backend"] for model in finished if model["backend"]})
    simulated = all(":fake_" in name or not name.startswith("ibm:") for name in backends)
    where = (
        f"Qubit circuits ran on {', '.join(backends)}"
        + (", in simulation and not on a quantum device. " if simulated else ". ")
    ) * bool(backends)
    return (
        f"We compared {', '.join(model['name'] for model in finished)} on {summary['data']} "
        f"({summary['n_rows']:,} rows, {summary['n_features']:,} features; SHA-256 of the table "
        f"as read {summary['data_hash']}) by {summary['repeats']} x {summary['folds']}-fold "
        f"stratified{' grouped' * summary['grouped']} cross-validation with seed "
        f"{summary['seed']}. Imputation, encoding, scaling and tuning were fitted inside each "
        "training fold, with three inner folds. On each fold, each side was represented by its "
        f"model with the best inner score. The difference in held-out {metric} has a 95% interval "
        "with the correction of Nadeau and Bengio (2003), and the sides count as equivalent if it "
        f"lies within ±{summary['margin']:g}. {where}The result concerns prediction, and claims "
        f"no computational speed-up. {software(summary)}"
    )
