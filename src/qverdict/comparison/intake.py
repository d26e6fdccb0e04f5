"""Turn the arguments of `compare` into a `Problem`, with its leaks closed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from qverdict.arrays import as_pandas
from qverdict.comparison.inputs import as_dataset
from qverdict.comparison.problem import Problem
from qverdict.comparison.safeguards import with_safeguards
from qverdict.comparison.target import anomaly_class, positive_class, read_target
from qverdict.datasets import Dataset
from qverdict.datasets.dataset import Notation
from qverdict.datasets.tables import Table
from qverdict.datasets.tables.notation import notation_of
from qverdict.errors import InputError, TooLargeError, option
from qverdict.estimators.given import Given
from qverdict.kinds import kind_for
from qverdict.limits import MAX_CELLS, MAX_COLUMNS
from qverdict.preprocessing.table_encoder import encoded_width
from qverdict.records.account import DataAccount


def make_problem(
    X: Any,
    y: Any = None,
    groups: Any = None,
    keep: Sequence[str] = (),
    task: str | None = None,
    *,
    kind: str | None = None,
    state_copies: int | None = None,
    positive: Any = None,
    time: Any = None,
    group_pattern: str | None = None,
    split_copies: bool = False,
    own_split: bool = False,
) -> Problem:
    """Build the problem from `compare`'s arguments. `own_split` says that `cv` chooses the rows."""
    data = as_dataset(X, y, groups, time, keep, kind)
    codes, classes, about_task = read_target(data.y, task)
    if (one_class := task == "anomaly") and data.form and data.form.kind == "states":
        raise InputError(f"{option('task', task)} does not take quantum states. Leave it out.")
    code, about_positive = (anomaly_class if one_class else positive_class)(
        codes, classes, positive
    )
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
        one_class=one_class,
        test_fold=data.test_fold,
        files=data.files,
        written_as=data.written_as,
        notation=_notation(X, data),
        kind=kind_for(data.form, state_copies),
    )
    own_split = own_split or data.test_fold is not None
    problem = with_safeguards(problem, data, group_pattern, split_copies, own_split)
    table, target = (X.X, X.y) if isinstance(X, Dataset) else (as_pandas(X), as_pandas(y))
    given = Given.of(data.form or table, target, problem.X, classes)
    index = data.X.index if isinstance(table, pd.DataFrame) else problem.X.index
    named = [_name_of(column) for column in (data.groups, data.time)]
    unused = [name for name in (*data.unused, *given.left_out) if name not in named]
    account = DataAccount(named[0], named[1], unused, data.n_unlabelled)
    return replace(problem, X=problem.X.set_axis(index), given=given, account=account)


def _name_of(column: pd.Series | None) -> str | None:
    return None if column is None or column.name is None else str(column.name)


def _notation(X: Any, data: Dataset) -> Notation:
    """Return how `X` writes its numbers. A DataFrame may hold them as text or as dates."""
    if isinstance(X, Dataset) or data.form:
        return data.notation
    frame = as_pandas(X) if isinstance(as_pandas(X), pd.DataFrame) else pd.DataFrame()
    written = frame.loc[:, [dtype.kind not in "iuf" for dtype in frame.dtypes]]
    return notation_of(Table.from_frame(written), data)
