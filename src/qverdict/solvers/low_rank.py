"""A support vector machine on any number of rows, by Nyström's method.

Each row is described by its kernel values with a fixed number of landmark rows, so time and memory
grow linearly, and every row has its say. The loss is squared, which makes the problem smooth.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cholesky, eigh, lapack
from scipy.optimize import minimize
from sklearn.utils import gen_batches

from qverdict.solvers.svm import SVMSolution, class_pairs

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]

LARGEST_C_IN_SINGLE = 100
"""Up to this C, the penalty on the weights hides the rounding of a kernel in single precision."""

_BATCH = 4_096
_CACHED_NUMBERS = 2**20
_MOST_STEPS = 150
_ROWS_TO_WHITEN = 8_000


@dataclass(frozen=True)
class LowRankGram:
    features: np.ndarray
    """Shape (n_rows, rank), in single precision. Their products approximate the kernel."""
    projection: np.ndarray
    """The matrix that turns a row's kernel values with the landmarks into its features."""
    landmarks: np.ndarray
    """The given landmarks, without those that add nothing to the others."""

    @classmethod
    def of(
        cls, kernel: Kernel, X: np.ndarray, landmarks: np.ndarray, shots: int | None = None
    ) -> "LowRankGram":
        """The features are computed in the precision in which `kernel` gives its values."""
        among = kernel(X[landmarks], X[landmarks])
        if shots:
            # Directions weaker than the shot noise would only amplify it.
            values, vectors = eigh(among, driver="evd")
            kept = values > min(np.sqrt(len(values) / shots), values[-1] / 2)
            projection = vectors[:, kept] / np.sqrt(values[kept])
        else:
            rounding = among.diagonal().max() * (3e-5 if among.dtype == np.float32 else 1e-9)
            factor, order, rank, _ = lapack.dpstrf(among, tol=rounding)
            landmarks = landmarks[order[: max(rank, 1)] - 1]
            projection = (
                np.triu(lapack.dtrtri(factor[:rank, :rank])[0]) if rank else np.zeros((1, 1))
            )
        features = np.empty((len(X), projection.shape[1]), np.float32)
        factors = np.asfortranarray(projection, among.dtype)
        for rows in gen_batches(len(X), _BATCH):
            block = kernel(X[rows], X[landmarks])
            if shots:
                features[rows] = block @ factors
            else:  # The projection is triangular, which halves the work.
                trmm = blas.get_blas_funcs("trmm", (factors,))
                features[rows] = trmm(1.0, factors, block.T, trans_a=1, overwrite_b=True).T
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
        # The whitening needs only a rough curvature, so every few rows stand for them all.
        step = max(1, len(features) // _ROWS_TO_WHITEN)
        sample, scales = features[::step], np.sqrt(2 * step * costs[::step, None])
        for rows in gen_batches(len(sample), _BATCH):
            block = np.column_stack([sample[rows], np.ones(len(scales[rows]), np.float32)])
            block *= scales[rows]
            curvature += block.T @ block
        # Rounding in single precision must not make it indefinite.
        curvature += np.diag(1e-4 * curvature.diagonal())
        unwhiten = lapack.dtrtri(cholesky(curvature))[0]

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, (offsets,) = np.split(unwhiten @ point.reshape(rank + 1, -1), [rank])
            single, value = slopes.astype(np.float32), np.vdot(slopes, slopes)
            gradient = np.vstack([slopes, np.zeros_like(offsets)])
            # A block of rows stays in the cache from the first product to the second.
            for rows in gen_batches(len(features), _CACHED_NUMBERS // rank):
                errors = features[rows] @ single + offsets - targets[rows]
                if epsilon is None:
                    excess = np.where(errors * targets[rows] < 0, errors, 0)
                else:
                    excess = errors - errors.clip(-epsilon, epsilon)
                pull = 2 * costs[rows, None] * excess
                gradient[:-1] += features[rows].T @ pull.astype(np.float32)
                gradient[-1] += pull.sum(axis=0)
                value += np.vdot(pull, excess)
            return value / 2, (unwhiten.T @ gradient).ravel()

        start, options = (
            np.zeros((rank + 1) * targets.shape[1]),
            {"maxiter": _MOST_STEPS, "ftol": 3e-6},
        )
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        solution = unwhiten @ found.x.reshape(rank + 1, -1)
        return solution[:-1], solution[-1], found.nit
