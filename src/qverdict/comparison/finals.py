"""After the verdict: refit a side's best model on all rows, and explain the quantum kernel."""

import re
import warnings
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from qverdict.comparison import diagnostics
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.comparison.tuning import Candidate, Tuner, best, innermost
from qverdict.datasets.tables.matching import columns_of
from qverdict.execution.keys import content_key, versions
from qverdict.models.drawing import draw_circuit
from qverdict.models.kernel.base import QuantumKernelSVM
from qverdict.models.predictor import TablePredictor
from qverdict.persistence.model_file import to_bytes
from qverdict.stats.sampling import stratified_sample

_MAP_SIDE = 60
_MAP_POINTS = 300
_HEAT_MAP_SIDE = 50


@dataclass(frozen=True)
class Finalist:
    trial: Trial
    card: dict[str, Any]

    @property
    def group(self) -> str:
        return content_key("finalist", self.trial.group, self.card)

    def run(self) -> dict[str, Any]:
        problem, name = self.trial.problem, self.trial.contender.name
        chosen = best(self.trial.search())
        model, notes = self.trial.fit(chosen)
        predictor = TablePredictor(
            name, model, columns_of(problem.X), problem.target, list(problem.classes), self.card
        )
        return {
            "model": name,
            "chosen": chosen._asdict(),
            "notes": notes,
            "circuit": draw_circuit(innermost(model)),
            "boundary": self._boundary(model),
            "files": {f"models/{_file_name(name)}.qv": to_bytes(predictor)},
        }

    def _boundary(self, model: Any) -> dict[str, Any] | None:
        """For two number columns: the prediction on a grid, and some of the rows."""
        problem = self.trial.problem
        X = problem.X
        if (
            X.shape[1] != 2
            or len(X.select_dtypes(float).columns) != 2
            or not (X.nunique() > 1).all()
        ):
            return None
        # A column that spans decades is drawn on a logarithmic axis.
        logs = [bool(c.min() > 0 and c.max() > 30 * c.median()) for _, c in X.items()]
        axes = [
            (np.geomspace if log else np.linspace)(column.min(), column.max(), _MAP_SIDE)
            for log, (_, column) in zip(logs, X.items(), strict=True)
        ]
        grid = pd.DataFrame(np.reshape(np.meshgrid(*axes), (2, -1)).T, columns=X.columns)
        with warnings.catch_warnings(action="ignore"):
            values = np.reshape(model.predict(grid), (_MAP_SIDE, -1))
        shown = stratified_sample(problem.strata, _MAP_POINTS, np.random.default_rng(0))
        shown = shown[X.iloc[shown].notna().all(axis=1)]
        rows = {"points": X.iloc[shown].to_numpy().T, "targets": problem.y[shown]}
        return {"columns": list(X.columns), "logs": logs, "axes": axes, "values": values, **rows}


@dataclass(frozen=True)
class Explanation:
    """The diagnosis of one kernel machine, at the settings that the folds chose."""

    trial: Trial
    candidate: Candidate

    @property
    def group(self) -> str:
        return content_key("explanation", self.trial.group, self.candidate)

    def run(self) -> dict[str, Any]:
        problem, settings = self.trial.problem, self.trial.settings
        rng = np.random.default_rng(self.trial.split.seed)
        rows = stratified_sample(problem.strata, diagnostics.ROWS, rng)
        X, y = problem.X.iloc[rows], problem.y[rows]
        tuner = Tuner(self.trial.contender, settings.metric, 0, settings.components)
        model = tuner.fit(self.candidate, X, y)[0]
        inputs = model[:-1].transform(X) if isinstance(model, Pipeline) else X
        found = diagnostics.diagnose(inputs, y, innermost(model), task=problem.task)
        step = -(-found.n_rows // _HEAT_MAP_SIDE)
        maps = {key: getattr(found, key)[::step, ::step].round(4) for key in ("gram", "rbf_gram")}
        return {"model": self.trial.contender.name, **asdict(found), **maps}


def finalists(plan: Plan, board: Scoreboard) -> dict[str, Finalist]:
    """By side."""
    found = {}
    for side in ("quantum", "classical"):
        if entry := board.favourite(side):
            beside = [e for e in board.entries if e is entry or e.name == "logistic"]
            card = {
                "data": plan.problem.name,
                "data_hash": plan.problem.digest,
                "versions": versions(),
                "metric": plan.settings.metric,
                "score": float(board.scores[entry.name].mean()),
                "held_out": {e.name: table for e in beside if (table := board.confusion(e))},
                "held_out_by": "Cross-validation: each row was predicted by a model that was tuned "
                "and fitted without it.",
            }
            found[side] = Finalist(plan.on_all_rows(entry.name), card)
    return found


def explanation(plan: Plan, board: Scoreboard) -> Explanation | None:
    """For the quantum side's best kernel machine, if it has one."""
    members = board.members("quantum")
    machines = [e for e in members if isinstance(e.contender.estimator, QuantumKernelSVM)]
    if not machines or len(plan.problem.y) < 20:
        return None
    entry = max(machines, key=lambda machine: machine.inner_score)
    chosen = [outcome.chosen for outcome in entry.outcomes]
    usual = Counter(candidate.scaling for candidate in chosen).most_common(1)[0][0]
    alike = [candidate for candidate in chosen if candidate.scaling == usual]
    alike.sort(key=lambda candidate: np.mean(candidate.params.get("bandwidth", 0)))
    return Explanation(plan.on_all_rows(entry.name), alike[len(alike) // 2])


def _file_name(name: str) -> str:
    safe = re.sub(r"[^A-Za-z0-9_@+-]", "_", name)[:80]
    return safe if safe == name else f"{safe}-{content_key(name)[:6]}"
