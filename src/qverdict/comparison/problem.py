"""A table and its target, checked and in the one form that every model is given."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qverdict.arrays import as_pandas
from qverdict.comparison.inputs import as_dataset, column_of, moments
from qverdict.comparison.target import positive_class, read_target
from qverdict.datasets import Dataset
from qverdict.datasets.dataset import Notation
from qverdict.datasets.tables import Table
from qverdict.datasets.tables.notation import notation_of
from qverdict.errors import InputError, TooLargeError, option
from qverdict.estimators.given import Given
from qverdict.execution.keys import content_key
from qverdict.files import file_hashes
from qverdict.leakage.copies import find_copies
from qverdict.leakage.label import restates_target
from qverdict.leakage.neighbours import Order, order_in
from qverdict.leakage.subjects import find_subjects, given_groups
from qverdict.limits import MAX_CELLS, MAX_COLUMNS
from qverdict.metrics import Metric, Scorer
from qverdict.preprocessing.table_encoder import encoded_width
from qverdict.records.findings import Remark
from qverdict.records.leakage import Leak, Leakage, Safeguard
from qverdict.resampling import Rows
from qverdict.stats.sampling import quantile_strata


@dataclass(frozen=True)
class Problem:
    X: pd.DataFrame
    """Columns are float64 or category; a missing cell is NaN. The index is the user's."""
    y: np.ndarray
    """Each row's position in `classes`; in a regression, its target."""
    classes: tuple[Any, ...]
    """The labels, or none in a regression."""
    target: str
    name: str = "X"
    notes: tuple[str, ...] = ()
    """The table reader's notes."""
    guesses: tuple[Remark, ...] = ()
    """What was assumed about the target."""
    positive: int = 1
    """Of two classes, the one that is looked for."""
    groups: np.ndarray | None = None
    """Each row's group, as a number."""
    groups_given: bool = False
    """Whether the user gave the groups, as opposed to their being found in an identifier."""
    copies: np.ndarray | None = None
    """A number that copies of a row share."""
    time: np.ndarray | None = None
    """Each row's moment, counted from 0."""
    test_fold: pd.Series | None = None
    """The fold that tests each row, as in `Dataset`."""
    safeguards: tuple[Safeguard, ...] = ()
    """What was done, unasked, to keep a row from helping to predict itself."""
    looked_for: tuple[Leak, ...] = ()
    files: tuple[Path, ...] = ()
    written_as: Mapping[str, str] = field(default_factory=dict)
    notation: Notation = field(default_factory=Notation)
    given: Given | None = None

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @cached_property
    def strata(self) -> np.ndarray:
        return self.y if self.classes else quantile_strata(self.y)

    @cached_property
    def digest(self) -> str:
        """A hash of every value, label and group."""
        content = hashlib.sha256(repr((list(self.X.columns), self.classes)).encode())
        content.update(pd.util.hash_pandas_object(self.X, index=False).to_numpy().tobytes())
        for codes in (self.y, self.groups):
            content.update(b"none" if codes is None else codes.astype("<f8").tobytes())
        return content.hexdigest()

    @cached_property
    def form_key(self) -> str:
        """A hash of what a user's own estimator can see beside the values: the index and dtypes."""
        index = pd.util.hash_pandas_object(self.X.index).to_numpy()
        return content_key(index, self.given)

    @cached_property
    def file_hashes(self) -> dict[str, str]:
        return file_hashes(self.files)

    @property
    def n_encoded(self) -> int:
        """The number of columns after text columns are encoded as numbers."""
        return encoded_width(self.X, len(self.classes) if len(self.classes) > 2 else 1)

    @property
    def rows(self) -> Rows:
        structure = self.groups, self.groups_given, self.copies, self.time
        return Rows(self.strata, self.classes, self.target, *structure)

    @property
    def leakage(self) -> Leakage:
        by_time = self.time is not None
        return Leakage(list(self.looked_for), list(self.safeguards), self.groups_given, by_time)

    def scorer(self, metric: Metric) -> Scorer:
        return Scorer(metric, len(self.classes), self.positive)

    def safeguarded(self, *remarks: Safeguard, **changes: Any) -> "Problem":
        return replace(self, safeguards=(*self.safeguards, *remarks), **changes)


def make_problem(
    X: Any,
    y: Any = None,
    groups: Any = None,
    keep: Sequence[str] = (),
    task: str | None = None,
    *,
    positive: Any = None,
    time: Any = None,
    group_pattern: str | None = None,
    split_copies: bool = False,
    own_split: bool = False,
) -> Problem:
    """Build the problem from `compare`'s arguments. `own_split` says that `cv` was given."""
    data = as_dataset(X, y, groups, time, keep)
    codes, classes, about_task = read_target(data.y, task)
    code, about_positive = positive_class(codes, classes, positive)
    width = encoded_width(data.X, len(classes) if len(classes) > 2 else 1)
    if width > (most := min(MAX_COLUMNS, MAX_CELLS // len(codes))):
        raise TooLargeError(
            f"With a column for each category the table would have {width:,} columns, and the "
            f"limit for its rows is {most:,}. Drop some of the text columns."
        )
    problem = Problem(
        X=data.X.reset_index(drop=True),
        y=codes,
        classes=classes,
        target=str(data.y.name),
        name=data.name,
        notes=tuple(data.notes),
        guesses=(*about_task, *about_positive),
        positive=code,
        test_fold=data.test_fold,
        files=data.files,
        written_as=data.written_as,
        notation=_notation(X, data),
    )
    problem = _without_restated_target(problem, data.kept)
    own_split = own_split or data.test_fold is not None
    leaks: dict[Leak, bool] = {
        "copies": not split_copies,
        "target": True,
        "identifiers": data.groups is None and data.identifiers is not None,
        "dates": data.time is None and data.dates is not None and not own_split,
    }
    problem = replace(problem, looked_for=tuple(name for name in leaks if leaks[name]))
    problem = _with_groups(problem, data, group_pattern, own_split)
    problem = _with_time(problem, data, own_split)
    problem = problem if split_copies else _with_copies(problem)
    table, target = (X.X, X.y) if isinstance(X, Dataset) else (as_pandas(X), as_pandas(y))
    given = Given.of(table, target, problem.X, classes)
    index = data.X.index if isinstance(table, pd.DataFrame) else problem.X.index
    return replace(problem, X=problem.X.set_axis(index), given=given)


def _notation(X: Any, data: Dataset) -> Notation:
    """Return how `X` writes its numbers. A DataFrame may hold them as text or as dates."""
    if isinstance(X, Dataset):
        return data.notation
    frame = as_pandas(X) if isinstance(as_pandas(X), pd.DataFrame) else pd.DataFrame()
    written = frame.loc[:, [dtype.kind not in "iuf" for dtype in frame.dtypes]]
    return notation_of(Table.from_frame(written), data)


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
    found, notes = find_subjects(data.identifiers, problem.strata, len(problem.classes), own_split)
    remarks = [Safeguard("repeated identifier", text=note) for note in notes]
    return problem.safeguarded(*remarks, groups=found)


def _with_time(problem: Problem, data: Dataset, own_split: bool) -> Problem:
    if data.time is not None:
        return replace(problem, time=moments(column_of(data.time, "time", len(problem.y))))
    if data.dates is None or own_split:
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


def _with_copies(problem: Problem) -> Problem:
    if (copies := find_copies(problem.X, problem.y)) is None:
        return problem
    remark = Safeguard("copies", count=len(copies) - len(set(copies)), total=len(copies))
    return problem.safeguarded(remark, copies=copies)
