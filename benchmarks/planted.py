"""Leaks that users bring, planted in made-up tables.

A function of (X, y, rng) takes an honest table as arrays and returns a leaky (X, y). A function of
a seed makes a table of its own, whose target cannot be predicted from rows that are truly new.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from scipy.spatial import KDTree


def _shuffled(X, y, rng):
    order = rng.permutation(len(y))
    return X[order], y[order]


def _top_ups(y, rng):
    """For each smaller class, its rows and as many draws from them as would even the classes."""
    labels, sizes = np.unique(y, return_counts=True)
    for label, size in zip(labels, sizes, strict=True):
        yield np.flatnonzero(y == label), rng.integers(size, size=sizes.max() - size)


def near_copies(X, y, rng, noise=0.01, times=4, share=1.0):
    """A `share` of the rows occur `times` times, with `noise` standard deviations added."""
    chosen = rng.permutation(len(y))[: round(share * len(y))]
    rows = np.r_[np.arange(len(y)), np.repeat(chosen, times - 1)]
    jitter = noise * X.std(axis=0) * rng.normal(size=X[rows].shape)
    return _shuffled(X[rows] + jitter, y[rows], rng)


def oversampled(X, y, rng, noise=0.0):
    """The smaller classes are topped up with copies of their rows. `y` must be unbalanced."""
    extra = np.concatenate([rows[draws] for rows, draws in _top_ups(y, rng)])
    made = X[extra] + noise * X.std(axis=0) * rng.normal(size=X[extra].shape)
    return _shuffled(np.vstack([X, made]), np.r_[y, y[extra]], rng)


def interpolated(X, y, rng, decimals=6):
    """The smaller classes are topped up as by SMOTE. `y` must be unbalanced."""
    parts, labels = [X], [y]
    for rows, first in _top_ups(y, rng):
        own = X[rows]
        near = KDTree(own).query(own, min(6, len(own)))[1]
        second = near[first, rng.integers(1, near.shape[1], size=len(first))]
        parts.append(own[first] + rng.uniform(size=(len(first), 1)) * (own[second] - own[first]))
        labels.append(y[rows[first]])
    return _shuffled(np.vstack(parts).round(decimals), np.concatenate(labels), rng)


def subjects_in_turn(X, y, rng, times=10, noise=0.5):
    """Each row becomes a subject, recorded `times` times in succession, with no identifier."""
    rows = np.repeat(np.arange(len(y)), times)
    return X[rows] + noise * X.std(axis=0) * rng.normal(size=X[rows].shape), y[rows]


def oversampled_survey(seed, n_rows=400, n_columns=8, rare=0.08):
    """Yes/no answers, which repeat by nature, with the rare class copied many times over."""
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(n_rows, n_columns)).astype(float)
    return oversampled(X, (np.arange(n_rows) < rare * n_rows) * 1, rng)


def windows(seed, overlap=0.9, n_rows=500, n_channels=3, run=20):
    """Means and spreads of overlapping windows of noise. A label lasts for `run` windows."""
    rng, width = np.random.default_rng(seed), 100
    step = round(width * (1 - overlap))
    signal = rng.normal(size=(width + step * (n_rows - 1), n_channels))
    parts = sliding_window_view(signal, width, axis=0)[::step]
    labels = rng.permutation(np.arange(-(-n_rows // run)) % 2)
    return np.hstack([parts.mean(axis=2), parts.std(axis=2)]), np.repeat(labels, run)[:n_rows]


def drift(seed, n_rows=600, n_columns=6, memory=0.98, noise=0.3, run=40):
    """Noisy sensors that drift slowly, as in an EEG, beside a label that lasts for `run` rows."""
    rng = np.random.default_rng(seed)
    shocks, start = rng.normal(size=(n_rows, n_columns)), rng.normal(size=(1, n_columns))
    X = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0, zi=start)[0]
    labels = rng.permutation(np.arange(-(-n_rows // run)) % 2)
    return X + noise * rng.normal(size=X.shape), np.repeat(labels, run)[:n_rows]


def walks(seed, n_rows=300, n_columns=6):
    """Unrelated random walks, the last of which is the continuous target."""
    values = np.random.default_rng(seed).normal(size=(n_rows, n_columns + 1)).cumsum(axis=0)
    return values[:, :-1], values[:, -1]


def formula(X, y, rng, kind="sum"):
    """The target is replaced by a rule on the first columns, which "any" and "all" make yes/no."""
    if kind in ("any", "all"):
        flags = X[:, :3] > np.quantile(X[:, :3], 0.75 if kind == "any" else 0.25, axis=0)
        return np.hstack([flags, X[:, 3:]]), getattr(flags, kind)(axis=1) * 1
    total = X[:, :3].sum(axis=1)
    targets = {
        "sum": total,
        "weighted sum": X[:, :3] @ rng.uniform(0.5, 2, 3),
        "threshold": (X[:, 0] > np.quantile(X[:, 0], 0.7)) * 1,
        "threshold of a sum": (total > np.quantile(total, 0.6)) * 1,
    }
    return X, targets[kind]
