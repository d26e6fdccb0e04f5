"""Targets and weights in the one form that the estimators train on."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from qverdict.arrays import check_magnitude, from_one_hot
from qverdict.errors import InputError
from qverdict.stats.sampling import quantile_strata

ClassWeight = Mapping | str | None


@dataclass(frozen=True)
class TrainingSet:
    """Distinct rows in sorted order, each with the summed weight of its copies.

    A fit therefore does not depend on the order of the rows, a weight of 3 is the same as three
    copies, and no copy of a row can sit on the other side of an inner split.
    """

    X: np.ndarray
    y: np.ndarray
    """Each row's index in `classes`, or in a regression its target."""
    sample_weights: np.ndarray
    classes: np.ndarray
    """The class labels, which are empty in a regression."""
    class_weights: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.sample_weights * (self.class_weights[self.y] if len(self.classes) else 1)

    @property
    def strata(self) -> np.ndarray:
        return self.y if len(self.classes) else quantile_strata(self.y)

    @property
    def digest(self) -> str:
        table = np.column_stack([self.X, self.y, self.sample_weights])
        return hashlib.sha256(table.astype("<f8").tobytes()).hexdigest()

    def take(self, rows: np.ndarray) -> "TrainingSet":
        return replace(
            self, X=self.X[rows], y=self.y[rows], sample_weights=self.sample_weights[rows]
        )


class OneHotClassifierMixin(ClassifierMixin):
    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. As in `fit`, `y` may be one-hot."""
        return super().score(X, from_one_hot(y), sample_weight)


def training_set(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    reset: bool = True,
) -> TrainingSet:
    """Validate and merge the arguments of `fit`. Rows and classes of zero weight are left out."""
    labelled = is_classifier(estimator)
    y = from_one_hot(y) if labelled else y
    rows, targets = validate_data(estimator, X, y, dtype=float, y_numeric=not labelled, reset=reset)
    if labelled:
        check_classification_targets(targets)
    else:
        check_magnitude(targets.astype(float), "y")
    weights = np.ones(len(rows))
    if sample_weight is not None:
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
        )
        if weights.shape != targets.shape or (weights < 0).any():
            raise InputError(f"sample_weight must be {len(rows)} numbers, none of them negative.")
        if not weights.any():
            raise InputError("Every sample weight is zero. Some rows need weight.")
        rows, targets, weights = rows[weights > 0], targets[weights > 0], weights[weights > 0]
    classes = class_weights = np.empty(0)
    if labelled:
        classes, codes = np.unique(targets, return_inverse=True)
        if len(classes) < 2:
            raise InputError(
                f"y has one class only, {classes.tolist()[0]!r}. A classifier needs two."
            )
        class_weights = compute_class_weight(
            estimator.class_weight, classes=classes, y=targets, sample_weight=weights
        )
        if not (class_weights > 0).all():
            raise InputError(
                "Every class_weight must be positive. To ignore a class, drop its rows."
            )
        targets = codes
    distinct, copy_of = np.unique(np.column_stack([rows, targets]), axis=0, return_inverse=True)
    merged = np.bincount(copy_of.ravel(), weights)
    targets = distinct[:, -1].astype(int if labelled else float)
    return TrainingSet(distinct[:, :-1], targets, merged, classes, class_weights)


def row_hashes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a hash of each row, in single precision so that it survives a trip through a file."""
    with np.errstate(over="ignore"):
        table = pd.DataFrame(np.column_stack([X, y]).astype(np.float32) + np.float32(0))
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def centre_and_spread(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Return the weighted mean and standard deviation. Constant values get a deviation of 1."""
    centre = float(np.average(values, weights=weights))
    spread = float(np.sqrt(np.average((values - centre) ** 2, weights=weights)))
    return centre, spread if np.ptp(values) else 1.0


def draw_seed(random_state: int | str | None) -> int:
    """Return an integer seed from any scikit-learn `random_state`. "auto" stands for 0."""
    if isinstance(random_state, str) and random_state == "auto":
        random_state = 0
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    return int(check_random_state(random_state).randint(2**31))
