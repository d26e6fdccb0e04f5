"""The sections of a comparison's page that are drawn from its stored trials and final fits."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from qverdict.metrics import METRICS
from qverdict.metrics.ranking import hits
from qverdict.records.comparison import ComparisonSummary, FinalModel, GramMaps, ModelScore
from qverdict.records.summary import parse
from qverdict.records.trial import Candidate, Outcome, first_pass
from qverdict.report.pages.settings import encoding_sections, inputs_of, settings_section
from qverdict.report.pages.shared import Records
from qverdict.report.parts import Chart, Image, Layer, Line, Points, Section, Table

Trials = Mapping[str, Sequence[Outcome]]
Finals = Mapping[str, FinalModel]

_STEPS = np.linspace(0, 1, 201)


def trial_sections(summary: ComparisonSummary, finals: Finals, records: Records) -> list[Section]:
    trials = {n: [parse(Outcome, records[k]) for k in keys] for n, keys in summary.trials.items()}
    metric = METRICS[summary.metric]
    searches = [({"model": n}, found, metric) for n, found in trials.items() if found[0].screened]
    return [
        *_ensembles(summary),
        *encoding_sections(searches),
        settings_section(finals, trials, metric),
        *_two_classes(summary, trials),
        Section(
            "Held-out predictions", _coverage(summary, trials), charts=[*_held_out(summary, trials)]
        ),
        Section("Decision boundaries", charts=[*_boundaries(summary, finals)]),
        Section("Bandwidths", charts=[*_bandwidths(summary, trials)]),
        *_kernel(summary, records),
        Section("Training", charts=[*_losses(trials)]),
    ]


def most_selected(summary: ComparisonSummary) -> dict[str, ModelScore]:
    """Return the model that was selected most often on each side that has one."""
    models = {model.name: model for model in summary.models}
    return {
        side: models[max(counts, key=counts.__getitem__)]
        for side in ("quantum", "classical")
        if (counts := summary.champions[side])
    }


def _ensembles(summary: ComparisonSummary) -> Iterator[Section]:
    if not (found := summary.findings) or not found.ensembles:
        return
    rows = [
        {"side": side, "member": name, "mean_weight": weight, "splits": found.in_ensembles[name]}
        for side, weights in found.ensembles.items()
        for name, weight in weights.items()
    ]
    text = (
        "An ensemble is a weighted average of a side's models. The table gives each member's mean "
        "weight over the splits on which the side sent its ensemble, and the number of those "
        "splits that used the member."
    )
    yield Section("Ensembles", [text], [Table("ensembles", rows, digits=2)])


def _two_classes(summary: ComparisonSummary, trials: Trials) -> Iterator[Section]:
    if rows := [{"name": m.name, **m.metrics} for m in summary.models if m.metrics]:
        averaged = ", averaged over the splits" if summary.folds > 1 else ""
        text = (
            f"The positive class is '{summary.positive}'. The models are those that were tuned for "
            f"{METRICS[summary.metric].title}. Each side's curves are of its most selected model"
            f"{averaged}."
        )
        charts = [*_ranking_charts(summary, trials)]
        yield Section("Finding the positive class", [text], [Table("metrics", rows)], charts)


def _coverage(summary: ComparisonSummary, trials: Trials) -> list[str]:
    if not most_selected(summary):
        return []
    text = "Each chart shows the model that its side sent most often."
    outcomes = next(iter(trials.values()), ())
    if (shown := len(first_pass(outcomes))) < len(outcomes):
        text += (
            f" So that no row counts twice, a chart covers only the first {shown} of the "
            f"{len(outcomes)} splits. The scores are means over all splits, and can differ."
        )
    return [text]


def _held_out(summary: ComparisonSummary, trials: Trials) -> Iterator[Chart]:
    for side, model in most_selected(summary).items():
        title = f"{model.name} ({side})"
        if summary.classes:
            layers: list[Layer] = [Image(model.confusion, labels=summary.classes)]
            wide = len(summary.classes) > 10
            yield Chart(f"confusion-{side}", title, layers, "predicted", "true", wide=wide)
            continue
        outcomes = first_pass(trials[model.name])
        wild = [each.row for each in summary.findings.wild] if summary.findings else []
        scored = ~np.isin(np.concatenate([o.rows for o in outcomes]), wild)
        pairs = np.hstack([[o.truth, o.predictions] for o in outcomes])[:, scored]
        truth, guesses = pairs[:, :: pairs.shape[1] // 3_000 + 1]
        ends = [truth.min(), truth.max()]
        layers = [Points(truth, guesses, colour=side), Line(ends, ends, colour="ink", dashed=True)]
        yield Chart(f"fit-{side}", title, layers, summary.target, "predicted")


def _ranking_charts(summary: ComparisonSummary, trials: Trials) -> Iterator[Chart]:
    if summary.positive is None:
        return
    positive, roc, precision = summary.classes.index(summary.positive), [], []
    for side, model in most_selected(summary).items():
        sets = _test_sets(trials[model.name], positive)
        curves = np.mean([_curves(*pair) for pair in sets], axis=0)
        auc, ap = (model.metrics[name] for name in ("roc_auc", "average_precision"))
        roc.append(Line([0, *_STEPS], [0, *curves[0]], f"{model.name}: {auc:.3f}", colour=side))
        precision.append(Line(_STEPS, curves[1], f"{model.name}: {ap:.3f}", colour=side))
    if roc:
        share = np.mean([is_positive.mean() for is_positive, _ in sets])
        roc.append(Line([0, 1], [0, 1], colour="control", dashed=True))
        precision.append(Line([0, 1], [share, share], colour="control", dashed=True))
        rates = "false positive rate (1 − specificity)", "true positive rate (sensitivity)"
        yield Chart("roc", "ROC curves, with their AUC; dashed is guessing", roc, *rates)
        title = "Precision-recall curves, with their average precision"
        yield Chart("precision-recall", title, precision, "recall (sensitivity)", "precision")


def _boundaries(summary: ComparisonSummary, finals: Finals) -> Iterator[Chart]:
    for side, final in finals.items():
        if not (found := final.boundary):
            continue
        (x, y), targets = np.array(found.points), np.array(found.targets)
        if classes := summary.classes:
            layers: list[Layer] = [Image(found.values, axes=found.axes, classes=len(classes))]
            layers += [
                Points(x[targets == k], y[targets == k], str(label), colour=k)
                for k, label in enumerate(classes)
            ]
        else:
            layers = [Image(found.values, axes=found.axes, scale=summary.target)]
            layers.append(Points(x, y, colour="ink", size=3))
        name = f"boundary-{side}"
        title = (
            f"{final.model}, as saved"
            if side == final.model
            else f"{final.model} ({side}), as saved"
        )
        log_x, log_y = found.logs
        wide = len(classes) > 14
        yield Chart(name, title, layers, *found.columns, log_x=log_x, log_y=log_y, wide=wide)


def _bandwidths(summary: ComparisonSummary, trials: Trials) -> Iterator[Chart]:
    """Chart the first scaling's sweep, averaged over folds whose bandwidths differ a little.

    A bandwidth means something else under each scaling, so the legend names the scalings.
    """
    metric = METRICS[summary.metric]
    variants = {model.name for model in summary.models if model.variant_of}
    for number, (name, outcomes) in enumerate(trials.items(), start=1):
        curve = defaultdict(list)
        for outcome in outcomes:
            sweep = groupby(_first_sweep(outcome), lambda t: t.params["bandwidth"])
            for k, (bandwidth, alike) in enumerate(sweep):
                curve[k].append((bandwidth, metric.sign * max(t.score for t in alike)))
        if curve and name not in variants and summary.data_kind != "states":
            x, y = np.transpose(sorted(np.mean(pairs, axis=0).tolist() for pairs in curve.values()))
            line = Line(x, y, f"first sweep: {inputs_of(outcomes[0].search[0])}", marked=True)
            chosen = defaultdict(list)
            for c in (o.chosen for o in outcomes if _has_bandwidth(o.chosen)):
                chosen[inputs_of(c)].append((c.params["bandwidth"], metric.sign * c.score))
            dots = [
                Points(
                    np.array(at)[:, 0],
                    np.array(at)[:, 1],
                    f"a split's choice: {inputs}",
                    colour=k,
                    size=16,
                )
                for k, (inputs, at) in enumerate(chosen.items(), start=1)
            ]
            title, axes = f"{name}: inner score against bandwidth", ("bandwidth", metric.title)
            yield Chart(f"bandwidth-{number}", title, [line, *dots], *axes, log_x=True)


def _first_sweep(outcome: Outcome) -> Iterator[Candidate]:
    first = outcome.search[0]
    for tried in outcome.search:
        if tried.choices != first.choices or not _has_bandwidth(tried) or tried.confirmed:
            return
        yield tried


def _has_bandwidth(candidate: Candidate) -> bool:
    return isinstance(candidate.params.get("bandwidth"), float)


def _kernel(summary: ComparisonSummary, records: Records) -> Iterator[Section]:
    if found := summary.diagnostics:
        maps = parse(GramMaps, records[summary.finals["diagnosis"]])
        ends = min(np.min(maps.gram), np.min(maps.rbf_gram)), 1.0
        charts = []
        for key, title in (("gram", found.model), ("rbf_gram", "Tuned RBF")):
            image = Image(getattr(maps, key), scale="kernel", limits=ends)
            charts.append(Chart(key, f"{title}: rows in order of target", [image]))
        yield Section(f"The kernel of {found.model}", found.sentences, charts=charts)


def _losses(trials: Trials) -> Iterator[Chart]:
    if curves := {name: found[0].losses for name, found in trials.items() if found[0].losses}:
        layers = [Line(np.arange(len(y)) + 1, y, name) for name, y in curves.items()]
        yield Chart("loss", "Training loss on the first fold", layers, "iteration", "loss")


def _test_sets(outcomes: Sequence[Outcome], positive: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fit has its own scale of scores, so sets are pooled only if one is too small."""
    sign = 1 if positive else -1
    sets = [(np.equal(o.truth, positive), sign * o.answers.ranking) for o in outcomes]
    if all(0 < is_positive.sum() < len(is_positive) for is_positive, _ in sets):
        return sets
    is_positive, scores = map(np.concatenate, zip(*sets, strict=True))
    return [(is_positive, scores)]


def _curves(is_positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the true positive rate at each false positive rate, and precision at each recall."""
    true, false = hits(is_positive, scores)
    reached = np.searchsorted(true / true[-1], _STEPS).clip(1)
    rate = np.interp(_STEPS, false / false[-1], true / true[-1])
    return rate, true[reached] / (true + false)[reached]
