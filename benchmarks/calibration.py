"""By simulation: how often equal sides get a winner, and how often intervals hold the future."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.compose import make_column_transformer
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from qverdict import Contender, QBMLPRegressor, compare, forecast
from qverdict.stats.counts import wilson_interval

HERE = {"n_jobs": 1, "timeout": None}
DAYS, HORIZON = 150, 7
SERIES = {
    "random walk": lambda noise, t: 100 + noise.cumsum(),
    "noise about a level": lambda noise, t: 100 + noise,
    "weekly cycle": lambda noise, t: 100 + 5 * np.sin(2 * np.pi * t / 7) + noise,
    "growing total": lambda noise, t: np.exp(0.03 * t + 0.3 * noise).cumsum(),
}


def equal_classifiers(seed):
    """Each side sees its own three features, which are equally informative."""
    rng = np.random.default_rng(seed)
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 6)) + 0.7 * y[:, None]
    sides = []
    for family, columns in (("quantum", [0, 1, 2]), ("classical", [3, 4, 5])):
        model = make_pipeline(make_column_transformer(("passthrough", columns)), NearestCentroid())
        sides.append(Contender(family, model, family, scalings=("standard",)))
    return compare(X, y, sides, refit=False, random_state=seed, **HERE).verdict.endswith("better")


def series(kind, seed):
    t = np.arange(DAYS + HORIZON)
    values = SERIES[kind](np.random.default_rng(seed).normal(size=len(t)), t)
    return pd.Series(values[:DAYS], pd.date_range("2024-01-01", periods=DAYS)), values[DAYS:]


def equal_forecasters(seed):
    """One network, from two different random starts."""
    sides = [
        Contender(family, QBMLPRegressor((3,), random_state=2 * seed + k), family)
        for k, family in enumerate(("quantum", "classical"))
    ]
    past = series("random walk", seed)[0]
    return forecast(past, horizon=HORIZON, models=sides, **HERE).verdict.endswith("better")


def covered(kind, seed):
    past, future = series(kind, seed)
    ahead = forecast(past, horizon=HORIZON, models="naive,drift,ridge", **HERE).forecast
    return np.mean((ahead["low"] <= future) & (future <= ahead["high"]))


def rows():
    each = Parallel(n_jobs=-1)
    for label, trial, count in (
        ("compare", equal_classifiers, 400),
        ("forecast", equal_forecasters, 200),
    ):
        share = wilson_interval(sum(each(map(delayed(trial), range(count)))), count)
        yield {
            "Equal sides": f"`{label}`, {count} data sets",
            "A winner was named": f"{share.estimate:.1%} ({share.low:.1%} to {share.high:.1%})",
        }
    for kind in SERIES:
        shares = each(delayed(covered)(kind, seed) for seed in range(60))
        error = np.std(shares, ddof=1) / np.sqrt(len(shares))
        yield {"60 series": kind, "Inside the 90% interval": f"{np.mean(shares):.0%} ± {error:.0%}"}
