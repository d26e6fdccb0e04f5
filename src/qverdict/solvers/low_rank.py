"""A support vector machine on any number of rows, by Nyström's method.

Each row is described by its kernel values with a fixed number of landmark rows, so time and memory
grow linearly, and every row has its say. The loss is squared, which makes the problem smooth.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular
from scipy.optimize import minimize
from sklearn.utils import gen_batches

from qverdict.solvers.svm import SVMSolution, class_pairs

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]

_BATCH = 4_096
_MOST_STEPS = 150
_WEAK = 1e-4
"""A share of the mean eigenvalue. Single precision would drown a weaker direction."""


@dataclass(frozen=True)
class LowRankGram:
    features: np.ndarray
    """Shape (n_rows, rank), in single precision. Their products approximate the kernel."""
    projection: np.ndarray
    """The matrix that turns a row's kernel values with the landmarks into its features."""
    landmarks: np.ndarray

    @classmethod
    def of(
        cls, kernel: Kernel, X: np.ndarray, landmarks: np.ndarray, shots: int | None = None
    ) -> "LowRankGram":
        values, vectors = eigh(kernel(X[landmarks], X[landmarks]), driver="evd")
        # Directions weaker than the rounding, or than the shot noise, would only amplify it.
        kept = values > min(
            np.sqrt(len(values) / shots) if shots else 1e-11 * values[-1], values[-1] / 2
        )
        projection = vectors[:, kept] / np.sqrt(values[kept])
        features = np.empty((len(X), kept.sum()), np.float32)
        weak = np.sum(values[kept] < _WEAK * values.mean())  # they come first
        strong = projection[:, weak:].astype(np.float32)
        for rows in gen_batches(len(X), _BATCH):
            block = kernel(X[rows], X[landmarks])
            features[rows, :weak] = block @ projection[:, :weak]
            features[rows, weak:] = block.astype(np.float32) @ strong
        return cls(features, projection, landmarks)

    def solve(
        self, y: np.ndarray, weights: np.ndarray, C: float, epsilon: float | None = None
    ) -> SVMSolution:
        """Solve a regression if `epsilon` is given, and otherwise each class against the rest."""
        classes = np.unique(y[weights > 0]) if epsilon is None else np.empty(0)
        targets = y[:, None] if epsilon is not None else 2.0 * (y[:, None] == classes) - 1
        targets = targets[:, 1:] if len(classes) == 2 else targets
        slopes, offsets, steps = self._minimise(targets, C * weights, epsilon)
        if len(classes) > 2:
            first, second = class_pairs(len(classes))
            slopes, offsets = (
                (slopes[:, second] - slopes[:, first]) / 2,
                (offsets[second] - offsets[first]) / 2,
            )
        return SVMSolution(self.landmarks, self.projection @ slopes, offsets, classes, steps, True)

    def _minimise(
        self, targets: np.ndarray, costs: np.ndarray, epsilon: float | None
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Minimise ½|w|² + Σ cost x excess² by L-BFGS, in coordinates that whiten the problem."""
        features, rank = self.features, self.features.shape[1]
        curvature = np.diag(np.append(np.ones(rank), 1e-9))
        for rows in gen_batches(len(features), _BATCH):
            block = np.column_stack([features[rows], np.ones(len(costs[rows]), np.float32)])
            block *= np.sqrt(2 * costs[rows, None])
            curvature += block.T @ block
        # Rounding in single precision must not make it indefinite.
        curvature += np.diag(1e-4 * curvature.diagonal())
        unwhiten = solve_triangular(cholesky(curvature), np.eye(rank + 1))

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, (offsets,) = np.split(unwhiten @ point.reshape(rank + 1, -1), [rank])
            errors = features @ slopes.astype(np.float32) + offsets - targets
            if epsilon is None:
                excess = np.where(errors * targets < 0, errors, 0)
            else:
                excess = errors - errors.clip(-epsilon, epsilon)
            pull = 2 * costs[:, None] * excess
            gradient = np.vstack([slopes + features.T @ pull.astype(np.float32), pull.sum(axis=0)])
            return (np.vdot(slopes, slopes) + np.vdot(pull, excess)) / 2, (
                unwhiten.T @ gradient
            ).ravel()

        start, options = (
            np.zeros((rank + 1) * targets.shape[1]),
            {"maxiter": _MOST_STEPS, "ftol": 1e-6},
        )
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        solution = unwhiten @ found.x.reshape(rank + 1, -1)
        return solution[:-1], solution[-1], found.nit
