"""A weighted average of fitted models: of their values, or of their calibrated probabilities."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from qverdict.estimators.calibration import Calibration
from qverdict.estimators.decisions import decision_values, for_all_classes
from qverdict.estimators.inspection import respond
from qverdict.estimators.protocol import NativeModel
from qverdict.metrics import Predictions, Response
from qverdict.storable import storable


@storable("ensemble-member")
@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    model: Any
    calibration: Calibration | None
    """From a classifier's scores to probabilities. None in a regression."""


@storable("ensemble")
@dataclass(eq=False, repr=False)
class Ensemble(NativeModel, BaseEstimator):
    """The weighted average that one side of a comparison chose. It is already fitted.

    Attributes
    ----------
    members : list
        Each has a `name`, a `weight` and a fitted `model`.
    seen : ndarray or None
        Whether the training rows had each class. None in a regression.
    """

    members: list[Member] = field(default_factory=list)
    seen: np.ndarray | None = None

    def fit(self, X: Any, y: Any) -> None:
        raise NotImplementedError("An ensemble is fitted by a comparison. Run compare again.")

    def predict(self, X: Any) -> np.ndarray:
        return self.respond(X, "labels").labels

    def respond(self, X: Any, response: Response) -> Predictions:
        votes = np.array([self._votes(member, X) for member in self.members])
        return averaged(votes, np.array([member.weight for member in self.members]))

    def _votes(self, member: Member, X: Any) -> np.ndarray:
        if self.seen is None or member.calibration is None:
            return respond(member.model, X, "labels").labels
        found = respond(member.model, X, "scores")
        return member.calibration(for_all_classes(found, np.flatnonzero(self.seen), len(self.seen)))

    def __sklearn_is_fitted__(self) -> bool:
        return True


def averaged(votes: np.ndarray, weights: np.ndarray) -> Predictions:
    """Average the members' values, of shape (n_members, n_rows), or their probabilities."""
    mean = np.tensordot(weights, votes, 1)
    if mean.ndim == 1:
        return Predictions(mean)
    logs = np.log(np.maximum(mean, 1e-300))
    return Predictions(logs.argmax(axis=1), decision_values(logs), softmax(logs, axis=1))
