"""Check `Precomputed` results against the table, and turn them into contenders."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from qverdict.arrays import aligned, as_pandas
from qverdict.comparison.given_predictions import check_predictions, read_predictions
from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem
from qverdict.datasets.tables.matrices import read_matrix
from qverdict.errors import InputError, TooLargeError, option
from qverdict.limits import KERNEL_ROWS
from qverdict.models.contender import Contender, Elsewhere
from qverdict.models.precomputed import GivenKernel, KernelLookup, Precomputed
from qverdict.models.registry import rbf_for
from qverdict.preprocessing.scaling import Scaler, as_outputs
from qverdict.preprocessing.table_encoder import TableEncoder
from qverdict.stats.kernels import squared_distances
from qverdict.stats.row_order import follows_rows
from qverdict.stats.sampling import evenly_spaced
from qverdict.tuning.kernels import KernelSearch

_PROBE_ROWS = 400


def with_precomputed(models: Any, problem: Problem) -> Any:
    """Return `compare`'s `models`, with a contender in place of each `Precomputed`."""
    models = [models] if isinstance(models, Precomputed) else models
    if isinstance(models, str) or not isinstance(models, Sequence):
        return models
    return [contender_of(m, problem) if isinstance(m, Precomputed) else m for m in models]


def contender_of(given: Precomputed, problem: Problem) -> Contender:
    what = f"The {given.kind} of '{given.name}'"
    if problem.one_class and given.kind == "kernel":
        raise InputError(
            f"{option('task', 'anomaly')} takes features or predictions from elsewhere, but no "
            "kernel. Give the scores of your one-class SVM as predictions."
        )
    frame, svm = _frame_of(given, problem, what), clone(rbf_for(problem.task).estimator)
    files = (Path(given.given),) if given.is_file else ()
    if given.kind == "predictions":
        found = read_predictions(frame, problem, what)
        known = ~frame.isna().any(axis=1).to_numpy()
        outputs = (
            as_outputs(found.labels[known]) if found.scores is None else found.scores[known, None]
        )
        in_order = follows_rows(outputs, as_outputs(problem.y[known]))
        elsewhere = Elsewhere(given.kind, None, found, known, in_order, files)
        return Contender(given.name, svm, given.family, elsewhere=elsewhere)
    try:
        values = frame.to_numpy(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers only: {error}.") from error
    rows = evenly_spaced(len(values), _PROBE_ROWS)
    if given.kind == "features":
        if not np.isfinite(values).all():
            row = np.flatnonzero(~np.isfinite(values).all(axis=1))[0]
            raise InputError(f"{what} have a missing or infinite value in row {row + 1}.")
        scaled = Scaler().fit_transform(values[rows])
        in_order = _is_in_order(-squared_distances(scaled, scaled), rows, problem)
        elsewhere = Elsewhere(given.kind, values, in_order=in_order, files=files)
        return Contender(given.name, svm, given.family, elsewhere=elsewhere)
    matrix = _symmetric(values, what)
    in_order = _is_in_order(matrix[np.ix_(rows, rows)], rows, problem)
    numbers = np.arange(len(matrix), dtype=float)[:, None]
    elsewhere = Elsewhere(
        given.kind, numbers, known=np.isfinite(matrix), in_order=in_order, files=files
    )
    svm.set_params(kernel=KernelLookup(matrix))
    search = KernelSearch(GivenKernel)
    return Contender(given.name, svm, given.family, search, (None,), False, elsewhere=elsewhere)


def check_splits(plan: Plan) -> None:
    """Raise `InputError` if the plan's splits do not suit some values from elsewhere."""
    for model in plan.contenders:
        if model.elsewhere is None or (known := model.elsewhere.known) is None:
            continue
        if model.elsewhere.predictions:
            check_predictions(plan, model.name, model.elsewhere.predictions, known)
        elif plan.settings.preprocess or plan.settings.components:
            raise InputError(
                f"The kernel of '{model.name}' is fixed, so selecting or transforming columns "
                "would restrict only the other models. Leave that out, and give the table that "
                "the kernel was computed from."
            )
        elif not all(known[np.ix_(np.r_[s.train, s.test], s.train)].all() for s in plan.splits):
            raise InputError(
                f"The kernel of '{model.name}' lacks entries that a split needs: those between its "
                "training rows and all its rows. Give the split that the kernel was measured for, "
                f"with {option('cv')}."
            )


def _frame_of(given: Precomputed, problem: Problem, what: str) -> pd.DataFrame:
    n_rows, values = len(problem.y), given.given
    if given.kind == "kernel" and n_rows > KERNEL_ROWS:
        raise TooLargeError(f"A precomputed kernel can have {KERNEL_ROWS:,} rows. Give features.")
    if given.is_file:
        values = read_matrix(values, n_rows, is_square=given.kind == "kernel")
    elif np.ndim(values) in (1, 2) and len(values := as_pandas(values)) == n_rows:
        own = getattr(values, "index", None)
        if given.kind == "kernel" and isinstance(values, pd.DataFrame) and values.index.is_unique:
            values = values[values.index] if set(values.index) == set(values.columns) else values
        values = aligned(values, given.kind, problem.X.index)
        if given.kind == "kernel" and isinstance(own, pd.Index) and values.shape[1:] == (n_rows,):
            values = values.iloc[:, own.get_indexer(values.index)] if own.is_unique else values
    wanted = (n_rows, n_rows) if given.kind == "kernel" else (n_rows,)
    if np.ndim(values) not in (1, 2) or np.shape(values)[: len(wanted)] != wanted:
        columns = " and a column" if given.kind == "kernel" else ""
        raise InputError(
            f"{what} must have a row{columns} for each of the table's {n_rows:,} rows, training "
            f"and test rows alike, but the shape is {np.shape(values)}. Rows without a label are "
            "not in the table."
        )
    return pd.DataFrame(values).reset_index(drop=True)


def _symmetric(matrix: np.ndarray, what: str) -> np.ndarray:
    """Return the mean of the matrix and its transpose, in units of its mean diagonal entry."""
    matrix = np.where(np.isfinite(matrix), matrix, matrix.T)
    known = np.isfinite(matrix) & ~np.eye(len(matrix), dtype=bool)
    if not known.any() or not np.nanmean(matrix.diagonal()) > matrix[known].mean():
        raise InputError(
            f"{what} is no larger on its diagonal than elsewhere. It must hold similarities, such "
            "as fidelities, and not distances. Its rows and columns must be in the same order."
        )
    matrix = matrix / abs(np.nanmean(matrix.diagonal()))  # since C is searched for values near 1
    upper, lower = (part(np.where(known, matrix, 0)) for part in (np.triu, np.tril))
    if upper.any() != lower.any():  # Only one triangle was written.
        return np.where(np.isfinite(matrix), matrix + (upper + lower).T, np.nan)
    above_own = ((matrix > matrix.diagonal()[:, None]) & known).sum(axis=1) / len(matrix)
    if np.median(above_own) > 0.2 and not np.allclose(upper, lower.T, atol=1e-3):
        raise InputError(
            f"{what} is not symmetric, and most rows are not most like themselves. Put its rows "
            "and its columns in the same order."
        )
    return (matrix + matrix.T) / 2


def _is_in_order(similarity: np.ndarray, rows: np.ndarray, problem: Problem) -> bool:
    """Return True if rows that are alike by `similarity` are alike in features or target too."""
    similarity = np.where(np.isfinite(similarity), similarity, -np.inf)
    np.fill_diagonal(similarity, -np.inf)
    nearest, y = similarity.argmax(axis=1), problem.y[rows]
    X = Scaler().fit_transform(
        TableEncoder(bool(problem.classes)).fit_transform(problem.X.iloc[rows], y)
    )
    return any(follows_rows(each[nearest], each) for each in (X, as_outputs(y)))
