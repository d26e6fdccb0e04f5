"""The paper's data under qverdict's protocol, scored by accuracy as the paper is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qverdict.backends import Exact
from qverdict.comparison.intake import make_problem
from qverdict.comparison.lineup import lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.comparison.summary import summarise
from qverdict.datasets import load_builtin
from qverdict.execution.runner import Runner
from qverdict.metrics.labels import ACCURACY
from qverdict.models.registry import CLASSIFIERS
from qverdict.records.comparison import ComparisonSummary
from qverdict.records.summary import as_document
from qverdict.reproduce.classifiers.cells import DRIFT_DATES, Cell
from qverdict.reproduce.classifiers.recipe import rows_of
from qverdict.study.drift import Drift

_MODELS = {"linear": "linear-svm", "RBF": "rbf-svm", "QSVM": "qsvm", "VQC": "vqc"}


def run_fairly(cells: Sequence[Cell], runner: Runner) -> tuple[list[float], list[dict[str, Any]]]:
    """Return the tuned accuracy of each cell's model, and the verdict on each data set."""
    places = dict.fromkeys((cell.table, cell.data) for cell in cells if cell.table > 2)
    plans = {place: _plan(make_problem(*rows_of(*place), keep=["x0", "x1"])) for place in places}
    trials = {key: trial for plan in plans.values() for key, trial in plan.trials().items()}
    drift = _drift() if any(cell.table == 2 for cell in cells) else None
    runner.complete({**trials, **(drift.plan.trials() if drift else {})})

    records = runner.store.records
    later = drift.scores(drift.plan.scoreboard(records, {})) if drift else []
    scores = {(2, row.test, row.model): row.score for row in later}
    verdicts = []
    for (table, data), plan in plans.items():
        summary = summarise(plan.scoreboard(records, {}))
        scores |= {(table, data, model.name): model.score or 0 for model in summary.models}
        verdicts.append(_verdict(table, data, summary))

    def score(cell: Cell) -> float:
        place = (3, "All Data") if cell.table == 1 else (cell.table, cell.data)
        return 100 * float(scores[*place, _MODELS[cell.algorithm.partition(",")[0]]])

    return [score(cell) for cell in cells], verdicts


def _plan(problem: Problem) -> Plan:
    contenders = lineup(list(_MODELS.values()), CLASSIFIERS, [Exact()], problem.n_encoded)
    return Plan(problem, contenders, Settings(ACCURACY, repeats=3 if len(problem.y) < 1_000 else 1))


def _drift() -> Drift:
    first, *later = (
        replace(load_builtin("covid-counties", date=date, whole_new_york=False), name=date)
        for date in ("2020-05-08", *DRIFT_DATES)
    )
    return Drift.of(first, later, _plan)


def _verdict(table: int, data: str, summary: ComparisonSummary) -> dict[str, Any]:
    lead = {key: 100 * value for key, value in as_document(summary.difference).items()}
    return {"table": f"Table {table}", "data": data, **lead, "verdict": summary.verdict}
