"""What a user allows a device run to cost: shots, or the QPU time that IBM bills."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from numbers import Integral

from qverdict.errors import BudgetError, InputError, option
from qverdict.records.cost import format_duration

OPEN_PLAN_SECONDS = 600
_UNITS = {"h": 3_600, "min": 60, "s": 1}
_TIME = re.compile(r"(\d+(?:\.\d+)?) *(?:(h)(?:ours?|rs?)?|(min)(?:ute)?s?|(s)(?:ec(?:ond)?s?)?) *")

_HEADROOM_FACTOR, _HEADROOM_SECONDS = 1.2, 1
_MOST_TIMES_THE_ESTIMATE = 5


def least_limit(seconds: float) -> int:
    """Return the shortest time limit for a job of this estimate. IBM bills a job that it stops."""
    return ceil(_HEADROOM_FACTOR * seconds + _HEADROOM_SECONDS)


def longest_estimate(limit: int) -> float:
    """Return the longest estimate that a time limit leaves headroom for."""
    return (limit - _HEADROOM_SECONDS) / _HEADROOM_FACTOR


@dataclass(frozen=True)
class Budget:
    amount: float
    in_seconds: bool

    @classmethod
    def of(cls, given: int | str | timedelta) -> "Budget":
        if isinstance(given, timedelta) and given >= timedelta(0):
            return cls(given.total_seconds(), True)
        text = given.strip().lower() if isinstance(given, str) else ""
        if re.fullmatch(r"\d+|\d{1,3}([,_ ]\d{3})+", text):
            return cls(int(re.sub(r"\D", "", text)), False)
        if text and not _TIME.sub("", text):
            parts = _TIME.findall(text)
            return cls(sum(float(n) * _UNITS["".join(unit)] for n, *unit in parts), True)
        if isinstance(given, Integral) and not isinstance(given, bool) and int(given) >= 0:
            return cls(int(given), False)
        raise InputError(
            f"budget must be a whole number of shots, or a time such as 90s, 10min or 1h30min; "
            f"not {given!r}."
        )

    def less(self, shots: int, seconds: float) -> "Budget":
        spent = seconds if self.in_seconds else shots
        return Budget(max(self.amount - spent, 0), self.in_seconds)

    def limits(self, estimates: Sequence[float]) -> list[int]:
        """Share this time among jobs, each of which gets at least its `least_limit`.

        The limits together stay within the budget, however wrong the estimates are. A limit is held
        until its job's usage is final, so it is capped to leave room for the next request.
        """
        least = [*map(least_limit, estimates)]
        spare = (self.amount - sum(least)) / sum(estimates)
        return [
            min(floor + int(spare * seconds), ceil(_MOST_TIMES_THE_ESTIMATE * seconds))
            for floor, seconds in zip(least, estimates, strict=True)
        ]

    def announce(
        self, what: str, shots: int, jobs: str, seconds: float, needed: int, note: str = ""
    ) -> None:
        """Log a cost, or raise `BudgetError` if it is over the budget.

        `seconds` is the estimate, and `needed` is that time with headroom. `note` explains a
        refusal.
        """
        statement = (
            f"{what}, {shots:,} shots; jobs: {jobs}; about {format_duration(seconds)} of QPU time."
        )
        if seconds > OPEN_PLAN_SECONDS:
            statement += " That is more than the 10 min that IBM's Open plan gives in 28 days."
        if (needed if self.in_seconds else shots) > self.amount:
            left = f"{int(self.amount):,} {'s' if self.in_seconds else 'shots'}"
            if self.in_seconds:
                statement += (
                    f" The jobs' time limits, which include some headroom, add up to {needed:,} s."
                )
            raise BudgetError(
                f"{statement} The budget leaves {left}, so none of this was sent.{note} Raise "
                f"{option('budget')}, or use fewer rows or shots."
            )
        logging.getLogger("qverdict").warning(statement)
