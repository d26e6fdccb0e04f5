"""Decision values: scikit-learn's convention for them, and a column for every class."""

import numpy as np

from qverdict.metrics import Predictions


def decision_values(scores: np.ndarray) -> np.ndarray:
    """A column for each class; but for two, the second's lead over the first."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def predicted_classes(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return classes[(values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)]


def for_all_classes(found: Predictions, seen: np.ndarray, n_classes: int) -> Predictions:
    """From a model that was trained on the classes `seen`. The others get the lowest values.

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
