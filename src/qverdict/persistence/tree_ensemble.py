"""The estimator that a saved tree, forest or boosting model of scikit-learn is loaded as."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone, is_classifier, is_outlier_detector
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from qverdict.errors import InputError
from qverdict.persistence.scikit_learn import INPUT_ATTRIBUTES, parameter_defaults
from qverdict.persistence.trees import State, Trees, extract_trees
from qverdict.storable import storable


@storable("tree-ensemble", "trees_", "classes_", "feature_importances_", "offset_")
class TreeEnsemble(BaseEstimator):
    """A fitted tree, forest or boosting model of scikit-learn, as loaded from a model file.

    It predicts what the model did, and refuses the rows that the model refused.
    `clone` and `fit` go back to `estimator`.

    Parameters
    ----------
    estimator : estimator
        The original's class and settings, unfitted.
    """

    trees_: Trees
    classes_: np.ndarray
    feature_importances_: np.ndarray
    offset_: float

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, **params: Any) -> Self:
        self.__dict__ = dict(vars(ensemble_of(clone(self.estimator).fit(X, y, **params))))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        if is_outlier_detector(self):
            return np.where(self.decision_function(X) < 0, -1, 1)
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
        if is_outlier_detector(self):
            return self.score_samples(X) - self.offset_
        sums = self._sums(X)
        return sums[:, 0] if sums.shape[1] == 1 else sums

    @available_if(is_outlier_detector)
    def score_samples(self, X: ArrayLike) -> np.ndarray:
        return -(2 ** -self._sums(X)[:, 0])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        metric = accuracy_score if is_classifier(self) else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def _sums(self, X: ArrayLike) -> np.ndarray:
        takes, precision = get_tags(self).input_tags, self.trees_.precision
        finite: bool | str = "allow-nan" if takes.allow_nan and not issparse(X) else True
        if precision == "float64":
            finite = False  # Histogram boosting takes infinite values too.
        form = {"dtype": precision, "accept_sparse": takes.sparse, "ensure_all_finite": finite}
        rows = validate_data(self, X, reset=False, **form)
        return self.trees_.sums(rows if isinstance(rows, np.ndarray) else rows.toarray())

    def __sklearn_clone__(self) -> BaseEstimator:
        return clone(self.estimator)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


def ensemble_of(fitted: Any) -> TreeEnsemble:
    """Return a live model as a `TreeEnsemble`, with the importances that a selector reads."""
    model = as_ensemble(type(fitted), vars(fitted))
    with np.errstate(invalid="ignore"):
        if (importances := getattr(fitted, "feature_importances_", None)) is not None:
            model.feature_importances_ = importances
    return model


def as_ensemble(kind: type, state: State) -> TreeEnsemble:
    """Return the `TreeEnsemble` for a fitted model of class `kind` with the attributes `state`."""
    settings = {name: state[name] for name in parameter_defaults(kind) if name in state}
    model = TreeEnsemble(kind(**settings))
    if is_classifier(model) and state.get("n_outputs_", 1) > 1:
        raise InputError(f"A {kind.__name__} with several targets cannot be kept in a model file.")
    model.trees_ = extract_trees(kind, state)
    kept = "classes_", "offset_", *INPUT_ATTRIBUTES
    model.__dict__.update({name: state[name] for name in kept if name in state})
    return model
