"""What a user allows a device run to cost: shots, or the QPU time that IBM bills."""

import logging
import re
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral

from qverdict.errors import BudgetError, InputError, option
from qverdict.records.cost import format_duration

OPEN_PLAN_SECONDS = 600
_UNITS = {"h": 3_600, "min": 60, "s": 1}
_TIME = re.compile(r"(\d+(?:\.\d+)?) *(?:(h)(?:ours?|rs?)?|(min)(?:ute)?s?|(s)(?:ec(?:ond)?s?)?) *")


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

    def announce(self, what: str, shots: int, jobs: str, seconds: float) -> None:
        """Log a cost, or raise `BudgetError` if it is over the budget."""
        statement = (
            f"{what}, {shots:,} shots; jobs: {jobs}; about {format_duration(seconds)} of QPU time."
        )
        if seconds > OPEN_PLAN_SECONDS:
            statement += " That is more than the 10 min that IBM's Open plan gives in 28 days."
        if (seconds if self.in_seconds else shots) > self.amount:
            left = f"{self.amount:,.0f} {'s' if self.in_seconds else 'shots'}"
            raise BudgetError(
                f"{statement} The budget leaves {left}, so none of this was sent. Raise "
                f"{option('budget')}, or use fewer rows or shots."
            )
        logging.getLogger("qverdict").warning(statement)
