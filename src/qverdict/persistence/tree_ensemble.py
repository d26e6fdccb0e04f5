"""Fitted trees as plain arrays, which need nothing of the library that grew them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from qverdict.storable import storable


@storable("trees")
@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. A child comes after its parent, and a leaf has none."""

    roots: np.ndarray
    left: np.ndarray
    """-1 at a leaf."""
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    """A value up to this goes left."""
    missing_left: np.ndarray
    values: np.ndarray
    """Shape (n_nodes, n_outputs); or (n_nodes, 1), if the trees serve the outputs in turn."""
    baseline: np.ndarray
    """Shape (n_outputs,)."""
    link: str
    """The "mean" of the trees; or their sum as "identity", "log", "logit" or "half-logit"."""
    precision: str
    """The type to which rows were rounded when the thresholds were chosen."""

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.left >= 0)
        children = np.array([self.left[inner], self.right[inner]])
        if not ((children > inner) & (children < len(self.left))).all():
            raise ValueError("a tree's nodes point outside it")

    def sums(self, rows: np.ndarray) -> np.ndarray:
        total, width = np.tile(self.baseline, (len(rows), 1)), self.values.shape[1]
        for number, root in enumerate(self.roots):
            first = number * width % total.shape[1]
            total[:, first : first + width] += self.values[self._leaves(rows, root)]
        return total / len(self.roots) if self.link == "mean" else total

    def _leaves(self, rows: np.ndarray, root: int) -> np.ndarray:
        nodes, moving = np.full(len(rows), root), np.arange(len(rows))
        while len(moving := moving[self.left[nodes[moving]] >= 0]):
            at = nodes[moving]
            value = rows[moving, self.feature[at]]
            left = np.where(np.isnan(value), self.missing_left[at], value <= self.threshold[at])
            nodes[moving] = np.where(left, self.left[at], self.right[at])
        return nodes


@storable("tree-ensemble", "trees_", "classes_")
class TreeEnsemble(BaseEstimator):
    """What a fitted tree, forest or boosting model of scikit-learn is after loading.

    It predicts what the model did. `clone` and `fit` go back to `estimator`.

    Parameters
    ----------
    estimator : estimator
        The original's class and settings, unfitted.
    """

    trees_: Trees
    classes_: np.ndarray

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> Self:
        from qverdict.persistence.trees import as_ensemble

        fitted = clone(self.estimator).fit(X, y, **params)
        self.__dict__ = dict(vars(as_ensemble(type(fitted), vars(fitted))))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        sums = self._sums(X)
        if not is_classifier(self):
            sums = sums[:, 0] if sums.shape[1] == 1 else sums
            return np.exp(sums) if self.trees_.link == "log" else sums
        binary = sums.shape[1] == 1 < len(self.classes_)
        return self.classes_[(sums[:, 0] > 0).astype(int) if binary else sums.argmax(axis=1)]

    @available_if(is_classifier)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        sums = self._sums(X)
        if self.trees_.link == "mean":
            return sums
        if sums.shape[1] > 1:
            return softmax(sums, axis=1)
        second = expit(2 * sums if self.trees_.link == "half-logit" else sums)
        return np.hstack([1 - second, second])

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        sums = self._sums(X)
        return sums[:, 0] if sums.shape[1] == 1 else sums

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        metric = accuracy_score if is_classifier(self) else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def _sums(self, X: ArrayLike) -> np.ndarray:
        form = {"dtype": self.trees_.precision, "ensure_all_finite": "allow-nan"}
        rows = validate_data(self, X, reset=False, accept_sparse=True, **form)
        return self.trees_.sums(rows if isinstance(rows, np.ndarray) else rows.toarray())

    def __sklearn_clone__(self) -> BaseEstimator:
        return clone(self.estimator)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)
