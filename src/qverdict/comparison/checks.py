"""Gather the typed findings of a comparison: leaks, baselines, noise, departures and remarks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.verdict import SIDES, standing
from qverdict.models.registry import BY_TASK, ON_REQUEST
from qverdict.models.variational.plateau import BARREN
from qverdict.records.findings import ComparisonFindings, Noise, Remark, RemarkKind
from qverdict.records.trial import Reduction


def findings_of(board: Scoreboard, **follow_ups: Any) -> ComparisonFindings:
    """Return what `board` shows, with the findings of the follow-ups under their fields' names."""
    problem, offered = board.problem, BY_TASK[board.problem.task]
    members = {side: [entry.name for entry in board.members(side)] for side in SIDES}
    default = {model.name for model in offered if model.family != "control"} - ON_REQUEST
    # The first classical model only guesses.
    baselines = [model.name for model in offered if model.family == "classical"][1:]
    return ComparisonFindings(
        members=members,
        hand_picked=not default <= {entry.name for entry in board.entries if entry.outcomes},
        at_chance=[side for side in SIDES if members[side] and not board.beats_chance(side)],
        remarks=[*_unseen_classes(board), *board.departures, *_model_remarks(board)],
        chance=board.chance,
        guesses=list(problem.guesses),
        leakage=problem.leakage,
        departures=list(_departures(board)),
        missing_baselines=[name for name in baselines if name not in members["classical"]],
        barren=[
            entry.name
            for entry in board.members("quantum")
            if entry.gradient_variance is not None and entry.gradient_variance < BARREN
        ],
        noise=_noise(board) if members["quantum"] else None,
        built_in_control=next(model.name for model in offered if model.family == "control"),
        **follow_ups,
    )


def _departures(board: Scoreboard) -> Iterator[Remark]:
    if board.tuning_rows:
        yield Remark("tuning sample", count=board.tuning_rows)
    yield from board.departures
    reduced: dict[Reduction, list[str]] = defaultdict(list)
    for entry in board.entries:
        for reduction in dict.fromkeys(r for o in entry.outcomes for r in o.reductions):
            reduced[reduction].append(entry.name)
    for how, names in reduced.items():
        kind: RemarkKind = "reduced by pca" if how.method == "pca" else "reduced by pls"
        yield Remark(kind, names, how.n_components)


def _noise(board: Scoreboard) -> Noise:
    name = board.selections("quantum").most_common(1)[0][0]
    own = next(entry for entry in board.entries if entry.name == name).outcomes
    leads = {
        str(entry.outcomes[0].backend): lead
        for entry in board.entries
        if entry.contender.variant_of == name and (lead := board.lead(entry.outcomes, own))
    }
    return Noise(name, own[0].backend, leads)


def _unseen_classes(board: Scoreboard) -> Iterator[Remark]:
    y, classes = board.problem.y, board.problem.classes
    folds = board.resampling.outer if classes else ()
    if unseen := sorted({c for train, test in folds for c in np.setdiff1d(y[test], y[train])}):
        yield Remark("unseen classes", [classes[code] for code in unseen])


def _model_remarks(board: Scoreboard) -> Iterator[Remark]:
    n_splits, selected = len(board.resampling.outer), board.selections("quantum")
    for entry in board.entries:
        yield from standing(entry.contender, entry.failure, selected)
        if entry.contender.remark:
            yield Remark("model note", [entry.name], text=entry.contender.remark)
        if entry.one_class_folds and not entry.contender.tags.is_baseline:
            yield Remark("constant predictions", [entry.name], entry.one_class_folds, n_splits)
        for note, count in Counter(n for o in entry.outcomes for n in o.notes).items():
            yield Remark("model note", [entry.name], count, n_splits, note)
