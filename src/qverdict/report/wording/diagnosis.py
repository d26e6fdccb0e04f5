"""The sentences that explain a quantum kernel."""

import math
from collections.abc import Iterator
from dataclasses import replace

from qverdict.metrics import METRICS
from qverdict.models.kernel.concentration import describe_concentration
from qverdict.records.comparison import ModelDiagnosis
from qverdict.report.cells import decimals, shown

_SCRAMBLED = 0.5
_ROOM = 3.0
"""For any labels, a classical kernel needs at most g² times as many rows: here, about ten."""


def worded_diagnosis(found: ModelDiagnosis) -> ModelDiagnosis:
    return replace(found, sentences=[*_faults(found), *_measures(found)])


def _faults(found: ModelDiagnosis) -> Iterator[str]:
    assert found.bandwidth is not None
    assert found.metric is not None
    behind_rbf, behind_retuned = (
        lead is not None and lead.low > 0 for lead in (found.rbf_lead, found.retuned_lead)
    )
    if found.concentration:
        yield describe_concentration(found.concentration, found.bandwidth)
    elif (behind_rbf or behind_retuned) and found.locality < _SCRAMBLED:
        yield (
            f"At bandwidth {found.bandwidth:.3g} the encoding scrambles the data: its angles wrap "
            "round between neighbouring rows, so a row looks little more like its nearest "
            f"neighbour than like any other (locality {found.locality:.2f})."
        )
    if behind_retuned:
        metric = METRICS[found.metric]
        scores = found.score, found.retuned_score or 0.0, found.rbf_score
        digits = decimals(min(scores)) if metric.in_target_units else 3
        own, retuned, rbf = (shown(score, digits) for score in scores)
        yield (
            f"A poor scaling or bandwidth holds this kernel back. It scores {own} in "
            f"{metric.title}. On the same splits, with a tuned scaling and bandwidth, the same "
            f"feature map scores {retuned}, and a tuned RBF kernel scores {rbf}."
        )


def _measures(found: ModelDiagnosis) -> Iterator[str]:
    yield (
        f"Its alignment with the target is {found.alignment:.2f} out of 1 (tuned RBF: "
        f"{found.rbf_alignment:.2f}). Its effective rank is {found.effective_rank:.1f}, where 1 "
        f"would mean that all {found.n_rows} distinct rows look alike, and {found.n_rows} that "
        "none do."
    )
    similarity = found.rbf_similarity
    likeness = "nearly" if similarity > 0.95 else "partly like" if similarity > 0.5 else "unlike"
    yield f"It is {likeness} the tuned RBF kernel (similarity {similarity:.2f} out of 1)."
    room = "which leaves little room for an advantage"
    if found.geometric_difference > _ROOM:
        room = "so some labels could favour it, though not necessarily yours"
    yield (
        "Its geometric difference from the nearest linear or Gaussian kernel is "
        f"{found.geometric_difference:.1f} out of a possible {math.sqrt(found.n_rows):.0f}, {room}."
    )
    rounded = float(format(found.shots, ".1g"))
    yield (
        f"A device would need about {rounded:,.0f} shots for each circuit to tell this kernel's "
        "values apart."
    )
