"""A series' dates: reading them, and finding the regular steps that they lie on."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from qverdict.datasets.tables.cells import Cell, spell
from qverdict.datasets.tables.columns import settle_dates
from qverdict.datasets.tables.dates import EPOCH, Date, read_date
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_ROWS

# Ways to name a period, each rewritten as its first day.
_PERIODS = [
    (r"(1[5-9]\d\d|2[01]\d\d)", r"\1-01-01"),
    (r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3"),
    (r"(\d{4})(?:[-/m]|(?=\d\d$))(\d\d?)", r"\1-\2-01"),
    (r"(\d\d?)[-/](\d{4})", r"\2-\1-01"),
    (r"([a-z]{3,9})\.?[- ](\d{4})", r"1 \1 \2"),
    (r"(\d{4})[- ]([a-z]{3,9})", r"1 \2 \1"),
]
_QUARTER = re.compile(r"(?P<year>\d{4})[- ]?q(?P<n>[1-4])|q(?P<m>[1-4])[- /]?(?P<y>\d{4})")
_WEEK = re.compile(r"(\d{4})-?w(\d\d)")
_SERIAL_DAYS = (20_000, 80_000)  # a spreadsheet's numbers for 1954 to 2119
_SEASONS = {timedelta(days=1): 7, timedelta(hours=1): 24, timedelta(minutes=30): 48}


@dataclass(frozen=True)
class Calendar:
    """The step between a series' dates, and that step in words, such as "a month"."""

    step: pd.DateOffset
    words: str
    season: int
    """The number of steps in the usual seasonal cycle, such as 7 for days; 1 if there is none."""

    def span(self, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
        if (last - first) / (first + 12 * self.step - first) * 12 > MAX_ROWS:
            raise TooLargeError(
                f"From {first} to {last} there are over {MAX_ROWS:,} steps of {self.words}. Check "
                "for a mistyped date, or keep a shorter stretch."
            )
        return pd.date_range(first, last, freq=self.step)

    def after(self, last: pd.Timestamp, count: int) -> pd.DatetimeIndex:
        return pd.date_range(last, periods=count + 1, freq=self.step)[1:]


def read_dates(table: Table, name: str) -> pd.Series:
    """Return a column as datetimes. A period, such as 2024-Q1, is read as its first day."""
    cells = table.cells[name].astype(object).fillna("")
    readings = {}
    for cell in dict.fromkeys(cells):
        if not (date := read_period(cell)):
            empty = f"Column {name!r} is empty in {table.unit} {(cells == '').idxmax()}"
            where = empty if cell == "" else table.locate(name, cell)
            raise InputError(f"{where}, which is not a date. Write it as 2024-01-31.")
        readings[cell] = date
    settled = settle_dates(table, name, readings)
    return pd.Series([settled[cell] for cell in cells], cells.index, "datetime64[us]")


def find_calendar(dates: pd.DatetimeIndex) -> Calendar:
    """Return the calendar of sorted, distinct dates, inferred from their commonest gap."""
    gap = pd.Series(np.diff(dates)).mode()[0]
    if gap >= timedelta(days=28) and (dates.is_month_end.all() or dates.day.nunique() == 1):
        months = round(gap / timedelta(days=30.44))
        monthly = pd.offsets.MonthEnd(months)
        step = monthly if dates.is_month_end.all() else pd.DateOffset(months=months)
        words = {1: "a month", 3: "a quarter", 12: "a year"}.get(months, f"{months} months")
        return Calendar(step, words, 12 // months if 12 % months == 0 else 1)
    if gap == timedelta(days=1) and (dates.day_of_week < 5).all():
        return Calendar(pd.offsets.BDay(), "a working day", 5)
    units = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}
    unit = next((name for name, size in units.items() if not gap % size), "second")
    count = gap / units.get(unit, timedelta(seconds=1))
    words = f"one {unit}" if count == 1 else f"{count:g} {unit}s"
    return Calendar(pd.tseries.frequencies.to_offset(gap), words, _SEASONS.get(gap, 1))


def format_dates(dates: pd.DatetimeIndex) -> list[str]:
    """Return the dates in ISO 8601, with the time of day only if some date has one."""
    whole_days = (dates == dates.normalize()).all()
    return dates.strftime("%Y-%m-%d" if whole_days else "%Y-%m-%d %H:%M:%S").tolist()


def read_period(cell: Cell) -> Date | None:
    """Return a cell's date, or the first day of its year, quarter, month or week; else None."""
    if date := read_date(cell):
        return date
    text = spell(cell).lower()
    if quarter := _QUARTER.fullmatch(text):
        year, number = quarter["year"] or quarter["y"], quarter["n"] or quarter["m"]
        return read_date(f"{year}-{3 * int(number) - 2}-01")
    if week := _WEEK.fullmatch(text):
        first_monday = datetime.fromisocalendar(int(week[1]) or 1, 1, 1)
        monday = first_monday + timedelta(weeks=int(week[2]) - 1)
        return Date(monday, monday)
    if text.isdecimal() and _SERIAL_DAYS[0] <= int(text) <= _SERIAL_DAYS[1]:
        return Date(*[EPOCH + timedelta(days=int(text))] * 2)
    for pattern, first_day in _PERIODS:
        if found := re.fullmatch(pattern, text):
            return read_date(found.expand(first_day))
    return None
