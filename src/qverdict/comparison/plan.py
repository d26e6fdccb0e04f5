"""Everything that decides a comparison's result, as keyed trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qverdict.comparison.contender import Contender
from qverdict.comparison.keys import content_key, versions
from qverdict.comparison.problem import Problem
from qverdict.comparison.result import Comparison, Entry
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import Split, make_splits
from qverdict.comparison.trial import Outcome, Trial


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
        shared = content_key(versions(), self.problem.digest, self.settings.metric)
        splits = [content_key(split) for split in self.splits]
        models = {contender.name: content_key(shared, contender) for contender in self.contenders}
        return {name: [content_key(key, split) for split in splits] for name, key in models.items()}

    def trials(self) -> dict[str, Trial]:
        """Fold by fold, so that a model that fails does so early and the progress is even."""
        return {
            self.keys[contender.name][k]: Trial(
                self.problem, contender, split, self.settings.metric, self.keys[contender.name][0]
            )
            for k, split in enumerate(self.splits)
            for contender in self.contenders
        }

    def result(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Comparison:
        """From the stored trials, and the reasons of the groups that failed."""
        entries = []
        for contender in self.contenders:
            keys = self.keys[contender.name]
            failure = failures.get(keys[0])
            outcomes = [] if failure else [Outcome.from_record(records[key]) for key in keys]
            entries.append(Entry(contender.name, contender.family, outcomes, failure))
        provenance = {"versions": versions(), "trials": self.keys}
        return Comparison(entries, self.settings, self.problem.description(), provenance)
