"""By simulation: how often equal sides get a winner, and how often intervals hold the future."""

from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.model_selection import ShuffleSplit

from benchmarks import planted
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


ROWS = np.arange(200)
ONE_TEST_SET = [(ROWS[:130], ROWS[130:])]
SPLITS = {
    "3 x 5 folds": {},
    "one test set": {"cv": ONE_TEST_SET},
    "one test set, in groups of 5 like rows": {"cv": ONE_TEST_SET, "groups": ROWS // 5},
    "forward in time, neighbours correlated 0.9": {"time": ROWS},
    "`ShuffleSplit`, 10 times": {"cv": ShuffleSplit(10, test_size=0.25)},
}


class OwnColumns(BaseEstimator):
    """Least squares on three of the columns, quick enough for thousands of comparisons."""

    def __init__(self, first=0, classes=True, width=3):
        self.first = first
        self.classes = classes
        self.width = width

    def fit(self, X, y, sample_weight=None):
        self.slopes_ = np.linalg.lstsq(self._inputs(X), y - 0.5 * self.classes)[0]
        return self

    def decision_function(self, X):
        return self._inputs(X) @ self.slopes_

    def predict(self, X):
        return self.decision_function(X) > 0 if self.classes else self.decision_function(X)

    def _inputs(self, X):
        return np.column_stack([np.ones(len(X)), np.asarray(X)[:, self.first :][:, : self.width]])


class NearestRows(OwnColumns):
    """The mean target of the three nearest training rows."""

    def fit(self, X, y, sample_weight=None):
        self.rows_, self.targets_ = self._inputs(X), np.asarray(y) - 0.5 * self.classes
        return self

    def decision_function(self, X):
        distances = cdist(self._inputs(X), self.rows_)
        return self.targets_[np.argpartition(distances, 3, axis=1)[:, :3]].mean(axis=1)


def signal(rng, n_rows=200, rare=0.5, shift=0.5):
    """Eight equally informative columns."""
    y = rng.permutation(np.arange(n_rows) < rare * n_rows) * 1
    return rng.normal(size=(n_rows, 8)) + shift * y[:, None], y


def with_signal(X, y):
    return X + 0.5 * X.std(axis=0) * y[:, None], y


def interleaved(X, y):
    """Give each side the means and the spreads of two channels."""
    return X[:, [0, 1, 4, 5, 2, 3, 6, 7]], y


LEAKS = {
    "none": lambda rng, _: signal(rng),
    "none, with a weak signal": lambda rng, _: signal(rng, shift=0.25),
    "near-copies": lambda rng, _: planted.near_copies(*signal(rng, 100), rng, times=3),
    "SMOTE": lambda rng, _: planted.interpolated(*signal(rng, rare=0.25), rng),
    "oversampling": lambda rng, _: planted.oversampled(*signal(rng, rare=0.25), rng),
    "an oversampled survey": lambda _, seed: planted.oversampled_survey(seed, 200, 10),
    "subjects in turn": lambda rng, _: planted.subjects_in_turn(*signal(rng, 40), rng),
    "overlapping windows": lambda _, seed: with_signal(
        *interleaved(*planted.windows(seed, n_channels=4))
    ),
    "slow drift": lambda _, seed: with_signal(*planted.drift(seed, n_columns=8)),
    "random walks": lambda _, seed: planted.walks(seed, n_columns=8),
}


def equal_sides(split, metric, seed):
    """Each side sees its own three features, which are equally informative."""
    rng, options = np.random.default_rng(seed), SPLITS[split]
    noise, y = rng.normal(size=(200, 6)), ROWS // 5 % 2
    if "groups" in options:
        noise = 0.4 * noise + noise[options["groups"]]
    if "time" in options:
        noise = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], noise, axis=0)
    if metric == "mae":
        y = rng.normal(size=200)
    sides = [
        Contender(family, OwnColumns(first, metric != "mae"), family, scalings=None)
        for family, first in (("quantum", 0), ("classical", 3))
    ]
    X, options = noise + 0.7 * y[:, None], {**options, **HERE, "random_state": seed}
    return compare(X, y, sides, metric=metric, refit=False, **options).verdict.endswith("better")


def equal_models(count, seed):
    """Return whether any of `count` quantum models has a winner, with correction and without."""
    y = ROWS // 5 % 2
    X = np.random.default_rng(seed).normal(size=(200, 3 * count + 3)) + 0.7 * y[:, None]
    models = [
        Contender(f"model {k}", OwnColumns(3 * k), "quantum" if k else "classical", scalings=None)
        for k in range(count + 1)
    ]
    result = compare(X, y, models, refit=False, random_state=seed, **HERE)
    quantum = result.summary.models[1 : count + 1]
    return (
        any(model.verdict.endswith("better") for model in quantum),
        any(model.uncorrected_verdict.endswith("better") for model in quantum),
    )


def equal_teams(leak, seed):
    """Each side has two least-squares models and one that memorises, on columns of its own.

    So each side has an ensemble, and a model that would profit from a leak.
    """
    X, y = LEAKS[leak](np.random.default_rng(seed), seed)
    half, classes = X.shape[1] // 2, y.dtype.kind != "f"
    models = []
    for family, first in (("quantum", 0), ("classical", half)):
        parts = np.array_split(np.arange(first, first + half), 2)
        members = [OwnColumns(part[0], classes, len(part)) for part in parts]
        members.append(NearestRows(first, classes, half))
        models += [
            Contender(f"{family} {k}", model, family, scalings=None)
            for k, model in enumerate(members)
        ]
    result = compare(X, y, models, refit=False, random_state=seed, **HERE)
    return result.verdict.endswith("better"), result.summary.champions["quantum"]


def share(outcomes):
    found = wilson_interval(sum(outcomes), len(outcomes))
    return f"{found.estimate:.1%} ({found.low:.1%} to {found.high:.1%})"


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
    for split in SPLITS:
        yield {"A winner between equal sides, 400 data sets": split} | {
            metric: share(each(delayed(equal_sides)(split, metric, seed) for seed in range(400)))
            for metric in ("balanced_accuracy", "roc_auc", "mae")
        }
    for leak in LEAKS:
        winners, sent = zip(*each(delayed(equal_teams)(leak, s) for s in range(100)), strict=True)
        ensembles = sum(map(Counter, sent), Counter())
        yield {
            "Equal sides of three models, 100 data sets, with this leak": leak,
            "A winner": share(winners),
            "Ensembles sent": f"{ensembles['quantum-ensemble'] / ensembles.total():.0%}",
        }
    corrected, alone = zip(*each(delayed(equal_models)(5, s) for s in range(400)), strict=True)
    yield {
        "Any winner among 5 equal quantum models, 400 data sets": share(corrected),
        "Without the correction": share(alone),
    }
    yield {
        "The same in `forecast`, 200 series": share(
            each(map(delayed(equal_forecasters), range(200)))
        )
    }
    for kind in SERIES:
        shares = each(delayed(covered)(kind, seed) for seed in range(60))
        error = np.std(shares, ddof=1) / np.sqrt(len(shares))
        yield {"60 series": kind, "Inside the 90% interval": f"{np.mean(shares):.0%} ± {error:.0%}"}
