"""Train on one table, and test on later ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem, make_problem
from qverdict.comparison.splits import make_split
from qverdict.comparison.trial import Trial
from qverdict.datasets import Dataset
from qverdict.errors import InputError
from qverdict.stats.metrics import METRICS


@dataclass(frozen=True)
class Drift:
    trials: Mapping[str, Trial]
    """One for each model. Its test rows are those of all the later tables."""
    lengths: Sequence[tuple[str, int]]

    @classmethod
    def of(
        cls,
        first: Dataset,
        later: Sequence[Dataset],
        plan_for: Callable[[Problem], Plan],
        task: str | None = None,
    ) -> "Drift":
        for table in later:
            if set(table.X) != set(first.X):
                odd = sorted(set(table.X) ^ set(first.X))
                raise InputError(f"'{table.name}' and '{first.name}' differ in the features {odd}.")
        X = pd.concat([table.X for table in (first, *later)], ignore_index=True)
        y = pd.concat([table.y for table in (first, *later)], ignore_index=True).rename(
            first.y.name
        )
        plan = plan_for(make_problem(Dataset(first.name, X, y), task=task))
        train, test = np.split(np.arange(len(y)), [len(first.y)])
        split = make_split(plan.problem, plan.settings, train, test)
        trials = [plan.single(contender, split) for contender in plan.contenders]
        return cls({t.group: t for t in trials}, [(table.name, len(table.y)) for table in later])

    def scores(self, records: Mapping[str, Any]) -> list[dict[str, Any]]:
        rows, ends = [], np.cumsum([length for _, length in self.lengths])[:-1]
        for key in [key for key in self.trials if key in records]:
            trial, pairs = (
                self.trials[key],
                np.array([records[key][k] for k in ("truth", "predictions")]),
            )
            for (name, _), part in zip(self.lengths, np.split(pairs, ends, axis=1), strict=True):
                score = METRICS[trial.settings.metric](*part)
                rows.append({"test": name, "model": trial.contender.name, "score": score})
        return rows
