"""Turn a series into a regression of its next change on its recent past.

`Changes` suits most series: relative changes look alike at every level, so a growing series goes on
growing. `Levels` suits a long series that returns to the same values, like an oscillator.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from qverdict.stats.series import spikes

# In units of the recent size. One data correction must not outweigh every other row.
_BOUND = 6.0
_SHORTEST_WINDOW = 4
_FEWEST_LEVELS = 12
_FEWEST_TO_CHOOSE, _MOST_TO_CHOOSE = 60, 900
_CLEARLY_BETTER = 0.8


@dataclass(frozen=True)
class Changes:
    """The recent changes, divided by their recent size."""

    season: int
    horizon: int
    as_window: bool = False
    """A row holds every step of the window, as a reservoir needs, and not their summary."""

    training_rows: ClassVar[int] = 240

    @property
    def window(self) -> int:
        """The steps that a feature averages over: a short season, or half of a long one."""
        return max(self.season if self.season <= 7 else self.season // 2, _SHORTEST_WINDOW)

    @property
    def n_steps(self) -> int:
        """The length of the window that a reservoir reads, and that the features sum up."""
        return 2 * self.window

    @property
    def lookback(self) -> int:
        """The number of values that one row of features reads."""
        return max(self.n_steps, self.horizon) + 1

    def size(self, values: np.ndarray) -> np.ndarray:
        """Return each column's recent mean absolute change."""
        return abs(np.diff(values[-2 * self.window - 1 :], axis=0)).mean(axis=0)

    def unit(self, values: np.ndarray) -> np.ndarray:
        """Return the unit in which the target's next change is predicted."""
        return self.size(values)[0]

    def bounds(self, values: np.ndarray) -> tuple[float, float]:
        """Return the range within which a forecast from `values` is kept."""
        return -np.inf, np.inf

    def row(self, values: np.ndarray) -> np.ndarray:
        """Return the features at the last date of `values`, shaped (n_dates, 1 + n_covariates).

        With a third axis in `values`, for several histories, the features have a second one.
        """
        recent, sizes, w = values[-self.lookback :], self.size(values), self.window
        relative = (recent - recent[-1]) / np.where(sizes > 0, sizes, np.inf)
        changes = np.diff(relative, axis=0)
        if self.as_window:
            return _by_channel(changes[-self.n_steps :]).clip(-_BOUND, _BOUND)
        own = changes[:, 0]
        seasonal = own[-self.season] if self.season > 1 else own[-2]
        above_usual = -relative[-w:, 0].mean(axis=0) / np.sqrt(w)
        means = own[-w:].mean(axis=0), own[-2 * w : -w].mean(axis=0)
        # A covariate's future is unknown, but its change one horizon ago is known at every step.
        lags = sorted({-1, -min(self.horizon, len(changes))})
        covariates = np.concatenate(changes[lags, 1:])
        return np.array([own[-1], seasonal, *means, above_usual, *covariates]).clip(-_BOUND, _BOUND)

    def training_table(self, values: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the last rows, except those after a standstill, which have no scale."""
        ends = np.arange(max(self.n_steps + 1, len(values) - self.training_rows), len(values))
        rows, units = self.rows_before(values, ends)
        moved = units > 0
        targets = (values[ends, 0] - values[ends - 1, 0])[moved] / units[moved]
        return pd.DataFrame(rows[moved]).rename(columns=str), np.clip(targets, -_BOUND, _BOUND)

    def rows_before(self, values: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and the unit from which the value at each of `ends` is predicted."""
        # A history that is shorter than the lookback starts with its first change, again and again.
        places = ends - np.arange(self.lookback, 0, -1)[:, None]
        extended = values[places.clip(0)] + places.clip(None, 0)[..., None] * (
            values[1] - values[0]
        )
        histories = extended.swapaxes(1, 2)
        return self.row(histories).T, self.unit(histories)


@dataclass(frozen=True, kw_only=True)
class Levels(Changes):
    """The last values themselves, standardised. A reservoir gets the same row as other models."""

    centres: tuple[float, ...]
    spreads: tuple[float, ...]

    training_rows: ClassVar[int] = 2_000

    @property
    def n_steps(self) -> int:
        return max(_FEWEST_LEVELS, 2 * self.window)

    def unit(self, values: np.ndarray) -> np.ndarray:
        return np.full(values.shape[2:], self.spreads[0])

    def bounds(self, values: np.ndarray) -> tuple[float, float]:
        """A model knows nothing far from the levels that it saw, and would run away there."""
        low, high = values[:, 0].min(), values[:, 0].max()
        return low - (high - low) / 10, high + (high - low) / 10

    def row(self, values: np.ndarray) -> np.ndarray:
        steps = np.moveaxis(values[-self.n_steps :], 1, -1)
        return _by_channel(np.moveaxis((steps - self.centres) / self.spreads, -1, 1))


def best_inputs(changes: Changes, values: np.ndarray) -> Changes:
    """Return `changes`, unless their whole window or the levels predict `values` clearly better.

    One choice holds for all models, so a quick kernel regression that is none of them makes it.
    """
    values = values[-_MOST_TO_CHOOSE:]
    ends = np.arange(max(changes.n_steps, _FEWEST_LEVELS) + 1, len(values))
    if len(ends) < _FEWEST_TO_CHOOSE or not (spreads := values.std(axis=0))[0]:
        return changes
    offered = [changes, replace(changes, as_window=True)]
    # Levels are no use if the series leaves their range, as one that wanders or grows will.
    halves = np.array_split(values[:, 0], 2)
    if len(ends) >= 2 * _FEWEST_TO_CHOOSE and abs(halves[0].mean() - halves[1].mean()) < spreads[0]:
        centres, spreads = values.mean(axis=0), np.where(spreads > 0, spreads, 1)
        scale = {"centres": tuple(centres.tolist()), "spreads": tuple(spreads.tolist())}
        offered.append(Levels(changes.season, changes.horizon, True, **scale))
    errors = [_probe_error(each, values, ends) for each in offered]
    return offered[int(np.argmin([_CLEARLY_BETTER * errors[0], *errors[1:]]))]


def _probe_error(features: Changes, values: np.ndarray, ends: np.ndarray) -> float:
    """Return the least mean error on the last third of `ends`, over a few RBF kernel ridges."""
    rows, units = features.rows_before(values, ends)
    moves, n = values[ends, 0] - values[ends - 1, 0], 2 * len(ends) // 3
    targets = (moves / np.where(units > 0, units, np.inf))[:n].clip(-_BOUND, _BOUND)
    rows, errors = rows / np.maximum(rows[:n].std(axis=0), 1e-6), []
    ages = np.arange(rows.shape[1])[::-1] % features.n_steps
    # In a window, the latest steps may be all that matters.
    for shares in (1.0**ages, 0.5**ages) if features.as_window else (1.0**ages,):
        weighted = rows * np.sqrt(shares / shares.sum())
        distances = cdist(weighted, weighted[:n], "sqeuclidean")
        for gamma, penalty in ((0.03, 0.01), (0.3, 1.0), (0.5, 0.01)):
            kernel = np.exp(-gamma * distances)
            duals = np.linalg.solve(kernel[:n] + penalty * np.eye(n), targets - targets.mean())
            errors.append(abs((kernel[n:] @ duals + targets.mean()) * units[n:] - moves[n:]).mean())
    return float(min(errors))


def _by_channel(steps: np.ndarray) -> np.ndarray:
    """Flatten (n_steps, n_channels, ...) so that each channel's steps follow each other."""
    return steps.swapaxes(0, 1).reshape(-1, *steps.shape[2:])


def without_spikes(values: np.ndarray) -> np.ndarray:
    """Return `values` with a gap in place of each wild value of the target or a covariate."""
    return np.where(np.column_stack([spikes(column) for column in values.T]), np.nan, values)


def filled(values: np.ndarray) -> np.ndarray:
    """Fill gaps by linear interpolation, and with the nearest value at either end."""
    if not np.isnan(values).any():
        return values
    return pd.DataFrame(values).interpolate(limit_direction="both").fillna(0).to_numpy()
