"""`run_study`: everything that a study file asks for."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from qverdict.comparison.compare import task_bytes
from qverdict.comparison.controls import Controls, Finding
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.settings import USUAL_MARGIN
from qverdict.comparison.summary import summarise
from qverdict.comparison.surrogate import Surrogates
from qverdict.comparison.warm_up import warm_up_for
from qverdict.execution.origins import versions
from qverdict.execution.runner import Execution, Progress
from qverdict.metrics import METRICS
from qverdict.records.study import (
    Cell,
    CellScore,
    Factors,
    LearningPoint,
    Overall,
    StudySummary,
    Volatility,
)
from qverdict.records.summary import Verdict
from qverdict.results.result import Result, publish
from qverdict.silence import filters_restored
from qverdict.stats.intervals import CONFIDENCE
from qverdict.study.design import Design
from qverdict.study.overall import grouped, overall_verdicts, rankings
from qverdict.study.spec import read_study
from qverdict.study.timing import growth_laws, run_timed

Boards = Callable[[Plan], Scoreboard]

_FINDINGS: dict[Verdict | None, str] = {
    "quantum_better": "the quantum side is better",
    "classical_better": "the classical side is better",
    "equivalent": "the sides are equivalent",
    "inconclusive": "the data cannot tell",
    None: "a side has no result",
}


@filters_restored()
def run_study(
    path: str | os.PathLike | Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
    **keys: Any,
) -> Result:
    """Run many comparisons as one study, with one verdict across its data sets.

    Parameters
    ----------
    path : path-like or dict, optional
        A study file, or its keys.
    out, n_jobs, progress
        As for `compare`.
    scheduler : str, optional
        A Dask scheduler's address, or its file.
    **keys
        A study file's keys, which replace those of the file. Here `data` may also hold `Dataset`
        objects and (X, y) pairs, or be a dict of them by name; `models` whatever `compare` takes;
        and `backends` and `cv` their objects.

    Returns
    -------
    Result
        Its ``summary.overall`` and ``summary.rankings`` hold the findings across the data sets.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from qverdict import run_study
    >>> data = {"wine": load_wine(return_X_y=True), "flowers": "iris"}
    >>> result = run_study(data=data, models=["qsvm", GaussianNB()], protocol={"cv": 3}, n_jobs=1)
    >>> result.summary.overall[0].data_sets
    2
    """
    design = design_of(path, **keys)
    study, trials = design.study, design.trials
    execution = Execution(out, n_jobs, study.protocol.timeout, progress, scheduler)
    most_bytes = max((task_bytes(plan) for _, plan in design.cells), default=0)
    warm_up = warm_up_for(trial.contender for trial in trials.values())
    with execution.start(design.job, most_bytes, warm_up) as runner:
        failures, records = runner.run(trials), runner.store.records
        timing, untimed = run_timed(design.timed, runner)

        def board(plan: Plan) -> Scoreboard:
            return plan.scoreboard(records, failures)

        confidence = 1 - (1 - CONFIDENCE) / max(1, len(design.cells))
        boards = [(factors, board(plan)) for factors, plan in design.cells]
        checks = [
            (Controls(plan, found), Surrogates(plan, found))
            for (_, plan), (_, found) in zip(design.cells, boards, strict=True)
        ]
        further = {key: t for pair in checks for each in pair for key, t in each.trials().items()}
        lacking = runner.run(further, announce=False)
        cells = [
            _cell(*judged, [each.judged(records, lacking) for each in pair], confidence)
            for judged, pair in zip(boards, checks, strict=True)
        ]
        groups = grouped(boards)
        overall = list(overall_verdicts(groups))
        lost = {
            f"{trial.contender.name} is left out on {trial.problem.name}: {failures[trial.group]}"
            for trial in trials.values()
            if trial.group in failures
        }
        hashes = {name: problem.digest for name, problem in design.problems.items()}
        drift, protocol = design.drift, study.protocol
        if drift:
            hashes["drift, all tables"] = drift.plan.problem.digest
        summary = StudySummary(
            name=design.name,
            sentence=_sentence(cells, overall, len(trials) + len(design.timed)),
            verdict=overall[0].verdict if overall else None,
            overall=overall,
            rankings=list(rankings(groups)),
            **protocol.model_dump(exclude={"cv", "margin"}),
            margin=USUAL_MARGIN if protocol.margin is None else protocol.margin,
            seeds=study.seeds,
            confidence=confidence,
            cells=cells,
            learning_curve=list(_learning(design, board)),
            volatility=list(_volatility(design, board)),
            drift=drift.scores(board(drift.plan)) if drift else [],
            drift_verdicts=drift.verdicts(board(drift.plan)) if drift else [],
            timing=timing,
            growth=list(growth_laws(timing)),
            notes=[
                *(each.sentence for each in overall if not each.difference),
                *_correction(cells, confidence),
                *sorted(lost),
                *untimed,
            ],
            data_hashes=hashes,
            versions=versions(),
        )
        return publish(runner.store, summary, Result)


def design_of(path: str | os.PathLike | Mapping[str, Any] | None, **keys: Any) -> Design:
    if path is None or isinstance(path, Mapping):
        return Design(read_study(None, {**(path or {}), **keys}), None)
    return Design(read_study(path, keys), Path(path))


def _cell(factors: Factors, board: Scoreboard, checks: list[Finding], confidence: float) -> Cell:
    alone, lead = summarise(board, *checks), board.lead_over("classical", confidence)
    return Cell(
        **asdict(factors),
        metric=alone.metric,
        margin=alone.margin,
        split=alone.split,
        verdict=board.verdict(confidence),
        difference=lead,
        uncorrected_verdict=alone.verdict,
        models=[
            CellScore(
                m.name,
                m.family,
                m.score,
                m.low,
                m.high,
                m.one_class,
                m.cost.circuits,
                m.cost.shots,
                m.cost.qpu_seconds,
                m.failure,
            )
            for m in alone.models
        ],
        notes=alone.notes,
        trials=alone.trials,
        departures=alone.departures,
    )


def _sentence(cells: list[Cell], overall: list[Overall], n_trials: int) -> str:
    if not cells:
        return f"The study ran {n_trials:,} trials, and asks for no verdict."
    counts = Counter(cell.verdict if cell.difference else None for cell in cells)
    found = ", ".join(
        f"{words} in {counts[key]}" for key, words in _FINDINGS.items() if counts[key]
    )
    metrics = " or ".join(dict.fromkeys(METRICS[cell.metric].title for cell in cells))
    singly = f"Of {len(cells)} comparison{'s' * (len(cells) > 1)} by {metrics}, {found}."
    across = [
        f"With {each.preprocessing} on {each.backend}: " * (len(overall) > 1) + each.sentence
        for each in overall
        if each.difference
    ]
    return " ".join([*across, singly.replace("Of", "Taken singly, of", 1) if across else singly])


def _correction(cells: list[Cell], confidence: float) -> Iterator[str]:
    if len(cells) > 1:
        changed = sum(cell.verdict != cell.uncorrected_verdict for cell in cells)
        yield (
            f"Each interval is at {confidence:.2%}, so that all {len(cells)} hold together at 95% "
            f"(Bonferroni). That changed {changed} of the verdicts."
        )


def _learning(design: Design, board: Boards) -> Iterator[LearningPoint]:
    for name, plan in design.learning:
        for m in summarise(board(plan)).models:
            yield LearningPoint(name, len(plan.splits[0].train), m.name, m.score, m.low, m.high)


def _volatility(design: Design, boards: Boards) -> Iterator[Volatility]:
    for name, plan in design.volatility:
        assert design.study.volatility is not None
        board = boards(plan)
        if (quantum := board.side("quantum")) and (classical := board.side("classical")):
            leads = board.split_scores(quantum) - board.split_scores(classical)
            leads = plan.settings.metric.sign * leads[np.isfinite(leads)]
            leads = leads[: design.study.volatility.splits]
            yield Volatility(
                data=name,
                splits=len(leads),
                lowest=float(leads.min()),
                highest=float(leads.max()),
                deviation=float(leads.std(ddof=1)),
                quantum_ahead=int(np.sum(leads > 1e-12)),
                classical_ahead=int(np.sum(leads < -1e-12)),
                leads=leads.tolist(),
            )
