"""Record how a training table was written, and read the numbers of new rows in its units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qverdict.datasets.dataset import Dataset, Notation
from qverdict.datasets.tables.cells import Cell, to_cell
from qverdict.datasets.tables.columns import Column, type_column
from qverdict.datasets.tables.dates import EPOCH, as_days, read_date
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError

Range = tuple[float, float]

_PHRASES = {"": "plain numbers", "%": "per cent", "date": "dates", "boolean": "true and false"}
_UNIX_DAY_ZERO = (pd.Timestamp(0) - EPOCH).days
_TEN_YEARS = 3653


def notation_of(table: Table, data: Dataset) -> Notation:
    """Return how `table` wrote the numeric columns of `data`, which has the same rows.

    The decimal mark and the order of day and month are read off the values that the cells were
    given, so they are the ones that were used, whatever settled them.
    """
    numeric = dict(data.X.select_dtypes(float).items())
    if data.y.dtype.kind in "iuf":
        numeric[data.y.name] = data.y
    units, marks, orders = dict.fromkeys(numeric, ""), {}, {}
    for name in [name for name in numeric if name in table.cells]:
        units[name] = unit_of(table.cells[name], data.written_as.get(name))
        if table.cells[name].dtype == float:
            continue
        values = dict(zip(table.cells[name].tolist(), numeric[name].tolist(), strict=True))
        if units[name] == "date":
            orders[name] = _day_came_first(values)
        else:
            marks[name] = _mark_used(values)
    return Notation(
        tuple(table.missing),
        units,
        _completed(marks, table.decimal),
        _completed(orders, table.day_first),
    )


def unit_of(cells: pd.Series, written_as: str | None) -> str:
    """Return "date", "boolean", "%", a currency sign, or "" for plain numbers."""
    if written_as in ("date", "boolean"):
        return written_as
    if cells.dtype == float:
        return ""
    signed = (c for c in cells.tolist() if isinstance(c, str) and c.strip("0123456789.,+-eE "))
    return next((number.unit for number in map(read_number, signed) if number and number.unit), "")


def _mark_used(values: dict[Cell, float]) -> str | None:
    for cell, value in values.items():
        marked = isinstance(cell, str) and ("." in cell or "," in cell) and not np.isnan(value)
        if marked and (number := read_number(cell)) and number.point != number.comma:
            return "." if number.point == value else ","
    return None


def _day_came_first(values: dict[Cell, float]) -> bool | None:
    for cell, days in values.items():
        if (date := read_date(cell)) and date.day_first != date.month_first and not np.isnan(days):
            return date.day_first is not None and (date.day_first - EPOCH).days == days // 1
    return None


def _completed(shown: dict, given: str | bool | None) -> dict:
    """Give the columns that show no convention the user's, or else the one that all others show."""
    if given is None and len(found := set(shown.values()) - {None}) == 1:
        given = found.pop()
    filled = {name: given if value is None else value for name, value in shown.items()}
    return {name: value for name, value in filled.items() if value is not None}


def with_notation(table: Table, notation: Notation) -> Table:
    """Return a new table with the training table's missing words, and its doubt about 1.234."""
    return replace(
        table,
        missing=tuple(dict.fromkeys([*notation.missing, *table.missing])),
        point_is_decimal=table.point_is_decimal and "," not in notation.decimal.values(),
    )


def type_as_trained(table: Table, source: str, name: str, notation: Notation) -> Column:
    """Type the column `source`. What its own table leaves open is settled as for `name`."""
    cells = table.cells[source]
    if cells.dtype == float and table.missing:
        # Without missing words, a column of floats is typed without a look at each cell.
        codes = [number.point for number in map(read_number, table.missing) if number]
        table = table if cells.isin(codes).any() else replace(table, missing=())
    try:
        return type_column(table, source)
    except InputError:
        day_first = notation.day_first.get(name) if table.day_first is None else table.day_first
        decimal = table.decimal or notation.decimal.get(name)
        return type_column(replace(table, decimal=decimal, day_first=day_first), source)


def is_outside(values: np.ndarray, ends: Range | np.ndarray, widths: float = 1.0) -> np.ndarray:
    """Return a mask of the values that lie more than `widths` of a range beyond its ends."""
    low, high = ends
    slack = widths * np.select([high != low, high != 0], [high - low, abs(high)], 1.0)
    return (values < low - slack) | (values > high + slack)


def in_training_unit(
    cells: pd.Series, values: np.ndarray, unit: str, trained: str, ends: Range
) -> tuple[np.ndarray, str | None]:
    """Return `values`, which are in `unit`, in the unit `trained`, and a note if they changed.

    The training range `ends` decides between readings. Raise `InputError` if it cannot.
    """
    filled = ~np.isnan(values)
    if unit == trained or not filled.any():
        return values, None
    readings = _readings(cells[filled], values[filled], unit, trained, ends)
    given, wanted = (_PHRASES.get(each, f"amounts in {each}") for each in (unit, trained))
    if len(readings) != 1:
        example = {"%": ", such as 51%", "date": ", such as 2024-01-31"}.get(trained, "")
        first = to_cell(cells[filled].iloc[0])
        raise InputError(
            f"Column {cells.name!r} has {given}, such as {first!r}, and the model "
            f"was trained on {wanted}. Write the column as in the training table{example}."
        )
    (meaning, found), converted = readings.popitem(), values.copy()
    converted[filled] = found
    if np.array_equal(found, values[filled]):
        return values, None
    return converted, f"Read {cells.name!r} as {meaning}, since the model was trained on {wanted}."


def _readings(
    cells: pd.Series, values: np.ndarray, unit: str, trained: str, ends: Range
) -> dict[str, np.ndarray]:
    """Return each way of putting the values in the training unit that the training range allows."""
    match trained, unit:
        case "date", "":
            low, high = ends[0] - _TEN_YEARS, ends[1] + _TEN_YEARS
            return {
                meaning: days
                for meaning, days in _as_dates(values).items()
                if ((low <= days) & (days <= high)).all()
            }
        case "%", "":
            # A typed 1 is more often 1% than 100%, but a typed 0.5 is more often a half.
            typed = not any(isinstance(cell, float) for cell in cells) and not (values % 1).any()
            return _per_cent({"fractions": values, "per cent": values / 100}, ends, typed)
        case "", "%":
            readings = {"numbers without the % sign": (values * 100).round(12), "fractions": values}
            return _per_cent(readings, ends, doubtful=max(map(abs, ends)) < 10)
        case "boolean", "":
            same = bool(np.isin(values, (0, 1)).all())
        case "", "boolean":
            same = set(ends) <= {0, 1}
        case "", "date":
            same = not is_outside(values, ends).all()
        case _:
            same = "" in (trained, unit)  # An amount may be written without its currency.
    return {"the same numbers": values} if same else {}


def _as_dates(numbers: np.ndarray) -> dict[str, np.ndarray]:
    """Return the days that numbers stand for, under each convention. NaN marks an invalid date."""
    digits = pd.Series([f"{number:.15g}" for number in numbers])
    compact = pd.to_datetime(digits.where(digits.str.len() == 8), format="%Y%m%d", errors="coerce")
    return {
        "a spreadsheet's day numbers": numbers,
        "dates of the form YYYYMMDD": as_days(compact).to_numpy(),
        "Unix seconds": numbers / 86_400 + _UNIX_DAY_ZERO,
        "Unix milliseconds": numbers / 86_400_000 + _UNIX_DAY_ZERO,
    }


def _per_cent(
    readings: dict[str, np.ndarray], ends: Range, doubtful: bool
) -> dict[str, np.ndarray]:
    """Return the possible ones of two readings, of which the first is 100 times the second.

    Where both lie in the training range, the second would crowd into a hundredth of it. So the
    first is taken, unless the caller finds that `doubtful`.
    """
    (first, large), (second, small) = readings.items()
    if is_outside(large, ends).any():
        # One stray value does not put the whole column in another unit.
        mostly = is_outside(large[large != 0], ends, 0).mean() > 0.5
        return {second: small} if mostly and not is_outside(small, ends).any() else {}
    doubtful = doubtful or bool(is_outside(large, ends, 0.1).all())
    if doubtful and large.any() and not is_outside(small, ends, 0.1).any():
        return readings
    return {first: large}
