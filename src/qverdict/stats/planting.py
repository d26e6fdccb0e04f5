"""Targets that one kernel can learn and Gaussian kernels cannot.

The method is that of Huang and others (arXiv 2011.01938).
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh

from qverdict.stats.kernels import decayed, squared_distances

_SHARPNESS = (0.2, 1.0, 5.0, 25.0)
_RIDGES = (1e-3, 3e-2, 1.0)
_ROWS_PER_DIRECTION = (32, 16, 8, 4)


class Planter:
    """Plants targets on the standardised rows `X`. With `classes`, they are cut at the median."""

    def __init__(self, X: np.ndarray, classes: bool) -> None:
        rows = (X - X.mean(axis=0)) / np.sqrt(2 * X.var(axis=0).sum() or 1.0)
        distances, self._classes = squared_distances(rows, rows), classes
        grams = [decayed(distances, sharpness) for sharpness in _SHARPNESS]
        self._rivals = [inverse for gram in grams for inverse in _inverses(*eigh(gram))]
        self._difficulty = np.linalg.inv(np.mean(grams, axis=0) + _RIDGES[1] * np.eye(len(X)))

    def plant(self, gram: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the kernel's lead on its best target, and the coefficients of that target.

        The target is `gram @ coefficients`. It is the leading eigenvector of the matrix whose norm
        is the geometric difference, within as many of the kernel's directions as these rows can
        teach. The lead is in the leave-one-out score of kernel ridge regression.
        """
        values, vectors = eigh(gram.astype(float))
        own, found = list(_inverses(values, vectors)), []
        for rows_per_direction in _ROWS_PER_DIRECTION:
            count = max(2, len(gram) // rows_per_direction)
            kept = np.flatnonzero(values > 1e-6 * values[-1])[-count:]
            basis = vectors[:, kept] * np.sqrt(values[kept])
            centred = basis - basis.mean(axis=0)
            direction = eigh(centred.T @ self._difficulty @ centred)[1][:, -1]
            direction *= np.sign((basis @ direction)[0]) or 1.0
            target = self.as_target(basis @ direction)
            lead = self._score(own, target) - self._score(self._rivals, target)
            found.append((lead, vectors[:, kept] @ (direction / np.sqrt(values[kept]))))
        return max(found, key=lambda each: each[0])

    def as_target(self, values: np.ndarray) -> np.ndarray:
        if self._classes:
            return (values > np.median(values)).astype(int)
        return (values - values.mean()) / (values.std() or 1.0)

    def _score(self, inverses: list[np.ndarray], target: np.ndarray) -> float:
        centred = target - target.mean()
        left_out = np.array([centred - each @ centred / each.diagonal() for each in inverses])
        if self._classes:
            return float((left_out * centred > 0).mean(axis=1).max())
        return float(1 - ((left_out - centred) ** 2).mean(axis=1).min())


def _inverses(values: np.ndarray, vectors: np.ndarray) -> Iterator[np.ndarray]:
    return ((vectors / (values.clip(0) + ridge)) @ vectors.T for ridge in _RIDGES)
