"""Decision values: scikit-learn's convention for them, and a column for every class."""

from typing import Any

import numpy as np

from qverdict.metrics import Predictions, Response


def respond_by_methods(model: Any, X: Any, response: Response) -> Predictions:
    """Ask by scikit-learn's protocol, in which a model has a method only if it can be used."""
    labels, scores, probabilities = np.ravel(model.predict(X)), None, None
    if response == "labels":
        return Predictions(labels)
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X), dtype=float)
    if hasattr(model, "predict_proba") and (scores is None or response == "probabilities"):
        probabilities = np.asarray(model.predict_proba(X), dtype=float)
    return Predictions(labels, scores, probabilities)


def decision_values(scores: np.ndarray) -> np.ndarray:
    """Return a column for each class or, for two classes, the second's lead over the first."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def predicted_classes(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return classes[(values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)]


def for_all_classes(found: Predictions, seen: np.ndarray, n_classes: int) -> Predictions:
    """Add the classes that a model was not trained on, with the lowest score and probability 0.

    Scores or probabilities that do not have scikit-learn's shape are left out.
    """
    n_rows, scores, chances = len(found.labels), found.scores, found.probabilities
    if scores is not None and scores.shape == (n_rows, len(seen)):
        scores = decision_values(scores)
    elif scores is not None:
        scores = np.ravel(scores) if (len(seen), scores.size) == (2, n_rows) else None
    if chances is not None and chances.shape != (n_rows, len(seen)):
        chances = None
    if len(seen) < n_classes:
        if scores is not None:
            columns = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
            scores = np.tile(columns.min(axis=1, keepdims=True) - 1, n_classes)
            scores[:, seen] = columns
        if chances is not None:
            chances = chances @ np.eye(n_classes)[seen]
    return Predictions(found.labels, scores, chances)
