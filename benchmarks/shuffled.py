"""How often the default models of each kind of data get a winner on labels that say nothing."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.datasets import load_digits

from qverdict import compare
from qverdict.datasets.spin_chains import cluster_chain, ising_chain
from qverdict.stats.counts import wilson_interval

_RUNS, _ROWS = 100, 60


def images(rng, seed):
    """Small digits. In every second set, half are flipped copies with their originals' labels."""
    n = _ROWS // (1 + seed % 2)
    X, y = rng.permutation(load_digits().images)[:n], rng.permutation(n) % 2
    if n < _ROWS:
        X, y = np.concatenate([X, X[:, :, ::-1]]), np.tile(y, 2)
    return X + rng.normal(0, 0.3, X.shape), y, {"kind": "images"}


def series(rng, seed):
    """Noisy waves, or random walks."""
    noise = rng.normal(size=(_ROWS, 24))
    waves = np.sin(np.outer(rng.choice([0.4, 0.6], _ROWS), range(24)) + 7 * rng.random((_ROWS, 1)))
    X = noise.cumsum(axis=1) if seed % 2 else waves + 0.3 * noise
    return X, rng.permutation(_ROWS) % 2, {"kind": "series"}


def states(rng, seed):
    X, y = (ising_chain, cluster_chain)[seed % 2](4, _ROWS, seed)
    return X, rng.permutation(y), {"kind": "states"}


def anomalies(rng, seed):
    return rng.normal(size=(2 * _ROWS, 4)), rng.permutation(2 * _ROWS) < 24, {"task": "anomaly"}


def has_a_winner(make, seed):
    X, y, options = make(np.random.default_rng(seed), seed)
    options |= {"folds": 3, "repeats": 1, "n_jobs": 1, "timeout": None, "refit": False}
    return compare(X, y, random_state=seed, **options).verdict.endswith("better")


def rows():
    for make in (anomalies, states, images, series):
        winners = sum(Parallel(-1)(delayed(has_a_winner)(make, seed) for seed in range(_RUNS)))
        interval = wilson_interval(winners, _RUNS)
        yield {
            "Shuffled labels on": make.__name__,
            "Winners": f"{winners} of {_RUNS}",
            "95% interval": f"{interval.low:.1%} to {interval.high:.1%}",
        }
