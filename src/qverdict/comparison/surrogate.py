"""After a quantum win: does a classical model on the winner's own frequencies do as well?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from qverdict.backends import metered
from qverdict.comparison.controls import Finding
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.comparison.verdict import format_interval, tally
from qverdict.execution.keys import content_key
from qverdict.models.classical.fourier import fourier_surrogate
from qverdict.models.foreign import capabilities
from qverdict.records.summary import parse
from qverdict.records.trial import Candidate, Outcome
from qverdict.stats.intervals import Interval


@dataclass(frozen=True)
class SurrogateTrial:
    """The winner is fitted again, since its angles depend on its scaling and its weights."""

    trial: Trial
    chosen: Candidate
    group: str

    def run(self) -> dict[str, Any]:
        trial, problem = self.trial, self.trial.problem
        with metered(alone=True):
            angles = capabilities(trial.fit(self.chosen)[0]).encoding_angles(problem.X)
        if angles is None or not angles.size:
            return {}
        contender, columns = fourier_surrogate(angles, not problem.classes)
        problem = replace(problem, X=pd.DataFrame(columns).rename(columns=str))
        settings = replace(trial.settings, components=None)
        return Trial(problem, contender, trial.split, settings, self.group).run()


@dataclass(frozen=True)
class Surrogates:
    plan: Plan
    board: Scoreboard

    def trials(self) -> dict[str, SurrogateTrial]:
        return self._tasks

    def judged(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Finding:
        if not (tasks := self._tasks):
            return Finding()
        if reason := failures.get(next(iter(tasks.values())).group):
            return Finding(None, [f"The Fourier surrogate has no result: {reason}"])
        names = [t.trial.contender.name for key, t in tasks.items() if "rows" not in records[key]]
        if names:
            return Finding(
                None,
                [f"There is no Fourier surrogate: {tally(names)} has no known frequencies."],
            )
        outcomes = [parse(Outcome, records[key]) for key in tasks]
        lead = self.board.lead(self.board.side("quantum"), outcomes)
        assert lead is not None
        return Finding(lead, [_sentence(lead, self.board.margin)])

    @cached_property
    def _tasks(self) -> dict[str, SurrogateTrial]:
        if self.board.verdict() != "quantum_better":
            return {}
        trials, champions = self.plan.trials(), self.board.champions("quantum")
        keys = [entry.keys[k] for k, entry in enumerate(champions)]
        group = content_key("surrogates", keys)
        return {
            content_key("surrogate", key): SurrogateTrial(trials[key], outcome.chosen, group)
            for key, outcome in zip(keys, self.board.side("quantum"), strict=True)
        }


def _sentence(lead: Interval, margin: float) -> str:
    if lead.high <= margin:
        finding = "matches it, so the win needs the encoding and no quantum computer"
    elif lead.low > 0:
        finding = "does not match it"
    else:
        finding = "cannot be told apart from it"
    return (
        f"A classical surrogate on the winner's own Fourier frequencies {finding}: the quantum "
        f"lead over the surrogate is {format_interval(lead)}."
    )
