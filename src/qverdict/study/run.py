"""`run_study`, which runs everything that a study file asks for and summarises it."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from qverdict.comparison.driver import Judged, run_plans, start_runner
from qverdict.comparison.plan import Plan
from qverdict.comparison.summary import verdicts_of
from qverdict.comparison.verdict import USUAL_MARGIN
from qverdict.execution.origins import versions
from qverdict.execution.runner import Execution, Progress, Runner
from qverdict.records.findings import Remark
from qverdict.records.study import Cell, CellScore, Factors, LearningPoint, StudySummary, Volatility
from qverdict.report.wording.study import worded_study
from qverdict.results.result import Result, publish
from qverdict.silence import filters_restored
from qverdict.stats.intervals import bonferroni
from qverdict.study.design import Design
from qverdict.study.overall import grouped, overall_verdicts, rankings
from qverdict.study.shared_rows import sharing_rows
from qverdict.study.spec import read_study
from qverdict.study.timing import growth_laws, run_timed

Results = Mapping[Plan, Judged]
T = TypeVar("T")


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
        A study file in TOML, or a dict with the keys of such a file.
    out : path-like, optional
        A folder for the report, the tables and every trial. A study that was interrupted or
        edited resumes from this folder. By default nothing is written.
    n_jobs : int, optional
        The number of worker processes. By default every core is used.
    scheduler : str, optional
        The address of a Dask scheduler, or its scheduler file. The trials then run on that
        cluster.
    progress : callable, optional
        A function that is called with the counts of trials (done, total, resumed) whenever one
        finishes.
    **keys
        Keys of a study file, which replace the same keys in `path`. From Python, `data` may also
        hold `Dataset` objects and (X, y) pairs, in a list or in a dict by name. `models` may hold
        whatever `compare` takes, `backends` may hold back ends, and `cv` may be a splitter.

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
    trials = design.trials  # A mistake in a split shows here, before any folder is made.
    execution = Execution(out, n_jobs, design.study.protocol.timeout, progress, scheduler)
    with start_runner(execution, design.plans, design.job) as runner:
        cells = [plan for _, plan in design.cells]
        others = [plan for plan in design.plans if plan not in cells]
        results = run_plans(cells, runner, only_scored=others)
        summary = _summary(design, results, runner)
        return publish(runner.store, worded_study(summary, len(trials) + len(design.timed)), Result)


def design_of(path: str | os.PathLike | Mapping[str, Any] | None, **keys: Any) -> Design:
    if path is None or isinstance(path, Mapping):
        return Design(read_study(None, {**(path or {}), **keys}), None)
    return Design(read_study(path, keys), Path(path))


def _summary(design: Design, results: Results, runner: Runner) -> StudySummary:
    """Take the timings, once no other task is running, and summarise the whole study."""
    timing, untimed = run_timed(design.timed, runner)
    protocol, drift = design.study.protocol, design.drift
    confidence = bonferroni(len(design.cells))
    cells = [(factors, results[plan]) for factors, plan in design.cells]
    findings = [found for _, judged in cells if (found := judged.summary.findings)]
    related = sharing_rows(design.problems)
    groups = grouped(cells, related)
    overall = list(overall_verdicts(groups, confidence))
    failures = {
        (entry.name, plan.problem.name, entry.failure)
        for plan, judged in results.items()
        for entry in judged.board.entries
        if entry.failure
    }
    failed = [Remark("failed on data", names, text=reason) for *names, reason in sorted(failures)]
    hashes = {name: problem.digest for name, problem in design.problems.items()}
    if drift:
        hashes["drift, all tables"] = drift.plan.problem.digest
    return StudySummary(
        name=design.name,
        sentence="",
        notes=[],
        remarks=[*failed, *untimed],
        verdict=overall[0].verdict if overall else None,
        overall=overall,
        rankings=list(rankings(groups)),
        **protocol.model_dump(include={"metric", "folds", "repeats", "timeout"}),
        margin=USUAL_MARGIN if protocol.margin is None else protocol.margin,
        seeds=design.study.seeds,
        confidence=confidence,
        cells=[_cell(factors, judged, confidence) for factors, judged in cells],
        learning_curve=[
            LearningPoint(name, len(plan.splits[0].train), m.name, m.score, m.low, m.high)
            for name, plan in design.learning
            for m in results[plan].summary.models
        ],
        volatility=list(_volatility(design, results)),
        drift=drift.scores(results[drift.plan].board) if drift else [],
        drift_verdicts=drift.verdicts(results[drift.plan].board) if drift else [],
        drift_metric=drift.plan.settings.metric.name if drift else None,
        drift_backend=_backend_of(results[drift.plan]) if drift else None,
        timing=timing,
        growth=list(growth_laws(timing)),
        data_hashes=hashes,
        own=list(dict.fromkeys(m.name for f in findings for m in f.own if m.side == "quantum")),
        shared_rows=[names for names in related if len(names) > 1],
        versions=versions(),
    )


def _backend_of(judged: Judged) -> str | None:
    return next((model.backend for model in judged.summary.models if model.backend), None)


def _cell(factors: Factors, judged: Judged, confidence: float) -> Cell:
    alone, together = judged.summary, judged.board.judgement(None, confidence)
    verdicts = verdicts_of(judged.board, confidence)
    won, found = alone.verdict == "quantum_better", alone.findings
    assert found is not None
    return _record(
        Cell,
        alone,
        factors,
        verdict=together.verdict,
        difference=together.difference,
        uncorrected_verdict=alone.verdict,
        models=[
            _record(
                CellScore, m.cost, m, verdicts[m.name], uncorrected_verdict=m.uncorrected_verdict
            )
            for m in alone.models
        ],
        circuits=found.circuits,
        account=found.account,
        picked=found.picked,
        safeguards=found.leakage.safeguards,
        matches=found.matches(alone.margin) if won else {},
    )


def _record(kind: type[T], *sources: object, **given: Any) -> T:
    """Build a record from the like-named fields of `sources`, of which later ones prevail."""
    known = {name: value for source in sources for name, value in vars(source).items()} | given
    return kind(**{field.name: known[field.name] for field in fields(kind)})  # type: ignore[arg-type]


def _volatility(design: Design, results: Results) -> Iterator[Volatility]:
    for name, plan in design.volatility:
        assert design.study.volatility is not None
        board = results[plan].board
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
