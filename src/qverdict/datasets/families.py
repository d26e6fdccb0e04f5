"""The four synthetic families of Bowles, Ahmed and Schuld's benchmark (arXiv 2403.07059)."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import zscore

from qverdict.errors import InputError, TooLargeError, check_count, check_positive
from qverdict.limits import MAX_ROWS

_MOST_DIMENSIONS = 100

Table = tuple[pd.DataFrame, pd.Series]


def linearly_separable(features: int = 10, rows: int = 300, seed: int = 0) -> Table:
    """Return uniform points, labelled by the sign of their sum; the margin is 0.02 x features."""
    rng = _checked_rng(rows, seed, features=features)

    def draw(count: int) -> tuple[np.ndarray, np.ndarray]:
        X = rng.uniform(-1, 1, (count, features))
        X = X[abs(X.sum(axis=1)) > 0.02 * features]
        return X, X.sum(axis=1) > 0

    return _shuffled_table(*_balanced_sample(draw, rows), rng)


def hidden_manifold(features: int = 10, manifold: int = 6, rows: int = 300, seed: int = 0) -> Table:
    """Return normal points mapped through a random tanh layer, and labelled by another network."""
    rng = _checked_rng(rows, seed, features=features, manifold=manifold)
    hidden = rng.normal(size=(rows, manifold))
    mixed = hidden @ rng.normal(size=(manifold, features)) / np.sqrt(manifold)
    teacher = np.tanh(hidden @ rng.normal(size=(manifold, manifold)) / np.sqrt(manifold))
    values = teacher @ rng.normal(size=manifold)
    X = np.tanh(mixed - rng.uniform(-1, 1, features))
    return _shuffled_table(X, values > np.median(values), rng)


def two_curves(
    features: int = 10, degree: int = 5, offset: float = 0.1, rows: int = 300, seed: int = 0
) -> Table:
    """Return points along a random Fourier series, and along a copy shifted by `offset`."""
    rng = _checked_rng(rows, seed, features=features, degree=degree)
    check_positive("offset", offset)
    phases = np.pi * rng.random((rows, 1)) * np.arange(degree + 1)
    coefficients = rng.normal(size=(2 * degree + 2, features))
    X = np.hstack([np.cos(phases), np.sin(phases)]) @ coefficients / np.linalg.norm(coefficients)
    y = np.arange(rows) % 2 == 1
    return _shuffled_table(zscore(X + rng.normal(0, 0.01, X.shape) + offset * y[:, None]), y, rng)


def hyperplanes(features: int = 10, planes: int = 5, rows: int = 300, seed: int = 0) -> Table:
    """Return embedded 3-D normal points, labelled by the parity of the planes they lie above."""
    rng = _checked_rng(rows, seed, features=features, planes=planes)
    normals, heights = rng.normal(size=(3, planes)), rng.uniform(-1, 1, planes)

    def draw(count: int) -> tuple[np.ndarray, np.ndarray]:
        points = rng.normal(size=(count, 3))
        return points, (points @ normals > heights).sum(axis=1) % 2 == 1

    points, y = _balanced_sample(draw, rows)
    return _shuffled_table(zscore(points @ rng.normal(size=(3, features))), y, rng)


def _checked_rng(rows: int, seed: int, **sizes: int) -> np.random.Generator:
    check_count("rows", rows, least=4)
    check_count("seed", seed, least=0)
    for name, size in sizes.items():
        check_count(name, size)
    if rows > MAX_ROWS or max(sizes.values()) > _MOST_DIMENSIONS:
        raise TooLargeError(
            f"The limits are {MAX_ROWS:,} rows, and {_MOST_DIMENSIONS} for {' and '.join(sizes)}."
        )
    return np.random.default_rng(seed)


def _balanced_sample(
    draw: Callable[[int], tuple[np.ndarray, np.ndarray]], rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return `rows` points and labels, half of each class, by calling `draw` repeatedly."""
    parts: list[list[np.ndarray]] = [[], []]
    sizes = (rows // 2, rows - rows // 2)
    for _ in range(200):
        X, y = draw(rows)
        for label, own in enumerate(parts):
            own += list(X[y == label][: sizes[label] - len(own)])
        if sum(map(len, parts)) == rows:
            return np.array(parts[0] + parts[1]), np.repeat([False, True], sizes)
    raise InputError("With these options one class is too rare. Choose another seed.")


def _shuffled_table(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Table:
    order = rng.permutation(len(y))
    names = [f"x{k + 1}" for k in range(X.shape[1])]
    return pd.DataFrame(X[order], columns=names), pd.Series(2 * y[order] - 1, name="label")
