"""Rows as points in a few dimensions, and their nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from qverdict.preprocessing.scaling import column_units

FEWEST_ROWS = 40
"""A smaller table is not searched for near-copies, formulas or alike neighbours."""
MOST_DIMENSIONS = 24
FEW_VALUES = 10
"""A numeric column with at most this many values is discrete."""
_TEXT_DIMENSIONS = 8
_SAMPLE_ROWS = 2_000
_MOST_PAIRS, _PAIRS_AT_ONCE = 2 * 10**8, 4 * 10**6


@dataclass(frozen=True)
class Cells:
    """A table's cells as arrays, which the detectors share."""

    X: pd.DataFrame

    @cached_property
    def names(self) -> np.ndarray:
        """The names of the columns of `numbers`."""
        return self.X.head(0).select_dtypes(float).columns.to_numpy()

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.X.select_dtypes(float).to_numpy(float)

    @cached_property
    def codes(self) -> np.ndarray:
        """A code for each cell of the text columns. A missing cell is 0."""
        codes = [pd.factorize(c)[0] + 1 for _, c in self.X.select_dtypes(exclude=float).items()]
        return np.reshape(codes, (len(codes), len(self.X))).astype(np.int32).T

    @cached_property
    def n_values(self) -> np.ndarray:
        """The number of different values in each column of `numbers`, in a sample of rows."""
        return 1 + np.sum(np.diff(np.sort(self._sample, axis=0), axis=0) > 0, axis=0)

    @cached_property
    def standard(self) -> np.ndarray:
        """`numbers` standardised, by a spread that ignores outliers. A missing cell is 0."""
        units = column_units(self._sample)
        sample = pd.DataFrame(self._sample / units)
        low, high = sample.quantile([0.01, 0.99]).to_numpy()
        clipped = pd.DataFrame(np.clip(sample.to_numpy(), low, high))
        spread = clipped.std().where(low < high, sample.std()).to_numpy()
        scaled = self.numbers / units - clipped.mean().to_numpy()
        scaled /= np.where(spread > 0, spread, 1)
        return np.nan_to_num(scaled.clip(-1e4, 1e4, out=scaled), copy=False)

    @cached_property
    def points(self) -> np.ndarray:
        """Coordinates in which a column's spread, or a change of category, has a length near 1."""
        if not self.codes.size:
            return projected(self.standard)
        rng, text = np.random.default_rng(0), np.zeros((len(self.X), _TEXT_DIMENSIONS))
        for codes in self.codes.T:
            places = rng.normal(size=(codes.max() + 1, _TEXT_DIMENSIONS))
            text += (places / np.linalg.norm(places, axis=1, keepdims=True))[codes]
        return np.hstack([projected(self.standard), text])

    @cached_property
    def _sample(self) -> np.ndarray:
        return self.numbers[sample_of(np.arange(len(self.X)), _SAMPLE_ROWS)]


def sample_of(rows: np.ndarray, size: int) -> np.ndarray:
    """Return at most `size` of `rows`, in their order, and the same ones every time."""
    if len(rows) <= size:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))]


def projected(points: np.ndarray) -> np.ndarray:
    """Return the points in at most `MOST_DIMENSIONS`, with about the same distances."""
    if points.shape[1] <= MOST_DIMENSIONS:
        return points
    directions = np.random.default_rng(0).normal(size=(points.shape[1], MOST_DIMENSIONS))
    return points @ (np.linalg.qr(directions)[0] * np.sqrt(points.shape[1] / MOST_DIMENSIONS))


def distinct_rows(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first row of each distinct point, and each row's position among those."""
    codes = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(points), index=False))[0]
    return np.unique(codes, return_index=True)[1], codes


def rounding_steps(values: np.ndarray, digits: float) -> np.ndarray:
    """Return the unit of each column's last decimal, or of its last of `digits` digits."""
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    size = np.quantile(abs(values), 0.99, axis=0)
    gaps = np.where(gaps > 1e-10 * size, gaps, np.inf)
    steps = gaps.min(axis=0)
    # Values that were not rounded have a smallest gap too, but it does not recur.
    rounded = (np.sum(gaps <= 1.01 * steps, axis=0) > 1) | (np.isfinite(gaps).sum(axis=0) < 3)
    return np.maximum(np.where(rounded, steps, 0), size * 10.0**-digits + 1e-300)


def squared_distances(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the squared distance from each of `rows` to every point. To itself it is infinite."""
    lengths = np.einsum("ij,ij->i", points, points)
    squares = (-2 * points[rows]) @ points.T
    squares += lengths
    squares += lengths[rows, None]
    squares[np.arange(len(rows)), rows] = np.inf
    return squares


def batches(rows: np.ndarray, cost: int) -> list[np.ndarray]:
    """Divide `rows`, of which each takes `cost` numbers of memory, into small enough batches."""
    return np.array_split(rows, min(len(rows), 1 + len(rows) * cost // _PAIRS_AT_ONCE))


def nearest(points: np.ndarray, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and indices of the `k` other points that are nearest to each of `rows`.

    For very many rows the search is approximate, but still finds a point that is much the nearest.
    """
    if len(rows) * len(points) > _MOST_PAIRS:
        distances, found = KDTree(points).query(points[rows], k + 1, eps=3)
        return distances[:, 1:], found[:, 1:]
    parts = []
    for batch in batches(rows, len(points) + k * points.shape[1]):
        found = np.argpartition(squared_distances(points, batch), k - 1, axis=1)[:, :k]
        distances = np.linalg.norm(points[found] - points[batch, None], axis=2)
        order = np.argsort(distances, axis=1)
        parts.append([np.take_along_axis(each, order, axis=1) for each in (distances, found)])
    return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])


def dimension(points: np.ndarray) -> float:
    """Return the dimension of the surface that the points lie near, by Levina and Bickel (2004).

    A small sample is used, so that rows which have near-copies seldom meet them.
    """
    points = points[sample_of(np.arange(len(points)), 300)]
    points = points[distinct_rows(points)[0]]
    last = min(24, len(points) // 3)
    if not (first := last // 3):
        return 1.0
    distances = nearest(points, np.arange(len(points)), last)[0] + 1e-12
    growth = np.median(np.log(distances[:, -1] / distances[:, first - 1]))
    return float(np.clip(np.log(last / first) / max(growth, 1e-3), 1, points.shape[1]))


def disagreement(y: np.ndarray, n_classes: int, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return how far the targets of `rows` and `others` differ: from 0, to about 1 by chance."""
    if n_classes:
        return (y[rows] != y[others]) / (1 - np.sum((np.bincount(y) / len(y)) ** 2))
    ranks = pd.Series(y).rank().to_numpy()
    return (ranks[rows] - ranks[others]) ** 2 / (2 * ranks.var())


def z_score(gains: np.ndarray) -> float:
    """Return by how many standard errors the sum of independent `gains` is above zero."""
    return float(gains.sum() / (np.linalg.norm(gains) or 1.0))
