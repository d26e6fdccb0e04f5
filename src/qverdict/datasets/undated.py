"""Series without dates: their positions, and the signs that a table does have dates or many series.

A table is only taken in the order of its rows if no column could say otherwise.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from qverdict.datasets.tables import Table
from qverdict.datasets.tables.calendar import read_dates, read_period
from qverdict.datasets.tables.cells import fold, spell
from qverdict.datasets.tables.columns import type_column
from qverdict.datasets.tables.remedies import as_filter
from qverdict.datasets.timeline import MAX_MISSING_SHARE, step_numbers
from qverdict.errors import InputError, option

FEWEST_VALUES = 30

_SAMPLE = 200
_UNIX_TIME = 1e8
_LIKE_A_DATE = re.compile(r"\d[-/.: ]+\d|\d{4}|\d\W*[^\W\d]{3,}\W*\d\d|^[^\W\d]{3,}\W+\d\d$")


def read_times(table: Table, name: str) -> pd.Series:
    """Return a column as dates, or else as positions if it holds evenly spaced numbers."""
    try:
        return read_dates(table, name)
    except InputError:
        numbers = numbers_in(table, name)
        if numbers is None or numbers.isna().any() or not _is_even(np.unique(numbers)):
            raise
        # Years with one typing error are no positions.
        if _share_of_dates(table.cells[name], len(numbers)) > 0.9 and numbers.min() > 1_500:
            raise
        return numbers


def row_positions(table: Table, first: int) -> pd.Series:
    """Count the rows from `first`. In a file of one column, an empty line is a missing value."""
    rows = table.cells.index
    if table.cells.shape[1] == 1 and 0 < len(table.skipped_rows) < MAX_MISSING_SHARE * len(rows):
        return pd.Series(rows - rows[0] + first, rows)
    return pd.Series(np.arange(len(rows)) + first, rows)


def numbers_in(table: Table, name: str) -> pd.Series | None:
    """Return a column's numbers, or None if it holds anything else."""
    try:
        column = type_column(table, name)
    except InputError:
        return None
    return column.values if column.values.dtype == float else None


def is_row_count(numbers: pd.Series) -> bool:
    """Return True for 0, 1, 2 and so on, or for 1, 2, 3, as pandas and R save beside the rows."""
    return numbers.min() in (0, 1) and bool((np.diff(numbers) == 1).all())


def looks_like_dates(cells: pd.Series | pd.Index) -> bool:
    """Return True if some texts are dates, or have the form of a date that could not be read."""
    texts = [cell for cell in map(spell, cells[:_SAMPLE]) if cell]
    found = sum(bool(read_period(text) or _LIKE_A_DATE.search(text)) for text in texts)
    return 4 * found > len(texts)


def check_undated(table: Table, used: Collection[str], guessed: Collection[str]) -> None:
    """Raise `InputError` if a column besides the `used` ones may hold dates, or name series.

    The `guessed` columns are used, but the user did not name them, so they are checked too.
    """
    in_order = f"or give {option('date', False)} to take the rows as one series, in their order"
    others = [name for name in table.cells if name in guessed or name not in used]
    others = [name for name in others if table.cells[name].nunique() > 1]
    numbers = {name: numbers_in(table, name) for name in others}
    for name in others:
        if _may_be_times(table.cells[name], numbers[name]):
            raise InputError(
                f"Column {name!r} may hold dates or times, such as "
                f"{spell(table.cells[name].iloc[0])!r}. Name the column of dates with "
                f"{option('date', name)}, {in_order}."
            )
    for name in others:
        if _may_name_series(table.cells[name], numbers[name]):
            raise InputError(
                f"Column {name!r} seems to name several series. {several(table, name)}, {in_order}."
            )


def several(table: Table, name: str) -> str:
    """Return the advice for a table in which the column `name` tells several series apart."""
    first = spell(table.cells[name].iloc[0])
    return (
        f"Forecast all of them with {option('series', name)}, or one with {as_filter(name, first)}"
    )


def _may_be_times(cells: pd.Series, numbers: pd.Series | None) -> bool:
    if numbers is None:
        labels = cells.drop_duplicates()
        is_month = len(labels) == 12 and fold(labels.iloc[0]) == fold(cells.iloc[12 % len(cells)])
        return len(labels) >= FEWEST_VALUES or is_month or looks_like_dates(labels)
    values, changes = np.unique(numbers.dropna()), np.diff(numbers.dropna())
    if len(values) < 2:
        return False
    is_sorted = (changes >= 0).all() or (changes <= 0).all()
    if is_sorted and (values[0] > _UNIX_TIME or _share_of_dates(cells, _SAMPLE) > 0.9):
        return True
    # A count of the rows that is out of order, or starts again.
    counts = numbers.value_counts()
    is_count = len(values) >= FEWEST_VALUES and counts.max() <= counts.median() and _is_even(values)
    return is_count and not (changes > 0).all()


def _may_name_series(cells: pd.Series, numbers: pd.Series | None) -> bool:
    """Return True for a few labels that each fill one long block, or that come in turn."""
    codes, labels = pd.factorize(cells)
    if len(cells) < FEWEST_VALUES * len(labels):
        return False
    in_blocks = np.count_nonzero(np.diff(codes)) == len(labels) - 1
    in_turn = np.array_equal(codes[len(labels) :], codes[: -len(labels)])
    return numbers is None or in_blocks or in_turn


def _share_of_dates(cells: pd.Series, most: int) -> float:
    distinct = cells.dropna().drop_duplicates()[:most]
    return float(np.mean([read_period(cell) is not None for cell in distinct]))


def _is_even(positions: np.ndarray) -> bool:
    steps = step_numbers(positions)
    return steps is not None and len(steps) >= (1 - MAX_MISSING_SHARE) * (steps[-1] + 1)
