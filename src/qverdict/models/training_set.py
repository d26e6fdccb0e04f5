"""Labels and weights in the one form that the classifiers train on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from qverdict.errors import InputError

ClassWeight = Mapping | str | None


@dataclass(frozen=True)
class TrainingSet:
    """Distinct rows in sorted order, each with the summed weight of its copies.

    A fit therefore does not depend on the order of the rows, a weight of 3 is the same as three
    copies, and no copy of a row can sit on the other side of an inner split.
    """

    X: np.ndarray
    codes: np.ndarray
    """Each row's position in `classes`."""
    sample_weights: np.ndarray
    classes: np.ndarray
    class_weights: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        return self.sample_weights * self.class_weights[self.codes]

    def take(self, rows: np.ndarray) -> "TrainingSet":
        return replace(
            self, X=self.X[rows], codes=self.codes[rows], sample_weights=self.sample_weights[rows]
        )


def training_set(
    X: np.ndarray, y: np.ndarray, sample_weight: ArrayLike | None, class_weight: ClassWeight
) -> TrainingSet:
    """Merge validated rows. Rows and classes of zero weight are left out."""
    check_classification_targets(y)
    weights = np.ones(len(y))
    if sample_weight is not None:
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
        )
        if weights.shape != y.shape or (weights < 0).any():
            raise InputError(f"sample_weight must be {len(y)} numbers, none of them negative.")
        if not weights.any():
            raise InputError("Every sample weight is zero. At least two classes need some weight.")
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has one class only, {classes.tolist()[0]!r}. A classifier needs two.")
    class_weights = compute_class_weight(class_weight, classes=classes, y=y, sample_weight=weights)
    if not (class_weights > 0).all():
        raise InputError("Every class_weight must be positive. To ignore a class, drop its rows.")
    distinct, copy_of = np.unique(np.column_stack([X, codes]), axis=0, return_inverse=True)
    merged = np.bincount(copy_of.ravel(), weights)
    return TrainingSet(
        distinct[:, :-1], distinct[:, -1].astype(int), merged, classes, class_weights
    )
