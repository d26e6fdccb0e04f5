"""Charts of a comparison's predictions: confusion, fit, ROC, precision-recall and boundaries."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from qverdict.metrics.ranking import hits
from qverdict.records.comparison import ComparisonSummary, FinalModel, ModelScore
from qverdict.records.trial import Outcome, first_pass
from qverdict.report.parts import Chart, Image, Layer, Line, Points

Trials = Mapping[str, Sequence[Outcome]]

_STEPS = np.linspace(0, 1, 201)


def held_out_charts(summary: ComparisonSummary, trials: Trials) -> Iterator[Chart]:
    for side, model in _most_selected(summary):
        title = f"{model.name} ({side})"
        if summary.classes:
            layers: list[Layer] = [Image(model.confusion, labels=summary.classes)]
            yield Chart(
                f"confusion-{side}",
                title,
                layers,
                "predicted",
                "true",
                wide=len(summary.classes) > 10,
            )
            continue
        pairs = np.hstack([[o.truth, o.predictions] for o in first_pass(trials[model.name])])
        truth, guesses = pairs[:, :: pairs.shape[1] // 3_000 + 1]
        ends = [truth.min(), truth.max()]
        layers = [Points(truth, guesses, colour=side), Line(ends, ends, colour="ink", dashed=True)]
        yield Chart(f"fit-{side}", title, layers, summary.target, "predicted")


def ranking_charts(summary: ComparisonSummary, trials: Trials) -> Iterator[Chart]:
    if summary.positive is None:
        return
    positive, roc, precision = summary.classes.index(summary.positive), [], []
    for side, model in _most_selected(summary):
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


def boundary_charts(
    summary: ComparisonSummary, finals: Mapping[str, FinalModel]
) -> Iterator[Chart]:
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
        title, (log_x, log_y) = f"{final.model} ({side}), as saved", found.logs
        yield Chart(
            f"boundary-{side}",
            title,
            layers,
            *found.columns,
            log_x=log_x,
            log_y=log_y,
            wide=len(classes) > 14,
        )


def _most_selected(summary: ComparisonSummary) -> Iterator[tuple[str, ModelScore]]:
    models = {model.name: model for model in summary.models}
    for side in ("quantum", "classical"):
        if counts := summary.champions[side]:
            yield side, models[max(counts, key=counts.__getitem__)]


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
