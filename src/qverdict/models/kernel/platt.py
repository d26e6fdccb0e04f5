"""Probabilities from an SVM's margins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from qverdict.solvers.svm import Gram
from qverdict.stats.sampling import Fold
from qverdict.storable import storable
from qverdict.training.training_set import TrainingSet


@storable("pairwise-calibration")
@dataclass(frozen=True)
class PlattScaling:
    slopes: np.ndarray
    """Shape (n_pairs, n_classes)."""
    offsets: np.ndarray

    def log_probabilities(self, margins: np.ndarray) -> np.ndarray:
        return log_softmax(margins @ self.slopes + self.offsets, axis=1)


def fit_platt_scaling(
    gram: Gram, data: TrainingSet, folds: Sequence[Fold], C: float
) -> tuple[PlattScaling, float]:
    """The map from margins to probabilities, and the mean log-likelihood that it reaches.

    This is Platt's method, for any number of classes: a logistic regression on margins that were
    computed without each row's fold. Class weights stay out, so the result gives frequencies.
    """
    sizes = np.bincount(data.y)
    n_classes = len(sizes)
    margins = np.empty((len(data.y), n_classes * (n_classes - 1) // 2))
    for train, test in folds:
        # A class's only row cannot be held out, and is scored by a solution that has seen it.
        used = np.isin(np.arange(len(data.y)), train) | (sizes[data.y] == 1)
        margins[test] = gram.margins(gram.solve(data.y, data.weights * used, C), test)
    # At small C the margins are tiny, and the penalty would otherwise flatten the probabilities.
    spread = np.where(margins.std(axis=0) > 1e-9, margins.std(axis=0), 1.0)
    logistic = LogisticRegression(C=10.0, max_iter=1_000)
    logistic.fit(margins / spread, data.y, sample_weight=data.sample_weights)
    slopes, offsets = (logistic.coef_ / spread).T, logistic.intercept_
    if n_classes == 2:
        slopes, offsets = slopes * [0, 1], offsets * [0, 1]
    calibration = PlattScaling(slopes, offsets)
    likelihoods = calibration.log_probabilities(margins)[np.arange(len(data.y)), data.y]
    return calibration, float(np.average(likelihoods, weights=data.sample_weights))
