"""The classical forecasters that need no features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from qverdict.silence import silenced

_HISTORY = 400


@dataclass(frozen=True)
class Baseline:
    name: str
    extend: Callable[[np.ndarray, int, int], np.ndarray]
    """The forecast, as a function of the values so far, the horizon and the season."""
    built_in: bool = True

    family = "classical"
    caveat = ""
    aside = False
    is_ensemble = False
    variant_of = None


def naive(values: np.ndarray, horizon: int, season: int) -> np.ndarray:
    return np.full(horizon, values[-1])


def drift(values: np.ndarray, horizon: int, season: int) -> np.ndarray:
    """Continue the straight line from the first value to the last."""
    return values[-1] + (values[-1] - values[0]) / (len(values) - 1) * np.arange(1, horizon + 1)


def ets(values: np.ndarray, horizon: int, season: int) -> np.ndarray:
    """Forecast by exponential smoothing, choosing the trend, damping and season by AICc."""
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    recent = values[-_HISTORY:]
    size = abs(np.diff(recent)).mean()
    if not size:
        return naive(values, horizon, season)
    forms: list[dict[str, Any]] = [{}, {"trend": "add"}, {"trend": "add", "damped_trend": True}]
    if season > 1 and len(recent) >= max(2 * season, 10 + season):
        forms += [{**form, "seasonal": "add", "seasonal_periods": season} for form in forms[:2]]
    with silenced():
        fits = [
            ExponentialSmoothing(
                (recent - recent[-1]) / size, initialization_method="heuristic", **form
            ).fit(use_brute=False)
            for form in forms
        ]
        return min(fits, key=lambda fit: fit.aicc).forecast(horizon) * size + recent[-1]


BASELINES = (Baseline("naive", naive), Baseline("drift", drift), Baseline("ets", ets))
