"""Scores, champions and the verdict, all derived from the trials' predictions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.backends import Cost
from qverdict.comparison.settings import Settings
from qverdict.comparison.trial import Outcome
from qverdict.comparison.verdict import (
    SIDES,
    credit_entanglement,
    decide,
    format_interval,
    no_verdict,
    state,
    tally,
)
from qverdict.execution.keys import versions
from qverdict.models.contender import Contender
from qverdict.models.kernel.base import QuantumKernelSVM
from qverdict.stats.intervals import CONFIDENCE, Interval, corrected_interval
from qverdict.stats.metrics import METRIC_NAMES, METRICS, confusion


@dataclass(frozen=True)
class Entry:
    """One model's part: an outcome for every split, in order, or the reason for none."""

    contender: Contender
    keys: Sequence[str]
    outcomes: Sequence[Outcome] = ()
    failure: str | None = None

    @property
    def name(self) -> str:
        return self.contender.name

    @property
    def one_class_folds(self) -> int:
        """On how many folds it gave every row the same answer, although the rows differed."""
        return sum(len(set(o.predictions)) == 1 < len(set(o.truth)) for o in self.outcomes)

    @property
    def inner_score(self) -> float:
        return float(np.mean([outcome.chosen.score for outcome in self.outcomes]))


@dataclass(frozen=True)
class Scoreboard:
    entries: Sequence[Entry]
    settings: Settings
    data: Mapping[str, Any]
    """See `Problem.description`."""
    remarks: Sequence[str] = ()

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """Each finished model's score on every split."""
        score = METRICS[self.settings.metric]
        return {
            e.name: np.array(
                [score(np.array(o.truth), np.array(o.predictions)) for o in e.outcomes]
            )
            for e in self.entries
            if e.outcomes
        }

    def members(self, side: str) -> list[Entry]:
        return [
            entry
            for entry in self.entries
            if entry.outcomes
            and entry.contender.family in SIDES[side]
            and not entry.contender.aside
        ]

    def champions(self, side: str) -> list[str]:
        """For each split, the side's model with the best inner score. Test rows have no say."""
        members = self.members(side)
        return [
            max(members, key=lambda entry: round(entry.outcomes[k].chosen.score, 12)).name
            for k in range(len(members[0].outcomes) if members else 0)
        ]

    def favourite(self, side: str) -> Entry | None:
        """The side's model with the best mean inner score."""
        return max(self.members(side), key=lambda entry: entry.inner_score, default=None)

    def side_scores(self, side: str) -> np.ndarray:
        return np.array([self.scores[name][k] for k, name in enumerate(self.champions(side))])

    def lead_over(self, side: str, confidence: float = CONFIDENCE) -> Interval | None:
        quantum, other = self.side_scores("quantum"), self.side_scores(side)
        if not (len(quantum) and len(other)):
            return None
        reach = 1 - self._lowest
        return self._interval(quantum - other, confidence).clipped(-reach, reach)

    def summary(self) -> dict[str, Any]:
        """The document that ``--json`` prints and summary.json holds."""
        difference, over_control = self.lead_over("classical"), self.lead_over("control")
        margin, metric = self.settings.margin, METRIC_NAMES[self.settings.metric]
        sentence = no_verdict(has_quantum=bool(self.members("quantum")))
        if difference:
            sentence = state(difference, margin, f"quantum minus classical {metric}")
        return {
            "kind": "comparison",
            "verdict": decide(difference, margin),
            "sentence": sentence,
            "difference": difference and asdict(difference),
            "over_control": over_control and asdict(over_control),
            **asdict(self.settings),
            **self.data,
            "models": [self._row(entry) for entry in self.entries],
            "champions": {side: dict(Counter(self.champions(side))) for side in SIDES},
            "notes": [*self._side_notes(difference, over_control), *self._model_notes()],
            "versions": versions(),
            "trials": {entry.name: entry.keys for entry in self.entries if entry.outcomes},
        }

    def confusion(self, entry: Entry) -> list[list[int]] | None:
        """Over the first repeat, in which every row is held out once."""
        if not (self.data["classes"] and entry.outcomes):
            return None
        first = entry.outcomes[: self.settings.folds]
        pairs = np.hstack([[outcome.truth, outcome.predictions] for outcome in first])
        return confusion(*pairs).tolist()

    @property
    def _lowest(self) -> float:
        return 0 if self.data["classes"] else -np.inf

    def _interval(self, values: np.ndarray, confidence: float = CONFIDENCE) -> Interval:
        return corrected_interval(values, self.settings.folds, self.data["n_rows"], confidence)

    def _row(self, entry: Entry) -> dict[str, Any]:
        scores = self.scores.get(entry.name, np.empty(0))
        score = self._interval(scores).clipped(self._lowest, 1) if len(scores) else None
        backends = {outcome.backend for outcome in entry.outcomes}
        return {
            "name": entry.name,
            "family": entry.contender.family,
            "score": score and score.estimate,
            "low": score and score.low,
            "high": score and score.high,
            "seconds": sum(outcome.seconds for outcome in entry.outcomes),
            "one_class": entry.one_class_folds > 0,
            "failure": entry.failure,
            "aside": entry.contender.aside,
            "backend": backends.pop() if backends else None,
            "cost": asdict(sum((outcome.cost for outcome in entry.outcomes), Cost())),
            "fold_scores": scores.tolist(),
            "confusion": self.confusion(entry),
        }

    def _side_notes(
        self, difference: Interval | None, over_control: Interval | None
    ) -> Iterator[str]:
        if difference:
            sides = " against ".join(tally(self.champions(s)) for s in ("quantum", "classical"))
            yield f"Chosen on training rows alone, fold by fold: {sides}."
            chance = 1 / len(self.data["classes"]) if self.data["classes"] else 0
            lows = [self._interval(self.side_scores(s)).low for s in ("quantum", "classical")]
            if self.settings.metric in ("balanced_accuracy", "r2") and max(lows) <= chance:
                yield f"Neither side is surely better than guessing, which scores {chance:.2f}."
        if over_control:
            yield self._entanglement(over_control, decide(difference, self.settings.margin))
        yield from self.remarks

    def _entanglement(self, over_control: Interval, verdict: str) -> str:
        """The control is a kernel machine, so only other such machines can test entanglement."""
        machines = [e for e in self.entries if isinstance(e.contender.estimator, QuantumKernelSVM)]
        alike = replace(self, entries=machines).lead_over("control")
        gap = decide(over_control, 0)
        if gap.endswith("better") and gap != decide(alike, 0):
            return (
                f"Quantum minus the unentangled control is {format_interval(over_control)}. The "
                "entangled kernels alone show no such gap, so it cannot be put down to "
                "entanglement."
            )
        return credit_entanglement(over_control, verdict == "quantum_better")

    def _model_notes(self) -> Iterator[str]:
        n_splits, champions = self.settings.folds * self.settings.repeats, self.champions("quantum")
        said: dict[str, list[str]] = {}
        for entry in self.entries:
            if entry.failure:
                yield f"{entry.name} is left out of the verdict: {entry.failure}"
            if entry.contender.caveat and entry.name in champions:
                yield f"{entry.name} speaks for the quantum side, but {entry.contender.caveat}."
            if entry.one_class_folds and entry.name not in ("majority", "mean"):
                yield (
                    f"{entry.name} gave every row the same answer on {entry.one_class_folds} of "
                    f"{n_splits} folds, so its score there shows no learning."
                )
            for note, count in Counter(n for o in entry.outcomes for n in o.notes).items():
                where = f" (on {count} of {n_splits} folds)" if count < n_splits else ""
                said.setdefault(note, []).append(entry.name + where)
        for note, names in said.items():
            yield f"{', '.join(names)}: {note}"
