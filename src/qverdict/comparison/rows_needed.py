"""Estimate how many rows would settle an inconclusive verdict."""

import math

import numpy as np
from scipy.special import stdtrit

from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.verdict import SIDES
from qverdict.records.findings import leader
from qverdict.stats.intervals import CONFIDENCE, Interval

_DRAWS = 400
_FEWEST_TO_BOOTSTRAP = 15
_Z, _Z_POWER, _Z_ONE_IN_FIVE = 1.96, 0.84, 0.253
"""Normal quantiles: of a 95% interval, of 80% power, and of the middle fifth."""


def rows_needed(board: Scoreboard) -> list[int] | None:
    """Return the range of rows, if the verdict is open for lack of them."""
    found, split = board.judgement(), board.resampling.description
    lead, learnt = found.difference, len(found.at_chance) < 2
    if not (lead and found.verdict == "inconclusive" and learnt) or leader(lead):
        return None
    if reach := _typical_reach(board):
        lead = Interval.around(lead.estimate, reach)
    n_rows = split.n_test if split.kind == "holdout" else len(board.problem.y)
    return rows_to_settle(lead, board.margin, n_rows)


def _typical_reach(board: Scoreboard) -> float | None:
    """Return the interval's half-width on a typical seed, or None for few or dependent rows.

    The spread of a few splits' scores moves with the seed. A bootstrap of each split's test rows
    estimates that spread from every row.
    """
    resampling, rng = board.resampling, np.random.default_rng(0)
    rows, parts = resampling.rows, resampling.parts
    if resampling.pooled or rows.time is not None or rows.groups is not None:
        return None
    if min(map(len, parts)) < _FEWEST_TO_BOOTSTRAP:
        return None
    ours, theirs = (board.statistic(board.side(side)) for side in SIDES)
    variances = []
    for part in parts[:_DRAWS]:
        draws = (rng.choice(part, len(part)) for _ in range(_DRAWS // len(parts) + 2))
        leads = np.array([ours(at) - theirs(at) for at in draws])
        if len(leads := leads[np.isfinite(leads)]) > 1:
            variances.append(leads.var(ddof=1))
    if not variances:
        return None
    error = np.sqrt(np.mean(variances) / len(parts)) * resampling.widening(np.zeros(len(parts)))
    reach = float(stdtrit(len(parts) - 1, (1 + CONFIDENCE) / 2) * error)
    return max(reach, board.least_reach(board.side("classical")))


def rows_to_settle(difference: Interval, margin: float, n_rows: int) -> list[int] | None:
    """Return the fewest and the most rows that give an 80% chance of a win or a tie.

    The interval narrows with the root of the rows. The fewest suffice if the truth is at its far
    end. The most are needed if the truth is half the margin, where a win and a tie are equally
    hard to show. That number does not depend on the estimate, which moves with the seed.
    """
    if not margin:
        return None
    error = (difference.high - difference.low) / 2 / _Z
    at_best = (_Z + _Z_POWER) * error / max(-difference.low, difference.high)
    at_worst = 2 * (_Z - _Z_ONE_IN_FIVE) * error / margin
    fewest, most = (n_rows * max(factor, 1.25) ** 2 for factor in (at_best, at_worst))
    return [_rounded_up(min(fewest, most)), _rounded_up(most)]


def _rounded_up(value: float) -> int:
    """Round up to one significant digit."""
    unit = 10 ** math.floor(math.log10(value))
    return math.ceil(value / unit) * unit
