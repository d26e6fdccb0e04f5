"""scikit-learn's convention for decision values."""

import numpy as np


def decision_values(scores: np.ndarray) -> np.ndarray:
    """A column for each class; but for two, the second's lead over the first."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def predicted_classes(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return classes[(values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)]
