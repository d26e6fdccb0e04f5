"""`compare`: one table, one verdict."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from qverdict.backends import Backend, resolve
from qverdict.comparison.driver import run_plans, start_runner
from qverdict.comparison.finals import with_finals
from qverdict.comparison.lineup import Models, Width, implied_task, lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import make_problem
from qverdict.comparison.settings import Settings, metric_for
from qverdict.errors import InputError
from qverdict.execution.folder import Job
from qverdict.execution.runner import Execution, Progress
from qverdict.models.registry import BY_TASK
from qverdict.results.result import Comparison, publish
from qverdict.silence import filters_restored
from qverdict.training.training_set import draw_seed

Backends = Backend | str | Sequence[Backend | str] | None


@filters_restored()
def compare(
    X: Any,
    y: Any = None,
    models: Models = None,
    *,
    groups: Any = None,
    group_pattern: str | None = None,
    split_copies: bool = False,
    keep: Sequence[str] = (),
    task: str | None = None,
    metric: str | None = None,
    positive: Any = None,
    cv: Any = None,
    time: Any = None,
    folds: int = 5,
    repeats: int | None = None,
    margin: float | None = None,
    backend: Backends = None,
    random_state: int | None = 0,
    refit: bool = True,
    n_jobs: int | None = None,
    timeout: float | None = 600,
    out: str | os.PathLike | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Comparison:
    """Find out whether a quantum model predicts `y` from `X` better than a classical one.

    Every model is tuned inside the same splits. On each, each side sends the model that did best
    on the training rows, and the verdict compares their test scores.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features), or Dataset
        May have gaps and text columns. Identifiers and constant columns are left out. A `Dataset`,
        from `read_table` or `load_builtin`, brings its own target and groups.
    y : array of shape (n_rows,)
        Labels of any type, or a continuous target.
    models : list, optional
        Built-in names, "default" and "all"; scikit-learn estimators and `Contender` objects; or
        circuits, in any form that `QuantumKernel` takes, which run as a kernel or, if they have
        weights, as a variational model. Name yours by (name, model) pairs. It is treated as a
        built-in one is: its side, class weights, seed, back end and search follow from it, and what
        you fixed stays fixed. A `Pipeline` is given the columns as they are; any other estimator
        gets them filled, encoded and scaled.
    groups : str, array of shape (n_rows,) or False, optional
        Rows of one group, such as one patient's, stay on one side of every split. Give the groups
        or their column. By default a repeated identifier is taken; False stops that.
    group_pattern : str, optional
        A regular expression for the part of each of `groups` that counts, such as "^[^_]+".
    split_copies : bool, default False
        Let copies of a row fall on both sides of a split.
    keep : list of str
        Columns to use although they look like identifiers, or like the target in other words.
    task : {"classification", "regression"}, optional
        By default, a target of more than 20 different numbers is continuous.
    metric : str, optional
        For classes: "balanced_accuracy" (the default), "accuracy", "f1_macro", "mcc", "roc_auc",
        "average_precision" or "log_loss". For a continuous target: "r2" (the default), "mae" or
        "rmse". Models are tuned for it.
    positive : label, optional
        Of two classes, the one that is looked for. By default 1, true or yes, or else the rarer.
    cv : int, scikit-learn splitter or list of (train, test) pairs, optional
        The outer splits, in place of `folds` and `repeats`. One pair is a fixed test set.
    time : str, array of shape (n_rows,) or False, optional
        Dates or numbers, or the column that has them. Models are then tested on later rows than
        they were trained on, in `folds` stretches. By default that is done if `X` has dates, and
        rows depend on their neighbours; False stops that.
    folds, repeats : int
        The default outer splits: repeated stratified cross-validation. By default there are 3
        repeats, and past 5,000 rows one.
    margin : float, optional
        The sides are equivalent if the whole interval of their difference lies within this. By
        default 0.02; for "mae" and "rmse", 2% of the classical side's error.
    backend : Backend, str or a list of them, optional
        Where qubit models run that have none of their own. The first gives the verdict, and any
        others are shown beside it. With `IBM`, models are tuned on a simulator, and only each
        fold's choice is sent.
    random_state : int or None
        Seeds the folds and the models. None draws a seed, which the result records.
    refit : bool, default True
        Refit each side's best model, and diagnose the quantum kernel. A fixed test set stays out.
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

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from qverdict import compare
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = compare(X, y, ["qsvm", "logistic"], metric="roc_auc", cv=3, n_jobs=1)
    >>> result.best("quantum").predict_proba(X).shape
    (569, 2)
    """
    execution, backends = Execution(out, n_jobs, timeout, progress), resolve_all(backend)
    task = task or implied_task(models, metric)
    problem = make_problem(
        X,
        y,
        groups,
        keep,
        task,
        positive=positive,
        time=time,
        group_pattern=group_pattern,
        split_copies=split_copies,
        own_split=cv is not None,
    )
    seed = draw_seed(None) if random_state is None else random_state
    settings = Settings(metric_for(problem.task, metric), folds, repeats, margin, seed)
    contenders = lineup(models, BY_TASK[problem.task], backends, width=Width.of(problem))
    plan = Plan(problem, contenders, settings, cv)
    device = backends[0] if backends[0].is_device else None
    with start_runner(execution, [plan], Job(problem.digest, problem.files)) as runner:
        judged = run_plans([plan], runner, device=device)[plan]
        summary = judged.summary
        if refit:
            summary = with_finals(summary, plan, judged.simulated, runner)
        return publish(runner.store, summary, Comparison)


def resolve_all(backend: Backends) -> list[Backend]:
    specs = backend.split(",") if isinstance(backend, str) else backend
    found = [resolve(spec) for spec in (specs if isinstance(specs, Sequence) else [specs])]
    if not found or (len(found) > 1 and any(b.is_device for b in found)):
        raise InputError("Give one or more simulated back ends, or one device on its own.")
    return found
