"""The rules of a verdict, which comparisons, studies and forecasts share."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from qverdict.records.findings import Judgement, ModelVerdict, OwnModel, Remark, Verdict, leader
from qverdict.stats.intervals import CONFIDENCE, Interval, bonferroni

SIDES = ("quantum", "classical")
FAMILIES = {
    "quantum": ("quantum", "quantum-inspired"),
    "classical": ("classical",),
    "control": ("control",),
}
USUAL_MARGIN = 0.02
"""The default margin: in the metric's units, or for an error as a share of the classical one."""

UNEXPLAINED_MARGIN = 1 - 1 / 1.1**2
"""As a share of 1 - R², the largest lead at which neither RMSE is over 1.1 times the other."""

Judge = Callable[[str, float], Judgement]
"""Judges the quantum model of a given name against the classical side, at a given confidence."""


def decide(
    difference: Interval | None, margin: float, beats_chance: Callable[[str], bool]
) -> Verdict:
    """Return the verdict on the quantum side's lead over the classical side.

    The sides are equivalent if the whole interval lies within `margin` and one of them beats
    chance. A side that is ahead wins only if `beats_chance(side)`, since a lead over a model that
    overfits shows no learning.
    """
    if difference and difference.within(margin) and any(map(beats_chance, SIDES)):
        return "equivalent"
    ahead = leader(difference)
    if ahead is None or not beats_chance(ahead):
        return "inconclusive"
    return "quantum_better" if ahead == "quantum" else "classical_better"


def judge(
    difference: Interval | None, margin: float, confidence: float, at_chance: list[str]
) -> Judgement:
    verdict = decide(difference, margin, lambda side: side not in at_chance)
    return Judgement(verdict, difference, confidence, at_chance)


def model_verdicts(
    models: Sequence[Any], alone: Judge, finished: Collection[str], confidence: float = CONFIDENCE
) -> dict[str, ModelVerdict]:
    """Return each model's verdict by name, corrected for the `finished` quantum models' number."""
    verdicts = {model.name: ModelVerdict() for model in models}
    quantum = [model.name for model in models if model.family in FAMILIES["quantum"]]
    level = bonferroni(sum(name in finished for name in quantum), confidence)
    for name in quantum:
        together = alone(name, level)
        verdicts[name] = ModelVerdict(
            verdict=together.verdict,
            difference=together.difference,
            confidence=level,
            uncorrected_verdict=alone(name, confidence).verdict,
        )
    return verdicts


def own_models(
    models: Sequence[Any], alone: Judge, finished: Collection[str], confidence: float = CONFIDENCE
) -> list[OwnModel]:
    """Return the models that the user brought, each on the back end that gives the verdict.

    The user named them before any result, so they are corrected for their own number alone.
    """
    replayed = {model.variant_of for model in models if not model.aside}
    own = [
        (model, side)
        for side in SIDES
        for model in models
        if model.family in FAMILIES[side]
        and not (model.built_in or model.is_ensemble or model.name in replayed)
        and not (model.variant_of and model.aside)
    ]
    level = bonferroni(sum(s == "quantum" and m.name in finished for m, s in own), confidence)
    return [
        OwnModel(
            name=model.name,
            side=side,
            judgement=alone(model.name, level) if side == "quantum" else None,
            aside=model.aside,
            learns_classically=bool(model.caveat),
            failed=model.name not in finished,
        )
        for model, side in own
    ]


def eligible(finished: Iterable[Any], side: str) -> list[str]:
    """Return the names of the `finished` contenders or baselines that `side` can select.

    A model with a caveat is eligible only if the side has no model without one.
    """
    members = [model for model in finished if model.family in FAMILIES[side] and not model.aside]
    return [model.name for model in members if not model.caveat] or [m.name for m in members]


def standing(model: Any, failure: str | None, selected: Collection[str]) -> Iterator[Remark]:
    """Yield the remark, if any, on the part that a failed or caveated model has in the verdict."""
    if failure:
        yield Remark("failed", [model.name], text=failure)
    elif model.caveat and model.name in selected:
        yield Remark("selected despite caveat", [model.name], text=model.caveat)
    elif model.caveat and not model.aside:
        yield Remark("excluded by caveat", [model.name], text=model.caveat)
