"""Measures of a Gram matrix."""

from bisect import bisect
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.lapack import dpotrf, get_lapack_funcs

_RIDGES = (0.1, 0.05, 0.025, *10.0 ** -np.arange(2, 11))
_TRAINING_ERROR = 0.045
_MANY_COLUMNS = 200
_GAUSSIAN_WIDTHS = 2.0 ** np.arange(-4, 9)
"""Values of gamma, as multiples of 1 / (n_features x variance)."""


class GeometricDifference(NamedTuple):
    value: float
    ridge: float


def off_diagonal(gram: np.ndarray) -> np.ndarray:
    """Return each row without its own entry, in shape (n, n - 1)."""
    return gram[~np.eye(len(gram), dtype=bool)].reshape(len(gram), -1)


def centred_alignment(first: np.ndarray, second: np.ndarray) -> float:
    """Return the cosine between two centred Gram matrices (Cortes et al., 2012)."""
    first, second = _centred(first), _centred(second)
    norms = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.vdot(first, second) / norms) if norms > 1e-20 else 0.0


def ideal_gram(y: np.ndarray, classes: bool) -> np.ndarray:
    """Return the kernel that knows the targets. It does not depend on how classes are coded."""
    return (y[:, None] == y).astype(float) if classes else np.outer(y, y)


def evidence(gram: np.ndarray, outputs: np.ndarray, ridges: Sequence[float] = (0.2,)) -> float:
    """Return how much likelier a Gaussian process with this kernel makes `outputs` than noise does.

    The result is the logarithm of a ratio of marginal likelihoods, divided by the number of rows
    and of outputs. The centred kernel is scaled to a mean variance of 1, and has the best of
    `ridges` as its noise. Unlike alignment, this does not favour kernels of low rank.
    """
    n = len(gram)
    means = gram @ np.full(n, 1 / n, gram.dtype)
    outputs = (outputs - outputs.mean(axis=0)).astype(gram.dtype)
    variance, total = gram.diagonal().mean() - means.mean(), np.vdot(outputs, outputs)
    if not (variance > 1e3 * np.finfo(gram.dtype).eps and total):
        return -np.inf
    # Centring leaves the constant vector without variance, so it is given that of a typical one.
    means -= (means.mean() + variance / n) / 2
    centred = gram - means
    centred -= means[:, None]
    potrf, trtrs = get_lapack_funcs(("potrf", "trtrs"), (centred,))
    found = [-np.inf]
    for ridge in ridges:
        system = centred.copy() if ridges[1:] else centred
        system.flat[:: n + 1] += ridge * variance
        factor, failed = potrf(system.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            whitened = trtrs(factor, outputs, lower=True)[0]
            misfit = np.log(np.vdot(whitened, whitened) / total)
            found.append(-misfit / 2 - np.log(factor.diagonal()).mean())
    return float(max(found))


def effective_rank(gram: np.ndarray) -> float:
    """Return exp(entropy) of the eigenvalues: 1 for a constant kernel, n for the identity."""
    shares = np.linalg.eigvalsh(gram).clip(1e-300) / np.trace(gram)
    return float(np.exp(-shares @ np.log(shares)))


def least_geometric_difference(X: np.ndarray, quantum: np.ndarray) -> GeometricDifference:
    """Return the smallest geometric difference of `quantum` from any of a family of kernels on `X`.

    A quantum kernel can have an advantage only if it is far from every classical one, so Huang et
    al. (arXiv 2011.01938) take the minimum. The family is the linear kernel and Gaussian kernels
    of many widths. The narrowest of all is the identity, which keeps the result below √n.
    """
    rows = (X - X.mean(axis=0)) / (np.sqrt(X.var(axis=0).sum()) or 1.0)
    distances = squared_distances(rows, rows)
    gaussians = (decayed(distances, gamma) for gamma in _GAUSSIAN_WIDTHS)
    family = chain([1 + rows @ rows.T, np.eye(len(rows))], gaussians)
    return min(geometric_difference(classical, quantum) for classical in family)


def geometric_difference(classical: np.ndarray, quantum: np.ndarray) -> GeometricDifference:
    """Return g = √‖√Kq √Kc (Kc + ridge)⁻² √Kc √Kq‖, with both matrices scaled to trace n.

    For any labels, the classical model's complexity is at most g² times the quantum one's. The
    ridge is the largest at which ridge √‖√Kq (Kc + ridge)⁻² √Kq‖, which bounds the classical
    model's training error, is below 0.045: a larger one would make g small only by letting that
    model miss the labels. If no ridge is small enough, g is infinite.
    """
    classical, quantum = (gram * len(gram) / np.trace(gram) for gram in (classical, quantum))
    values, vectors = eigh(classical, driver="evd")
    values, overlaps = values.clip(0), vectors.T @ quantum @ vectors

    def fits(ridge: float) -> bool:
        """A norm is below a bound if this matrix has a Cholesky factor, which is quick to try."""
        errors = ridge / (values + ridge)
        slack = _TRAINING_ERROR**2 * np.eye(len(values)) - errors[:, None] * overlaps * errors
        return dpotrf(slack, overwrite_a=True)[1] == 0

    if (first := bisect(_RIDGES, False, key=fits)) == len(_RIDGES):
        return GeometricDifference(np.inf, _RIDGES[-1])
    factors = np.sqrt(values) / (values + _RIDGES[first])
    largest = np.linalg.eigvalsh(factors[:, None] * overlaps * factors)[-1]
    return GeometricDifference(float(np.sqrt(largest)), float(_RIDGES[first]))


def _centred(gram: np.ndarray) -> np.ndarray:
    return gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()


def decayed(distances: np.ndarray, gamma: float, out: np.ndarray | None = None) -> np.ndarray:
    """Return exp(-γ d) in the precision of `distances`, without slow subnormal numbers."""
    kind = np.finfo(distances.dtype)
    gamma = min(float(gamma), float(kind.max))
    furthest = min(-float(np.log(kind.tiny)) / 3 / (gamma or 1.0), float(kind.max))
    exponents = np.clip(distances, 0, furthest, out=out)
    exponents *= -gamma
    return np.exp(exponents, out=exponents)


def squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return squared distances by one matrix product, in the rows' precision. Centre them first.

    Rounding may leave some a little below 0.
    """
    if X is Y and X.shape[1] > _MANY_COLUMNS:
        products = X @ X.T  # NumPy computes only half of a symmetric product.
        return products.diagonal() + products.diagonal()[:, None] - 2 * products
    left = np.column_stack([X, np.sum(X**2, axis=1), np.ones(len(X), X.dtype)])
    right = np.column_stack([-2 * Y, np.ones(len(Y), Y.dtype), np.sum(Y**2, axis=1)])
    distances = left @ right.T
    if X is Y:
        np.fill_diagonal(distances, 0)
    return distances
