"""After the verdict: fit each side's best model to be saved, and explain the quantum kernel."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from qverdict.backends import Cost, metered, resolve
from qverdict.backends.timing import JOB_SECONDS, USUAL_SHOTS
from qverdict.comparison.diagnostics import explanation
from qverdict.comparison.ensembles import mean_weights, sent_ensembles
from qverdict.comparison.final_fit import Fit
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.summary import confusion_of
from qverdict.comparison.trial import Trial, warning_notes
from qverdict.comparison.verdict import SIDES
from qverdict.datasets.tables.matching import columns_of, complete_columns, ranges_of
from qverdict.estimators.drawing import drawing_of
from qverdict.estimators.inspection import describe
from qverdict.estimators.open_settings import settings_named
from qverdict.execution.keys import content_key
from qverdict.execution.origins import versions
from qverdict.execution.runner import Runner
from qverdict.execution.tasks import Task
from qverdict.files import file_name
from qverdict.models.contender import Contender
from qverdict.models.predictor import TablePredictor
from qverdict.persistence.model_file import names_to_trust, to_bytes
from qverdict.records.comparison import (
    Boundary,
    ComparisonSummary,
    DeviceTime,
    FinalMember,
    FinalModel,
    ModelDiagnosis,
)
from qverdict.records.findings import Remark
from qverdict.records.summary import as_document, parse
from qverdict.records.trial import ensemble_name
from qverdict.report.wording.comparison import worded_comparison
from qverdict.silence import silenced
from qverdict.stats.sampling import stratified_sample

_MAP_SIDE = 60
_MAP_POINTS = 300
_FEWEST_ROWS_TO_DIAGNOSE = 20
_LEAST_WEIGHT = 0.08
"""A saved ensemble leaves out the members of a lower mean weight, since each must be fitted."""


@dataclass(frozen=True)
class Finalist:
    trial: Trial
    card: dict[str, Any]
    rival: Trial | None = None
    """The logistic regression that stands beside an exported rule."""
    members: Sequence[Trial] = ()
    """For an ensemble, its members. Their weights are in the card."""

    @cached_property
    def group(self) -> str:
        notation, rival = asdict(self.trial.problem.notation), self.rival and self.rival.group
        members = [member.group for member in self.members]
        return content_key("finalist", self.trial.group, self.card, notation, rival, members)

    def fitted(self) -> tuple[TablePredictor, Fit]:
        problem, rows = self.trial.problem, self.trial.split.train
        X = problem.X.iloc[rows]
        if self.members:
            fit = Fit.of_ensemble(self.members, self.card["weights"])
        else:
            fit = Fit.of(self.trial)
        beside = {"logistic": Fit.of(self.rival).model} if self.rival else {}
        predictor = TablePredictor(
            self.trial.contender.name,
            fit.model,
            columns_of(X),
            problem.target,
            list(problem.classes),
            self.card | beside,
            self.trial.tuner.calibration(fit.held_out) if problem.classes else None,
            np.unique(problem.y[rows]) if problem.classes else None,
            problem.notation,
            ranges_of(X),
            list(problem.given.names) if problem.given else [],
            complete_columns(X),
            problem.kind.form,
        )
        return predictor, fit

    def predictor(self) -> TablePredictor:
        return self.fitted()[0]

    def run(self) -> dict[str, Any]:
        predictor, fit = self.fitted()
        problem, rows = self.trial.problem, self.trial.split.train
        name, model = predictor.name, predictor.model
        content = to_bytes(predictor, problem.X.iloc[rows])
        files = {f"models/{file_name(name)}.qv": content}
        drawing, boundary = drawing_of(describe(model)), self._boundary(model)
        trusted = names_to_trust(content)
        return as_document(
            FinalModel(
                name,
                fit.chosen,
                warning_notes(fit.warnings),
                drawing,
                boundary,
                files,
                trusted,
                problem.digest,
                self._device_time(model, fit.cost),
                [
                    FinalMember(trial.contender.name, own.chosen, drawing_of(describe(own.model)))
                    for trial, own in zip(self.members, fit.members, strict=True)
                ],
            )
        )

    def _device_time(self, model: Any, fit: Cost) -> DeviceTime | None:
        with metered() as predicting, silenced():
            model.predict(self.trial.problem.X.iloc[:1])
        estimators = [trial.contender.estimator for trial in self.members or [self.trial]]
        backends = [b for each in estimators for b in settings_named(each, "backend").values()]
        if not (backends and (fit.circuits or predicting.total.circuits)):
            return None
        backend = resolve(backends[0])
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


def with_finals(
    summary: ComparisonSummary, plan: Plan, board: Scoreboard, runner: Runner
) -> ComparisonSummary:
    """Fit and diagnose the final models, and return `summary` with what that adds."""
    tasks: dict[str, Task] = {}
    enough = len(plan.resampling.final_rows) >= _FEWEST_ROWS_TO_DIAGNOSE
    if enough and (explaining := explanation(plan, board, runner)):
        tasks["diagnosis"] = explaining  # first, since on a small table it takes the longest
    tasks |= finalists(plan, board)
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
                Remark("not diagnosed" if role == "diagnosis" else "not saved", [role], text=reason)
            )
    remarks += [
        Remark("own code", [final.model], text=repr(final.trusted))
        for final in models.values()
        if final.trusted and runner.store.folder
    ]
    quantum = models.get(ensemble_name("quantum"), models.get("quantum"))
    summary = replace(
        summary,
        findings=replace(summary.findings, remarks=remarks),
        diagnostics=diagnosis,
        saved={side: next(iter(final.files)) for side, final in models.items()},
        finals=done,
        device_time=quantum.device_time if quantum else None,
    )
    return worded_comparison(summary)


def finalists(plan: Plan, board: Scoreboard) -> dict[str, Finalist]:
    """Return the task that fits each side's best single model, under the side's name.

    An ensemble that the side sent on most splits is fitted too, under its own name. So is each
    encoding search.
    """
    ensembles, found = {}, {}
    for side in SIDES:
        if entry := board.favourite(side):
            is_rule = entry.contender.tags.is_rule
            rivals = (e for e in board.entries if e.outcomes and _is_logistic(e.contender))
            rival = next(rivals, None) if is_rule else None
            card = _card(plan, board, entry, rival)
            beside = plan.final_trial(rival.contender) if rival else None
            found[side] = Finalist(plan.final_trial(entry.contender), card, beside)
        sent = sent_ensembles(board, side)
        if (
            2 * len(sent) > len(plan.splits)
            and len(weights := mean_weights(sent, _LEAST_WEIGHT)) > 1
        ):
            entry = board.entry(ensemble_name(side))
            members = [plan.final_trial(c) for c in plan.contenders if c.name in weights]
            card = _card(plan, board, entry, None) | {"weights": weights}
            if any(member.contender.elsewhere for member in members):
                continue
            ensembles[entry.name] = Finalist(plan.final_trial(entry.contender), card, None, members)
    for entry in board.members("quantum"):
        if entry.outcomes[0].screened and entry.name not in SIDES:
            card = _card(plan, board, entry, None)
            found[entry.name] = Finalist(plan.final_trial(entry.contender), card)
    return ensembles | found  # the longest first


def _card(plan: Plan, board: Scoreboard, entry: Entry, rival: Entry | None) -> dict[str, Any]:
    """Return where a saved model came from, and how it and its rival did on held-out rows."""
    beside = {entry.name: entry} | ({"logistic": rival} if rival else {})
    n_classes = len(plan.problem.classes)
    return {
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


def _is_logistic(contender: Contender) -> bool:
    return type(contender.estimator) is LogisticRegression and bool(contender.recipe.scalings)
