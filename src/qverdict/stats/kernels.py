"""Measures of a Gram matrix."""

import numpy as np
from scipy.linalg import eigh

_RIDGES = (0.1, 0.05, 0.025, *10.0 ** -np.arange(2, 11))
_TRAINING_ERROR = 0.045


def off_diagonal(gram: np.ndarray) -> np.ndarray:
    """Each row without its own entry, of shape (n, n - 1)."""
    return gram[~np.eye(len(gram), dtype=bool)].reshape(len(gram), -1)


def centred_alignment(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine between two centred Gram matrices (Cortes, Mohri and Rostamizadeh, 2012)."""
    first, second = _centred(first), _centred(second)
    norms = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.vdot(first, second) / norms) if norms > 1e-20 else 0.0


def ideal_gram(y: np.ndarray, classes: bool) -> np.ndarray:
    """The kernel that knows the answer. For classes it does not depend on how they are coded."""
    return (y[:, None] == y).astype(float) if classes else np.outer(y, y)


def effective_rank(gram: np.ndarray) -> float:
    """exp(entropy) of the eigenvalues' shares: 1 for a constant kernel, n for the identity."""
    shares = np.linalg.eigvalsh(gram).clip(1e-300) / np.trace(gram)
    return float(np.exp(-shares @ np.log(shares)))


def geometric_difference(classical: np.ndarray, quantum: np.ndarray, ridge: float) -> float:
    """g = √‖√Kq √Kc (Kc + ridge)⁻² √Kc √Kq‖, of Huang et al. (arXiv 2011.01938).

    Both matrices are scaled to trace n. For any labels, the classical model's complexity is at
    most g² times the quantum one's, so only a large g leaves room for an advantage.
    """
    values, overlaps = _in_eigenbasis(classical, quantum)
    return _norm(np.sqrt(values) / (values + ridge), overlaps)


def largest_ridge(classical: np.ndarray, quantum: np.ndarray) -> float:
    """The largest that leaves the classical model a small training error, as Huang et al. ask.

    The error is bounded by ridge √‖√Kq (Kc + ridge)⁻² √Kq‖, which must be below 0.045. A larger
    ridge would make g small only by letting that model miss the labels. If no ridge is small
    enough, the smallest is taken.
    """
    values, overlaps = _in_eigenbasis(classical, quantum)
    fitting = (r for r in _RIDGES if _norm(r / (values + r), overlaps) < _TRAINING_ERROR)
    return next(fitting, _RIDGES[-1])


def _in_eigenbasis(classical: np.ndarray, quantum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    classical, quantum = (gram * len(gram) / np.trace(gram) for gram in (classical, quantum))
    values, vectors = eigh(classical, driver="evd")
    return values.clip(0), vectors.T @ quantum @ vectors


def _norm(factors: np.ndarray, overlaps: np.ndarray) -> float:
    return float(np.sqrt(np.linalg.eigvalsh(factors[:, None] * overlaps * factors)[-1]))


def _centred(gram: np.ndarray) -> np.ndarray:
    return gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()


def decayed(distances: np.ndarray, gamma: float, out: np.ndarray | None = None) -> np.ndarray:
    """exp(-γ d), in the precision of `distances`, without the subnormal numbers that are slow."""
    kind = np.finfo(distances.dtype)
    gamma = min(float(gamma), float(kind.max))
    furthest = min(-float(np.log(kind.tiny)) / 3 / (gamma or 1.0), float(kind.max))
    exponents = np.clip(distances, 0, furthest, out=out)
    exponents *= -gamma
    return np.exp(exponents, out=exponents)


def squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """By one matrix product, in the precision of the rows. Centre them first.

    Rounding may leave some a little below 0.
    """
    left = np.column_stack([X, np.sum(X**2, axis=1), np.ones(len(X), X.dtype)])
    right = np.column_stack([-2 * Y, np.ones(len(Y), Y.dtype), np.sum(Y**2, axis=1)])
    distances = left @ right.T
    if X is Y:
        np.fill_diagonal(distances, 0)
    return distances
