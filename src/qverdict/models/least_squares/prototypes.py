"""A least-squares SVM on a few prototypes of each class, small enough for HHL."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.cluster import KMeans

from qverdict.storable import storable

FEWEST_ROWS = 3
"""The fewest rows that a prototype, or an end of an exported range, should stand for."""


@storable("prototype-rule")
@dataclass(frozen=True)
class PrototypeRule:
    """Scores a row as Σ α_i (p_i · v)² + offset, where v is the standardised row, `encoded`.

    The square is the fidelity of two amplitude-encoded states. It is computed classically.
    """

    centre: np.ndarray
    scale: np.ndarray
    points: np.ndarray
    alpha: np.ndarray
    offset: float = 0.0

    def scores(self, X: np.ndarray) -> np.ndarray:
        overlaps = encoded((X - self.centre) / self.scale) @ self.points.T
        return overlaps**2 @ self.alpha + self.offset

    @property
    def n_parameters(self) -> int:
        return self.points.size + self.alpha.size + bool(self.offset)

    def shifted(self, threshold: float) -> "PrototypeRule":
        return replace(self, offset=self.offset - threshold)


def encoded(rows: np.ndarray) -> np.ndarray:
    """Return the rows with a 1 appended, scaled to unit length."""
    padded = np.column_stack([rows, np.ones(len(rows))])
    return padded / np.linalg.norm(padded, axis=1, keepdims=True)


def prototypes(
    rows: np.ndarray, weights: np.ndarray, copies: np.ndarray, count: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `count` k-means centres of a class, `encoded`, and each row's cluster.

    `rows` are distinct, and `copies` counts each. A cluster of one outlier would publish that row,
    so a tiny cluster joins its nearest neighbour, unless the whole class is tiny.
    """
    clusters = KMeans(min(count, len(rows)), n_init=1, random_state=seed)
    labels = clusters.fit(rows, sample_weight=weights).labels_
    while True:
        labels = np.unique(labels, return_inverse=True)[1]
        sizes = np.bincount(labels, copies)
        members = (labels == np.arange(len(sizes))[:, None]) * weights
        centres = members @ rows / members.sum(axis=1, keepdims=True)
        if sizes.min() >= FEWEST_ROWS or sizes.sum() < FEWEST_ROWS * count:
            return encoded(centres), labels
        distances = np.linalg.norm(centres - centres[least := sizes.argmin()], axis=1)
        distances[least] = np.inf
        labels[labels == least] = distances.argmin()
