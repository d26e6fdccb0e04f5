"""Where a series' values lie in time: on the dates of a calendar, or at numbered positions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.tables.calendar import Calendar, find_calendar, format_dates
from qverdict.errors import InputError, option
from qverdict.phrases import joined

MAX_MISSING_SHARE = 0.25


class UnusableSeriesError(InputError):
    """A series is too short, too full of gaps or too still to be backtested."""


@dataclass(frozen=True)
class Timeline:
    """Evenly spaced times. Without a calendar they are numbers, and no season is assumed."""

    times: pd.Index
    calendar: Calendar | None = None

    @property
    def unit(self) -> str:
        return "date" if self.calendar else "position"

    @property
    def season(self) -> int:
        return self.calendar.season if self.calendar else 1

    @property
    def labels(self) -> list[Any]:
        """The times as they are stored: dates as text, and positions as numbers."""
        return labels_of(self.times)

    def after(self, count: int) -> list[Any]:
        """Return the labels of the next `count` times."""
        if self.calendar:
            return labels_of(self.calendar.after(self.times[-1], count))
        step = (self.times[-1] - self.times[0]) / (len(self.times) - 1)
        return labels_of(pd.Index(self.times[-1] + step * np.arange(1, count + 1)))


def labels_of(times: pd.Index) -> list[Any]:
    if isinstance(times, pd.DatetimeIndex):
        return format_dates(times)
    if not (times.to_numpy() % 1).any():
        return times.astype(int).tolist()
    return [float(f"{time:.12g}") for time in times]


def spelt(times: pd.Index, most: int = 3) -> str:
    return joined(map(str, labels_of(times)), most)


def step_numbers(positions: np.ndarray) -> np.ndarray | None:
    """Return the steps from the first of sorted, distinct positions; or None if they are uneven.

    A position may be rounded, as the months 2024.0, 2024.08 and 2024.17 are.
    """
    gaps = np.diff(positions)
    if not len(gaps):
        return np.zeros(len(positions), int)
    steps = gaps / np.median(gaps)
    if abs(steps - steps.round()).max() > 0.2 or steps.min() < 0.5 or steps.sum() > 1e15:
        return None
    return np.append(0, steps.round().cumsum()).astype(int)


def on_regular_steps(frame: pd.DataFrame) -> tuple[pd.DataFrame, Timeline]:
    """Return a sorted frame with a row for every step, which is NaN where there is no value."""
    times = frame.index
    if not isinstance(times, pd.DatetimeIndex):
        if (numbers := step_numbers(times.to_numpy())) is None:
            raise UnusableSeriesError(
                f"The positions from {spelt(times[:1])} on are not evenly spaced. Resample the "
                f"series, or give {option('date', False)} to take its rows in their order."
            )
        _check_gaps(times, numbers[-1] + 1, "steps")
        steps = pd.Index(np.linspace(times[0], times[-1], numbers[-1] + 1))
        return frame.set_axis(steps[numbers]).reindex(steps), Timeline(steps)
    calendar = find_calendar(times)
    steps = calendar.span(times[0], times[-1])
    if len(stray := times.difference(steps)):
        raise InputError(
            f"Most dates are {calendar.words} apart, but {spelt(stray)} falls between the steps. "
            "Correct it, or total the rows by day, week or month first."
        )
    _check_gaps(times, len(steps), f"steps of {calendar.words}")
    return frame.reindex(steps), Timeline(steps, calendar)


def _check_gaps(times: pd.Index, n_steps: int, steps: str) -> None:
    if len(times) < (1 - MAX_MISSING_SHARE) * n_steps:
        widest = int(np.diff(times).argmax())
        start, end = labels_of(times[widest : widest + 2])
        raise UnusableSeriesError(
            f"Only {len(times):,} of {n_steps:,} {steps} have a value; the widest gap is from "
            f"{start} to {end}. Use {option('since')} or {option('until')}, or total by a longer "
            "period."
        )
