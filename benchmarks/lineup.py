"""False winners through the built-in models, with their tuning, ensembles and champions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

from benchmarks.calibration import HERE
from qverdict import compare
from qverdict.comparison.driver import run_plans, start_runner
from qverdict.comparison.intake import make_problem
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.settings import Settings
from qverdict.comparison.verdict import SIDES
from qverdict.execution.runner import Execution
from qverdict.models.registry import CLASSIFIERS

ROWS, TABLES, FLIPS = np.arange(120), 40, 100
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


def plan_for(planted, seed):
    problem = make_problem(*table(planted, 1.0, seed, 0))
    return Plan(problem, DECIDING, Settings(repeats=repeats(planted)))


def sides(planted, seed):
    """What each side sent on each split of one table."""
    plan = plan_for(planted, seed)
    with start_runner(Execution(None, 1, None, False), [plan]) as runner:
        board = run_plans([plan], runner, {})[plan].board
    return [board.side(side) for side in SIDES]


def equal_line_ups(planted, each):
    """One side's models on one table, against the same models on another of the same kind.

    The pairs share their tables, so the standard error comes from leaving out each table in turn.
    """
    runs, plan = each(delayed(sides)(planted, seed) for seed in range(TABLES)), plan_for(planted, 0)
    stand_ins = [replace(DECIDING[0], name=side, family=side) for side in SIDES]
    pairs, rates = np.array(list(combinations(range(TABLES), 2))), []
    for a, b in pairs:
        boards = [
            Scoreboard(
                [Entry(model, [], sent) for model, sent in zip(stand_ins, both, strict=True)],
                plan.problem,
                plan.settings,
                plan.resampling,
            )
            for both in zip(runs[a], runs[b], strict=True)
        ]
        rates.append(np.mean([board.verdict().endswith("better") for board in boards]))
    without = [np.mean(rates, where=(pairs != k).all(axis=1)) for k in range(TABLES)]
    return f"{np.mean(rates):.1%} ± {np.std(without) * np.sqrt(TABLES - 1):.1%}"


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
