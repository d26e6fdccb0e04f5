"""Train on one table, and test on later ones. Each later table is a fixed test set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from qverdict.comparison.intake import make_problem
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.datasets import Dataset
from qverdict.errors import InputError
from qverdict.records.study import DriftScore, DriftVerdict
from qverdict.records.trial import Outcome
from qverdict.resampling.holdout import Holdout
from qverdict.stats.sampling import Fold


@dataclass(frozen=True)
class Drift:
    plan: Plan
    """A plan whose one test set is all the later tables, so that each model is fitted once."""
    lengths: Sequence[tuple[str, int]]

    @classmethod
    def of(
        cls,
        first: Dataset,
        later: Sequence[Dataset],
        plan_for: Callable[[Problem], Plan],
        task: str | None = None,
        positive: Any = None,
    ) -> "Drift":
        tables = [first, *later]
        for table in tables:
            if odd := sorted(set(table.X) ^ set(first.X)):
                raise InputError(f"'{table.name}' and '{first.name}' differ in the features {odd}.")
            if table.time is not None or table.test_fold is not None:
                raise InputError("its tables are the split. Leave out test, split and time.")
        X = pd.concat([table.X for table in tables], ignore_index=True)
        y = pd.concat([table.y for table in tables], ignore_index=True).rename(first.y.name)
        groups = None
        # To meet a group or a row again at a later date is the point of this test.
        if first.groups is not None:
            groups = pd.Series(
                [f"{k} {group}" for k, t in enumerate(tables) for group in _groups(t)]
            )
        fold = pd.Series(np.where(y.index < len(first.y), -1, 0), name="later tables")
        files = tuple(file for table in tables for file in table.files)
        data = Dataset(first.name, X, y, groups, test_fold=fold, kept=first.kept, files=files)
        plan = plan_for(make_problem(data, task=task, positive=positive, split_copies=True))
        return cls(replace(plan, cv=None), [(table.name, len(table.y)) for table in later])

    def scores(self, board: Scoreboard) -> list[DriftScore]:
        found = [
            (k, DriftScore(name, entry.name, *astuple(part.score(entry.outcomes))))
            for name, part in self._boards(board)
            for k, entry in enumerate(part.entries)
        ]
        return [row for _, row in sorted(found, key=lambda pair: pair[0]) if np.isfinite(row.score)]

    def verdicts(self, board: Scoreboard) -> list[DriftVerdict]:
        return [
            DriftVerdict(name, part.verdict(), lead)
            for name, part in self._boards(board)
            if (lead := part.lead_over("classical")) and np.isfinite(lead.estimate)
        ]

    def _boards(self, board: Scoreboard) -> Iterator[tuple[str, Scoreboard]]:
        (train, test), start = board.resampling.outer[0], 0
        for name, length in self.lengths:
            rows, start = slice(start, start + length), start + length
            entries = [
                replace(entry, outcomes=[_cut(entry.outcomes[0], rows)])
                for entry in board.entries
                if entry.outcomes
            ]
            alone = Holdout(replace(board.resampling.request, cv=(Fold(train, test[rows]),)))
            yield name, replace(board, entries=entries, resampling=alone)


def _groups(table: Dataset) -> Sequence:
    return range(len(table.y)) if table.groups is None else table.groups


def _cut(outcome: Outcome, rows: slice) -> Outcome:
    names = "rows", "truth", "predictions", "scores", "probabilities"
    return replace(outcome, **{n: whole[rows] for n in names if (whole := getattr(outcome, n))})
