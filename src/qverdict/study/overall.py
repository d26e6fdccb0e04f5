"""One verdict, and one ranking of the models, across a study's data sets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from qverdict.comparison.driver import Judged
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.verdict import SIDES, USUAL_MARGIN, decide
from qverdict.records.findings import leader
from qverdict.records.study import Factors, ModelRank, Overall, Ranking
from qverdict.stats.intervals import CONFIDENCE
from qverdict.stats.ranks import friedman, signed_rank

Seeds = list[Judged]
"""One data set's comparisons. They share its rows, so they count once."""
Groups = dict[tuple[str, str], list[Seeds]]
"""The data sets under each preprocessing and back end."""


def grouped(cells: Sequence[tuple[Factors, Judged]]) -> Groups:
    """Return the groups that have several data sets. A table under two names counts once."""
    groups: dict[tuple[str, str], dict[str, Seeds]] = defaultdict(lambda: defaultdict(list))
    for factors, judged in cells:
        groups[factors.preprocessing, factors.backend][judged.board.problem.digest].append(judged)
    return {key: list(data.values()) for key, data in groups.items() if len(data) > 1}


def overall_verdicts(groups: Groups) -> Iterator[Overall]:
    confidence = 1 - (1 - CONFIDENCE) / max(len(groups), 1)
    for (preprocessing, backend), data in groups.items():
        data = [both for seeds in data if (both := [j for j in seeds if j.summary.difference])]
        if len(data) > 1:
            yield _overall(preprocessing, backend, data, confidence)


def _overall(preprocessing: str, backend: str, data: list[Seeds], confidence: float) -> Overall:
    leads = np.array([np.mean([_lead(j.board) for j in seeds]) for seeds in data]).round(12)
    boards = [seeds[0].board for seeds in data]
    relative = boards[0].settings.metric.in_target_units
    margin = USUAL_MARGIN if relative else boards[0].margin
    test = signed_rank(leads, confidence)
    difference = test.interval if test else None

    def mostly_beats_chance(side: str) -> bool:
        return 2 * sum(board.beats_chance(side) for board in boards) > len(boards)

    beaten = []
    if ahead := leader(difference):
        findings = [j.summary.findings for seeds in data for j in seeds if j.summary.findings]
        if any(found.hand_picked for found in findings):
            beaten = [name for found in findings for name in found.rivals(ahead)]
    return Overall(
        preprocessing=preprocessing,
        backend=backend,
        verdict=decide(difference, margin, mostly_beats_chance),
        sentence="",
        data_sets=len(leads),
        quantum_ahead=int(np.sum(leads > 0)),
        classical_ahead=int(np.sum(leads < 0)),
        difference=difference,
        p_value=test.p_value if test else None,
        margin=margin,
        confidence=confidence,
        relative=relative,
        beaten=list(dict.fromkeys(beaten)),
    )


def rankings(groups: Groups) -> Iterator[Ranking]:
    for (preprocessing, backend), every in groups.items():
        for task in ("classification", "regression"):
            data = [[j.board for j in seeds] for seeds in every if seeds[0].summary.task == task]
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


def _lead(board: Scoreboard) -> float:
    """Return the quantum side's lead. For MAE or RMSE it is a share of the classical error."""
    quantum, classical = (board.estimate(board.side(side)) for side in SIDES)
    metric = board.settings.metric
    unit = (classical or 1.0) if metric.in_target_units else 1.0
    return metric.sign * (quantum - classical) / unit


def _scores(board: Scoreboard) -> dict[str, float]:
    """Return each model's score, signed so that higher is better.

    A baseline is left out. It would be last everywhere, and make any ranking significant.
    """
    return {
        entry.name: board.settings.metric.sign * board.estimate(entry.outcomes)
        for entry in board.entries
        if entry.outcomes and not entry.contender.tags.is_baseline
    }
