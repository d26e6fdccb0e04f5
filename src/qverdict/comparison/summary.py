"""Build a comparison's summary from its scoreboard."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from qverdict.backends import Cost, Shots
from qverdict.comparison.checks import findings_of
from qverdict.comparison.rows_needed import rows_needed
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.verdict import FAMILIES, model_verdicts
from qverdict.comparison.wrong_images import wrong_images
from qverdict.datasets.form import Form
from qverdict.datasets.pixels import has_channels_first
from qverdict.execution.origins import versions
from qverdict.metrics import TWO_CLASS_METRICS
from qverdict.metrics.labels import confusion
from qverdict.records.comparison import ComparisonSummary, ModelScore
from qverdict.records.findings import ModelVerdict, SameSize
from qverdict.records.trial import first_pass
from qverdict.report.wording.comparison import worded_comparison
from qverdict.report.wording.remarks import sentences_of
from qverdict.stats.intervals import CONFIDENCE


def summarise(
    board: Scoreboard,
    experiments: Mapping[str, Any] | None = None,
    same_size: Sequence[SameSize] = (),
    **follow_ups: Any,
) -> ComparisonSummary:
    """Return the worded summary. `follow_ups` are findings, as `findings_of` takes them.

    `experiments` are fields of the summary, from `Experiments.findings`.
    """
    problem, settings, split = board.problem, board.settings, board.resampling.description
    findings, form = findings_of(board, **follow_ups), problem.kind.form
    found, rows, verdicts = board.judgement(), rows_needed(board), verdicts_of(board)
    summary = ComparisonSummary(
        verdict=found.verdict,
        rows_needed=rows[1] if rows else None,
        rows_needed_range=rows,
        sentence="",
        notes=[],
        findings=findings,
        difference=found.difference,
        sides=board.side_scores,
        **(experiments or {}),
        over_control=findings.entanglement.lead if findings.entanglement else None,
        over_surrogate=findings.surrogate.lead if findings.surrogate else None,
        same_size=list(same_size),
        metric=settings.metric.name,
        margin=board.margin,
        seed=settings.seed,
        split=split,
        folds=split.folds,
        repeats=split.repeats,
        components=settings.components,
        train_rows=settings.train_rows,
        near_boundary=settings.near_boundary,
        preprocess=[_printed(step) for step in settings.preprocess],
        data=problem.name,
        n_rows=len(problem.y),
        n_features=problem.X.shape[1],
        data_kind=form.kind if form else "table",
        sample_shape=_sample_shape(form) if form else [],
        wrong_images=wrong_images(board),
        task=problem.task,
        target=problem.target,
        classes=list(problem.classes),
        positive=problem.classes[problem.positive] if len(problem.classes) == 2 else None,
        grouped=problem.groups is not None,
        data_hash=problem.digest,
        file_hashes=problem.file_hashes,
        data_notes=[*problem.notes, *sentences_of([*problem.guesses, *problem.safeguards])],
        models=[model_score(board, entry, verdicts[entry.name]) for entry in board.entries],
        champions={side: dict(board.selections(side)) for side in FAMILIES},
        versions=versions(),
        trials={entry.name: list(entry.keys) for entry in board.entries if entry.outcomes},
    )
    return worded_comparison(summary)


def verdicts_of(board: Scoreboard, confidence: float = CONFIDENCE) -> dict[str, ModelVerdict]:
    finished = [entry.name for entry in board.entries if entry.outcomes]
    models = [entry.contender for entry in board.entries]
    return model_verdicts(models, board.judgement, finished, confidence)


def model_score(board: Scoreboard, entry: Entry, alone: ModelVerdict) -> ModelScore:
    outcomes, n_classes = entry.outcomes, len(board.problem.classes)
    score = board.score(outcomes) if outcomes else None
    backend = entry.backend
    return ModelScore(
        **vars(alone),
        name=entry.name,
        family=entry.contender.family,
        score=score.estimate if score else None,
        low=score.low if score else None,
        high=score.high if score else None,
        metrics={
            metric.name: _number(board.estimate(outcomes, metric))
            for metric in (TWO_CLASS_METRICS if n_classes == 2 and outcomes else ())
        },
        seconds=sum(outcome.seconds for outcome in outcomes),
        one_class=board.constant_folds(entry) > 0,
        failure=entry.failure,
        aside=entry.contender.aside,
        backend=outcomes[0].backend if outcomes else None,
        cost=sum((outcome.cost for outcome in outcomes), Cost()),
        fold_scores=list(map(_number, board.split_scores(outcomes))) if outcomes else [],
        confusion=confusion_of(entry, n_classes),
        gradient_variance=entry.gradient_variance,
        n_parameters=entry.n_parameters,
        variant_of=entry.contender.variant_of,
        is_baseline=entry.contender.tags.is_baseline,
        shots_per_circuit=backend.shots if isinstance(backend, Shots) else None,
    )


def confusion_of(entry: Entry, n_classes: int) -> list[list[int]] | None:
    """Return the confusion matrix of the held-out rows, each counted once."""
    if not (n_classes and entry.outcomes):
        return None
    truth, guesses = np.hstack([[o.truth, o.predictions] for o in first_pass(entry.outcomes)])
    return confusion(truth, guesses, n_classes).tolist()


def _sample_shape(form: Form) -> list[int]:
    shape = list(form.shape)
    return [*shape[1:], shape[0]] if form.kind == "images" and has_channels_first(shape) else shape


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _printed(step: Any) -> str:
    """Return a step on one line, with its functions by their names and not their addresses."""
    return re.sub(r"<function (\S+) at \w+>", r"\1", " ".join(repr(step).split()))
