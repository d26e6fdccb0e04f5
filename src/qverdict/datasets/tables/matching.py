"""Find in a new table the columns that a model was trained on, and type them as they were."""

import re
from dataclasses import replace

import pandas as pd

from qverdict.datasets.tables.cells import fold
from qverdict.datasets.tables.columns import summarise, type_column
from qverdict.datasets.tables.dates import as_days
from qverdict.datasets.tables.phrases import counted, listed
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError

Columns = dict[str, list[str] | None]
"""The categories of each feature by its name, or None for a numeric feature."""


def columns_of(X: pd.DataFrame) -> Columns:
    return {
        str(name): None if column.dtype == float else sorted(set(column.dropna()))
        for name, column in X.items()
    }


def match_columns(table: Table, columns: Columns) -> tuple[pd.DataFrame, list[str]]:
    """Return the features in the model's order, and notes. An unseen category becomes NaN."""
    if table.sparse:
        zeros = [n for n in columns if n not in table.cells and re.fullmatch(r"x\d+", n)]
        cells = table.cells.reindex(columns=[*table.cells, *zeros], fill_value=0.0)
        table = replace(table, cells=cells)
    folded = {fold(name) for name in table.cells}
    if absent := [name for name in columns if fold(name) not in folded]:
        raise InputError(
            f"The model needs {listed(absent, 12)}, which the table lacks. Add or rename "
            f"{'that column' if len(absent) == 1 else 'those'}. It has {listed(table.cells, 20)}."
        )
    features, typed, notes = {}, [], []
    for name, known in columns.items():
        source = table.find(name, "The model's column")
        if f"{source} (2)" in table.cells and f"{name} (2)" not in columns:
            raise InputError(f"The table has two columns called {source!r}. Remove one.")
        column = type_column(table, source, as_text=known is not None)
        values = column.values
        if known is None:
            typed.append(column)
            features[name] = as_numbers(table, source, values).to_numpy()
            if gaps := int(values.isna().sum()):
                notes.append(f"{counted(gaps, 'cell')} of {name!r} had no value.")
            continue
        spellings = {fold(category): category for category in known}
        matched = values.astype(object).map(lambda v, s=spellings: s.get(fold(v)), "ignore")
        features[name] = pd.Categorical(matched, categories=known)
        if unseen := sorted(set(values[values.notna() & matched.isna()])):
            notes.append(f"Taken as none of the known categories of {name!r}: {listed(unseen)}.")
    return pd.DataFrame(features), [*summarise(typed), *notes]


def as_numbers(table: Table, name: str, values: pd.Series) -> pd.Series:
    """Return typed values as floats, with dates as days. Raise `InputError` for text."""
    if values.dtype.kind == "M":
        return as_days(values)
    if values.dtype != float:
        words = values[pd.to_numeric(values.astype(object), errors="coerce").isna()].dropna()
        raise InputError(
            f"Column {name!r} has {words.iloc[0]!r} in {table.unit} {words.index[0]}, where a "
            "number is needed. Correct it, or give it to --missing."
        )
    return values
