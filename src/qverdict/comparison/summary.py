"""From a scoreboard to the verdict, the table and the notes."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from qverdict.backends import Cost
from qverdict.comparison.checks import checks, departures
from qverdict.comparison.controls import Finding
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.verdict import (
    SIDES,
    Sides,
    decide,
    no_verdict,
    rows_to_settle,
    state,
    tally,
)
from qverdict.datasets.tables.phrases import listed
from qverdict.execution.origins import versions
from qverdict.metrics import TWO_CLASS_METRICS
from qverdict.metrics.labels import confusion
from qverdict.models.foreign import capabilities
from qverdict.models.registry import BY_TASK, ON_REQUEST
from qverdict.records.comparison import ComparisonSummary, ModelScore
from qverdict.records.trial import first_pass
from qverdict.stats.intervals import Interval

_NOTHING = Finding()


def summarise(
    board: Scoreboard, entanglement: Finding = _NOTHING, surrogate: Finding = _NOTHING
) -> ComparisonSummary:
    problem, settings, split = board.problem, board.settings, board.resampling.description
    difference, verdict, rows_needed = board.lead_over("classical"), board.verdict(), None
    sentence = no_verdict(has_quantum=bool(board.members("quantum")))
    notes = [*_side_notes(board, difference), *entanglement.notes, *surrogate.notes]
    if difference:
        sentence = state(
            difference, board.margin, settings.metric.difference, sides_of(board), verdict
        )
    if difference and decide(difference, board.margin) == "inconclusive":
        held_out = split.kind == "holdout"
        rows_needed = rows_to_settle(
            difference, board.margin, split.n_test if held_out else len(problem.y)
        )
        if rows_needed:
            notes.append(
                f"About {rows_needed:,} {'test rows' if held_out else 'rows'} would probably "
                "settle it, if the true difference is the one estimated."
            )
    return ComparisonSummary(
        verdict=verdict,
        rows_needed=rows_needed,
        sentence=sentence,
        difference=difference,
        sides={s: board.score(board.side(s)) for s in ("quantum", "classical") if board.side(s)},
        over_control=entanglement.lead,
        over_surrogate=surrogate.lead,
        metric=settings.metric.name,
        margin=board.margin,
        seed=settings.seed,
        split=split,
        folds=split.folds,
        repeats=split.repeats,
        components=settings.components,
        train_rows=settings.train_rows,
        near_boundary=settings.near_boundary,
        data=problem.name,
        n_rows=len(problem.y),
        n_features=problem.X.shape[1],
        task=problem.task,
        target=problem.target,
        classes=list(problem.classes),
        positive=problem.classes[problem.positive] if len(problem.classes) == 2 else None,
        grouped=problem.groups is not None,
        data_hash=problem.digest,
        file_hashes=problem.file_hashes,
        checks=checks(board, entanglement, surrogate),
        departures=list(departures(board)),
        data_notes=[*problem.notes, *problem.safeguards],
        models=[model_score(board, entry) for entry in board.entries],
        champions={side: dict(Counter(e.name for e in board.champions(side))) for side in SIDES},
        notes=[
            *problem.safeguards,
            *notes,
            *_unseen_classes(board),
            *board.remarks,
            *_model_notes(board),
        ],
        versions=versions(),
        trials={entry.name: list(entry.keys) for entry in board.entries if entry.outcomes},
    )


def model_score(board: Scoreboard, entry: Entry) -> ModelScore:
    outcomes, n_classes = entry.outcomes, len(board.problem.classes)
    score = board.score(outcomes) if outcomes else None
    backends = {outcome.backend for outcome in outcomes}
    return ModelScore(
        name=entry.name,
        family=entry.contender.family,
        score=score.estimate if score else None,
        low=score.low if score else None,
        high=score.high if score else None,
        metrics={
            metric.name: _number(board.resampling.estimate(board.statistic(outcomes, metric)))
            for metric in (TWO_CLASS_METRICS if n_classes == 2 and outcomes else ())
        },
        seconds=sum(outcome.seconds for outcome in outcomes),
        one_class=entry.one_class_folds > 0,
        failure=entry.failure,
        aside=entry.contender.aside,
        backend=backends.pop() if backends else None,
        cost=sum((outcome.cost for outcome in outcomes), Cost()),
        fold_scores=list(map(_number, board.split_scores(outcomes))) if outcomes else [],
        confusion=confusion_of(entry, n_classes),
        gradient_variance=entry.gradient_variance,
    )


def confusion_of(entry: Entry, n_classes: int) -> list[list[int]] | None:
    """With each row counted once."""
    if not (n_classes and entry.outcomes):
        return None
    truth, guesses = np.hstack([[o.truth, o.predictions] for o in first_pass(entry.outcomes)])
    return confusion(truth, guesses, n_classes).tolist()


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def sides_of(board: Scoreboard) -> Sides:
    quantum, classical = (
        [e.name for e in board.members(side)] for side in ("quantum", "classical")
    )
    usual = {m.name for m in BY_TASK[board.problem.task] if m.family != "control"} - ON_REQUEST
    hand_picked = not usual <= {entry.name for entry in board.entries if entry.outcomes}
    caveats = {e.name: e.contender.caveat for e in board.champions("quantum") if e.contender.caveat}
    return Sides(quantum, classical, hand_picked, caveats)


def _side_notes(board: Scoreboard, difference: Interval | None) -> Iterator[str]:
    sides = ("quantum", "classical")
    if difference:
        chosen = " against ".join(tally([e.name for e in board.champions(s)]) for s in sides)
        by_fold = ", fold by fold" * (len(board.resampling.outer) > 1)
        yield f"Chosen on training rows alone{by_fold}: {chosen}."
        if not any(board.beats_chance(board.side(side)) for side in sides):
            yield f"Neither side is surely better than guessing, which scores {board.chance:.3g}."


def _unseen_classes(board: Scoreboard) -> Iterator[str]:
    y, folds = board.problem.y, board.resampling.outer if board.problem.classes else ()
    if unseen := sorted({c for train, test in folds for c in np.setdiff1d(y[test], y[train])}):
        names = listed([board.problem.classes[code] for code in unseen])
        yield f"Some test rows are of a class that their training rows lack: {names}."


def _model_notes(board: Scoreboard) -> Iterator[str]:
    n_splits = len(board.resampling.outer)
    champions = {entry.name for entry in board.champions("quantum")}
    said: dict[str, list[str]] = {}
    for entry in board.entries:
        if entry.failure:
            yield f"{entry.name} is left out of the verdict: {entry.failure}"
        if entry.contender.caveat and entry.name in champions:
            yield f"{entry.name} was the selected quantum model, but {entry.contender.caveat}."
        elif entry.contender.caveat and entry.outcomes and not entry.contender.aside:
            yield f"{entry.name} has no part in the verdict, because {entry.contender.caveat}."
        if entry.contender.remark:
            said.setdefault(entry.contender.remark, []).append(entry.name)
        if entry.one_class_folds and not capabilities(entry.contender.estimator).is_baseline:
            yield (
                f"{entry.name} gave every row the same answer on {entry.one_class_folds} of "
                f"{n_splits} folds, so its labels there show no learning."
            )
        for note, count in Counter(n for o in entry.outcomes for n in o.notes).items():
            where = f" (on {count} of {n_splits} folds)" if count < n_splits else ""
            said.setdefault(note, []).append(entry.name + where)
    for note, names in said.items():
        yield f"{', '.join(names)}: {note}"
