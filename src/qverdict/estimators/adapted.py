"""Another library's fitted model, with its answers in a comparison's numbering of the classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from qverdict.metrics import Predictions
from qverdict.storable import storable


@storable("adapted")
@dataclass(eq=False, repr=False)
class Adapted(BaseEstimator):
    """A wrapper around a fitted model, which translates its labels and scores.

    Attributes
    ----------
    estimator : estimator
        The user's model.
    labels : list or None
        The labels that it predicts, in the comparison's order. None for codes, or in a regression.
    single : bool
        It takes arrays in single precision.
    columns : list of int or None
        Which columns of its scores belong to the classes that it saw, if that is not all in order.
    signs : tuple of int
        For its decision values and its probabilities: 1 if they rise with the class that it
        predicts, -1 if they fall, and 0 if they cannot be used.
    """

    estimator: Any
    labels: list[Any] | None = None
    single: bool = False
    columns: list[int] | None = None
    signs: tuple[int, int] = (1, 1)

    def fit(self, X: Any, y: Any) -> None:
        raise NotImplementedError("This model is fitted. To refit it, clone its estimator.")

    def predict(self, X: Any) -> np.ndarray:
        return self._codes(np.ravel(self.estimator.predict(self.inputs(X))))

    @available_if(lambda self: self.signs[0] and hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        return self._scores(self.estimator.decision_function(self.inputs(X)))

    @available_if(lambda self: self.signs[1] and hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self._probabilities(self.estimator.predict_proba(self.inputs(X)))

    def inputs(self, X: Any) -> Any:
        is_double = isinstance(X, np.ndarray) and X.dtype == float
        return X.astype(np.float32) if self.single and is_double else X

    def translated(self, found: Predictions) -> Predictions:
        """Return the answers of `estimator` as this model gives them."""
        labels = self._codes(found.labels)
        return Predictions(
            labels, self._scores(found.scores), self._probabilities(found.probabilities)
        )

    def _codes(self, predicted: np.ndarray) -> np.ndarray:
        if self.labels is None:
            return predicted
        codes = {label: code for code, label in enumerate(self.labels)}
        try:
            return np.array([codes[label] for label in predicted.tolist()], dtype=int)
        except KeyError as error:
            raise ValueError(f"it predicts {error}, which is not one of the labels") from None

    def _scores(self, values: Any) -> np.ndarray | None:
        return self.signs[0] * self._own(values) if values is not None and self.signs[0] else None

    def _probabilities(self, values: Any) -> np.ndarray | None:
        usable = values is not None and self.signs[1]
        return self._own(values)[..., :: self.signs[1]] if usable else None

    def _own(self, values: Any) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        has_columns = self.columns and values.ndim == 2 and values.shape[1] > max(self.columns)
        return values[:, self.columns] if has_columns else values

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        has_tags = isinstance(self.estimator, BaseEstimator)
        return get_tags(self.estimator) if has_tags else super().__sklearn_tags__()


def unwrapped(model: Any) -> Any:
    return model.estimator if isinstance(model, Adapted) else model
