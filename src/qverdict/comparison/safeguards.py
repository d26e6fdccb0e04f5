"""Look for each leak in a problem, and close those that are found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qverdict.comparison.inputs import column_of, moments
from qverdict.comparison.problem import Problem
from qverdict.datasets import Dataset
from qverdict.errors import InputError, option
from qverdict.leakage.copies import find_copies, merged
from qverdict.leakage.formula import formula_columns
from qverdict.leakage.geometry import FEWEST_ROWS, Cells
from qverdict.leakage.interpolation import can_show_interpolation, find_interpolated
from qverdict.leakage.label import restates_target
from qverdict.leakage.neighbours import Order, order_in
from qverdict.leakage.order import reach_of_neighbours
from qverdict.leakage.series_copies import Overlaps
from qverdict.leakage.subjects import find_subjects, given_groups, without_row_numbers
from qverdict.records.leakage import Leak, Safeguard
from qverdict.stats.wild import tamed

_NAMED_CELLS = 5


def with_safeguards(
    problem: Problem, data: Dataset, group_pattern: str | None, split_copies: bool, own_split: bool
) -> Problem:
    """Return `problem` with its leaks closed, and a record of which were looked for."""
    if "target" in problem.kind.leaks:
        problem = _without_restated_target(problem, data.kept)
    problem = _with_groups(problem, data, group_pattern, own_split)
    problem = _with_time(problem, data, own_split)
    cells, y, n_classes = Cells(problem.X), problem.y, len(problem.classes)
    large = len(y) >= FEWEST_ROWS
    possible: dict[Leak, bool] = {
        "copies": True,
        "near-copies": large and len(cells.names) > 0,
        "interpolation": can_show_interpolation(cells),
        "target": True,
        "formula": large,
        "identifiers": data.groups is None and data.identifiers is not None,
        "dates": data.time is None and data.dates is not None and not own_split,
        "order": large and problem.time is None and problem.groups is None,
    }
    possible = {leak: possible[leak] and leak in problem.kind.leaks for leak in possible}
    # A subject's rows are often near-copies or neighbours, and must not be grouped as those.
    off: dict[Leak, bool] = {
        "copies": split_copies,
        "near-copies": split_copies or data.ungrouped,
        "interpolation": split_copies,
        "identifiers": data.ungrouped,
        "dates": data.unordered,
        "order": data.unordered or data.ungrouped,
    }
    looks = {leak: possible[leak] and not off.get(leak) for leak in possible}
    problem = replace(
        problem,
        looked_for=tuple(leak for leak in looks if looks[leak]),
        switched_off=tuple(leak for leak in off if off[leak]),
    )
    used = np.arange(len(y))
    if looks["interpolation"] and (made := find_interpolated(cells, y, n_classes)) is not None:
        found = Safeguard("interpolated", count=int(made.sum()), total=len(y))
        problem, used = problem.safeguarded(found, left_out=made), used[~made]
        cells, y = Cells(problem.X.iloc[used]), y[used]
    # Copies that the user wants split are still found, so as not to be taken for alike neighbours.
    near_too = possible["near-copies"] and not data.ungrouped
    windows, near = Overlaps(), None
    if near_too or looks["order"]:
        windows = problem.kind.overlaps(cells, y, n_classes)
    if near_too:
        near = merged(windows.families, problem.kind.near_copies(cells, y, n_classes))
    grouped = _with_copies(problem, cells, used, near)
    problem = problem if split_copies else grouped
    copies = None if grouped.copies is None else grouped.copies[used]
    if looks["order"] and windows.places is not None:
        found = Safeguard("windows in own split" if own_split else "windows", count=windows.reach)
        problem = problem.safeguarded(found, reach=windows.reach, places=windows.places)
    elif looks["order"] and (reach := reach_of_neighbours(cells, y, n_classes, copies)):
        found = Safeguard("row order in own split" if own_split else "row order", count=reach)
        problem = problem.safeguarded(found, reach=reach)
    if looks["formula"] and set(names := formula_columns(cells, y, n_classes)) - set(data.kept):
        problem = problem.safeguarded(Safeguard("formula", names, count=n_classes))
    return problem if data.form else _with_wild_cells_tamed(problem, data)


def _without_restated_target(problem: Problem, kept: Sequence[str]) -> Problem:
    X, n_classes = problem.X, len(problem.classes)
    names = [n for n in X if n not in kept and restates_target(X[n], problem.y, n_classes)]
    # Where nothing else is left, the table is a function to be learnt, and hides nothing.
    if len(names) in (0, X.shape[1]):
        return problem
    return problem.safeguarded(Safeguard("target leakage", names), X=X.drop(columns=names))


def _with_groups(problem: Problem, data: Dataset, pattern: str | None, own_split: bool) -> Problem:
    if data.groups is not None:
        groups = given_groups(column_of(data.groups, "groups", len(problem.y)), pattern)
        return replace(problem, groups=groups, groups_given=True)
    if pattern is not None:
        raise InputError(f"{option('group_pattern')} needs {option('groups')} too.")
    if data.identifiers is None:
        return problem
    identifiers = without_row_numbers(data.identifiers, own_split, data.test_fold)
    found, notes = find_subjects(identifiers, problem.strata, len(problem.classes))
    remarks = [Safeguard("repeated identifier", text=note) for note in notes]
    return problem.safeguarded(*remarks, groups=found)


def _with_time(problem: Problem, data: Dataset, own_split: bool) -> Problem:
    if data.time is not None:
        return replace(problem, time=moments(column_of(data.time, "time", len(problem.y))))
    if data.dates is None or own_split or data.form:
        return problem
    for name, dates in data.dates.items():
        time = moments(dates.fillna(dates.min()))
        rest = problem.X.drop(columns=name, errors="ignore")
        order = order_in(time, rest, problem.y, len(problem.classes))
        X = problem.X if name in data.kept or rest.empty else rest
        if order is Order.DEPENDENT:
            return problem.safeguarded(Safeguard("time order", [name]), time=time, X=X)
        if order is Order.SORTED and X.shape != problem.X.shape:
            problem = problem.safeguarded(Safeguard("sorted by target", [name]), X=X)
    return problem


def _with_copies(
    problem: Problem, cells: Cells, used: np.ndarray, near: np.ndarray | None
) -> Problem:
    """Group the copies, and the `near` copies, among the rows `used`, whose values are `cells`."""
    y, n_classes = problem.y[used], len(problem.classes)
    if (exact := find_copies(cells.X, y, n_classes)) is not None:
        count = len(used) - len(set(exact))
        problem = problem.safeguarded(Safeguard("copies", count=count, total=len(used)))
    if near is not None:
        count = len(set(range(len(y)) if exact is None else exact)) - len(set(near))
        problem = problem.safeguarded(Safeguard("near-copies", count=count, total=len(used)))
    if (codes := merged(exact, near)) is None:
        return problem
    copies = len(used) + np.arange(len(problem.y))
    copies[used] = codes
    return replace(problem, copies=copies)


def _with_wild_cells_tamed(problem: Problem, data: Dataset) -> Problem:
    """Move each wild cell to the edge of its column, for every model alike.

    One such cell ruins a column's scale in training, and a linear model's error in a test. A cell
    stays if its row's continuous target is extreme too, since the value is then probably real.
    """
    numbers = problem.X.select_dtypes(float).drop(columns=list(data.kept), errors="ignore")
    moved = tamed(values := numbers.to_numpy())
    if not problem.classes and (wild := ((moved != values) & ~np.isnan(values)).any(axis=1)).any():
        others = problem.y[~wild] if not wild.all() else problem.y
        real = wild & ((problem.y < others.min()) | (problem.y > others.max()))
        moved = np.where(real[:, None], values, moved)
    if not len(places := np.argwhere((moved != values) & ~np.isnan(values))):
        return problem
    rows, columns = places[:_NAMED_CELLS].T
    found = Safeguard(
        "wild cells",
        numbers.columns[columns].tolist(),
        count=len(places),
        rows=["" if data.files else str(label) for label in data.X.index[rows].tolist()],
        values=values[rows, columns].tolist(),
    )
    X = problem.X.copy()
    X[numbers.columns] = moved
    return problem.safeguarded(found, X=X)
