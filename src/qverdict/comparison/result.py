"""The result of a comparison. Everything in it is derived from the trials' predictions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qverdict.comparison.settings import Settings
from qverdict.comparison.trial import Outcome
from qverdict.comparison.verdict import credit_entanglement, decide, state
from qverdict.stats.intervals import Interval, corrected_interval
from qverdict.stats.metrics import METRICS

SIDES = {
    "quantum": ("quantum", "quantum-inspired"),
    "classical": ("classical",),
    "control": ("control",),
}


@dataclass(frozen=True)
class Entry:
    """One model's part: an outcome for every split, in order, or the reason for none."""

    name: str
    family: str
    outcomes: Sequence[Outcome] = ()
    failure: str | None = None

    @property
    def one_class_folds(self) -> int:
        """On how many folds it gave every row the same class, although the rows differed."""
        return sum(len(set(o.predictions)) == 1 < len(set(o.truth)) for o in self.outcomes)


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. Print it for the table and the verdict.

    Attributes
    ----------
    verdict : {"quantum_better", "classical_better", "equivalent", "inconclusive"}
    sentence : str
        The verdict in words.
    difference : Interval or None
        Quantum minus classical, with its 95% interval. None if a side has no finished model.
    table : DataFrame
        A row for each model: name, family, score, low, high, seconds, one_class, failure.
    fold_scores : DataFrame
        A row for each split, a column for each finished model.
    notes : list of str
        What else to know before quoting the verdict.
    """

    entries: Sequence[Entry]
    settings: Settings
    data: Mapping[str, Any]
    """See `Problem.description`."""
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def fold_scores(self) -> pd.DataFrame:
        score = METRICS[self.settings.metric]
        splits = pd.MultiIndex.from_product(
            [range(self.settings.repeats), range(self.settings.folds)], names=["repeat", "fold"]
        )
        scores = {
            entry.name: [score(np.array(o.truth), np.array(o.predictions)) for o in entry.outcomes]
            for entry in self.entries
            if entry.outcomes
        }
        return pd.DataFrame(scores, index=splits)

    def champions(self, side: str) -> list[str]:
        """For each split, the side's model with the best inner score. Test rows have no say."""
        members = [e.outcomes for e in self.entries if e.outcomes and e.family in SIDES[side]]
        return [
            max(rivals, key=lambda outcome: round(outcome.chosen.score, 12)).model
            for rivals in zip(*members, strict=True)
        ]

    @cached_property
    def difference(self) -> Interval | None:
        return self._lead_over("classical")

    @property
    def verdict(self) -> str:
        return decide(self.difference, self.settings.margin)

    @property
    def sentence(self) -> str:
        if self.difference is None:
            side = "classical" if self.champions("quantum") else "quantum"
            return f"There is no verdict, because no {side} model has a result."
        return state(self.difference, self.settings.margin, self.settings.metric)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows()).astype({"score": float, "low": float, "high": float})

    @cached_property
    def notes(self) -> list[str]:
        return list(self._notes())

    def to_dict(self) -> dict[str, Any]:
        """The document that ``--json`` prints and summary.json holds."""
        over_control = self._lead_over("control")
        return {
            "kind": "comparison",
            "verdict": self.verdict,
            "sentence": self.sentence,
            "difference": self.difference and asdict(self.difference),
            "over_control": over_control and asdict(over_control),
            **asdict(self.settings),
            **self.data,
            "models": list(self._rows()),
            "champions": {side: dict(Counter(self.champions(side))) for side in SIDES},
            "notes": self.notes,
            **self.provenance,
        }

    def __repr__(self) -> str:
        table = self.table.drop(columns="failure").to_string(index=False, float_format="%.3f")
        return "\n".join([*self.data["data_notes"], table, "", self.sentence, *self.notes])

    def _interval(self, values: np.ndarray) -> Interval:
        return corrected_interval(values, self.settings.folds, self.data["n_rows"])

    def _side_scores(self, side: str) -> np.ndarray:
        names = self.champions(side)
        return np.array([self.fold_scores[name].iloc[k] for k, name in enumerate(names)])

    def _lead_over(self, side: str) -> Interval | None:
        quantum, other = self._side_scores("quantum"), self._side_scores(side)
        return (
            self._interval(quantum - other).clipped(-1, 1) if len(quantum) and len(other) else None
        )

    def _rows(self) -> Iterator[dict[str, Any]]:
        for entry in self.entries:
            score = None
            if entry.outcomes:
                score = self._interval(self.fold_scores[entry.name].to_numpy()).clipped(0, 1)
            yield {
                "name": entry.name,
                "family": entry.family,
                "score": score and score.estimate,
                "low": score and score.low,
                "high": score and score.high,
                "seconds": sum(outcome.seconds for outcome in entry.outcomes),
                "one_class": entry.one_class_folds > 0,
                "failure": entry.failure,
            }

    def _notes(self) -> Iterator[str]:
        n_splits = len(self.fold_scores)
        if self.difference is not None:
            sides = " against ".join(map(self._champions_in_words, ("quantum", "classical")))
            yield f"Chosen on training rows alone, fold by fold: {sides}."
            chance = 1 / len(self.data["classes"])
            lows = [self._interval(self._side_scores(s)).low for s in ("quantum", "classical")]
            if self.settings.metric == "balanced_accuracy" and max(lows) <= chance:
                yield f"Neither side is surely better than guessing, which scores {chance:.2f}."
        if over_control := self._lead_over("control"):
            yield credit_entanglement(over_control, self.verdict == "quantum_better")
        for entry in self.entries:
            if entry.failure:
                yield f"{entry.name} is left out of the verdict: {entry.failure}"
            if entry.one_class_folds and entry.name != "majority":
                yield (
                    f"{entry.name} gave every row the same class on {entry.one_class_folds} of "
                    f"{n_splits} folds, so its score there shows no learning."
                )
            for note, count in Counter(n for o in entry.outcomes for n in o.notes).items():
                yield f"{entry.name}, on {count} of {n_splits} folds: {note}"

    def _champions_in_words(self, side: str) -> str:
        counts = Counter(self.champions(side)).most_common()
        return counts[0][0] if len(counts) == 1 else ", ".join(f"{m} ({n})" for m, n in counts)
