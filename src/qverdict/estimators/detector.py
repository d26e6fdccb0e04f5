"""Let an outlier detector stand where a comparison expects a classifier of two classes."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import Pipeline
from sklearn.svm import OneClassSVM
from sklearn.utils import get_tags

from qverdict.arrays import take_rows
from qverdict.errors import InputError
from qverdict.storable import storable

FALSE_ALARMS = 0.05
"""The share of new normal rows that a detector is set to flag."""

_PROBE_ROWS = 200
_PARTS, _HELD_OUT_ROWS = 4, 200
"""The threshold comes from as many quarters of the normal rows as it takes to have so many."""
_LARGEST = 1e30
"""This stands for an infinite score, as a density of 0 gives."""


@storable("anomaly-detector", "estimator_", "sign_", "threshold_")
@dataclass(eq=False, repr=False)
class Detector(ClassifierMixin, BaseEstimator):
    """Fits `estimator` to the normal rows alone, and never shows it a label.

    Attributes
    ----------
    estimator : estimator
        Has `score_samples` or `decision_function`, by scikit-learn's convention or by PyOD's.
    anomaly : int
        The class of the anomalies, 0 or 1.
    held_out : bool
        Set the threshold by further fits, on normal rows that were left out of them. A detector
        rates its own training rows too kindly, but tuning needs only the ranking, and no threshold.
    """

    estimator: Any
    anomaly: int = 1
    held_out: bool = True

    classes_ = np.arange(2)

    def fit(self, X: Any, y: Any) -> Self:
        normal = np.flatnonzero(np.ravel(y) != self.anomaly)
        self.estimator_ = _fitted(self.estimator, take_rows(X, normal))
        probe = take_rows(X, normal[:: len(normal) // _PROBE_ROWS + 1])
        self.sign_, self.threshold_ = _sign(self.estimator_, probe), np.inf
        if self.held_out:
            n_fits = min(math.ceil(_PARTS * _HELD_OUT_ROWS / len(normal)), _PARTS, len(normal))
            scores = [self._held_out(X, normal, np.s_[k::_PARTS]) for k in range(n_fits)]
            usual = np.quantile(np.hstack(scores), 1 - FALSE_ALARMS, method="weibull")
            self.threshold_ = min(float(usual), _LARGEST / 2)
        return self

    def _held_out(self, X: Any, normal: np.ndarray, part: slice) -> np.ndarray:
        rest = _fitted(self.estimator, take_rows(X, np.delete(normal, part)))
        return self.sign_ * _scores(rest, take_rows(X, normal[part]))

    def decision_function(self, X: Any) -> np.ndarray:
        """Return scores that rise towards class 1. They are alike with and without a threshold."""
        return self._towards_1 * self.sign_ * _scores(self.estimator_, X)

    def predict(self, X: Any) -> np.ndarray:
        return self.labels_of(self.decision_function(X))

    def labels_of(self, scores: np.ndarray) -> np.ndarray:
        return np.where(self._towards_1 * scores > self.threshold_, self.anomaly, 1 - self.anomaly)

    @property
    def _towards_1(self) -> int:
        return 1 if self.anomaly else -1


def check_detects(estimator: Any, name: str) -> None:
    last = last_step(estimator)
    if needs_target(last) or not any(hasattr(type(last), m) for m in _METHODS):
        raise InputError(
            f"'{name}' is no outlier detector. Give an estimator that is fitted without labels "
            "and has score_samples or decision_function, such as IsolationForest."
        )


def needs_target(estimator: Any) -> bool:
    is_known = isinstance(estimator, BaseEstimator)
    return any(hasattr(estimator, name) for name in ("fit_resample", "score_func")) or (
        is_known and get_tags(estimator).target_tags.required
    )


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


_METHODS = ("score_samples", "decision_function")


def _fitted(estimator: Any, X: Any) -> Any:
    model = clone(estimator)
    if isinstance(last := last_step(model), LocalOutlierFactor):
        last.novelty = True  # without which it scores no new rows
    model.fit(X)
    return model


def _scores(model: Any, X: Any) -> np.ndarray:
    method = next(getattr(model, name) for name in _METHODS if hasattr(model, name))
    scores, last = np.ravel(method(X)).astype(float).clip(-_LARGEST, _LARGEST), last_step(model)
    # This SVM's scores grow with its rows, and must mean the same from one fit to the next.
    return scores / last.dual_coef_.sum() if isinstance(last, OneClassSVM) else scores


def _sign(model: Any, X: Any) -> int:
    """Return 1 if higher scores are more anomalous, as in PyOD, or -1, as in scikit-learn.

    The detector's own predictions decide: it flags a row by -1 beside 1, or by 1 beside 0.
    """
    known = type(last_step(model)).__module__.startswith(("sklearn.", "qverdict."))
    if known or not hasattr(model, "predict"):
        return -1
    labels, scores = np.ravel(model.predict(X)).astype(float), _scores(model, X)
    from_zero = (labels == 0).any()
    flagged = labels == (1 if from_zero else -1)
    if flagged.any() and not flagged.all():
        return 1 if np.median(scores[flagged]) > np.median(scores[~flagged]) else -1
    return 1 if from_zero else -1
