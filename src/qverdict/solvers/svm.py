"""A support vector solution on a Gram matrix, and its cross-validation over C."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.svm import SVC, SVR

from qverdict.metrics import Predictions
from qverdict.silence import silenced
from qverdict.solvers.smo import held_out_margins
from qverdict.stats.sampling import Fold
from qverdict.storable import storable

PENALTIES = (1.0, 10.0, 100.0, 0.1)
"""The values of C worth trying, likeliest first."""


def iteration_limit(n_rows: int) -> int:
    """Bound the solver, which needs a few passes over the rows, or thousands on a bad kernel."""
    return max(10_000, 100 * n_rows)


@storable("svm-solution")
@dataclass(frozen=True)
class SVMSolution:
    """One hyperplane for each pair of classes, as in `votes`; or a single one, for a regression."""

    support: np.ndarray
    """The training rows that the hyperplanes rest on."""
    coefficients: np.ndarray
    """Shape (n_support, n_pairs)."""
    intercepts: np.ndarray
    classes: np.ndarray
    """Empty for a regression."""
    n_iter: int
    converged: bool

    @property
    def n_parameters(self) -> int:
        """The coefficients that are not zero, and the intercepts."""
        used, n_classes = np.count_nonzero(self.coefficients, axis=1), len(self.classes)
        # A support row belongs to fewer pairs than there are classes. A landmark is in them all,
        # but the pairs' hyperplanes are then only differences of one for each class.
        if 0 < n_classes <= used.max(initial=0):
            return n_classes * (len(used) + 1)
        return int(used.sum()) + len(self.intercepts)

    def margins(self, gram: np.ndarray) -> np.ndarray:
        """Return margins of shape (n_rows, n_pairs), from the kernel with the support rows."""
        return gram @ self.coefficients + self.intercepts

    def predictions(self, gram: np.ndarray, scored: bool) -> Predictions:
        margins = self.margins(gram)
        if not len(self.classes):
            return Predictions(margins[:, 0])
        return pairwise_predictions(margins, self.classes, scored)


@cache
def class_pairs(n_classes: int) -> tuple[np.ndarray, ...]:
    """Return every pair (i, j) with i < j, as two arrays."""
    return np.triu_indices(n_classes, 1)


def votes(margins: np.ndarray, n_classes: int) -> np.ndarray:
    """Count the pairs that each class wins, plus under a third of a vote to break ties by margin.

    `margins` has a column for each of `class_pairs`; a positive one favours the second class.
    """
    return _tallies(margins, n_classes)[0]


def _tallies(margins: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's votes, and its worst margin against another class."""
    by_pair = np.ascontiguousarray(margins.T)
    wins, leads = np.zeros((2, n_classes, len(margins)))
    worst, start = np.full(wins.shape, np.inf), 0
    for first in range(n_classes - 1):
        later, block = slice(first + 1, None), by_pair[start : start + n_classes - first - 1]
        lost, start = block > 0, start + len(block)
        wins[later] += lost
        wins[first] += len(block) - lost.sum(axis=0)
        leads[later] += block
        leads[first] -= block.sum(axis=0)
        worst[later] = np.minimum(worst[later], block)
        worst[first] = np.minimum(worst[first], -block.max(axis=0))
    return (wins + leads / (3 * (abs(leads) + 1))).T, worst.T


def pairwise_predictions(
    margins: np.ndarray, classes: np.ndarray, scored: bool = True
) -> Predictions:
    """Predict the class with the most votes. A class's score is its worst margin against another.

    Votes come in whole numbers, so they would rank rows coarsely, and calibrate badly.
    """
    if len(classes) == 2:
        return Predictions(classes[(margins[:, 0] > 0).astype(int)], margins[:, 0])
    tallies, worst = _tallies(margins, len(classes))
    return Predictions(classes[tallies.argmax(axis=1)], worst if scored else None)


def solve_svm(
    gram: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    C: float,
    max_iter: int | None = None,
    epsilon: float | None = None,
) -> SVMSolution:
    """Solve with libsvm, for at most `max_iter` steps: a regression if `epsilon` is given."""
    terms = {"kernel": "precomputed", "C": C, "max_iter": max_iter or iteration_limit(len(gram))}
    svm = SVC(**terms) if epsilon is None else SVR(epsilon=epsilon, **terms)
    with silenced():
        svm.fit(gram, y, sample_weight=weights)
    support, dual, intercepts = svm.support_, svm.dual_coef_, svm.intercept_
    ending = int(np.max(svm.n_iter_)), svm.fit_status_ == 0
    if epsilon is not None or len(svm.classes_) == 2:
        classes = svm.classes_ if epsilon is None else np.empty(0)
        return SVMSolution(support, dual.T, intercepts, classes, *ending)
    # libsvm keeps, for a support row of class i, its coefficient against each other class in
    # turn, and its signs favour the first class of a pair.
    counts, (first, second) = svm.n_support_, class_pairs(len(svm.classes_))
    own = np.repeat(np.arange(len(counts)), counts)[:, None]
    coefficients = (own == first) * dual.T[:, second - 1] + (own == second) * dual.T[:, first]
    return SVMSolution(support, -coefficients, -intercepts, np.unique(y), *ending)


def in_single_precision(gram: np.ndarray) -> np.ndarray:
    # Since Σβ = 0, a constant in the kernel changes nothing, but it would cost digits.
    with np.errstate(all="ignore"):
        single = gram if gram.dtype == np.float32 else (gram - gram[0].mean()).astype(np.float32)
    if not np.isfinite(single.diagonal()).all():  # no entry of a kernel is larger
        raise ValueError("The kernel overflows on these inputs. Scale them.")
    return np.ascontiguousarray(single)


def path_predictions(
    gram: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    fold: Fold,
    penalties: Sequence[float],
    epsilon: float | None = None,
    max_iter: int | None = None,
    tolerance: float = 1e-3,
) -> list[Predictions]:
    """Return the predictions for the fold's test rows at each value of C in `penalties`.

    `gram` is among all rows, from `in_single_precision`. It is a regression if `epsilon` is given.
    """
    train, test = fold
    labels = y[train] if epsilon is None else np.zeros(len(train))
    classes, sizes = np.unique(labels, return_counts=True)
    if epsilon is None and len(classes) < 2:
        raise ValueError("An inner fold has training rows of one class only.")
    ascending, places = np.unique(np.array(penalties, dtype=float), return_inverse=True)
    rows = train[np.argsort(labels, kind="stable")], np.append(0, sizes.cumsum()), test.copy()
    reals = np.array(y, float), np.array(weights, float)
    n_pairs = max(len(class_pairs(len(sizes))[0]), 1)
    margins = np.empty((len(ascending), n_pairs, len(test)))
    steps = max_iter or iteration_limit(len(train))
    held_out_margins(gram, *rows, *reals, ascending, float(epsilon or 0), steps, tolerance, margins)
    if epsilon is not None:
        return [Predictions(margins[place, 0]) for place in places]
    return [pairwise_predictions(margins[place].T, classes) for place in places]
