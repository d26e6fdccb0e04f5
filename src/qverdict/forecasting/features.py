"""Turn a series into a regression of the next change on recent ones, all scaled by their size.

A model of levels cannot leave the range that it was trained on. Relative changes look alike at
every level, so a growing series goes on growing.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qverdict.stats.series import spikes

# In units of the recent size. One data correction must not outweigh every other row.
_BOUND = 6.0
_SHORTEST_WINDOW = 4


@dataclass(frozen=True)
class Features:
    season: int
    horizon: int

    @property
    def window(self) -> int:
        """The steps that a feature averages over: a short season, or half of a long one."""
        return max(self.season if self.season <= 7 else self.season // 2, _SHORTEST_WINDOW)

    @property
    def lookback(self) -> int:
        """The number of values that one row of features reads."""
        return max(2 * self.window, self.horizon) + 1

    def size(self, values: np.ndarray) -> np.ndarray:
        """Return each column's recent mean absolute change."""
        return abs(np.diff(values[-2 * self.window - 1 :], axis=0)).mean(axis=0)

    def row(self, values: np.ndarray) -> np.ndarray:
        """Return the features at the last date of `values`, shaped (n_dates, 1 + n_covariates).

        With a third axis in `values`, for several histories, the features have a second one.
        """
        recent, sizes, w = values[-self.lookback :], self.size(values), self.window
        relative = (recent - recent[-1]) / np.where(sizes > 0, sizes, np.inf)
        changes = np.diff(relative, axis=0)
        own = changes[:, 0]
        seasonal = own[-self.season] if self.season > 1 else own[-2]
        above_usual = -relative[-w:, 0].mean(axis=0) / np.sqrt(w)
        means = own[-w:].mean(axis=0), own[-2 * w : -w].mean(axis=0)
        # A covariate's future is unknown, but its change one horizon ago is known at every step.
        lags = sorted({-1, -min(self.horizon, len(changes))})
        covariates = np.concatenate(changes[lags, 1:])
        return np.array([own[-1], seasonal, *means, above_usual, *covariates]).clip(-_BOUND, _BOUND)

    def training_table(self, values: np.ndarray, most: int) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the last `most` rows, except those after a standstill, which have no scale."""
        ends = np.arange(max(2 * self.window + 1, len(values) - most), len(values))
        # A history that is shorter than the lookback starts with its first change, again and again.
        places = ends - np.arange(self.lookback, 0, -1)[:, None]
        extended = values[places.clip(0)] + places.clip(None, 0)[..., None] * (
            values[1] - values[0]
        )
        histories = extended.swapaxes(1, 2)
        sizes = self.size(histories)[0]
        moved = sizes > 0
        targets = (values[ends, 0] - values[ends - 1, 0])[moved] / sizes[moved]
        rows = pd.DataFrame(self.row(histories).T[moved]).rename(columns=str)
        return rows, np.clip(targets, -_BOUND, _BOUND)


def without_spikes(values: np.ndarray) -> np.ndarray:
    """Return `values` with a gap in place of each wild value of the target or a covariate."""
    return np.where(np.column_stack([spikes(column) for column in values.T]), np.nan, values)


def filled(values: np.ndarray) -> np.ndarray:
    """Fill gaps by linear interpolation, and with the nearest value at either end."""
    return pd.DataFrame(values).interpolate(limit_direction="both").fillna(0).to_numpy()
