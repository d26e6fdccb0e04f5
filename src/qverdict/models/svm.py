"""A support vector machine on a Gram matrix, and its cross-validation over C."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from qverdict.stats.sampling import Fold

PENALTIES = (1.0, 10.0, 100.0, 0.1)
"""The values of C worth trying, likeliest first."""


def iteration_limit(n_rows: int) -> int:
    """libsvm needs a few passes over the rows, or on a badly scaled kernel thousands."""
    return max(10_000, 100 * n_rows)


@dataclass(frozen=True)
class Machine:
    """One hyperplane for each pair of classes (i, j), i < j; a positive margin favours j."""

    support: np.ndarray
    """The training rows that the hyperplanes rest on."""
    coefficients: np.ndarray
    """Shape (n_support, n_pairs)."""
    intercepts: np.ndarray
    classes: np.ndarray
    n_iter: int
    converged: bool

    def margins(self, gram: np.ndarray) -> np.ndarray:
        """From the kernel between some rows and the support rows; shape (n_rows, n_pairs)."""
        return gram @ self.coefficients + self.intercepts

    def votes(self, margins: np.ndarray) -> np.ndarray:
        """Pairs won by each class, plus under a third of a vote that breaks ties by margin."""
        first, second = np.triu_indices(len(self.classes), 1)
        is_class = np.eye(len(self.classes))
        won = (margins <= 0) @ is_class[first] + (margins > 0) @ is_class[second]
        lead = margins @ (is_class[second] - is_class[first])
        return won + lead / (3 * (abs(lead) + 1))

    def predict(self, gram: np.ndarray) -> np.ndarray:
        return self.classes[self.votes(self.margins(gram)).argmax(axis=1)]


def fit_machine(
    gram: np.ndarray, codes: np.ndarray, weights: np.ndarray, C: float, max_iter: int | None = None
) -> Machine:
    """Solve with libsvm, for at most `max_iter` steps."""
    svc = SVC(C=C, kernel="precomputed", max_iter=max_iter or iteration_limit(len(gram)))
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        svc.fit(gram, codes, sample_weight=weights)
    # libsvm keeps, for a support row of class i, its coefficient against each other class in turn.
    first, second = np.triu_indices(len(svc.classes_), 1)
    own = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)[:, None]
    dual = svc.dual_coef_.T
    coefficients = (own == first) * dual[:, second - 1] + (own == second) * dual[:, first]
    # scikit-learn's signs favour the second class of two, but the first of each pair among more.
    sign = 1 if len(first) == 1 else -1
    return Machine(
        svc.support_,
        sign * coefficients,
        sign * svc.intercept_,
        svc.classes_,
        n_iter=int(svc.n_iter_.max()),
        converged=svc.fit_status_ == 0,
    )


def held_out_predictions(
    gram: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    folds: Sequence[Fold],
    penalties: Sequence[float],
) -> np.ndarray:
    """Each row's class as predicted without its fold, of shape (len(penalties), n_rows)."""
    predictions = np.empty((len(penalties), len(codes)), dtype=int)
    for train, test in folds:
        fitted, held_out = gram[train][:, train], gram[test][:, train]
        for k, C in enumerate(penalties):
            machine = fit_machine(fitted, codes[train], weights[train], C)
            predictions[k, test] = machine.predict(held_out[:, machine.support])
    return predictions
