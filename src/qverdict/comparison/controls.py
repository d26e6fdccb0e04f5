"""Measure what entanglement adds: each split's quantum model against its own circuit without it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.execution.keys import content_key
from qverdict.models.contender import Contender
from qverdict.models.foreign import capabilities
from qverdict.models.registry import BY_TASK
from qverdict.records.findings import Entanglement, NoControl
from qverdict.records.summary import parse
from qverdict.records.trial import Outcome


@dataclass(frozen=True)
class Controls:
    """The unentangled controls, which run if the line-up has one or the quantum side wins."""

    plan: Plan
    board: Scoreboard

    def trials(self) -> dict[str, Trial]:
        return {key: trial for _, key, trial in self._pairs if trial}

    def finding(
        self, records: Mapping[str, Any], failures: Mapping[str, str]
    ) -> Entanglement | None:
        if not (self._wanted and self.board.members("quantum")):
            return None
        tested = Counter(entry.name for entry, _, _ in self._pairs)
        selected = self.board.selections("quantum")
        without = [
            NoControl(name, "no unentangled form", splits)
            for name, splits in selected.items()
            if name not in self._controls
        ]
        without += [
            NoControl(name, "no entangling gate", selected[name])
            for name in tested
            if self._controls[name] is None
        ]
        failed = {
            entry.name: NoControl(entry.name, "control failed", selected[entry.name], reason)
            for entry, _, trial in self._pairs
            if trial and (reason := failures.get(trial.group))
        }
        if failed or all(self._controls[name] is None for name in tested):
            return Entanglement(None, {}, [*without, *failed.values()])
        own = [entry.outcomes[k] for k, (entry, _, _) in enumerate(self._pairs)]
        lead = self.board.lead(own, [parse(Outcome, records[key]) for _, key, _ in self._pairs])
        return Entanglement(lead, dict(tested), without)

    @cached_property
    def _wanted(self) -> bool:
        return bool(self.board.members("control")) or self.board.verdict() == "quantum_better"

    @cached_property
    def _controls(self) -> dict[str, Contender | None]:
        """The control of each quantum model that has one, or None if it has no entangling gate."""
        built_in = {model.name for models in BY_TASK.values() for model in models}
        given = [entry.contender for entry in self.board.members("control")]
        users = [control for control in given if control.name not in built_in]
        found: dict[str, Contender | None] = {}
        for model in (entry.contender for entry in self.board.members("quantum")):
            plain = capabilities(model.estimator).unentangled()
            if plain is model.estimator:
                found[model.name] = None
            elif plain is not None:
                own = replace(
                    model.with_estimator(plain), name=f"unentangled {model.name}", family="control"
                )
                same = (
                    c for c in given if content_key(replace(c, name=own.name)) == content_key(own)
                )
                found[model.name] = next(same, own)
            elif users and not model.caveat:
                found[model.name] = users[0]
        return found

    @cached_property
    def _pairs(self) -> list[tuple[Entry, str, Trial | None]]:
        """For each split: the best model with a control, and the key and trial of that control."""
        if not self._wanted:
            return []
        able = [entry for entry in self.board.members("quantum") if entry.name in self._controls]
        controls = {control.name: control for control in self._controls.values() if control}
        plan = self.plan.with_contenders(list(controls.values()))
        trials, pairs = plan.trials(), list[tuple[Entry, str, Trial | None]]()
        for k, entry in enumerate(replace(self.board, entries=able).champions("quantum")):
            control = self._controls[entry.name]
            key = plan.keys[control.name][k] if control else entry.keys[k]
            pairs.append((entry, key, trials.get(key)))
        return pairs
