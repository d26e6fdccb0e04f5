"""The time that `forecast` takes, and how often equal sides get a winner across many series."""

import time
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.calibration import share
from qverdict import forecast
from qverdict.datasets.series import read_series
from qverdict.forecasting.across import Across
from qverdict.forecasting.backtest import Backtest
from qverdict.forecasting.baselines import Baseline
from qverdict.forecasting.origin import Origin
from qverdict.forecasting.scores import Scores
from qverdict.records.findings import leader

COUNT, LENGTH = 12, 100


def delayed_copies(own, common):
    return [common[5 * k : 5 * k + LENGTH] + 0.2 * own[k] for k in range(COUNT)]


def together(own, common):
    return own + 2 * common[:LENGTH]


SHOCKS = {
    "independent": lambda own, common: own,
    "moving together": together,
    "moving together a little": lambda own, common: own + 0.4 * common[:LENGTH],
    "copies": lambda own, common: [own[0]] * COUNT,
    "noisy copies after delays": delayed_copies,
    "together, of different lengths": lambda *both: [
        each[3 * k :] for k, each in enumerate(together(*both))
    ],
}


class Quantum(Baseline):
    family = "quantum"


def tilted(sign, values, horizon, season):
    return values[-1] + sign * 0.5 * abs(np.diff(values)).mean() * np.arange(1, horizon + 1)


def has_a_leader(kind, horizon, seed):
    """One side expects a random walk to rise, and the other to fall. Units differ a millionfold."""
    rng = np.random.default_rng(seed)
    shocks = SHOCKS[kind](rng.normal(size=(COUNT, LENGTH)), rng.normal(size=2 * LENGTH))
    units = np.geomspace(1, 1e6, COUNT)
    walks = [
        pd.Series(unit * (1_000 + each.cumsum()), range(LENGTH - len(each), LENGTH))
        for unit, each in zip(units, shocks, strict=True)
    ]
    panel = read_series(pd.concat(walks, axis=1), "all")
    sides = [Quantum("up", partial(tilted, 1)), Baseline("down", partial(tilted, -1))]
    boards = {}
    for name, series in panel.members.items():
        plan = Backtest(series, sides, horizon, 20, 0)
        records = {
            side.name: [Origin(past, side, plan.features, 0, "").run() for past in plan.histories]
            for side in sides
        }
        boards[name] = Scores(plan, sides, records, {})
    return leader(Across(panel, boards).judgement().difference) is not None


def oscillator(n):
    """Mackey and Glass's delay equation, with a little noise."""
    values = [1.2] * 18
    for _ in range(3 * n):
        values.append(0.9 * values[-1] + 0.2 * values[-18] / (1 + values[-18] ** 10))
    return np.array(values[18::3]) + np.random.default_rng(0).normal(0, 0.005, n)


def rows():
    walks = np.random.default_rng(0).normal(0.2, 1, (200, 50)).cumsum(axis=0)
    for name, data in {
        "200 values": walks[:, 0],
        "10,000 values of an oscillator": oscillator(10_000),
        "50 series of 200 values": walks,
    }.items():
        start = time.perf_counter()
        forecast(data)
        yield {
            "`forecast` with its defaults": name,
            "Seconds": f"{time.perf_counter() - start:.0f}",
        }
    each = Parallel(n_jobs=-1)
    for kind in SHOCKS:
        yield {f"An interval without 0 between equal sides, 400 sets of {COUNT} series": kind} | {
            f"Horizon {h}": share(each(delayed(has_a_leader)(kind, h, s) for s in range(400)))
            for h in (1, 5)
        }
