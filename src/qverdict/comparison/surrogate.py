"""After a quantum win: does a classical model that imitates the winner do as well?

The surrogate is the winner's classical counterpart or its closed form if it has one, and otherwise
an SVM on the winner's own Fourier frequencies. An ensemble's surrogate is the ensemble of its
members' surrogates. For quantum states, it is the shadow kernel with unlimited copies.
"""

from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.svm import SVC, SVR, OneClassSVM

from qverdict.backends import metered
from qverdict.comparison.ensembles import sent_models, together
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.estimators.inspection import describe
from qverdict.estimators.protocol import Description
from qverdict.execution.keys import content_key
from qverdict.limits import EXACT_KERNEL_ROWS
from qverdict.models.anomaly import as_detector
from qverdict.models.classical.closed_form import closed_form
from qverdict.models.classical.fourier import SHARES, fourier_kernel, fourier_search
from qverdict.models.contender import Contender
from qverdict.models.registry import table_models
from qverdict.records.findings import Surrogate
from qverdict.records.summary import parse
from qverdict.records.trial import Candidate, Outcome
from qverdict.solvers.svm import iteration_limit
from qverdict.tuning.search import Grid, Search


@dataclass(frozen=True)
class SurrogateTrial:
    """The winner is fitted again, since its inputs depend on its scaling and its weights."""

    trial: Trial
    chosen: Candidate
    group: str

    def run(self) -> dict[str, Any]:
        trial, problem = self.trial, self.trial.problem
        if rival := problem.kind.surrogate(problem.task):
            rival = as_detector(rival, problem.positive) if problem.one_class else rival
            record = Trial(problem, rival, trial.split, trial.settings, self.group).run()
            return record | {"kind": "unlimited copies"}
        if counterpart := trial.contender.tags.counterpart:
            (rival,) = table_models(problem.task, [counterpart])
            record = Trial(problem, rival, trial.split, trial.settings, self.group).run()
            return record | {"kind": "counterpart"}
        if trial.contender.elsewhere:
            return {}
        with metered(alone=True):
            found = self._imitation(describe(trial.fit(self.chosen)[0]))
        if found is None:
            return {}
        kind, contender, columns = found
        problem = replace(problem, X=pd.DataFrame(columns).rename(columns=str))
        settings = replace(trial.settings, components=None, preprocess=())
        return Trial(problem, contender, trial.split, settings, self.group).run() | {"kind": kind}

    def _imitation(self, winner: Description) -> tuple[str, Contender, np.ndarray] | None:
        """Return the kind of surrogate, the surrogate itself, and the table that it takes."""
        if not winner.angles:
            return None
        inputs = winner.inputs(self.trial.problem.X)
        exact = winner.kernel and copy(winner.kernel).set_params(backend=None)
        if exact and (form := closed_form(exact, inputs)):
            penalty = {k: v for k, v in self.chosen.params.items() if k in ("C", "epsilon")}
            return "closed form", self._svm(form, None, **penalty), inputs * exact.bandwidth
        if not (angles := winner.angles(inputs)).size:
            return None
        kernel, columns = fourier_kernel(angles)
        return "fourier", self._svm(kernel, fourier_search()), columns

    def _svm(self, kernel: Any, search: Search | None, **params: Any) -> Contender:
        params |= {"kernel": kernel, "max_iter": iteration_limit(EXACT_KERNEL_ROWS)}
        if (problem := self.trial.problem).one_class:
            grid = Grid({"nu": (0.5, 0.1)} | ({"kernel__share": SHARES} if search else {}))
            own = Contender("surrogate", OneClassSVM(kernel=kernel), "control", grid, (None,))
            return as_detector(own, problem.positive)
        svm = SVC(break_ties=True, **params) if problem.classes else SVR(**params)
        return Contender("surrogate", svm, "control", search, (None,))


@dataclass(frozen=True)
class Surrogates:
    plan: Plan
    board: Scoreboard

    def trials(self) -> dict[str, SurrogateTrial]:
        return {key: task for tasks in self._tasks for key, task in tasks.items()}

    def finding(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Surrogate | None:
        if not (tasks := self.trials()):
            return None
        if reason := failures.get(next(iter(tasks.values())).group):
            return Surrogate(failure=reason)
        names = [t.trial.contender.name for key, t in tasks.items() if "rows" not in records[key]]
        if names:
            return Surrogate(without_frequencies=dict(Counter(names)))
        outcomes = [
            together(self.plan, k, [parse(Outcome, records[key]) for key in keys])
            for k, keys in enumerate(self._tasks)
        ]
        kinds = sorted({records[key]["kind"] for key in tasks})
        return Surrogate(self.board.lead(self.board.side("quantum"), outcomes), kinds=kinds)

    @cached_property
    def _tasks(self) -> list[dict[str, SurrogateTrial]]:
        """For each split, a task for the model that the quantum side sent, or for each member."""
        if self.board.verdict() != "quantum_better":
            return []
        trials, sent = self.plan.trials(), sent_models(self.board, "quantum")
        group = content_key("surrogates", [e.keys[k] for k, each in enumerate(sent) for e in each])
        return [
            {
                content_key("surrogate", entry.keys[k]): SurrogateTrial(
                    trials[entry.keys[k]], entry.outcomes[k].chosen, group
                )
                for entry in members
            }
            for k, members in enumerate(sent)
        ]
