"""Make every class count alike in training, in the best way that an estimator allows."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from qverdict.models.foreign import capabilities
from qverdict.models.open_settings import settings_named


def fit_balanced(model: Any, X: Any, y: np.ndarray, seed: int) -> None:
    """By its `class_weight`, which is set already; or by `sample_weight`; or by resampling."""
    last, prefix, sizes = model, "", np.unique(y, return_counts=True)[1]
    while isinstance(last, Pipeline):
        prefix, last = f"{prefix}{last.steps[-1][0]}__", last[-1]
    if settings_named(last, "class_weight") or capabilities(last).is_baseline or np.ptp(sizes) <= 1:
        model.fit(X, y)
    elif has_fit_parameter(last, "sample_weight"):
        model.fit(X, y, **{f"{prefix}sample_weight": compute_sample_weight("balanced", y)})
    else:
        rows = balanced_rows(y, np.random.default_rng(seed))
        model.fit(X[rows] if isinstance(X, np.ndarray) else X.iloc[rows], y[rows])


def balanced_rows(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many of each class, by repeating the rarer ones; in all, at most five times the rows."""
    classes, sizes = np.unique(y, return_counts=True)
    size = min(sizes.max(), 5 * len(y) // len(classes))
    return np.sort(
        np.hstack([np.resize(rng.permutation(np.flatnonzero(y == c)), size) for c in classes])
    )
