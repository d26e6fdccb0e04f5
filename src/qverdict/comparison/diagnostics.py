"""Explain a comparison's best quantum kernel. Every score is from trials on its own splits."""

import math
from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.pipeline import Pipeline

from qverdict.backends import metered
from qverdict.comparison.controls import Controls
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.estimators.inspection import describe, main_part, tags_of
from qverdict.estimators.protocol import Description
from qverdict.execution.keys import content_key
from qverdict.execution.runner import Runner
from qverdict.models.contender import Contender
from qverdict.models.kernel.concentration import concentration
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.models.registry import rbf_for
from qverdict.records.comparison import GramMaps, ModelDiagnosis
from qverdict.records.summary import as_document
from qverdict.records.trial import Candidate
from qverdict.report.wording.diagnosis import worded_diagnosis
from qverdict.stats import kernels
from qverdict.stats.sampling import stratified_sample
from qverdict.tuning.proposals import Proposal

ROWS = 400
"""A kernel is measured on a sample of this many rows."""

_HEAT_MAP_SIDE = 50


@dataclass(frozen=True)
class Explanation:
    """The task of measuring one quantum kernel beside the tuned RBF kernel."""

    trial: Trial
    candidate: Candidate
    rbf_trial: Trial
    rbf_candidate: Candidate
    scores: dict[str, Any]
    """The fields of the diagnosis that come from trials."""

    @property
    def group(self) -> str:
        settings = self.candidate, self.rbf_candidate
        return content_key("explanation", self.trial.group, settings, self.scores)

    def run(self) -> dict[str, Any]:
        diagnosis, *grams = self.measure()
        step = -(-diagnosis.n_rows // _HEAT_MAP_SIDE)
        maps = GramMaps(*(gram[::step, ::step].round(4).tolist() for gram in grams))
        return as_document(diagnosis) | as_document(maps)

    def measure(
        self, fitted: Description | None = None
    ) -> tuple[ModelDiagnosis, np.ndarray, np.ndarray]:
        """Return the diagnosis and both Gram matrices; of the `fitted` model, if one is given."""
        problem, split = self.trial.problem, self.trial.split
        rng = np.random.default_rng(split.seed)
        sample = stratified_sample(problem.strata[split.train], ROWS, rng)
        # A copy would be its row's nearest neighbour, and make any kernel look local.
        rows = split.train[sample]
        rows = rows[~problem.X.iloc[rows].duplicated().to_numpy()]
        rows = rows[np.argsort(problem.y[rows], kind="stable")]
        X, y = problem.X.iloc[rows], problem.y[rows]
        with metered(alone=True):
            model = fitted or describe(self.trial.tuner.fit(self.candidate, sample)[0])
            kernel, inputs = copy(model.kernel).set_params(backend=None), model.inputs(X)
            gram = kernel(inputs)
        rbf_inputs = self.rbf_trial.tuner.fit(self.rbf_candidate, sample)[0][:-1].transform(X)
        rbf_gram = rbf_kernel(rbf_inputs, gamma=self.rbf_candidate.params["gamma"])
        others, ideal = kernels.off_diagonal(gram), kernels.ideal_gram(y, bool(problem.classes))
        difference = kernels.least_geometric_difference(inputs * kernel.bandwidth, gram)
        shots = 100 * kernel.shot_variance(others).mean() / max(others.var(), 1e-30)
        diagnosis = ModelDiagnosis(
            model=self.trial.contender.name,
            sentences=[],
            n_rows=len(gram),
            bandwidth=float(np.mean(kernel.bandwidth)),
            concentration=concentration(gram),
            locality=_locality(others, inputs),
            alignment=kernels.centred_alignment(gram, ideal),
            rbf_alignment=kernels.centred_alignment(rbf_gram, ideal),
            effective_rank=kernels.effective_rank(gram),
            geometric_difference=difference.value,
            ridge=difference.ridge,
            rbf_similarity=kernels.centred_alignment(gram, rbf_gram),
            shots=max(1, math.ceil(shots)),
            **self.scores,
        )
        return worded_diagnosis(diagnosis), gram, rbf_gram


def explanation(plan: Plan, board: Scoreboard, runner: Runner) -> Explanation | None:
    """Return the task that explains the best quantum kernel, if there is one.

    The kernel is scored beside a tuned RBF kernel, and beside itself with a tuned scaling and
    bandwidth. Those two run here, on the plan's splits, unless the line-up has them already.
    """
    entries = [e for e in board.members("quantum") if tags_of(_as_chosen(e)).has_quantum_kernel]
    # On quantum states, the RBF kernel would see amplitudes.
    if not entries or plan.problem.one_class or plan.problem.kind.is_measured:
        return None
    entry, regression = max(entries, key=lambda e: e.inner_score), not plan.problem.classes
    usual = rbf_for(plan.problem.task)
    of_kind = next((model for model in plan.problem.offered if model.name == usual.name), usual)
    rivals = [of_kind, _retuned(entry, regression)]
    further = plan.with_contenders([board.equivalent(rival) for rival in rivals])
    failures = runner.run(further.trials(), announce=False)
    rbf, retuned = further.scoreboard(runner.store.records, failures).entries
    if not rbf.outcomes:
        return None

    def score(rival: Entry | None) -> float | None:
        return board.score(rival.outcomes).estimate if rival and rival.outcomes else None

    scores = {
        "metric": plan.settings.metric.name,
        "score": score(entry),
        "rbf_score": score(rbf),
        "retuned_score": score(retuned),
        "unentangled_score": score(_finished_control(plan, board, entry, runner)),
        "rbf_lead": board.lead(rbf.outcomes, entry.outcomes),
        "retuned_lead": board.lead(retuned.outcomes, entry.outcomes),
    }
    trial = plan.final_trial(entry.contender)
    rbf_trial = plan.single(rbf.contender, trial.split)
    return Explanation(trial, _usual(entry), rbf_trial, _usual(rbf), scores)


def svm_on(kernel: QuantumKernel, regression: bool) -> Any:
    """Return the SVM that has exactly this kernel, on the columns as they are."""
    return (QuantumSVR if regression else QuantumSVC)(**kernel.as_svm_params(), scaling=None)


def _retuned(entry: Entry, regression: bool) -> Contender:
    """Return the model's feature map, after any steps of its pipeline, with all else left open."""
    model, estimator = entry.contender, clone(_as_chosen(entry))
    before, main = main_part(estimator)
    if isinstance(main, QuantumKernel):
        main = svm_on(main, regression)
        estimator = Pipeline([*before, ("retuned", main)]) if before else main
    main.set_params(**dict.fromkeys(("bandwidth", "gamma", "C", "scaling"), "auto"))
    scalings: Any = model.scalings if model.recipe.scalings is None else "auto"
    name = f"retuned {model.name}"
    return replace(
        model, name=name, estimator=estimator, search=None, scalings=scalings, budget=None
    )


def _as_chosen(entry: Entry) -> Any:
    """Return the model's estimator, with the values that a grid of the user's chose most often."""
    model = entry.contender
    if model.search is None:
        return model.estimator
    return Proposal(model.estimator, model.search.params_of(_usual(entry))).model()


def _finished_control(plan: Plan, board: Scoreboard, entry: Entry, runner: Runner) -> Entry | None:
    """Return the model's control, if the check of entanglement ran it on every split."""
    controls = Controls(plan, board)
    control = controls.of_model[entry.name]
    if control is None or any(controls.obstacle(entry, k) for k in range(len(plan.splits))):
        return None
    alone = plan.with_contenders([control])
    if not all(map(runner.store.has, alone.keys[control.name])):
        return None
    return alone.scoreboard(runner.store.records, {}).entries[0]


def _usual(entry: Entry) -> Candidate:
    """Return the setting of median width, among those of the kind that most splits chose."""
    chosen = [outcome.chosen for outcome in entry.outcomes]
    kinds = [(c.choices, c.position) for c in chosen]
    usual = Counter(kinds).most_common(1)[0][0]
    alike = [candidate for candidate, kind in zip(chosen, kinds, strict=True) if kind == usual]
    if alike[0].position is None and not isinstance(alike[0].params.get("bandwidth"), str):
        alike.sort(key=lambda c: [np.mean(c.params.get(n, 0)) for n in ("bandwidth", "gamma")])
    return alike[len(alike) // 2]


def _locality(others: np.ndarray, inputs: np.ndarray) -> float:
    distances = kernels.off_diagonal(euclidean_distances(inputs - inputs.mean(axis=0)))
    nearest = others[np.arange(len(others)), distances.argmin(axis=1)]
    return float((nearest.mean() - others.mean()) / max(1 - others.mean(), 1e-12))
