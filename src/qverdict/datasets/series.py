"""Read a table as one regularly spaced time series, with notes on what was found."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qverdict.arrays import as_pandas, check_magnitude
from qverdict.datasets.builtin import BUILT_IN, load_builtin
from qverdict.datasets.sources import builtin_name
from qverdict.datasets.tables import Table, load_table
from qverdict.datasets.tables.calendar import Calendar, find_calendar, format_dates, read_dates
from qverdict.datasets.tables.cells import fold, spell, to_cell
from qverdict.datasets.tables.columns import summarise, type_column
from qverdict.datasets.tables.dated import dates_across, transposed, with_date_column
from qverdict.datasets.tables.matching import as_numbers
from qverdict.datasets.tables.remedies import as_filter, offering
from qverdict.datasets.tables.spellings import categories_of
from qverdict.errors import InputError, option
from qverdict.phrases import counted, joined, listed
from qverdict.stats.series import is_cumulative

FEWEST_VALUES = 30

_MAX_MISSING_SHARE = 0.25


@dataclass(frozen=True)
class Series:
    name: str
    target: str
    dates: pd.DatetimeIndex
    values: np.ndarray
    """Shape (n_dates, 1 + n_covariates), the target first. A gap is NaN."""
    calendar: Calendar
    notes: tuple[str, ...]
    files: tuple[Path, ...] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    """The value that each column in `where` was filtered to."""
    covariates: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        content = repr(format_dates(self.dates)).encode() + self.values.astype("<f8").tobytes()
        return hashlib.sha256(content).hexdigest()


@offering("missing", "decimal", "day_first")
def read_series(
    data: str | os.PathLike | pd.DataFrame | pd.Series,
    target: str | None = None,
    date: str | None = None,
    *,
    covariates: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    since: str | None = None,
    until: str | None = None,
    day_first: bool | None = None,
    missing: Sequence[str] = (),
    decimal: str | None = None,
    **reading: Any,
) -> Series:
    """Return the series in `data`. See `qverdict.forecast`; `reading` goes to `load_table`."""
    name, table, target = _load(data, target, reading)
    chosen = {
        table.find(column, option("where")): str(value) for column, value in (where or {}).items()
    }
    table = _filtered(table, where or {})
    table = replace(table, day_first=day_first, missing=missing, decimal=decimal)
    if date is None and dates_across(table):
        table, target = transposed(table, target, covariates)
        date = table.cells.columns[-1]
    if target is None:
        raise InputError(
            f"Name the column to forecast with {option('target')}. {table.describe_columns()}"
        )
    # Positions are turned into names first, since joining the parts of a date moves the columns.
    columns = [
        table.find(target, option("target")),
        *(table.find(c, "The covariate") for c in covariates),
    ]
    table, date = with_date_column(table, date)
    if len({date, *columns}) <= len(columns) or not set(columns) <= set(table.cells):
        raise InputError("The date, the target and each covariate must be different columns.")
    typed = [type_column(table, column) for column in columns]
    frame = pd.DataFrame(
        {c: as_numbers(table, c, t.values) for c, t in zip(columns, typed, strict=True)}
    )
    dates = read_dates(table, date)
    wanted = dates.between(_date_bound(since, dates.min()), _date_bound(until, dates.max()))
    wanted &= frame.iloc[:, 0].notna()
    notes = [*table.notes, *summarise(typed)]
    for column, value in chosen.items():
        notes.append(f"Kept the rows in which {column!r} is {value!r}.")
    if covariates:
        notes.append(f"Also used the past of {listed(columns[1:], 50)}.")
    table = replace(table, cells=table.cells[wanted])
    frame = _indexed_by_date(table, frame[wanted], dates[wanted], notes)
    if len(frame) < FEWEST_VALUES:
        raise InputError(
            f"{columns[0]!r} has {counted(len(frame), 'dated value')}, and a backtest needs at "
            f"least {FEWEST_VALUES}. Add more history."
        )
    calendar = find_calendar(frame.index)
    frame = _on_regular_steps(frame, calendar)
    notes += _series_notes(frame, calendar)
    for column, values in frame.items():
        check_magnitude(values.dropna().to_numpy(), f"Column {column!r}")
    files = (Path(data).expanduser(),) if isinstance(data, str | os.PathLike) else ()
    return Series(
        name,
        columns[0],
        frame.index,
        frame.to_numpy(float),
        calendar,
        tuple(notes),
        files,
        chosen,
        tuple(columns[1:]),
    )


def _load(
    data: Any, target: str | None, reading: Mapping[str, Any]
) -> tuple[str, Table, str | None]:
    """Return the data's name, its table, and the target, which a Series or built-in may supply."""
    name = "the data"
    notes: tuple[str, ...] = ()
    data = as_pandas(data)
    if isinstance(data, str) and (known := builtin_name(data)):
        if not BUILT_IN[known].dated:
            raise InputError(f"'{known}' has no dates. Use: qverdict compare {known}")
        dataset = load_builtin(known)
        name, notes, target = known, dataset.notes, target or str(dataset.y.name)
        data = dataset.X.join(dataset.y)
    if isinstance(data, pd.Series):
        data = data.to_frame(target := target or str(data.name or "value"))
    if isinstance(data, pd.DataFrame):
        if isinstance(data.index, pd.PeriodIndex):
            data = data.to_timestamp()
        if isinstance(data.index, pd.DatetimeIndex):
            label = data.index.name or "date"
            data = data if label in data else data.reset_index(names=label)
        table = replace(Table.from_frame(data.reset_index(drop=True)), notes=notes)
    elif isinstance(data, str | os.PathLike):
        name, table = Path(data).name, load_table(data, expect=[target or ""], **reading)
    else:
        raise InputError(
            "Give a file, a DataFrame with a date column, or a Series indexed by date."
        )
    return name, table, target


def _filtered(table: Table, where: Mapping[str, Any]) -> Table:
    for column, value in where.items():
        cells = table.cells[table.find(column, option("where"))]
        spellings = categories_of(Counter(cells.dropna()))
        if (wanted := to_cell(value)) in spellings:
            kept = cells.map(spellings) == spellings[wanted]
        else:
            kept = cells.map(fold) == fold(wanted)
        if not kept.any():
            there = listed(sorted(set(map(spell, cells))), 12)
            raise InputError(f"No row has {value!r} in {cells.name!r}. It holds {there}.")
        table = replace(table, cells=table.cells[kept])
    return table


def _date_bound(date: str | None, default: pd.Timestamp) -> pd.Timestamp:
    try:
        return default if date is None else pd.to_datetime(date, format="ISO8601")
    except ValueError as error:
        raise InputError(
            f"Write {option('since')} and {option('until')} as 2024-01-31, not {date!r}."
        ) from error


def _indexed_by_date(
    table: Table, frame: pd.DataFrame, dates: pd.Series, notes: list[str]
) -> pd.DataFrame:
    """Return `frame` sorted and indexed by date. Repeats are dropped, and conflicts refused."""
    copies = frame.assign(**{"": dates}).duplicated()
    if (clashing := dates[~copies].duplicated()).any():
        rows = dates.index[dates == dates[clashing.idxmax()]]
        differing = [name for name, cells in table.cells.loc[rows].items() if cells.is_unique]
        example = ""
        if candidates := [name for name in differing if name not in frame]:
            column = min(candidates, key=lambda name: table.cells[name].nunique())
            example = f", such as {as_filter(column, spell(table.cells.loc[rows[0], column]))}"
        raise InputError(
            f"The date {format_dates(pd.DatetimeIndex(dates[rows]))[0]} has different values in "
            f"{table.unit} {listed(rows.tolist())}. Keep one row for each date, or choose one "
            f"series with {option('where')}{example}."
        )
    if copies.any():
        notes.append(
            f"Dropped {counted(int(copies.sum()), 'row')} repeating a date and its values."
        )
    return frame[~copies].set_axis(pd.DatetimeIndex(dates[~copies])).sort_index()


def _on_regular_steps(frame: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """Return `frame` with a row for every step of the calendar, NaN where there is no value."""
    steps = calendar.span(frame.index[0], frame.index[-1])
    if len(stray := frame.index.difference(steps)):
        raise InputError(
            f"Most dates are {calendar.words} apart, but {joined(format_dates(stray), 3)} falls "
            "between the steps. Correct it, or total the rows by day, week or month first."
        )
    if len(frame) < (1 - _MAX_MISSING_SHARE) * len(steps):
        widest = int(np.diff(frame.index).argmax())
        ends = " to ".join(format_dates(frame.index[widest : widest + 2]))
        raise InputError(
            f"Only {len(frame):,} of {len(steps):,} steps of {calendar.words} have a value; the "
            f"widest gap is from {ends}. Use {option('since')} or {option('until')}, or total by "
            "a longer period."
        )
    return frame.reindex(steps)


def _series_notes(frame: pd.DataFrame, calendar: Calendar) -> Iterator[str]:
    target = frame.iloc[:, 0]
    first, last = format_dates(frame.index[[0, -1]])
    yield (
        f"{target.name!r} has {target.count():,} values, {calendar.words} apart, "
        f"from {first} to {last}."
    )
    if len(gaps := frame.index[target.isna()]):
        yield (
            f"{counted(len(gaps), 'date')} had no value: {joined(format_dates(gaps), 3)}. Models "
            "see a straight line there, and are not scored on it."
        )
    known = target.dropna()
    if is_cumulative(known.to_numpy()) and len(falls := known.index[known.diff() < 0]):
        yield (
            f"{target.name!r} looks cumulative, but falls on {joined(format_dates(falls), 3)}. "
            f"The values are used as they are; {option('until')} leaves out a broken end."
        )
