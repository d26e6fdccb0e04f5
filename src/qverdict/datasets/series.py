"""Read a table as one or many regularly spaced time series, with notes on what was found."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qverdict.arrays import check_magnitude
from qverdict.datasets.series_source import DateColumn, Source, index_positions, load_source
from qverdict.datasets.tables import Table
from qverdict.datasets.tables.cells import fold, spell, to_cell
from qverdict.datasets.tables.columns import summarise, type_column
from qverdict.datasets.tables.dated import dates_across, transposed, with_date_column
from qverdict.datasets.tables.matching import as_numbers
from qverdict.datasets.tables.remedies import offering
from qverdict.datasets.tables.spellings import categories_of
from qverdict.datasets.timeline import Timeline, UnusableSeriesError, on_regular_steps, spelt
from qverdict.datasets.undated import (
    FEWEST_VALUES,
    check_undated,
    is_row_count,
    numbers_in,
    read_times,
    row_positions,
    several,
)
from qverdict.errors import InputError, TooLargeError, option
from qverdict.limits import MAX_FORECAST_SERIES
from qverdict.phrases import counted, listed
from qverdict.stats.series import is_cumulative


@dataclass(frozen=True)
class Series:
    name: str
    target: str
    timeline: Timeline
    values: np.ndarray
    """Shape (n_times, 1 + n_covariates), the target first. A gap is NaN."""
    notes: tuple[str, ...]
    files: tuple[Path, ...] = ()
    where: Mapping[str, str] = field(default_factory=dict)
    """The value that each column in `where` was filtered to."""
    covariates: tuple[str, ...] = ()

    @property
    def dates(self) -> pd.Index:
        """The dates, or the positions of a series that has none."""
        return self.timeline.times

    @cached_property
    def digest(self) -> str:
        content = repr(self.timeline.labels).encode() + self.values.astype("<f8").tobytes()
        return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Panel:
    """Many series from one table."""

    name: str
    members: Mapping[str, Series]
    left_out: Mapping[str, str]
    """For each series that cannot be backtested, the reason."""
    notes: tuple[str, ...]
    files: tuple[Path, ...]
    where: Mapping[str, str]

    @property
    def digest(self) -> str:
        each = [(name, series.digest) for name, series in self.members.items()]
        return hashlib.sha256(repr(each).encode()).hexdigest()


@offering("missing", "decimal", "day_first")
def read_series(
    data: Any,
    target: str | Sequence[str] | None = None,
    date: DateColumn = None,
    *,
    series: str | Sequence[str] = (),
    covariates: str | Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    since: Any = None,
    until: Any = None,
    day_first: bool | None = None,
    missing: Sequence[str] = (),
    decimal: str | None = None,
    **reading: Any,
) -> Series | Panel:
    """Return the series in `data`. See `qverdict.forecast`; `reading` goes to `load_table`."""
    source = load_source(data, _names(target), date, reading)
    table = replace(source.table, day_first=day_first, missing=missing, decimal=decimal)
    chosen = {table.find(c, option("where")): str(value) for c, value in (where or {}).items()}
    if date and fold(date) == "none" and date not in table.cells:
        date = False
    keys = [table.find(column, option("series")) for column in _names(series)]
    reader = _Reader(source, date, keys, _names(covariates), chosen, since, until)
    notes: dict[str, None] = {}
    found = dict(reader.read(_filtered(table, where or {}), notes))
    members = {name: each for name, each in found.items() if isinstance(each, Series)}
    errors = {name: each for name, each in found.items() if not isinstance(each, Series)}
    if not members:
        name, error = next(iter(errors.items()))
        raise error if len(errors) == 1 else InputError(f"No series is usable. {name}: {error}")
    if len(found) == 1 and not keys:
        (only,) = members.values()
        return replace(only, notes=(*notes, *only.notes))
    lengths = sorted({len(each.values) for each in members.values()})
    span = " to ".join(f"{n:,}" for n in dict.fromkeys([lengths[0], lengths[-1]]))
    notes[f"Found {len(members):,} series of {span} values: {listed(members)}."] = None
    left_out = {name: str(error) for name, error in errors.items()}
    return Panel(source.name, members, left_out, tuple(notes), source.files, chosen)


@dataclass(frozen=True)
class _Reader:
    source: Source
    date: DateColumn
    keys: Sequence[str]
    """The columns that name the series."""
    covariates: Sequence[str]
    where: Mapping[str, str]
    since: Any
    until: Any

    def read(
        self, table: Table, notes: dict[str, None]
    ) -> Iterator[tuple[str, Series | UnusableSeriesError]]:
        """Yield each series by name, and add to `notes` what holds for all of them."""
        parts = self._parts(table)
        if self.date is not None or not dates_across(table):
            yield from self._from_columns(table, parts, self.source.targets, self.date, notes)
            return
        _check_count(len(parts) * len(self.source.targets))
        for label, rows in parts.items():
            for target in self.source.targets or [""]:
                part = replace(table, cells=table.cells.loc[rows])
                part, name = transposed(part, target, self.covariates)
                whole, date = {label: part.cells.index}, part.cells.columns[-1]
                is_one = len(parts) == 1 and len(self.source.targets) <= 1
                part = part if is_one else replace(part, notes=table.notes)
                for _, found in self._from_columns(part, whole, [name], date, notes):
                    yield _label(label, name, self.source.targets), found

    def _parts(self, table: Table) -> dict[tuple[str, ...], pd.Index]:
        """Return the rows of each series, by its values in the columns that name it."""
        if not self.keys:
            return {(): table.cells.index}
        names = [type_column(table, key, as_text=True).values for key in self.keys]
        for column in names:
            if column.isna().any():
                raise InputError(
                    f"Column {column.name!r} is empty in {table.unit} {column.isna().idxmax()}. "
                    "Give every row the name of its series."
                )
        groups = pd.concat(names, axis=1).groupby(list(self.keys), observed=True)
        _check_count(groups.ngroups)
        return dict(sorted((tuple(map(str, label)), rows.index) for label, rows in groups))

    def _from_columns(
        self,
        table: Table,
        parts: Mapping[tuple[str, ...], pd.Index],
        targets: Sequence[str],
        date: DateColumn,
        notes: dict[str, None],
    ) -> Iterator[tuple[str, Series | UnusableSeriesError]]:
        # Positions are turned into names first, since joining the parts of a date moves columns.
        covariates = [table.find(column, "The covariate") for column in self.covariates]
        every = list(targets) == ["all"] and "all" not in map(fold, table.cells)
        targets = [] if every else [*dict.fromkeys(_found_targets(table, targets))]
        table, time = (table, None) if date is False else with_date_column(table, date, targets)
        others = [*filter(None, [time]), *self.keys, *covariates]
        targets = targets or _number_columns(table, [*others, *self.where], every)
        _check_count(len(parts) * len(targets))
        used, columns = [*targets, *others], [*targets, *covariates]
        if len(set(used)) < len(used) or not set(columns) <= set(table.cells):
            raise InputError(
                "The date, the target, each covariate and the name of the series must be different "
                "columns."
            )
        typed = [type_column(table, column) for column in columns]
        frame = pd.DataFrame(
            {c: as_numbers(table, c, t.values) for c, t in zip(columns, typed, strict=True)}
        )
        times = read_times(table, time) if time else None
        said = [*table.notes, *summarise(typed)]
        said += [f"Kept the rows in which {c!r} is {value!r}." for c, value in self.where.items()]
        if covariates:
            said.append(f"Also used the past of {listed(covariates, 50)}.")
        if times is None:
            said.append("There are no dates, so the rows are taken in their order.")
        elif times.dtype.kind != "M":
            said.append(f"Column {time!r} holds numbers and no dates, so they are the positions.")
        notes |= dict.fromkeys(said)
        for label, rows in parts.items():
            part = replace(table, cells=table.cells.loc[rows])
            own = (
                self._positions(part, used, targets if every else ())
                if times is None
                else times[rows]
            )
            for target in targets:
                found: Series | UnusableSeriesError
                try:
                    found = self._series(part, frame.loc[rows, [target, *covariates]], own, label)
                except UnusableSeriesError as error:
                    found = error
                yield _label(label, target, targets), found

    def _positions(self, table: Table, used: Sequence[str], guessed: Sequence[str]) -> pd.Series:
        if self.date is not False:
            check_undated(table, used, guessed)
        given = self.source.positions
        if given is not None:
            given = index_positions(given[table.cells.index])
        is_whole = not (self.keys or self.where)
        return given if given is not None and is_whole else row_positions(table, self.source.first)

    def _series(
        self, table: Table, frame: pd.DataFrame, times: pd.Series, label: Sequence[str]
    ) -> Series:
        wanted = times.between(_bound(self.since, times.min()), _bound(self.until, times.max()))
        wanted &= frame.iloc[:, 0].notna()
        notes: list[str] = []
        table = replace(table, cells=table.cells[wanted])
        frame = _indexed_by_time(table, frame[wanted], times[wanted], notes, self.keys)
        target, *covariates = frame.columns
        if len(frame) < FEWEST_VALUES:
            raise UnusableSeriesError(
                f"{target!r} has {counted(len(frame), 'value')}, and a backtest needs at least "
                f"{FEWEST_VALUES}. Add more history."
            )
        frame, timeline = on_regular_steps(frame)
        for column, values in frame.items():
            check_magnitude(values.dropna().to_numpy(), f"Column {column!r}")
        return Series(
            self.source.name,
            target,
            timeline,
            frame.to_numpy(float),
            (*notes, *_series_notes(frame.iloc[:, 0], timeline)),
            self.source.files,
            {**self.where, **dict(zip(self.keys, label, strict=True))},
            tuple(covariates),
        )


def _names(columns: Any) -> list[str]:
    if columns is None:
        return []
    return [str(name) for name in (columns if np.ndim(columns) else [columns])]


def _label(values: Sequence[str], target: str, targets: Sequence[str]) -> str:
    return ", ".join(values if values and len(targets) <= 1 else [*values, target])


def _check_count(n_series: int) -> None:
    if n_series > MAX_FORECAST_SERIES:
        raise TooLargeError(
            f"There are {n_series:,} series, and the limit is {MAX_FORECAST_SERIES}. Keep fewer "
            f"with {option('where')} or {option('target')}, or check what {option('series')} names."
        )


def _found_targets(table: Table, targets: Sequence[str]) -> Iterator[str]:
    """Yield the targets' columns. Several may have commas between them, as models may."""
    known = set(map(fold, table.cells))
    for target in targets:
        for name in [target] if fold(target) in known else target.split(","):
            yield table.find(name, option("target"))


def _number_columns(table: Table, others: Sequence[str], every: bool) -> list[str]:
    """Return the one column that could be the target, or with `every` all that hold numbers."""
    left = [name for name in table.cells if name not in others]
    if len(left) > 1:
        numbers = {name: numbers_in(table, name) for name in left}
        left = [n for n, found in numbers.items() if found is not None and not is_row_count(found)]
    if len(left) == 1 or (left and every):
        return left
    raise InputError(
        f"Name the column to forecast with {option('target')}, or give {option('target', 'all')} "
        f"if every column of numbers is a series. {table.describe_columns()}"
    )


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


def _bound(given: Any, default: Any) -> Any:
    """Return `since` or `until` as a date or as a position, whichever the `default` is."""
    if given is None:
        return default
    is_date = isinstance(default, pd.Timestamp)
    try:
        return pd.to_datetime(given, format="ISO8601") if is_date else float(given)
    except (ValueError, TypeError) as error:
        form = "2024-01-31" if is_date else "positions, since the series has no dates"
        raise InputError(
            f"Write {option('since')} and {option('until')} as {form}, not {given!r}."
        ) from error


def _indexed_by_time(
    table: Table, frame: pd.DataFrame, times: pd.Series, notes: list[str], keys: Sequence[str]
) -> pd.DataFrame:
    """Return `frame` sorted and indexed by time. Repeats are dropped, and conflicts refused."""
    copies, unit = frame.assign(**{"": times}).duplicated(), "date"
    if times.dtype.kind != "M":
        unit = "position"
    if (clashing := times[~copies].duplicated()).any():
        rows = times.index[times == times[clashing.idxmax()]]
        differing = [name for name, cells in table.cells.loc[rows].items() if cells.nunique() > 1]
        advice = f"If the table holds several series, name their column with {option('series')}"
        if candidates := [name for name in differing if name not in frame]:
            column = min(candidates, key=lambda name: table.cells[name].nunique())
            advice = f"Column {column!r} may name several series. {several(table, column)}"
            if keys:
                advice = f"Add the column {column!r} to {option('series')}"
        raise InputError(
            f"The {unit} {spelt(pd.Index(times[rows[:1]]))} has different values in {table.unit} "
            f"{listed(rows.tolist())}. {advice}. Otherwise keep one row for each {unit}."
        )
    if copies.any():
        notes.append(
            f"Dropped {counted(int(copies.sum()), 'row')} repeating a {unit} and its values."
        )
    return frame[~copies].set_axis(pd.Index(times[~copies])).sort_index()


def _series_notes(target: pd.Series, timeline: Timeline) -> Iterator[str]:
    spacing = f"{timeline.calendar.words} apart, from" if timeline.calendar else "at the positions"
    yield (
        f"{target.name!r} has {target.count():,} values, {spacing} "
        f"{spelt(target.index[[0, -1]]).replace(', ', ' to ')}."
    )
    if len(gaps := target.index[target.isna()]):
        yield (
            f"{counted(len(gaps), timeline.unit)} had no value: {spelt(gaps)}. Models see a "
            "straight line there, and are not scored on it."
        )
    known = target.dropna()
    if is_cumulative(known.to_numpy()) and len(falls := known.index[known.diff() < 0]):
        yield (
            f"{target.name!r} looks cumulative, but falls "
            f"{'on' if timeline.calendar else 'at position'} {spelt(falls)}. The values are used "
            f"as they are; {option('until')} leaves out a broken end."
        )
