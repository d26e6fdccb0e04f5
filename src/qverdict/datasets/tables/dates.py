"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24, 31.01.2024, 31 Jan 2024."""

import re
from datetime import datetime
from typing import NamedTuple

import pandas as pd

from qverdict.datasets.tables.cells import Cell

EPOCH = datetime(1899, 12, 30)
"""Day 0 of a spreadsheet, so that a date and its serial number give the same feature."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d{4}|\d\d)"
_CLOCK = r"(?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[-+]\d\d:?\d\d))?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_FORMS = [
    re.compile(rf"{_WEEKDAY}{day}(?:(?:t|,? ){_CLOCK})?", re.IGNORECASE)
    for day in (
        rf"(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}",
        rf"{_DAY}(?P<either>[-/]){_MONTH}(?P=either){_YEAR}",
        # No country puts the month first with dots. 1.2.10 is a version, not a date.
        rf"(?=.{{8}}){_DAY}\.{_MONTH}\.{_YEAR}",
        rf"{_DAY}(?:\.|st|nd|rd|th)?[- /]?{_NAME},?[- /]?{_YEAR}",
        rf"{_NAME}[- ]{_DAY}(?:st|nd|rd|th)?,?[- ]{_YEAR}",
    )
]


class Date(NamedTuple):
    """A cell's datetime under each order of day and month; None where that order is impossible."""

    day_first: datetime | None
    month_first: datetime | None


def read_date(cell: Cell) -> Date | None:
    """Return the readings of a cell, in UTC if it has a zone, or None if it is not a date."""
    if not isinstance(cell, str):
        return None
    if not (parts := next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None)):
        return None
    year, day, name = int(parts["year"]), int(parts["day"]), parts["month"].lower()
    month = int(name) if name.isdecimal() else _MONTHS.index(name) + 1
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000  # POSIX's rule
    first = second = _moment(year, month, day, parts["clock"])
    if "either" in parts.groupdict():
        second = _moment(year, day, month, parts["clock"])
    return Date(first, second) if first or second else None


def as_days(dates: pd.Series) -> pd.Series:
    return (dates - EPOCH) / pd.Timedelta(days=1)


def _moment(year: int, month: int, day: int, clock: str | None) -> datetime | None:
    try:
        midnight = datetime(year, month, day)
        if clock is None:
            return midnight
        stamp = pd.Timestamp(f"{midnight.date()} {clock.upper()}")
    except ValueError:
        return None
    return (stamp.tz_convert(None) if stamp.tz else stamp).to_pydatetime(warn=False)
