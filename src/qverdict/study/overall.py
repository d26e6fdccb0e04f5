"""One verdict, and one ranking of the models, across a study's data sets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qverdict.comparison.driver import Judged
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.target import TASKS
from qverdict.comparison.verdict import SIDES, judge, model_verdicts, own_models
from qverdict.records.findings import Judgement, leader
from qverdict.records.study import Factors, ModelRank, Overall, OverallModel, Ranking
from qverdict.stats.intervals import bonferroni
from qverdict.stats.ranks import friedman, signed_rank

DataSet = list[Judged]
"""The comparisons that share their rows, and so count once: of a table's seeds and its variants."""
Groups = dict[tuple[str, str], list[DataSet]]
"""The data sets under each preprocessing and back end."""


def grouped(cells: Sequence[tuple[Factors, Judged]], related: Sequence[Sequence[str]]) -> Groups:
    """Return the groups that have several data sets. The `related` tables are one data set."""
    number = {name: k for k, names in enumerate(related) for name in names}
    groups: dict[tuple[str, str], dict[int, DataSet]] = defaultdict(lambda: defaultdict(list))
    for factors, judged in cells:
        groups[factors.preprocessing, factors.backend][number[factors.data]].append(judged)
    return {key: list(data.values()) for key, data in groups.items() if len(data) > 1}


def overall_verdicts(groups: Groups, cell_confidence: float) -> Iterator[Overall]:
    for (preprocessing, backend), data in groups.items():
        data = [both for each in data if (both := [j for j in each if j.summary.difference])]
        if len(data) > 1:
            across = _Across(data)
            yield across.overall(preprocessing, backend, bonferroni(len(groups)), cell_confidence)


@dataclass(frozen=True)
class _Across:
    """The data sets on which both sides have a result."""

    data: list[DataSet]

    @cached_property
    def boards(self) -> list[Scoreboard]:
        return [judged.board for each in self.data for judged in each]

    @cached_property
    def margin(self) -> float:
        """The typical data set's margin, in the units of `leads`."""
        margins = [np.mean([j.board.margin / _unit(j.board) for j in each]) for each in self.data]
        return float(f"{np.median(margins):.12g}")

    def alone(self, name: str | None) -> list[list[tuple[Scoreboard, Judgement]]]:
        """Return each data set's judgements of the model `name`, or else of the quantum side."""
        found = (
            [(j.board, j.board.judgement(name)) for j in each if name in (None, *j.summary.trials)]
            for each in self.data
        )
        return [each for each in found if each]

    def leads(self, name: str | None) -> np.ndarray:
        leads = [
            [found.difference.estimate / _unit(board) for board, found in each if found.difference]
            for each in self.alone(name)
        ]
        return np.array([np.mean(each) for each in leads]).round(12)

    def judgement(self, name: str | None, confidence: float) -> Judgement:
        """Judge the typical data set. A side must beat guessing on most of them."""
        test, data = signed_rank(self.leads(name), confidence), self.alone(name)
        at_chance = [
            side
            for side in SIDES
            if 2 * sum(np.mean([side in found.at_chance for _, found in each]) for each in data)
            >= len(data)
        ]
        return judge(test.interval if test else None, self.margin, confidence, at_chance)

    def overall(
        self, preprocessing: str, backend: str, confidence: float, cell_confidence: float
    ) -> Overall:
        found, leads = self.judgement(None, confidence), self.leads(None)
        test = signed_rank(leads, confidence)
        findings = [f for each in self.data for j in each if (f := j.summary.findings)]
        members = {}
        if any(each.hand_picked for each in findings):
            members = {
                s: [*dict.fromkeys(n for f in findings for n in f.members[s])] for s in SIDES
            }
        ahead = leader(found.difference)
        models = [*{e.name: e.contender for b in self.boards for e in b.entries}.values()]
        finished = {e.name for board in self.boards for e in board.entries if e.outcomes}
        verdicts = model_verdicts(models, self.judgement, finished, confidence)
        own = own_models(models, self.judgement, finished, confidence)
        exceptions: dict[str, dict[str, None]] = defaultdict(dict)
        for board in self.boards if found.difference else ():
            if (verdict := board.verdict(cell_confidence)) not in (found.verdict, "inconclusive"):
                exceptions[verdict][board.problem.name] = None
        return Overall(
            preprocessing=preprocessing,
            backend=backend,
            verdict=found.verdict,
            sentence="",
            data_sets=len(leads),
            quantum_ahead=int(np.sum(leads > 0)),
            classical_ahead=int(np.sum(leads < 0)),
            difference=found.difference,
            p_value=test.p_value if test else None,
            margin=self.margin,
            confidence=confidence,
            relative=self.boards[0].settings.metric.in_target_units,
            beaten=[n for side, names in members.items() for n in names if ahead and side != ahead],
            members=members,
            at_chance=found.at_chance,
            models=[OverallModel(name, **vars(v)) for name, v in verdicts.items() if v.verdict],
            own=own,
            exceptions={verdict: list(names) for verdict, names in exceptions.items()},
        )


def rankings(groups: Groups) -> Iterator[Ranking]:
    for (preprocessing, backend), every in groups.items():
        for task in TASKS:
            data = [
                of for each in every if (of := [j.board for j in each if j.summary.task == task])
            ]
            scores = [[_scores(board) for board in seeds] for seeds in data]
            families = {e.name: e.contender.family for seeds in data for e in seeds[0].entries}
            names = [n for n in families if all(n in s for seeds in scores for s in seeds)]
            if min(len(data), len(names)) < 2:
                continue
            table = [[np.mean([s[name] for s in seeds]) for name in names] for seeds in scores]
            found = friedman(np.round(table, 12))
            means = zip(names, found.mean_ranks.tolist(), strict=True)
            ranks = [ModelRank(name, families[name], mean) for name, mean in means]
            yield Ranking(
                preprocessing=preprocessing,
                backend=backend,
                task=task,
                data_sets=len(data),
                models=sorted(ranks, key=lambda model: model.mean_rank),
                p_value=found.p_value,
                critical_difference=found.critical_difference,
            )


def _unit(board: Scoreboard) -> float:
    """Return the unit of a lead. For MAE or RMSE, that is the classical side's error."""
    relative = board.settings.metric.in_target_units
    return (board.estimate(board.side("classical")) or 1.0) if relative else 1.0


def _scores(board: Scoreboard) -> dict[str, float]:
    """Return each model's score, signed so that higher is better.

    A baseline is left out. It would be last everywhere, and make any ranking significant.
    """
    return {
        entry.name: board.settings.metric.sign * board.estimate(entry.outcomes)
        for entry in board.entries
        if entry.outcomes and not entry.contender.tags.is_baseline
    }
