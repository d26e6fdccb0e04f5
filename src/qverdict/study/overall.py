"""One verdict, and one ranking of the models, across a study's data sets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.settings import USUAL_MARGIN
from qverdict.comparison.summary import sides_of
from qverdict.comparison.verdict import decide, format_interval, spelt_out
from qverdict.models.foreign import capabilities
from qverdict.records.study import Factors, ModelRank, Overall, Ranking
from qverdict.records.summary import Verdict
from qverdict.stats.intervals import CONFIDENCE
from qverdict.stats.ranks import SignedRank, fewest_data_sets, friedman, signed_rank

Seeds = list[Scoreboard]
"""One data set's comparisons. They share its rows, so they count once."""
Groups = dict[tuple[str, str], list[Seeds]]
"""By preprocessing and back end."""


def grouped(cells: Sequence[tuple[Factors, Scoreboard]]) -> Groups:
    """Only those with several data sets. One table under two names is one."""
    groups: dict[tuple[str, str], dict[str, Seeds]] = defaultdict(lambda: defaultdict(list))
    for factors, board in cells:
        groups[factors.preprocessing, factors.backend][board.problem.digest].append(board)
    return {key: list(data.values()) for key, data in groups.items() if len(data) > 1}


def overall_verdicts(groups: Groups) -> Iterator[Overall]:
    confidence = 1 - (1 - CONFIDENCE) / max(len(groups), 1)
    for (preprocessing, backend), data in groups.items():
        data = [judged for seeds in data if (judged := [b for b in seeds if _has_both(b)])]
        if len(data) < 2:
            continue
        leads = np.array([np.mean([*map(_lead, seeds)]) for seeds in data]).round(12)
        relative = data[0][0].settings.metric.in_target_units
        margin, test = (
            USUAL_MARGIN if relative else data[0][0].margin,
            signed_rank(leads, confidence),
        )
        verdict = decide(test.interval if test else None, margin)
        side, _, wins = verdict.partition("_")
        if wins and 2 * sum(s[0].beats_chance(s[0].side(side)) for s in data) <= len(data):
            verdict = "inconclusive"
        yield Overall(
            preprocessing=preprocessing,
            backend=backend,
            verdict=verdict,
            sentence=_sentence(
                verdict, _than(side, data), leads, test, margin, confidence, relative
            ),
            data_sets=len(leads),
            quantum_ahead=int(np.sum(leads > 0)),
            classical_ahead=int(np.sum(leads < 0)),
            difference=test.interval if test else None,
            p_value=test.p_value if test else None,
            margin=margin,
        )


def rankings(groups: Groups) -> Iterator[Ranking]:
    for (preprocessing, backend), every in groups.items():
        for task in ("classification", "regression"):
            data = [seeds for seeds in every if seeds[0].problem.task == task]
            scores = [[_scores(board) for board in seeds] for seeds in data]
            families = {e.name: e.contender.family for seeds in data for e in seeds[0].entries}
            names = [n for n in families if all(n in s for seeds in scores for s in seeds)]
            if min(len(data), len(names)) < 2:
                continue
            table = [[np.mean([s[name] for s in seeds]) for name in names] for seeds in scores]
            found = friedman(np.round(table, 12))
            ranks = map(
                ModelRank, names, map(families.__getitem__, names), found.mean_ranks.tolist()
            )
            yield Ranking(
                preprocessing=preprocessing,
                backend=backend,
                task=task,
                data_sets=len(data),
                models=sorted(ranks, key=lambda model: model.mean_rank),
                p_value=found.p_value,
                critical_difference=found.critical_difference,
            )


def _has_both(board: Scoreboard) -> bool:
    return bool(board.members("quantum") and board.members("classical"))


def _lead(board: Scoreboard) -> float:
    quantum, classical = (
        board.resampling.estimate(board.statistic(board.side(s))) for s in ("quantum", "classical")
    )
    metric = board.settings.metric
    return (
        metric.sign * (quantum - classical) / ((classical or 1.0) if metric.in_target_units else 1)
    )


def _scores(board: Scoreboard) -> dict[str, float]:
    """Higher is better. A baseline would be last everywhere, and make any ranking significant."""
    return {
        e.name: board.settings.metric.sign * board.resampling.estimate(board.statistic(e.outcomes))
        for e in board.entries
        if e.outcomes and not capabilities(e.contender.estimator).is_baseline
    }


def _than(winner: str, data: list[Seeds]) -> str:
    """The other side's models, if the line-up was picked by hand, as one comparison names them."""
    sides = [sides_of(board) for seeds in data for board in seeds]
    beaten = [name for s in sides for name in (s.classical if winner == "quantum" else s.quantum)]
    return f" than {spelt_out(list(dict.fromkeys(beaten)))}" * any(s.hand_picked for s in sides)


def _sentence(
    verdict: Verdict,
    than: str,
    leads: np.ndarray,
    test: SignedRank | None,
    margin: float,
    confidence: float,
    relative: bool,
) -> str:
    counts = (
        f"the quantum side led on {np.sum(leads > 0)} and the classical side on {np.sum(leads < 0)}"
    )
    if test is None:
        return (
            f"{len(leads)} data sets are too few for one verdict across them, which takes "
            f"{fewest_data_sets(confidence)}: {counts}."
        )
    lead = test.interval
    leader = "quantum" if lead.low > 0 else "classical" if lead.high < 0 else None
    finding = {
        "quantum_better": f"the quantum side predicts better{than}",
        "classical_better": f"the classical side predicts better{than}",
        "equivalent": f"the two sides predict equally well, to within {margin:g}"
        + f", although the {leader} side is reliably a little ahead" * bool(leader),
        "inconclusive": f"no side wins, since the {leader} side is mostly not above chance"
        if leader
        else "neither side is reliably ahead",
    }[verdict]
    return (
        f"Across {len(leads)} data sets, {finding}: {counts}, and the typical quantum lead"
        f"{', as a share of the error,' * relative} is {format_interval(lead, confidence)}, with "
        f"p = {test.p_value:.2g} by Wilcoxon's signed-rank test."
    )
