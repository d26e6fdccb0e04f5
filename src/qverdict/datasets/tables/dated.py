"""Finding a table's dates: in one column, split over several, or across the header."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from qverdict.datasets.tables.calendar import read_period
from qverdict.datasets.tables.cells import Cell, fold, spell
from qverdict.datasets.tables.remedies import as_filter
from qverdict.datasets.tables.table import Table, name_columns
from qverdict.errors import InputError, option
from qverdict.phrases import counted, listed

_DATE_NAMES = ("date", "datetime", "timestamp", "ds", "time", "period")
_PART_NAMES = ("year", "quarter", "month", "week", "day", "hour")
_COMBINATIONS = (
    ("year", "month", "day", "hour"),
    ("year", "month", "day"),
    ("year", "month"),
    ("year", "week"),
    ("year", "quarter"),
)
_MIN_HEADER_DATES = 10
# R writes X1990, the FAO Y1990, and the World Bank 1990 [YR1990].
_DECORATION = re.compile(r"^[xy](?=\d{4}$)| \[.*\]$", re.IGNORECASE)


def with_date_column(
    table: Table, date: str | None, targets: Collection[str] = ()
) -> tuple[Table, str | None]:
    """Return the table and its date column's name, joining parts such as year and month.

    `date` may name the whole column, or one or more of the parts. Without it, the name is None if
    no column besides the `targets` is named as dates are.
    """
    names = {fold(name): name for name in table.cells if name not in targets}
    whole = [names[word] for word in _DATE_NAMES if word in names]
    parts = next((c for c in _COMBINATIONS if _makes_a_date(table, c, names)), ())
    asked = [fold(word.strip()) for word in str(date or "").split(",")]
    if date is not None and len(asked) == 1:
        date = table.find(date, option("date"))
        asked = [fold(date)]
    if parts and (set(asked) <= set(parts) if date else not whole):
        return _with_joined_date(table, [names[part] for part in parts], parts)
    if date is not None:
        return table, table.find(date, option("date"))
    found = whole or [names[word] for word in _PART_NAMES if word in names]
    if len(found) > 1:
        raise InputError(
            f"Name the column of dates with {option('date')}. {table.describe_columns()}"
        )
    return table, found[0] if found else None


def dates_across(table: Table) -> dict[str, str]:
    """Return {column name: date} if most columns are named for dates, and otherwise {}."""
    bare = {name: _DECORATION.sub("", name) for name in table.cells}
    found = {name: date for name, date in bare.items() if read_period(date)}
    return found if len(found) >= max(_MIN_HEADER_DATES, len(bare) / 2) else {}


def transposed(table: Table, target: str | None, covariates: Sequence[str]) -> tuple[Table, str]:
    """Return a table with dates in its header as a row per date, and the target's column name.

    Each series is a row of the original, named by any word in it. A single row needs no name.
    """
    dates = dates_across(table)
    words = table.cells.drop(columns=list(dates)).map(spell)
    wanted = [target or "value", *covariates]
    rows = [_series_row(table, words, name, k == 0) for k, name in enumerate(wanted)]
    names = name_columns([*wanted, "date"])
    cells = table.cells.iloc[rows][list(dates)].T.assign(date=list(dates.values()))
    places = [table.cells.columns.get_loc(name) + 1 for name in dates]
    frame = Table.from_frame(cells.infer_objects().set_axis(names, axis=1).set_axis(places)).cells
    note = (
        f"Took the dates from the header, and the values from {table.unit} {words.index[rows[0]]}."
    )
    return replace(table, cells=frame, unit="column", notes=(*table.notes, note)), names[0]


def _series_row(table: Table, words: pd.DataFrame, name: str, is_target: bool) -> int:
    """Return the position of the one row that has the word `name` in it."""
    named = [k for k, row in enumerate(words.to_numpy()) if fold(name) in map(fold, row)]
    if len(named) == 1 or (is_target and len(words) == 1):
        return named[0] if named else 0
    left = words.iloc[named] if named else words
    if not is_target:
        raise InputError(f"The covariate {name!r} must be a word in just one row of those kept.")
    column = max(left, key=lambda c: left[c].nunique(), default=None)
    example = f", such as {as_filter(column, left[column].iloc[0])}" if column else ""
    if column:
        example += f", or forecast all of them with {option('series', column)}"
    raise InputError(
        f"The dates run across the header, and {counted(len(left), 'row')} could be the series. "
        f"Choose one with {option('where')}{example}."
    )


def _makes_a_date(table: Table, parts: Sequence[str], names: dict[str, str]) -> bool:
    """Return True if all `parts` are columns, and none after the year holds dates or weekdays."""
    if not all(part in names for part in parts):
        return False
    later = {part: [*{*map(fold, table.cells[names[part]])} - {"", "nan"}] for part in parts[1:]}
    if not all(cell.isdecimal() for part in ("day", "hour") for cell in later.get(part, ())):
        return False
    return not any(read_period(cell) for cells in later.values() for cell in cells)


def _with_joined_date(table: Table, columns: list[str], parts: Sequence[str]) -> tuple[Table, str]:
    """Return the table with `columns` joined into one column of dates, and that column's name."""

    def date(cells: Sequence[Cell]) -> str:
        year, unit, *rest = map(fold, cells)
        if parts[1] != "month":
            letter, width = parts[1][0], 2 if parts[1] == "week" else 1
            return f"{year}-{letter}{unit.removeprefix(letter):0>{width}}"
        unit, day = re.sub(r"^m(?=\d)", "", unit), rest[0] if rest else "1"
        text = f"{year}-{unit}-{day}" if unit.isdecimal() else f"{day} {unit} {year}"
        return f"{text} {rest[1]}:00" if len(rest) > 1 else text

    name = name_columns([*table.cells, " and ".join(columns)])[-1]
    dates = pd.Series(map(date, table.cells[columns].to_numpy(object)), table.cells.index, object)
    cells = table.cells.drop(columns=columns).assign(**{name: dates})
    note = f"Put the dates together from {listed(columns)}."
    return replace(table, cells=cells, notes=(*table.notes, note)), name
