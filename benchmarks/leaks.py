"""The leak detectors alone: false alarms on independent rows, and the planted leaks they find."""

from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks import planted
from benchmarks.measure import format_seconds, timed
from qverdict.comparison.intake import make_problem

HONEST_TABLES, SEEDS = 600, 20


def _clusters(rng, n, d):
    centres = rng.normal(size=(rng.integers(2, 12), d))
    which = np.sort(rng.integers(len(centres), size=n))
    return centres[which] + rng.choice([0.01, 0.1, 0.5]) * rng.normal(size=(n, d))


def _curve(rng, n, d):
    angles = rng.random((n, 1)) * rng.uniform(1, 6, d) + rng.uniform(0, 6, d)
    return np.sin(angles) + rng.choice([0, 0.01, 0.1]) * rng.normal(size=(n, d))


def _grid(rng, n, d):
    d = min(d, 4)
    levels = [np.sort(rng.random(max(3, round(n ** (1 / d))))) for _ in range(d)]
    return np.array(list(product(*levels)))


def _factors(rng, n, d):
    return rng.normal(size=(n, 2)) @ rng.normal(size=(2, d))


FEATURES = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "dense, in two columns": lambda rng, n, d: rng.random((n, 2)),
    "heavy tails": lambda rng, n, d: rng.standard_t(rng.choice([1, 3]), (n, d)),
    "skewed, with a common scale": lambda rng, n, d: rng.lognormal(
        rng.normal(0, 2, (n, 1)), 1, (n, d)
    ),
    "mostly zero": lambda rng, n, d: rng.exponential(size=(n, d)) * (rng.random((n, d)) < 0.4),
    "counts": lambda rng, n, d: rng.poisson(rng.uniform(2, 40, d), (n, d)),
    "yes/no": lambda rng, n, d: rng.random((n, d)) < rng.uniform(0.2, 0.5, d),
    "ratings and one amount": lambda rng, n, d: np.c_[
        rng.normal(size=n), rng.integers(3, size=(n, d))
    ],
    "two hidden factors": _factors,
    "tight clusters": _clusters,
    "a curve": _curve,
    "a designed grid": _grid,
}


def honest_table(seed):
    """Independent rows with a noisy target. Some are rounded or sorted, or have gaps or text."""
    rng, kind = np.random.default_rng(seed), list(FEATURES)[seed % len(FEATURES)]
    n, d = int(rng.choice([80, 200, 500, 1500])), int(rng.choice([2, 3, 5, 10, 30]))
    X = pd.DataFrame(FEATURES[kind](rng, n, d).astype(float).round(rng.choice([2, 4, 12])))
    z = (X.rank(pct=True).to_numpy() - 0.5) * 3.5
    signal = rng.choice([z @ rng.normal(size=z.shape[1]), z[:, 0] * z[:, 1], np.sin(3 * z[:, 0])])
    y = signal / signal.std() + rng.choice([0.3, 1, 10]) * rng.normal(size=len(X))
    if cuts := [[], [0.5], [0.85], [0.25, 0.5, 0.75]][rng.integers(4)]:
        y = np.digitize(y, np.quantile(y, cuts))
    if rng.random() < 0.2:
        X = X.mask(rng.random(X.shape) < 0.05)
    if rng.random() < 0.2:
        X["town"] = rng.choice(list("abcde"), len(X))
    order = np.argsort([X.index, X.index, y, X[0]][rng.integers(4)], kind="stable")
    return kind, X.iloc[order].reset_index(drop=True), y[order]


def found(X, y):
    """The kinds of leak that a comparison of this table would report."""
    return {each.kind for each in make_problem(X, y).safeguards} - {"wild cells"}


def on_noise(plant, n_rows=150, rare=0.5, **options):
    """Return a function of a seed that plants a leak among normal features and random labels."""

    def make(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows, rng.choice([4, 8, 20])))
        y = rng.permutation(n_rows) < rare * n_rows if rare else rng.normal(size=n_rows)
        return plant(X, y * 1, rng, **options)

    return make


unbalanced = partial(on_noise, n_rows=340, rare=0.12)
LEAKS = {
    **{
        f"near-copies, {noise:.1%} noise": on_noise(planted.near_copies, noise=noise)
        for noise in (0.001, 0.01, 0.1)
    },
    "near-copies of a tenth of the rows": on_noise(planted.near_copies, times=2, share=0.1),
    "near-copies in a regression": on_noise(planted.near_copies, rare=0),
    "a rare class copied with 5% noise": unbalanced(planted.oversampled, noise=0.05),
    **{
        f"SMOTE, {decimals} decimals": unbalanced(planted.interpolated, decimals=decimals)
        for decimals in (12, 2, 1)
    },
    "an oversampled survey": planted.oversampled_survey,
    **{
        f"windows that overlap by {overlap:.0%}": partial(planted.windows, overlap=overlap)
        for overlap in (0.5, 0.75, 0.9)
    },
    "subjects recorded in turn": on_noise(planted.subjects_in_turn, n_rows=40),
    "slow drift": planted.drift,
    "random walks": planted.walks,
    **{
        f"target: {kind}": on_noise(planted.formula, n_rows=300, kind=kind)
        for kind in ("sum", "weighted sum", "threshold", "threshold of a sum", "any", "all")
    },
}


def rows():
    tables, alarms = Counter(), Counter()
    for kind, X, y in map(honest_table, range(HONEST_TABLES)):
        tables.update([kind, "all"])
        alarms.update([kind, "all"] if found(X, y) else [])
    for kind in [*FEATURES, "all"]:
        yield {"Independent rows": kind, "Tables": tables[kind], "False alarms": alarms[kind]}
    for name, make in LEAKS.items():
        hits = sum(bool(found(*make(seed))) for seed in range(SEEDS))
        yield {"Planted leak": name, f"Found, of {SEEDS}": hits}
    for shape in (3_000, 10), (100_000, 20), (5_000, 2_000):
        rng = np.random.default_rng(0)
        X, y = rng.normal(size=shape), rng.integers(2, size=shape[0])
        seconds = format_seconds(timed(partial(found, X, y))[0])
        yield {"Rows x columns": "{:,} x {:,}".format(*shape), "Screening and detectors": seconds}
