"""The sections on networks of the same size, on training sizes and on the positive control."""

from collections.abc import Iterator, Mapping
from typing import Any

from qverdict.records.findings import PositiveControl, SizeVerdict
from qverdict.report.pages.shared import ends
from qverdict.report.parts import Chart, Line, Section, Table
from qverdict.report.wording.experiments import positive_control_sentence, sizes_sentence
from qverdict.report.wording.same_size import layers


def experiment_sections(results: Mapping[str, Any], metric: str) -> Iterator[Section]:
    """`results` holds a comparison's summary under an empty label, or a study's cells by label."""
    sized = {label: each.by_size for label, each in results.items() if each.by_size}
    planted = {label: c for label, each in results.items() if (c := each.positive_control)}
    yield from _same_size(results, metric)
    if sized:
        rows = [
            _labelled(label) | {"training rows": each.n_rows} | _row(each)
            for label, by_size in sized.items()
            for each in by_size
        ]
        text = [sizes_sentence(sized[""])] if "" in sized else []
        charts = [_curves(sized[""], metric)] if "" in sized else []
        yield Section("Training sizes", text, [Table("by-size", rows)], charts)
    if planted:
        rows = [
            _labelled(label) | {"planted for": c.model} | _row(c) for label, c in planted.items()
        ]
        text = [positive_control_sentence(planted[""])] if "" in planted else []
        yield Section(
            "Positive control, on planted labels", text, [Table("positive-control", rows)]
        )


def _same_size(results: Mapping[str, Any], metric: str) -> Iterator[Section]:
    rows = [
        _labelled(label)
        | {"name": each.model, "n_parameters": each.n_parameters}
        | {"network_parameters": each.network_parameters, "network": layers(each)}
        | {"network_score": each.network_score.estimate}
        | {**ends(each.difference), "verdict": each.verdict}
        for label, result in results.items()
        for each in result.same_size
        if each.network_score
    ]
    text = (
        f"Each variational model's lead in {metric} over a classical network with about as many "
        "trained parameters. The intervals of one comparison hold together at 95%. These networks "
        "have no part in the verdict between the sides."
    )
    if rows:
        yield Section("Classical networks of the same size", [text], [Table("same-size", rows)])


def _labelled(label: str) -> dict[str, str]:
    return {"comparison": label} if label else {}


def _row(found: SizeVerdict | PositiveControl) -> dict[str, Any]:
    scores = {side: score.estimate for side, score in found.sides.items()}
    both = {side: scores.get(side) for side in ("quantum", "classical")}
    return {**both, **ends(found.difference), "verdict": found.verdict}


def _curves(by_size: list[SizeVerdict], metric: str) -> Chart:
    lines = []
    for side in ("quantum", "classical"):
        if scores := {each.n_rows: each.sides[side] for each in by_size if side in each.sides}:
            y, low, high = zip(*((s.estimate, s.low, s.high) for s in scores.values()), strict=True)
            lines.append(Line(list(scores), y, side, colour=side, marked=True, low=low, high=high))
    title = "Each side's score with its 95% interval, by the number of training rows"
    return Chart("by-size", title, lines, "training rows", metric)
