"""After the verdict: fit each side's best model to be saved, and explain the quantum kernel."""

import re
from collections import Counter
from dataclasses import astuple, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from qverdict.backends import Cost, metered, resolve
from qverdict.backends.timing import JOB_SECONDS, USUAL_SHOTS
from qverdict.comparison import diagnostics
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.summary import confusion_of
from qverdict.comparison.trial import Trial
from qverdict.comparison.verdict import SIDES
from qverdict.datasets.tables.matching import columns_of
from qverdict.execution.keys import content_key
from qverdict.execution.origins import versions
from qverdict.execution.runner import Runner
from qverdict.execution.tasks import Task
from qverdict.models.contender import Contender
from qverdict.models.foreign import capabilities
from qverdict.models.open_settings import settings_named
from qverdict.models.predictor import TablePredictor
from qverdict.persistence.model_file import names_to_trust, to_bytes
from qverdict.records.comparison import (
    Boundary,
    ComparisonSummary,
    DeviceTime,
    FinalModel,
    GramMaps,
    KernelMeasures,
    ModelDiagnosis,
)
from qverdict.records.findings import Remark
from qverdict.records.summary import as_document, parse
from qverdict.records.trial import Candidate, best
from qverdict.report.wording.comparison import worded_comparison
from qverdict.silence import silenced
from qverdict.stats.sampling import stratified_sample

_MAP_SIDE = 60
_MAP_POINTS = 300
_HEAT_MAP_SIDE = 50


@dataclass(frozen=True)
class Finalist:
    trial: Trial
    card: dict[str, Any]
    rival: Trial | None = None
    """The logistic regression that stands beside an exported rule."""

    @property
    def group(self) -> str:
        return content_key("finalist", self.trial.group, self.card, self.rival and self.rival.group)

    def run(self) -> dict[str, Any]:
        problem, name, rows = self.trial.problem, self.trial.contender.name, self.trial.split.train
        chosen = best(self.trial.search())
        with metered() as fitting:
            model, notes = self.trial.fit(chosen)
        beside = {"logistic": self.rival.fit(best(self.rival.search()))[0]} if self.rival else {}
        predictor = TablePredictor(
            name,
            model,
            columns_of(problem.X.iloc[rows]),
            problem.target,
            list(problem.classes),
            self.card | beside,
            self.trial.calibration(chosen) if problem.classes else None,
            np.unique(problem.y[rows]) if problem.classes else None,
        )
        content = to_bytes(predictor)
        files = {f"models/{_file_name(name)}.qv": content}
        drawing, boundary = capabilities(model).drawing(), self._boundary(model)
        trusted = names_to_trust(content)
        return as_document(
            FinalModel(
                name,
                chosen,
                notes,
                drawing,
                boundary,
                files,
                trusted,
                problem.digest,
                self._device_time(model, fitting.total),
            )
        )

    def _device_time(self, model: Any, fit: Cost) -> DeviceTime | None:
        with metered() as predicting, silenced():
            model.predict(self.trial.problem.X.iloc[:1])
        backends = settings_named(self.trial.contender.estimator, "backend").values()
        if not (backends and (fit.circuits or predicting.total.circuits)):
            return None
        backend = resolve(next(iter(backends)))
        clock, shots = backend.clock, backend.shots or USUAL_SHOTS
        name = self.trial.contender.name
        return DeviceTime(clock.name, shots, clock.delay, fit, predicting.total, name, JOB_SECONDS)

    def _boundary(self, model: Any) -> Boundary | None:
        problem, rows = self.trial.problem, self.trial.split.train
        X = problem.X.iloc[rows]
        if X.shape[1] != 2 or X.select_dtypes(float).shape[1] != 2 or (X.nunique() < 2).any():
            return None
        # A column that spans decades is drawn on a logarithmic axis.
        logs = [bool(c.min() > 0 and c.max() > 30 * c.median()) for _, c in X.items()]
        axes = [
            (np.geomspace if log else np.linspace)(column.min(), column.max(), _MAP_SIDE).tolist()
            for log, (_, column) in zip(logs, X.items(), strict=True)
        ]
        grid = pd.DataFrame(np.reshape(np.meshgrid(*axes), (2, -1)).T, columns=X.columns)
        with silenced():
            values = np.reshape(model.predict(grid), (_MAP_SIDE, -1)).tolist()
        shown = stratified_sample(problem.strata[rows], _MAP_POINTS, np.random.default_rng(0))
        shown = shown[X.iloc[shown].notna().all(axis=1)]
        points, targets = X.iloc[shown].to_numpy().T.tolist(), problem.y[rows[shown]].tolist()
        return Boundary(list(X.columns), logs, axes, values, points, targets)


@dataclass(frozen=True)
class Explanation:
    """The diagnosis of one model's quantum kernel, at the settings that the folds chose."""

    trial: Trial
    candidate: Candidate
    of_entanglement: bool
    """False if the comparison has a control, which says it with more folds."""

    @property
    def group(self) -> str:
        return content_key("explanation", self.trial.group, self.candidate, self.of_entanglement)

    def run(self) -> dict[str, Any]:
        problem, train = self.trial.problem, self.trial.split.train
        rng = np.random.default_rng(self.trial.split.seed)
        sample = stratified_sample(problem.strata[train], diagnostics.ROWS, rng)
        X, y = problem.X.iloc[train[sample]], problem.y[train[sample]]
        model = self.trial.tuner.fit(self.candidate, sample)[0]
        kernel, inputs = capabilities(model).quantum_kernel(X)
        found = diagnostics.diagnose(inputs, y, kernel, task=problem.task)
        measures = {field.name: getattr(found, field.name) for field in fields(KernelMeasures)}
        if not self.of_entanglement:
            measures["sentences"] = [s for s in found.sentences if s != found.entanglement]
        step = -(-found.n_rows // _HEAT_MAP_SIDE)
        maps = GramMaps(
            *(g[::step, ::step].round(4).tolist() for g in (found.gram, found.rbf_gram))
        )
        diagnosis = ModelDiagnosis(model=self.trial.contender.name, **measures)
        return as_document(diagnosis) | as_document(maps)


def with_finals(
    summary: ComparisonSummary, plan: Plan, board: Scoreboard, runner: Runner
) -> ComparisonSummary:
    """Fit and diagnose the final models, and return `summary` with what that adds."""
    tasks: dict[str, Task] = dict(_finalists(plan, board))
    if explaining := _explanation(
        plan, board, not board.members("control") and summary.verdict != "quantum_better"
    ):
        tasks["diagnosis"] = explaining
    failures = runner.run({task.group: task for task in tasks.values()}, announce=False)
    done = {role: task.group for role, task in tasks.items() if task.group not in failures}
    records = {role: runner.store.records[key] for role, key in done.items()}
    diagnosis = parse(ModelDiagnosis, records.pop("diagnosis")) if "diagnosis" in done else None
    models = {side: parse(FinalModel, record) for side, record in records.items()}
    assert summary.findings is not None
    remarks = list(summary.findings.remarks)
    for role, task in tasks.items():
        if reason := failures.get(task.group):
            remarks.append(
                Remark("not saved" if role in SIDES else "not diagnosed", [role], text=reason)
            )
    remarks += [
        Remark("own code", [final.model], text=repr(final.trusted))
        for final in models.values()
        if final.trusted and runner.store.folder
    ]
    summary = replace(
        summary,
        findings=replace(summary.findings, remarks=remarks),
        diagnostics=diagnosis,
        saved={side: next(iter(final.files)) for side, final in models.items()},
        finals=done,
        device_time=models["quantum"].device_time if "quantum" in models else None,
    )
    return worded_comparison(summary)


def _finalists(plan: Plan, board: Scoreboard) -> dict[str, Finalist]:
    """Return the task that fits each side's best model, by side."""
    found, n_classes = {}, len(plan.problem.classes)
    for side in SIDES:
        if entry := board.favourite(side):
            is_rule = capabilities(entry.contender.estimator).is_rule
            rivals = [
                e for e in board.entries if is_rule and e.outcomes and _is_logistic(e.contender)
            ]
            beside = {entry.name: entry} | ({"logistic": rivals[0]} if rivals else {})
            card = {
                "data": plan.problem.name,
                "data_hash": plan.problem.digest,
                "versions": versions(),
                "metric": plan.settings.metric.name,
                "score": board.estimate(entry.outcomes),
                "scores": {n: list(astuple(board.score(e.outcomes))) for n, e in beside.items()},
                "file_hashes": plan.problem.file_hashes,
                "written_as": dict(plan.problem.written_as),
                "held_out": {n: t for n, e in beside.items() if (t := confusion_of(e, n_classes))},
                "held_out_by": f"Held out by {board.resampling.description.method}: each row was "
                "predicted by a model that was tuned and fitted without it.",
            }
            rival = plan.final_trial(rivals[0].contender) if rivals else None
            found[side] = Finalist(plan.final_trial(entry.contender), card, rival)
    return found


def _is_logistic(contender: Contender) -> bool:
    return type(contender.estimator) is LogisticRegression and contender.scalings is not None


def _explanation(plan: Plan, board: Scoreboard, of_entanglement: bool) -> Explanation | None:
    """Return the diagnosis of the quantum side's best kernel model, if the side has one."""
    members = board.members("quantum")
    kernels = [e for e in members if capabilities(e.contender.estimator).has_quantum_kernel]
    if not kernels or len(plan.resampling.final_rows) < 20:
        return None
    entry = max(kernels, key=lambda entry: entry.inner_score)
    chosen = [outcome.chosen for outcome in entry.outcomes]
    kinds = [(c.scaling, c.per_feature, c.params.get("entanglement")) for c in chosen]
    usual = Counter(kinds).most_common(1)[0][0]
    alike = [candidate for candidate, kind in zip(chosen, kinds, strict=True) if kind == usual]
    alike.sort(key=lambda candidate: np.mean(candidate.params.get("bandwidth", 0)))
    return Explanation(plan.final_trial(entry.contender), alike[len(alike) // 2], of_entanglement)


def _file_name(name: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9_@+-]", "_", name)[:80]
    return safe if safe == name else f"{safe}-{content_key(name)[:6]}"
