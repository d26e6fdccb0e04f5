"""Measure what entanglement adds: each split's quantum model against its own circuit without it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qverdict.comparison.ensembles import sent_models, together
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.estimators.protocol import NativeModel
from qverdict.models.contender import Contender
from qverdict.models.unentangled import is_transpiled, unentangled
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
        return dict(self._trials.values())

    def finding(
        self, records: Mapping[str, Any], failures: Mapping[str, str]
    ) -> Entanglement | None:
        """Return the lead over the controls. A model that has none counts as no gain.

        An ensemble's control is the ensemble of its members' controls.
        """
        if not self._wanted:
            return None
        reasons = Counter((entry.name, self.obstacle(entry, k)) for k, entry in self._sent)
        without = [NoControl(name, why, splits) for (name, why), splits in reasons.items() if why]
        tested, own = Counter(name for _, name in self._trials), self.board.side("quantum")
        members: list[list[Outcome]] = [[] for _ in own]
        for k, entry in self._sent:
            if (k, name := entry.name) not in self._trials:
                members[k].append(entry.outcomes[k])
                continue
            key, trial = self._trials[k, name]
            if not (failure := failures.get(trial.group)):
                members[k].append(parse(Outcome, records[key]))
            if failure or members[k][-1].entanglement in ("removable", "inseparable"):
                reason: NoControlReason = "control failed" if failure else "control entangled"
                return Entanglement(
                    None, {}, [*without, NoControl(name, reason, tested[name], failure)]
                )
        if not tested:
            return Entanglement(None, {}, without)
        controlled = {k for k, _ in self._trials}
        controls = [
            together(self.plan, k, members[k]) if k in controlled else sent
            for k, sent in enumerate(own)
        ]
        return Entanglement(self.board.lead(own, controls), dict(tested), without)

    @cached_property
    def of_model(self) -> dict[str, Contender | None]:
        """Each quantum model's control: its own unentangled form, or else the user's control."""
        built_in = {model.name for model in self.plan.problem.offered}
        users = [e.contender for e in self.board.members("control") if e.name not in built_in]
        found: dict[str, Contender | None] = {}
        for model in (entry.contender for entry in self.board.members("quantum")):
            if not is_transpiled(model) and (own := unentangled(model)):
                found[model.name] = self.board.equivalent(own)
            else:
                found[model.name] = users[0] if users and not model.caveat else None
        return found

    def obstacle(self, entry: Entry, split: int) -> NoControlReason | None:
        """Return why the model has no control on this split, or None if it has one."""
        ran = entry.outcomes[split].entanglement
        if ran == "absent":
            return "no entanglement"
        if is_transpiled(entry.contender):
            return None if self.of_model[entry.name] else "transpiled"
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
    def _sent(self) -> list[tuple[int, Entry]]:
        """Each split's number, with the model that it sent or with each member of its ensemble."""
        sent = sent_models(self.board, "quantum") if self._wanted else []
        return [(k, entry) for k, members in enumerate(sent) for entry in members]

    @cached_property
    def _trials(self) -> dict[tuple[int, str], tuple[str, Trial]]:
        """The key and the trial of the control, for each split and model that has one.

        None run if that is under half of the splits, since a lead would then be mostly zeros.
        """
        controls = {
            (k, entry.name): control
            for k, entry in self._sent
            if (control := self.of_model[entry.name]) and not self.obstacle(entry, k)
        }
        if 2 * len({k for k, _ in controls}) < len(self.plan.splits):
            return {}
        plan = self.plan.with_contenders(list({c.name: c for c in controls.values()}.values()))
        keys, trials = {at: plan.keys[c.name][at[0]] for at, c in controls.items()}, plan.trials()
        return {at: (key, trials[key]) for at, key in keys.items()}
