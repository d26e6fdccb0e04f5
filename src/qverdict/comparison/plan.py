"""Everything that decides a comparison's result, as keyed trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.comparison.problem import Problem
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import Split, make_split, make_splits
from qverdict.comparison.trial import Outcome, Trial
from qverdict.execution.keys import content_key, versions
from qverdict.models.contender import Contender


@dataclass(frozen=True)
class Plan:
    problem: Problem
    contenders: Sequence[Contender]
    settings: Settings

    @cached_property
    def splits(self) -> list[Split]:
        return make_splits(self.problem, self.settings)

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        """For each model, the key of its trial on each split."""
        splits = [content_key(split) for split in self.splits]
        models = {contender.name: self.key(contender) for contender in self.contenders}
        return {name: [content_key(key, split) for split in splits] for name, key in models.items()}

    def key(self, *parts: Any) -> str:
        """For a task on this data under this protocol."""
        protocol = self.settings.metric, self.settings.components
        return content_key(versions(), self.problem.digest, protocol, *parts)

    def trials(self) -> dict[str, Trial]:
        """Fold by fold, so that a model that fails does so early and the progress is even."""
        return {
            self.keys[contender.name][k]: Trial(
                self.problem, contender, split, self.settings, self.keys[contender.name][0]
            )
            for k, split in enumerate(self.splits)
            for contender in self.contenders
        }

    def on_all_rows(self, name: str) -> Trial:
        """A model's trial that holds nothing out."""
        contender = next(contender for contender in self.contenders if contender.name == name)
        rows = np.arange(len(self.problem.y))
        return self.single(contender, make_split(self.problem, self.settings, rows, rows[:0]))

    def single(self, contender: Contender, split: Split) -> Trial:
        """A trial outside the cross-validation. Its group is its own, and serves as its key."""
        return Trial(self.problem, contender, split, self.settings, self.key(contender, split))

    def scoreboard(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Scoreboard:
        """From the stored trials, and the reasons of the groups that failed."""
        entries, split = [], self.splits[0]
        for contender in self.contenders:
            keys = self.keys[contender.name]
            failure = failures.get(keys[0])
            outcomes = [] if failure else [Outcome.from_record(records[key]) for key in keys]
            entries.append(Entry(contender, keys, outcomes, failure))
        sampled = [c.name for c in self.contenders if c.quadratic]
        remarks = []
        if sampled and len(split.sample) < len(split.train):
            remarks.append(
                f"The kernel models ({', '.join(sampled)}) trained on one stratified sample of "
                f"{len(split.sample):,} of each fold's {len(split.train):,} training rows."
            )
        return Scoreboard(entries, self.settings, self.problem.description(), remarks)
