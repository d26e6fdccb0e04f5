"""Build the plans that a study file asks for. Nothing is fitted here."""

import inspect
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from sklearn import model_selection

from qverdict.backends import Backend, resolve
from qverdict.backends.protocol import Limits
from qverdict.comparison.elsewhere import contender_of
from qverdict.comparison.inputs import as_dataset
from qverdict.comparison.intake import make_problem
from qverdict.comparison.lineup import lineup_for
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.comparison.splits import model_width
from qverdict.comparison.trial import Trial
from qverdict.datasets import Dataset
from qverdict.datasets.sources import load_source
from qverdict.errors import InputError, check_choice
from qverdict.execution.folder import Job
from qverdict.execution.keys import content_key
from qverdict.models.precomputed import Precomputed
from qverdict.preprocessing.steps import ModularRandomiser
from qverdict.records.study import Factors
from qverdict.resampling import is_own_split
from qverdict.study.drift import Drift
from qverdict.study.models import study_contenders
from qverdict.study.spec import Data, Splits, Study
from qverdict.study.timing import Timed, timed_tasks
from qverdict.tuning.preprocess import steps_of

_STEP = re.compile(r"(none|randomise)|(pca|select):([1-9]\d*)|(reduce)(?::(0?\.\d*[1-9]\d*))?")
_DATA_ADVICE = ' In a study, an option is a key of the entry: {source = "a.csv", target = "y"}.'


@dataclass(frozen=True)
class Design:
    study: Study
    path: Path | None
    """The study file. Paths in the study are relative to its folder."""

    @property
    def name(self) -> str:
        return self.study.name or (self.path.stem if self.path else "study")

    @property
    def job(self) -> Job:
        """The study's identity in a results folder. Edits keep it, so that the study resumes."""
        problems = [*self.problems.values(), *([self.drift.plan.problem] if self.drift else [])]
        files = [file for problem in problems for file in problem.files]
        files += {file for _, plan in self.cells for file in plan.files} - set(files)
        if self.path is None:
            return Job(content_key("study", self.name), files)
        return Job(content_key("study", str(self.path.resolve())), [self.path, *files])

    @property
    def _folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @cached_property
    def problems(self) -> dict[str, Problem]:
        found = {}
        for k, data in enumerate(self.study.data, start=1):
            with at_key(f"data[{k}]", _DATA_ADVICE if isinstance(data.source, str) else ""):
                own_split = is_own_split(data.cv or self.study.protocol.cv)
                found[data.label] = make_problem(
                    self._load(data), own_split=own_split, **data.problem_options
                )
        return found

    @cached_property
    def cells(self) -> list[tuple[Factors, Plan]]:
        """Every combination, with its factors."""
        study, backends = self.study, {backend.name: backend for backend in self._backends}
        cells = []
        for factors in product(self.problems, study.preprocessing, backends, study.seeds):
            data, steps, backend, seed = factors
            plan = self._plan(self.problems[data], steps, backends[backend], seed)
            cells.append((Factors(*factors), plan))
        return cells

    @cached_property
    def learning(self) -> list[tuple[str, Plan]]:
        sizes = sorted(set(self.study.learning_curve.rows)) if self.study.learning_curve else []
        plans = []
        for (name, problem), size in product(self.problems.items(), sizes):
            if size <= min(len(fold.train) for fold in self._variant(problem).resampling.outer):
                plans.append((name, self._variant(problem, train_rows=size)))
        return plans

    @cached_property
    def volatility(self) -> list[tuple[str, Plan]]:
        """The plans of single 67/33 splits, which are the folds of 3-fold cross-validation."""
        if not self.study.volatility:
            return []
        repeats = math.ceil(self.study.volatility.splits / 3)
        plans = [(n, self._variant(p, folds=3, repeats=repeats)) for n, p in self.problems.items()]
        with at_key("volatility"):
            for name, plan in plans:
                if plan.resampling.description.kind != "kfold" or plan.cv is not None:
                    raise InputError(f"it splits at random, and '{name}' has a split of its own.")
        return plans

    @cached_property
    def drift(self) -> Drift | None:
        if not (spec := self.study.drift):
            return None
        with at_key("drift"):
            first, *later = (self._load(data) for data in (spec.train, *spec.test))
            return Drift.of(first, later, self._variant, spec.train.task, spec.train.positive)

    @cached_property
    def timed(self) -> dict[str, Timed]:
        timing = self.study.timing
        return timed_tasks(timing.models, timing.rows or [], timing.qubits or []) if timing else {}

    @property
    def plans(self) -> list[Plan]:
        plans = [plan for _, plan in (*self.cells, *self.learning, *self.volatility)]
        return [*plans, self.drift.plan] if self.drift else plans

    @cached_property
    def trials(self) -> dict[str, Trial]:
        """The trials of all the plans. A trial that several plans share is there once."""
        trials: dict[str, Trial] = {}
        for plan in self.plans:
            with at_key(f"data '{plan.problem.name}'"):
                trials |= plan.trials()
        return trials

    @cached_property
    def _backends(self) -> list[Backend]:
        with at_key("backends"):
            backends = [resolve(spec) for spec in self.study.backends]
            if any(backend.is_device for backend in backends):
                raise InputError("a study runs on simulators. Use 'qverdict compare' for a device.")
        return backends

    def _load(self, data: Data) -> Dataset:
        if isinstance(data.source, str):
            found = load_source(data.source, data.target, data.reading, data.options, self._folder)
        else:
            reading = data.reading
            shared = "group", "time", "keep", "kind"
            groups, time, keep, kind = (reading.pop(name, None) for name in shared)
            for name in [*reading, *(key for key in ("target", "options") if getattr(data, key))]:
                raise InputError(f"'{name}' is for a file or a built-in data set.")
            X, y = data.source if isinstance(data.source, tuple) else (data.source, None)
            found = as_dataset(X, y, groups, time, keep or (), kind)
        return replace(found, name=data.label)

    def _precomputed(self, data: Data | None) -> Iterator[Precomputed]:
        for kind in ("kernel", "features", "predictions"):
            if (values := getattr(data, kind, None)) is not None:
                given: dict[str, Any] = {
                    kind: self._folder / values if isinstance(values, str) else values
                }
                yield Precomputed(f"precomputed-{kind}", **given)

    def _variant(self, problem: Problem, **changes: Any) -> Plan:
        """Return a plan under the first preprocessing, back end and seed, with `changes`."""
        plan = self._plan(
            problem, self.study.preprocessing[0], self._backends[0], self.study.seeds[0]
        )
        settings = replace(plan.settings, sizes=(), positive_control=False, **changes)
        trained = [model for model in plan.contenders if model.is_trained]
        return replace(plan, contenders=trained, settings=settings)

    def _plan(self, problem: Problem, steps: str, backend: Backend, seed: int) -> Plan:
        protocol = self.study.protocol
        with at_key("protocol"):
            settings = Settings.of(problem.task, seed, dict(protocol))
        with at_key("preprocessing"):
            for step in steps.split("+"):
                problem, settings = _prepared(problem, settings, step.strip().lower())
            width = model_width(problem, settings)
        # All back ends get the same qubits, or noise would be blamed for what PCA lost.
        limits = Limits.tightest([each.limits for each in self._backends])
        contenders = []
        for k, model in enumerate(self.study.models or (), start=1):
            with at_key(f"models[{k}], on '{problem.name}'"):
                contenders += study_contenders(model, problem, width, limits, self._folder)
        entry = next((data for data in self.study.data if data.label == problem.name), None)
        with at_key(f"data '{problem.name}'"):
            given = [contender_of(each, problem) for each in self._precomputed(entry)]
        with at_key("cv"):
            own = entry.cv if entry else None
            shared = protocol.cv if problem.test_fold is None and problem.time is None else None
            cv = _splitter(shared if own is None else own)
        with at_key("models"):
            default: list[Any] = ["default"]
            chosen = lineup_for(
                problem, [*(contenders or default), *given], [backend], width, limits
            )
            return Plan(problem, chosen, settings, cv)


def _splitter(given: Splits | None) -> Any:
    """Resolve `cv`. Only scikit-learn's splitters can be named, so a file runs no other code."""
    splitters = {
        name: kind
        for name, kind in vars(model_selection).items()
        if isinstance(kind, type) and hasattr(kind, "split") and not inspect.isabstract(kind)
    }
    if isinstance(given, str) and given in splitters:
        given = {"splitter": given}
    if not isinstance(given, dict):
        return given
    arguments = dict(given)
    check_choice("splitter", name := arguments.pop("splitter", None), splitters)
    try:
        return splitters[name](**arguments)
    except (TypeError, ValueError) as error:
        raise InputError(f"{error}.") from error


@contextmanager
def at_key(key: str, advice: str = "") -> Iterator[None]:
    """Add the study's key, and any `advice`, to the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In the study, at {key}: {error}{advice}") from error


def _randomised(problem: Problem) -> Problem:
    """Randomise the number columns. The map is fixed in advance, so no row leaks into another."""
    X, numbers = problem.X.copy(), problem.X.select_dtypes(float)
    if numbers.shape[1]:
        X[numbers.columns] = ModularRandomiser().fit_transform(numbers)
    return replace(problem, X=X)


def _prepared(problem: Problem, settings: Settings, step: str) -> tuple[Problem, Settings]:
    if not (found := _STEP.fullmatch(step)):
        raise InputError(
            f"there is no step '{step}'. Write none, randomise, select:K, pca:N or reduce[:SHARE], "
            "and join steps with +."
        )
    if found[2] == "select":
        steps = steps_of(settings.preprocess, int(found[3]), problem.task)
        return problem, replace(settings, preprocess=steps)
    if found[2]:
        return problem, replace(settings, components=int(found[3]))
    if found[4]:
        if len(problem.classes) != 2:
            raise InputError(f"reduce needs two classes, and '{problem.name}' has not.")
        return problem, replace(settings, near_boundary=float(found[5] or 0.5))
    return problem if step == "none" else _randomised(problem), settings
