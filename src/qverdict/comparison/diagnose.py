"""`diagnose`: a small comparison of one quantum kernel, and the explanation that it gives."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array

from qverdict.arrays import aligned, as_pandas, from_one_hot, row_index
from qverdict.backends import Exact, metered
from qverdict.comparison.controls import Controls
from qverdict.comparison.diagnostics import ROWS, explanation, svm_on
from qverdict.comparison.driver import run_plans, start_runner
from qverdict.comparison.inputs import column_of
from qverdict.comparison.intake import make_problem
from qverdict.comparison.lineup import lineup
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings, metric_for
from qverdict.comparison.target import read_target, tidied_labels
from qverdict.datasets import Dataset
from qverdict.errors import InputError
from qverdict.estimators.inspection import describe, tags_of
from qverdict.estimators.open_settings import settings_named
from qverdict.execution.runner import Execution
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.svc import QuantumSVC
from qverdict.models.kernel.svr import QuantumSVR
from qverdict.records.comparison import ModelDiagnosis
from qverdict.report.wording.checks import entanglement_sentences
from qverdict.silence import filters_restored
from qverdict.stats.sampling import Fold, grouped_folds, quantile_strata, stratified_sample

_FOLDS = 5


@dataclass(frozen=True, repr=False, kw_only=True)
class Diagnosis(ModelDiagnosis):
    """Measures of a kernel on a sample of rows. Print it for the sentences.

    Attributes
    ----------
    sentences : list of str
    entanglement : str
        The one of `sentences` that is about entanglement.
    concentration : "identity", "constant" or None
    locality : float
        1 if each row's nearest neighbour looks identical to it, 0 if it looks like any other row.
    alignment, rbf_alignment : float
        Centred, with the targets.
    effective_rank, geometric_difference, rbf_similarity : float
    ridge : float
        The regularisation at which the geometric difference was taken.
    shots : int
        For each entry, to bring its error down to a tenth of the entries' spread.
    score, rbf_score, retuned_score, unentangled_score : float or None
        Held-out scores in `metric`, from five folds of the sample, tuned as in `compare`. The
        last is None if the kernel has no unentangled control.
    gram, rbf_gram : ndarray
        With the rows in order of their targets.
    """

    entanglement: str
    gram: np.ndarray = field(compare=False)
    rbf_gram: np.ndarray = field(compare=False)

    def __repr__(self) -> str:
        return "\n".join(self.sentences)


@filters_restored()
def diagnose(
    X: ArrayLike,
    y: ArrayLike,
    model: Any = None,
    *,
    groups: ArrayLike | None = None,
    task: str | None = None,
    metric: str | None = None,
    random_state: int = 0,
) -> Diagnosis:
    """Explain a quantum kernel on up to 400 rows, with exact values.

    Parameters
    ----------
    X : array of shape (n_rows, n_features)
        The features.
    y : array of shape (n_rows,)
        A Series is aligned with `X` by its index, as in `compare`. So is one of `groups`.
    model : QuantumKernel, QuantumSVC or QuantumSVR, optional
        A kernel takes `X` as given. An estimator brings its own scaling, and is fitted to the
        sample unless it already is. By default, a `QuantumSVC` or `QuantumSVR`.
    groups : array of shape (n_rows,), optional
        Rows of one group stay on one side of every split, as copies of a row do.
    task : "classification" or "regression", optional
        By default the task follows from `y`, as in `compare`.
    metric : str, optional
        As for `compare`.
    random_state : int, default 0
        Seeds the sample and the tuning.

    Returns
    -------
    Diagnosis
        The measures, and `sentences` that explain them. It prints as those.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import diagnose
    >>> X, y = load_iris(return_X_y=True)
    >>> found = diagnose(X, y)
    >>> bool(found.alignment > 0.5), found.sentences[0][:13]
    (True, 'Its alignment')
    """
    problem = _sampled(X, y, groups, task, random_state)
    regression, fitted = not problem.classes, None
    if model is None:
        model = QuantumSVR() if regression else QuantumSVC()
    if not tags_of(model).has_quantum_kernel:
        raise InputError(f"Give a QuantumKernel, or a model that has one, not {model!r}.")
    if isinstance(model, QuantumKernel):
        model = svm_on(model, regression)
    with suppress(NotFittedError, AttributeError):  # an unfitted SVC raises the second
        fitted = describe(model)
    model = clone(model).set_params(**dict.fromkeys(settings_named(model, "backend")))
    settings = Settings(metric_for(problem.task, metric), _FOLDS, repeats=1, seed=random_state)
    contenders = lineup([(type(model).__name__, model)], [], [Exact()], problem.n_encoded)
    plan = Plan(problem, contenders, settings, _small_folds(problem, random_state))
    with metered(alone=True), start_runner(Execution(n_jobs=1, timeout=None), [plan]) as runner:
        judged = run_plans([plan], runner, {"entanglement": partial(Controls, always=True)})[plan]
        if (explaining := explanation(plan, judged.board, runner)) is None:
            raise InputError(f"The kernel has no diagnosis: {judged.board.entries[0].failure}")
        found, gram, rbf_gram = explaining.measure(fitted)
    entanglement = " ".join(
        entanglement_sentences(
            judged.follow_ups["entanglement"], len(plan.splits), judged.board.margin
        )
    )
    found = replace(found, sentences=[*found.sentences, entanglement])
    return Diagnosis(**vars(found), entanglement=entanglement, gram=gram, rbf_gram=rbf_gram)


def _sampled(X: Any, y: Any, groups: Any, task: str | None, seed: int) -> Problem:
    """Return a stratified sample of the rows, with every column, since a circuit may need all."""
    index = row_index(X, y, groups)
    rows = check_array(X, dtype=float, input_name="X")
    y = from_one_hot(aligned(y, "y", index))
    if np.shape(y) != (len(rows),) or len(rows) < 2 * _FOLDS:
        raise InputError(f"Give at least {2 * _FOLDS} rows, and a target for each.")
    table = pd.DataFrame(rows, columns=X.columns if isinstance(X, pd.DataFrame) else None)
    target = tidied_labels(pd.Series(as_pandas(y), name="y").reset_index(drop=True))[0]
    codes, classes, _ = read_target(target, task)
    strata = codes if classes else quantile_strata(codes)
    sample = stratified_sample(strata, ROWS, np.random.default_rng(seed), fewest=_FOLDS)
    if groups is not None:
        groups = column_of(as_pandas(aligned(groups, "groups", index)), "groups", len(rows))
        groups = groups.set_axis(table.index).iloc[sample]
    data = Dataset("X", table.iloc[sample], target.iloc[sample], groups, kept=tuple(table))
    return make_problem(data, task="classification" if classes else "regression")


def _small_folds(problem: Problem, seed: int) -> list[Fold] | None:
    """Return folds for a table with a class too small for a comparison's own, or else None."""
    if not problem.classes or np.bincount(problem.y).min() >= _FOLDS:
        return None
    groups = np.arange(len(problem.y)) if problem.groups is None else problem.groups
    return grouped_folds(problem.y, groups, _FOLDS, np.random.default_rng(seed))
