"""After a quantum win: does a classical model on the winner's own frequencies do as well?"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from qverdict.backends import metered
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.estimators.inspection import describe
from qverdict.execution.keys import content_key
from qverdict.models.classical.fourier import fourier_surrogate
from qverdict.records.findings import Surrogate
from qverdict.records.summary import parse
from qverdict.records.trial import Candidate, Outcome


@dataclass(frozen=True)
class SurrogateTrial:
    """The winner is fitted again, since its angles depend on its scaling and its weights."""

    trial: Trial
    chosen: Candidate
    group: str

    def run(self) -> dict[str, Any]:
        trial, problem = self.trial, self.trial.problem
        with metered(alone=True):
            winner = describe(trial.fit(self.chosen)[0])
        angles = winner.angles(winner.inputs(problem.X)) if winner.angles else None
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

    def finding(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Surrogate | None:
        if not (tasks := self._tasks):
            return None
        if reason := failures.get(next(iter(tasks.values())).group):
            return Surrogate(failure=reason)
        names = [t.trial.contender.name for key, t in tasks.items() if "rows" not in records[key]]
        if names:
            return Surrogate(without_frequencies=dict(Counter(names)))
        outcomes = [parse(Outcome, records[key]) for key in tasks]
        return Surrogate(self.board.lead(self.board.side("quantum"), outcomes))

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
