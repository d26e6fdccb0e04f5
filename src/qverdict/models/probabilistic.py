"""What follows for a classifier from its log-probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from qverdict.estimators.decisions import decision_values, predicted_classes
from qverdict.metrics import Predictions, Response
from qverdict.training.training_set import OneHotClassifierMixin


class ProbabilisticClassifierMixin(OneHotClassifierMixin):
    classes_: np.ndarray

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return probabilities, of shape (n_rows, n_classes)."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return log-probabilities; with two classes, the log-odds of the second."""
        return decision_values(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the likeliest class of each row."""
        return predicted_classes(self.decision_function(X), self.classes_)

    def respond(self, X: ArrayLike, response: Response) -> Predictions:
        logs = self.predict_log_proba(X)
        return Predictions(self.classes_[logs.argmax(axis=1)], decision_values(logs), np.exp(logs))
