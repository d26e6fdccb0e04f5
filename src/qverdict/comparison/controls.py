"""Measure what entanglement adds: each split's quantum model against its own circuit without it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.estimators.protocol import NativeModel
from qverdict.models.contender import Contender
from qverdict.models.registry import BY_TASK
from qverdict.models.unentangled import unentangled
from qverdict.records.findings import Entanglement, NoControl, NoControlReason
from qverdict.records.summary import parse
from qverdict.records.trial import Outcome


@dataclass(frozen=True)
class Controls:
    """The unentangled controls, which run if the line-up has one or the quantum side wins."""

    plan: Plan
    board: Scoreboard
    always: bool = False

    def trials(self) -> dict[str, Trial]:
        return {key: trial for _, key, trial in self._pairs}

    def finding(
        self, records: Mapping[str, Any], failures: Mapping[str, str]
    ) -> Entanglement | None:
        if not self._wanted:
            return None
        counts = Counter((entry.name, reason) for entry, reason in self._selected if reason)
        without = [NoControl(name, reason, splits) for (name, reason), splits in counts.items()]
        tested, controls = Counter(entry.name for entry, _, _ in self._pairs), []
        for entry, key, trial in self._pairs:
            if failure := failures.get(trial.group):
                spoilt = NoControl(entry.name, "control failed", tested[entry.name], failure)
                return Entanglement(None, {}, [*without, spoilt])
            controls.append(parse(Outcome, records[key]))
            if controls[-1].entanglement in ("removable", "inseparable"):
                spoilt = NoControl(entry.name, "control entangled", tested[entry.name])
                return Entanglement(None, {}, [*without, spoilt])
        own = [entry.outcomes[k] for k, (entry, _, _) in enumerate(self._pairs)]
        return Entanglement(self.board.lead(own, controls), dict(tested), without)

    @cached_property
    def of_model(self) -> dict[str, Contender | None]:
        """Each quantum model's control: its own unentangled form, or else the user's control."""
        built_in = {model.name for models in BY_TASK.values() for model in models}
        users = [e.contender for e in self.board.members("control") if e.name not in built_in]
        found: dict[str, Contender | None] = {}
        for model in (entry.contender for entry in self.board.members("quantum")):
            if own := unentangled(model):
                found[model.name] = self.board.equivalent(own)
            else:
                found[model.name] = users[0] if users and not model.caveat else None
        return found

    def obstacle(self, entry: Entry, split: int) -> NoControlReason | None:
        """Return why the model has no control on this split, or None if it has one."""
        ran = entry.outcomes[split].entanglement
        if ran == "absent":
            return "no entangling gate"
        if ran == "inseparable":
            return "inseparable encoding"
        if self.of_model[entry.name]:
            return None
        native = isinstance(entry.contender.estimator, NativeModel)
        return "no unentangled form" if native else "other library"

    @cached_property
    def _wanted(self) -> bool:
        asked = (
            self.always or self.board.members("control") or self.board.verdict() == "quantum_better"
        )
        return bool(asked and self.board.members("quantum"))

    @cached_property
    def _selected(self) -> list[tuple[Entry, NoControlReason | None]]:
        champions = self.board.champions("quantum")
        return [(entry, self.obstacle(entry, k)) for k, entry in enumerate(champions)]

    @cached_property
    def _pairs(self) -> list[tuple[Entry, str, Trial]]:
        """For each split: the best model with a control, and the key and trial of that control.

        There are none if most splits selected a model without a control, since the runners-up
        would then say nothing about the verdict.
        """
        if not self._wanted or 2 * sum(bool(r) for _, r in self._selected) > len(self._selected):
            return []
        members, chosen = self.board.members("quantum"), []
        for k in range(len(self.plan.splits)):
            able = [entry for entry in members if not self.obstacle(entry, k)]
            # Where the search chose a circuit without entanglement, that is its own control.
            able = able or [e for e in members if e.outcomes[k].entanglement == "absent"]
            if not able:
                return []
            entry = max(able, key=lambda entry: entry.outcomes[k].chosen.merit)
            control = None if self.obstacle(entry, k) else self.of_model[entry.name]
            chosen.append((entry, control or entry.contender))
        plan = self.plan.with_contenders(list({c.name: c for _, c in chosen}.values()))
        keys, trials = [plan.keys[c.name][k] for k, (_, c) in enumerate(chosen)], plan.trials()
        return [(entry, key, trials[key]) for (entry, _), key in zip(chosen, keys, strict=True)]
