"""Read predictions that were made elsewhere, and check them against the splits and the metric."""

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from qverdict.comparison.plan import Plan
from qverdict.comparison.problem import Problem
from qverdict.datasets.tables.matching import matcher
from qverdict.errors import InputError, option
from qverdict.metrics import Predictions
from qverdict.phrases import listed
from qverdict.resampling import is_own_split

_OVERSHOOT = 0.1
"""Error mitigation can push a probability this far outside 0 to 1."""
_SURELY_BACKWARDS = 1e-3


def read_predictions(frame: pd.DataFrame, problem: Problem, what: str) -> Predictions:
    n_classes, numbers = len(problem.classes), frame.apply(pd.to_numeric, errors="coerce")
    is_numeric = numbers.notna().equals(frame.notna())
    values = numbers.fillna(0).to_numpy(float)
    if frame.shape[1] == n_classes and is_numeric:
        if (values < 0).any() or not np.allclose(numbers.dropna().sum(axis=1), 1, atol=0.02):
            raise InputError(f"{what} have a column for each class, so each row must sum to 1.")
        names = [*map(matcher(problem.classes), frame.columns)]
        if frame.columns.dtype.kind not in "iu" and set(names) == set(problem.classes):
            values = values[:, [names.index(label) for label in problem.classes]]
        return Predictions(values.argmax(axis=1), None, values)
    if frame.shape[1] > 1 and not is_numeric:
        raise InputError(
            f"{what} have {frame.shape[1]} columns, and not all hold numbers. Leave out any column "
            "of identifiers, and give the rows in the table's order."
        )
    if frame.shape[1] != 1 or not (n_classes or is_numeric):
        expected = (
            f"one column, or {n_classes} of probabilities" if n_classes else "one number a row"
        )
        raise InputError(f"{what} must have {expected}, but the shape is {frame.shape}.")
    values, column = values[:, 0], frame.iloc[:, 0]
    if not n_classes:
        return Predictions(values)
    find, places = matcher(problem.classes), {label: k for k, label in enumerate(problem.classes)}
    codes = column.map({cell: places.get(find(cell)) for cell in column.dropna().unique()})
    if not len(unknown := column[codes.isna() & column.notna()].unique()):
        return Predictions(codes.fillna(0).to_numpy(int))
    if not (n_classes == 2 and is_numeric and (values % 1).any()):
        raise InputError(
            f"{what} hold {listed(unknown)}, and the classes are {listed(problem.classes)}. Write "
            "the predictions as those labels."
        )
    named = find(column.name) if isinstance(column.name, str) else None
    known, of_first = column.notna().to_numpy(), places.get(named) == 0
    by_class = [values[known & (problem.y == code)] for code in (1, 0)]
    is_unclear = named is None and all(map(len, by_class))
    if is_unclear and mannwhitneyu(*by_class, alternative="less").pvalue < _SURELY_BACKWARDS:
        raise InputError(
            f"{what} are higher for {problem.classes[0]!r} than for {problem.classes[1]!r}, so "
            "they seem to be for the first class. Name the column after the class that it is for."
        )
    if values.min() < -_OVERSHOOT or values.max() > 1 + _OVERSHOOT:
        scores = -values if of_first else values
        return Predictions((scores > 0).astype(int), scores)
    values = 1 - values if of_first else values
    chances = np.column_stack([1 - values, values]).clip(0, 1)
    return Predictions((values > 0.5).astype(int), values, chances)


def check_predictions(plan: Plan, name: str, found: Predictions, known: np.ndarray) -> None:
    tested, what, cv = plan.resampling.tested, f"The predictions of '{name}'", plan.cv
    is_unseeded = getattr(cv, "shuffle", True) and getattr(cv, "random_state", 0) is None
    if (plan.problem.test_fold is None and not is_own_split(cv)) or is_unseeded:
        raise InputError(
            f"{what} need the split that made them, so that the classical side trains on the same "
            f"rows. Give that split with {option('cv')}. A splitter that shuffles needs its "
            "random_state."
        )
    if len(tested) > len(set(tested)):
        raise InputError(f"{what} have one value a row, and this split tests some rows twice.")
    if not known[tested].all():
        raise InputError(f"{what} are missing for {(~known[tested]).sum():,} of the test rows.")
    metric = plan.settings.metric
    needed = plan.problem.scorer(metric).response
    if needed == "probabilities" and found.probabilities is None:
        raise InputError(f"{what} must be probabilities, since the metric is {metric.name}.")
    if needed == "scores" and found.scores is found.probabilities is None:
        raise InputError(
            f"{what} are labels, and {metric.name} needs probabilities or decision values."
        )
    are_scores = found.scores is not None and found.probabilities is None
    if needed == "labels" and are_scores and not np.ptp(found.labels[tested]):
        raise InputError(
            f"{what} are no probabilities, and as decision values they all have one sign. Give "
            "labels, or probabilities from 0 to 1."
        )
