"""Tune and fit a model, or each member of an ensemble, on the rows of a final trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from qverdict.backends import Cost, metered
from qverdict.comparison.trial import Trial
from qverdict.estimators.ensemble import Ensemble, Member, averaged
from qverdict.records.trial import Candidate
from qverdict.silence import Held
from qverdict.tuning.racer import HeldOut


@dataclass(frozen=True)
class Fit:
    model: Any
    chosen: Candidate
    held_out: HeldOut
    warnings: Held
    cost: Cost
    members: Sequence["Fit"] = ()

    @classmethod
    def of(cls, trial: Trial) -> Self:
        chosen, held_out = trial.search().winner
        with metered() as fitting:
            model, caught = trial.fit(chosen)
        return cls(model, chosen, held_out, caught, fitting.total)

    @classmethod
    def of_ensemble(cls, trials: Sequence[Trial], weights: Mapping[str, float]) -> Self:
        fits, problem = [cls.of(trial) for trial in trials], trials[0].problem
        model, held_out = Ensemble(), fits[0].held_out
        for trial, fit in zip(trials, fits, strict=True):
            name, calibration = trial.contender.name, None
            if problem.classes:
                calibration = trial.tuner.voting_calibration(fit.held_out)
            model.members.append(Member(name, weights[name], fit.model, calibration))
        if problem.classes:
            model.seen = np.isin(range(len(problem.classes)), problem.y[trials[0].split.train])
            held_out = _averaged(model.members, [fit.held_out for fit in fits])
        chosen = Candidate(None, {"weights": dict(weights)}, max(fit.chosen.score for fit in fits))
        caught = [warning for fit in fits for warning in fit.warnings]
        return cls(model, chosen, held_out, caught, sum((fit.cost for fit in fits), Cost()), fits)


def _averaged(members: Sequence[Member], held_out: Sequence[HeldOut]) -> HeldOut:
    """Return the ensemble's out-of-fold answers, from the members that were scored on like rows."""
    rows, votes, weights = held_out[0].rows, [], []
    for member, each in zip(members, held_out, strict=True):
        if member.calibration and np.array_equal(each.rows, rows):
            votes.append(member.calibration(each.predictions))
            weights.append(member.weight)
    return HeldOut(rows, averaged(np.array(votes), np.divide(weights, sum(weights))))
