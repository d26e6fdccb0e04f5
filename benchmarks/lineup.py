"""False winners through the built-in models, with their tuning, ensembles and champions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

from benchmarks.calibration import HERE
from qverdict import compare
from qverdict.comparison.ensembles import with_ensembles
from qverdict.comparison.intake import make_problem
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.settings import Settings
from qverdict.execution.store import Store
from qverdict.models.registry import CLASSIFIERS

ROWS, TABLES, FLIPS = np.arange(120), 10, 60
PLANTED = ("nothing", "copies", "subjects", "drift")
DECIDING = [model for model in CLASSIFIERS if model.family != "control" and not model.caveat]


def table(planted, signal, seed, labels_seed):
    """qverdict is not told what was planted. Tables of one `labels_seed` get the same splits."""
    rng, flips = np.random.default_rng(seed), np.random.default_rng([labels_seed, 1])
    unit = ROWS // {"nothing": 1, "copies": 2, "subjects": 3, "drift": 5}[planted]
    y = flips.permutation(np.arange(unit.max() + 1) % 2)[unit]
    noise, aside = rng.normal(size=(len(y), 3)), {}
    if planted == "copies":
        noise = noise[unit]
    if planted == "subjects":
        noise, aside = noise[unit] + 0.2 * rng.normal(size=noise.shape), {"patient_id": unit}
    if planted == "drift":
        noise = lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], noise, axis=0)
        aside = {"date": pd.date_range("2024-01-01", periods=len(y))}
    return pd.DataFrame(noise + signal * y[:, None], columns=list("abc")).assign(**aside), y


def repeats(planted):
    return 3 if planted == "nothing" else 1


def entries(planted, seed):
    X, y = table(planted, 1.0, seed, 0)
    result = compare(X, y, DECIDING, repeats=repeats(planted), refit=False, **HERE)
    keys = result.summary.trials
    return [Entry(model, keys[model.name], result.outcomes(model.name)) for model in DECIDING]


def equal_line_ups(planted, each):
    """One side's models on one table, against the same models on another of the same kind."""
    runs = each(delayed(entries)(planted, seed) for seed in range(TABLES))
    plan = Plan(make_problem(*table(planted, 1.0, 0, 0)), [], Settings(repeats=repeats(planted)))
    winners = []
    for family in ("quantum", "classical"):
        for pair in combinations(runs, 2):
            sides = [
                replace(
                    entry, contender=replace(entry.contender, name=side + entry.name, family=side)
                )
                for side, run in zip(("quantum", "classical"), pair, strict=True)
                for entry in run
                if entry.contender.family == family
            ]
            board = Scoreboard(sides, plan.problem, plan.settings, plan.resampling)
            winners.append(with_ensembles(plan, board, Store()).verdict().endswith("better"))
    return f"{sum(winners)} of {len(winners)} pairs"


def coin_flips(planted, seed):
    """A model that can memorise against one that cannot."""
    X, y = table(planted, 0.0, seed, seed)
    result = compare(X, y, "qsvm,logistic", repeats=1, refit=False, **HERE)
    return result.verdict.endswith("better")


def rows():
    each = Parallel(n_jobs=-1)
    for planted in PLANTED:
        flips = each(delayed(coin_flips)(planted, seed) for seed in range(FLIPS))
        yield {
            "Planted": planted,
            "A winner between equal line-ups": equal_line_ups(planted, each),
            "A winner on coin flips": f"{sum(flips)} of {len(flips)}",
        }
