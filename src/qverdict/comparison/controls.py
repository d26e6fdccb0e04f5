"""What entanglement adds: each split's quantum model against its own circuit without it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.comparison.verdict import credit_entanglement, tally
from qverdict.execution.keys import content_key
from qverdict.models.contender import Contender
from qverdict.models.foreign import capabilities
from qverdict.models.registry import BY_TASK
from qverdict.records.summary import parse
from qverdict.records.trial import Outcome
from qverdict.stats.intervals import Interval


@dataclass(frozen=True)
class Finding:
    """The quantum side's lead over a stand-in for it, and what that means."""

    lead: Interval | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Controls:
    """They are run if the line-up has a control, or if the quantum side wins."""

    plan: Plan
    board: Scoreboard

    def trials(self) -> dict[str, Trial]:
        return {key: trial for _, key, trial in self._pairs if trial}

    def judged(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Finding:
        if not self._wanted:
            return Finding()
        selected, tested = (
            [entry.name for entry in entries]
            for entries in (self.board.champions("quantum"), [pair[0] for pair in self._pairs])
        )
        won = self.board.verdict() == "quantum_better"
        if not tested:
            note = "has no unentangled form, so its result cannot be put down to entanglement."
            return Finding(None, [f"{tally(selected)} {note}"] if selected else [])
        if all(self._controls[name] is None for name in tested):
            note = "has no entangling gate, so entanglement has no part in its result."
            return Finding(None, [f"{tally(tested)} {note}"])
        for _, _, trial in self._pairs:
            if trial and trial.group in failures:
                return Finding(
                    None, [f"The unentangled control has no result: {failures[trial.group]}"]
                )
        own = [entry.outcomes[k] for k, (entry, _, _) in enumerate(self._pairs)]
        lead = self.board.lead(own, [parse(Outcome, records[key]) for _, key, _ in self._pairs])
        assert lead is not None
        notes = [credit_entanglement(lead, won and tested == selected)]
        if others := sorted(set(selected) - set(self._controls)):
            notes.append(
                f"That is for {tally(tested)}: there is no unentangled form of {', '.join(others)}."
            )
        return Finding(lead, notes)

    @cached_property
    def _wanted(self) -> bool:
        return bool(self.board.members("control")) or self.board.verdict() == "quantum_better"

    @cached_property
    def _controls(self) -> dict[str, Contender | None]:
        """For each quantum model that has one; None if it is unentangled already."""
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
