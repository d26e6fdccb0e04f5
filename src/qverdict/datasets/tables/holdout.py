"""Read the columns that define a split: which rows are for testing, and when each was recorded."""

import re

import pandas as pd

from qverdict.datasets.tables.calendar import read_dates
from qverdict.datasets.tables.cells import fold, spell
from qverdict.datasets.tables.columns import type_column
from qverdict.datasets.tables.dates import as_days
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.remedies import offering
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError
from qverdict.phrases import counted, listed

_ROLES = {
    "train": r"train(ing)?|trn|tr|learn(ing)?",
    "validation": r"val(id(ation|ate)?)?|dev(elopment)?",
    "test": r"test(ing)?|tst|te|hold ?out|held ?out|eval(uation)?",
}
_TRUTHS = {"0": 0, "false": 0, "no": 0, "n": 0, "1": 1, "true": 1, "yes": 1, "y": 1}


def read_test_folds(table: Table, name: str) -> tuple[pd.Series, list[str]]:
    """Return each row's test fold, or -1 for training only as in `PredefinedSplit`, and notes."""
    cells = table.cells[name].astype(object).fillna("")
    if (cells == "").any():
        blank = listed(cells.index[cells == ""].tolist())
        raise InputError(f"Column {name!r} is empty in {table.unit} {blank}. Write train or test.")
    words = cells.map(fold)
    roles = words.map({word: role_of(word) for word in set(words)})
    notes = []
    if roles.notna().all():
        tested = "test" if (roles == "test").any() else "validation"
        if tested == "test" and (count := int((roles == "validation").sum())):
            notes.append(f"The training set includes the {counted(count, 'validation row')}.")
        folds = (roles == tested) - 1
    elif set(words) <= _TRUTHS.keys():
        meant = set(filter(None, map(role_of, re.findall("[A-Z]?[a-z]+|[A-Z]+", name))))
        if len(meant) != 1:
            raise InputError(
                f"Column {name!r} has {listed(sorted(set(map(spell, cells))))}, which does not say "
                "which rows are for testing. Write train and test, or call the column is_test."
            )
        folds = (words.map(_TRUTHS) == (meant != {"train"})) - 1
    elif words.str.fullmatch(r"-1|\d+").all() and (words.nunique() > 2 or "-1" in set(words)):
        folds = words.astype(int)
    else:
        raise InputError(
            f"{table.locate(name, cells[roles.isna()].iloc[0])}. Write train or test in each row, "
            "or the number of its fold, for three folds or more."
        )
    if folds.nunique() < 2:
        lacking = "test" if folds.iloc[0] < 0 else "training"
        raise InputError(f"Column {name!r} marks no {lacking} rows. Write train or test in each.")
    return folds.reset_index(drop=True).rename(f"by the column {name!r}"), notes


@offering("decimal", "day_first")
def read_times(table: Table, name: str) -> pd.Series:
    """Return numbers that order the rows: a numeric column as it is, or dates as days."""
    cells = table.cells[name]
    if cells.dtype != float and not all(map(read_number, set(cells) - {""})):
        return as_days(read_dates(table, name)).reset_index(drop=True).rename(name)
    times = type_column(table, name).values
    if times.isna().any():
        raise InputError(
            f"The time column {name!r} has no value in {table.unit} "
            f"{listed(times.index[times.isna()].tolist())}. Fill it in, or remove those rows."
        )
    return times.reset_index(drop=True)


def role_of(word: str) -> str | None:
    """Return "train", "validation" or "test" for a word such as trn or hold-out, or else None."""
    plain = re.sub(r"[\W_]+", " ", word.lower()).removesuffix(" set").strip()
    return next((role for role, form in _ROLES.items() if re.fullmatch(form, plain)), None)
