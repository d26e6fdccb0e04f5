"""`compare`: a study of one table."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qverdict.backends import Backend, resolve
from qverdict.comparison.lineup import Models, lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import make_problem
from qverdict.comparison.result import Comparison
from qverdict.comparison.settings import Settings
from qverdict.study.runner import Execution, Progress


def compare(
    X: Any,
    y: Any = None,
    models: Models = None,
    *,
    groups: Any = None,
    keep: Sequence[str] = (),
    metric: str = "balanced_accuracy",
    folds: int = 5,
    repeats: int = 3,
    margin: float = 0.02,
    backend: Backend | str | None = None,
    random_state: int | None = 0,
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
        from `read_table` or `load_builtin`, brings its own labels and groups.
    y : array of shape (n_rows,)
        Labels of any type.
    models : list, optional
        Built-in names, scikit-learn estimators, (name, estimator) pairs or `Contender` objects;
        by default, every built-in model. An estimator that holds a quantum part joins the
        quantum side. A `Pipeline` is given the columns as they are; any other estimator gets them
        filled, encoded and scaled.
    groups : array of shape (n_rows,), optional
        Rows of one group, such as one patient's, stay on one side of every split.
    keep : list of str
        Columns to use although they look like identifiers.
    metric : {"balanced_accuracy", "accuracy", "f1_macro"}
    folds, repeats : int
        The outer cross-validation.
    margin : float
        The sides are equivalent if the whole interval of their difference lies within this.
    backend : Backend or str, optional
        Where the built-in quantum models run.
    random_state : int or None
        Seeds the folds and the models. None draws a seed, which the result records.
    n_jobs : int, optional
        Worker processes; by default one per core. With 1 and ``timeout=None``, none is started.
    timeout : float or None
        Seconds that one model may take on one fold before it is stopped and left out.
    out : path, optional
        A folder in which to keep the trials and the summary. Running again resumes.
    progress : callable, optional
        Called with the counts of trials (done, total, resumed) whenever one finishes.

    Returns
    -------
    Comparison
    """
    seed = int(np.random.default_rng().integers(2**31)) if random_state is None else random_state
    settings = Settings(metric, folds, repeats, margin, seed)
    execution = Execution(out, n_jobs, timeout, progress)
    contenders = lineup(models, metric, resolve(backend))
    plan = Plan(make_problem(X, y, groups, keep), contenders, settings)
    trials = plan.trials()
    with execution.start(task_bytes=8 * len(plan.splits[0].train) ** 2) as runner:
        failures = runner.run(trials)
        result = plan.result(runner.store.records, failures)
        runner.store.write_summary(result.to_dict())
    return result
