"""Fit any estimator as a comparison does: in a form that suits the rows, with balanced classes."""

from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from qverdict.arrays import take_rows
from qverdict.estimators.detector import Detector
from qverdict.estimators.inspection import BASELINES, has_low_rank_form
from qverdict.estimators.low_rank_svm import LowRankSVM
from qverdict.estimators.open_settings import fill, parameter_name, parts_of, settings_named
from qverdict.estimators.protocol import NativeModel
from qverdict.limits import EXACT_KERNEL_ROWS, FOREST_BYTES, LANDMARKS

_FORESTS = (
    ensemble.ExtraTreesClassifier
    | ensemble.ExtraTreesRegressor
    | ensemble.RandomForestClassifier
    | ensemble.RandomForestRegressor
)
_BALANCING = (
    *("sampling_strategy", "scale_pos_weight", "is_unbalance", "class_weights"),
    "auto_class_weights",
)
"""How imbalanced-learn, XGBoost, LightGBM and CatBoost are told to balance the classes."""


def sized_for(model: Any, n_rows: int, n_classes: int) -> Any:
    """Return the form in which an unfitted model can train on so many rows. It may be changed."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return model.set_params(**{name: sized_for(last, n_rows, n_classes)})
    if isinstance(model, _FORESTS) and model.max_leaf_nodes is None:
        # Each node holds a number for every class, so full trees could take gigabytes.
        leaves = FOREST_BYTES // (2 * model.n_estimators * (64 + 8 * max(n_classes, 1)))
        return model.set_params(max_leaf_nodes=max(leaves, 2)) if n_rows > leaves else model
    if n_rows <= EXACT_KERNEL_ROWS:
        return model
    if isinstance(model, NativeModel):
        return fill(model, n_landmarks=LANDMARKS)
    return LowRankSVM(model) if has_low_rank_form(model) else model


def with_class_weights(model: Any) -> Any:
    """Set, in place, the class weights that were left open; unless the model balances itself.

    A sampler is no reason to leave them open. They are computed from the rows that it puts out, so
    they are all 1 if it really balances the classes.
    """
    if _balances_itself(model, by_sampler=False):
        return model
    for part in parts_of(model).values():
        # Its default last stage would learn the classes' shares again.
        if isinstance(part, ensemble.StackingClassifier) and part.final_estimator is None:
            part.set_params(final_estimator=LogisticRegression())
    return fill(model, class_weight="balanced")


def fit_balanced(model: Any, X: Any, y: Any, seed: int) -> None:
    """Fit so that every class counts alike, in the best way that the model allows.

    That is by its `class_weight`, which `with_class_weights` has set; or else by `sample_weight`;
    or else by repeating the rows of the rarer classes.
    """
    last, prefix = model, ""
    while isinstance(last, Pipeline):
        prefix, last = f"{prefix}{last.steps[-1][0]}__", last[-1]
    already_balanced = np.ptp(np.unique(y, return_counts=True)[1]) <= 1
    weighted = already_balanced or settings_named(last, "class_weight")
    if weighted or isinstance(last, BASELINES | Detector) or _balances_itself(model):
        model.fit(X, y)
    elif has_fit_parameter(last, "sample_weight"):
        model.fit(X, y, **{f"{prefix}sample_weight": compute_sample_weight("balanced", y)})
    else:
        rows = _balanced_rows(np.ravel(y), np.random.default_rng(seed))
        model.fit(take_rows(X, rows), take_rows(y, rows))


def _balances_itself(model: Any, by_sampler: bool = True) -> bool:
    parts = parts_of(model)
    return any(
        parameter_name(path) in _BALANCING and value not in (None, False, 1)
        for path, value in parts.items()
        if np.isscalar(value) or isinstance(value, dict | list)
        if by_sampler or not hasattr(parts.get(path.rpartition("__")[0]), "fit_resample")
    )


def _balanced_rows(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return equally many rows of each class, and in all at most five times as many as `y` has."""
    classes, sizes = np.unique(y, return_counts=True)
    size = min(sizes.max(), 5 * len(y) // len(classes))
    return np.sort(
        np.hstack([np.resize(rng.permutation(np.flatnonzero(y == c)), size) for c in classes])
    )
