"""`compare`: a study of one table."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from qverdict.backends import Backend, resolve
from qverdict.comparison.device import replay_on_device
from qverdict.comparison.finals import explanation, finalists
from qverdict.comparison.lineup import Models, implied_task, lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem, make_problem
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.settings import Settings
from qverdict.comparison.trial import warm_up
from qverdict.errors import InputError
from qverdict.execution.runner import Execution, Progress, Runner
from qverdict.execution.tasks import Task
from qverdict.models.registry import BY_TASK
from qverdict.results.result import Comparison, publish
from qverdict.training.training_set import draw_seed

Backends = Backend | str | Sequence[Backend | str] | None

_BULKY = ("format", "key", "gram", "rbf_gram")


def compare(
    X: Any,
    y: Any = None,
    models: Models = None,
    *,
    groups: Any = None,
    keep: Sequence[str] = (),
    task: str | None = None,
    metric: str | None = None,
    folds: int = 5,
    repeats: int = 3,
    margin: float = 0.02,
    backend: Backends = None,
    random_state: int | None = 0,
    refit: bool = True,
    n_jobs: int | None = None,
    timeout: float | None = 600,
    out: str | os.PathLike | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Comparison:
    """Find out whether a quantum model predicts `y` from `X` better than a classical one.

    Every model is tuned inside the same repeated stratified folds. On each fold, each side sends
    the model that did best on the training rows, and the verdict compares their test scores.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features), or Dataset
        May have gaps and text columns. Identifiers and constant columns are left out. A `Dataset`,
        from `read_table` or `load_builtin`, brings its own target and groups.
    y : array of shape (n_rows,)
        Labels of any type, or a quantity.
    models : list, optional
        Built-in names, scikit-learn estimators, (name, estimator) pairs or `Contender` objects;
        by default, every built-in model. An estimator that holds a quantum part joins the
        quantum side. A `Pipeline` is given the columns as they are; any other estimator gets them
        filled, encoded and scaled.
    groups : array of shape (n_rows,), optional
        Rows of one group, such as one patient's, stay on one side of every split.
    keep : list of str
        Columns to use although they look like identifiers.
    task : {"classification", "regression"}, optional
        By default, a target of more than 20 different numbers is a quantity.
    metric : {"balanced_accuracy", "accuracy", "f1_macro", "r2"}, optional
        By default the first for classes, and the last for a quantity.
    folds, repeats : int
        The outer cross-validation.
    margin : float
        The sides are equivalent if the whole interval of their difference lies within this.
    backend : Backend, str or a list of them, optional
        Where the built-in qubit models run. The first gives the verdict, and any others are shown
        beside it. With `IBM`, models are tuned on a simulator, and only each fold's choice is sent.
    random_state : int or None
        Seeds the folds and the models. None draws a seed, which the result records.
    refit : bool, default True
        Refit each side's best model on all rows, and diagnose the quantum kernel.
    n_jobs : int, optional
        Worker processes; by default one per core. With 1 and ``timeout=None``, none is started.
    timeout : float or None
        Seconds that one model may take on one fold before it is stopped and left out.
    out : path, optional
        A folder for the trials, the summary, the report and the models. Running again resumes.
    progress : callable, optional
        Called with the counts of trials (done, total, resumed) whenever one finishes.

    Returns
    -------
    Comparison
    """
    execution, backends = Execution(out, n_jobs, timeout, progress), resolve_all(backend)
    problem = make_problem(X, y, groups, keep, task or implied_task(models, metric))
    seed = draw_seed(None) if random_state is None else random_state
    settings = Settings(metric_for(problem, metric), folds, repeats, margin, seed)
    plan = Plan(problem, lineup(models, BY_TASK[problem.task], settings.metric, backends), settings)
    trials = plan.trials()
    with execution.start(task_bytes(plan), warm_up) as runner:
        failures = runner.run(trials)
        simulated = board = plan.scoreboard(runner.store.records, failures)
        if backends[0].is_device:
            board = replay_on_device(plan, simulated, backends[0], runner.store)
        summary = board.summary()
        if refit:
            summary = _with_finals(summary, plan, simulated, runner)
        return publish(runner.store, summary, Comparison)


def resolve_all(backend: Backends) -> list[Backend]:
    specs = backend.split(",") if isinstance(backend, str) else backend
    found = [resolve(spec) for spec in (specs if isinstance(specs, Sequence) else [specs])]
    if not found or (len(found) > 1 and any(b.is_device for b in found)):
        raise InputError("Give one or more simulated back ends, or one device on its own.")
    return found


def metric_for(problem: Problem, metric: str | None) -> str:
    if metric is not None and (metric == "r2") == bool(problem.classes):
        raise InputError(f"metric cannot be {metric!r} in a {problem.task}. Leave it out.")
    return metric or ("balanced_accuracy" if problem.classes else "r2")


def task_bytes(plan: Plan) -> int:
    """A few copies of a kernel matrix, and of the table."""
    return 16 * len(plan.splits[0].sample) ** 2 + 48 * plan.problem.X.size


def _with_finals(
    summary: dict[str, Any], plan: Plan, board: Scoreboard, runner: Runner
) -> dict[str, Any]:
    tasks: dict[str, Task] = dict(finalists(plan, board))
    if explaining := explanation(plan, board):
        tasks["diagnosis"] = explaining
    failures = runner.run({task.group: task for task in tasks.values()}, announce=False)
    done = {role: task.group for role, task in tasks.items() if task.group not in failures}
    notes = [
        f"There is no {role if role == 'diagnosis' else f'saved {role} model'}: {reason}"
        for role, task in tasks.items()
        if (reason := failures.get(task.group))
    ]
    records = {role: runner.store.records[key] for role, key in done.items()}
    diagnosis = records.pop("diagnosis", None)
    if diagnosis:
        diagnosis = {k: v for k, v in diagnosis.items() if k not in _BULKY}
        if summary["over_control"]:  # the comparison's own control says it with more folds
            diagnosis["sentences"] = diagnosis["sentences"][:-1]
    saved = {side: next(iter(record["files"])) for side, record in records.items()}
    extra = {"diagnostics": diagnosis, "saved": saved, "finals": done}
    return {**summary, "notes": [*summary["notes"], *notes], **extra}
