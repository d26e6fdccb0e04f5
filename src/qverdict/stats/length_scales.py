"""A length scale for each feature, by the marginal likelihood of a Gaussian process."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize

from qverdict.stats.kernels import decayed, squared_distances

_STEPS = 30
# The logarithm of each inverse length scale is normal around their mean, with this deviation.
_PRIOR = 1.5
_NOISE_FOR_SINGLE = 5e-3
_SMALLEST_HALF = 64


class Hyperparameters(NamedTuple):
    """Of the kernel exp(-‖weights (x - y)‖²) + noise δ, on standardised columns."""

    weights: np.ndarray
    noise: float


def fit_length_scales(X: np.ndarray, targets: np.ndarray) -> Hyperparameters:
    """`targets` has a centred column for each output. Each step takes time in rows³."""
    d = X.shape[1]
    usual = -np.log(2 * max(X.var(axis=0).sum(), 1e-12)) / 2
    found = minimize(
        negative_log_likelihood,
        np.append(np.full(d, usual), np.log(0.1)),
        args=(X, targets, True),
        jac=True,
        method="L-BFGS-B",
        bounds=[*[(usual - 7, usual + 5)] * d, (np.log(1e-6), np.log(100))],
        options={"maxiter": _STEPS, "maxfun": _STEPS + 10, "ftol": 3e-4},
    ).x
    return Hyperparameters(np.exp(found[:-1]), float(np.exp(found[-1])))


def negative_log_likelihood(
    logs: np.ndarray, X: np.ndarray, targets: np.ndarray, single_precision: bool = False
) -> tuple[float, np.ndarray]:
    """And its gradient, for each output, with the prior. The signal's variance is at its best.

    `single_precision` applies only where the noise keeps the matrix well conditioned.
    """
    (n, outputs), noise = targets.shape, np.exp(logs[-1])
    kind = np.float32 if single_precision and noise > _NOISE_FOR_SINGLE else np.float64
    rows, targets = (X * np.exp(logs[:-1])).astype(kind), targets.astype(kind)
    potrf, potrs, lauum = lapack.get_lapack_funcs(("potrf", "potrs", "lauum"), (rows,))
    kernel = gaussian_kernel(rows, rows).T
    system = kernel.copy(order="F")
    np.fill_diagonal(system, 1 + noise)
    factor, failed = potrf(system, lower=True, overwrite_a=True)
    if failed and kind is np.float32:
        return negative_log_likelihood(logs, X, targets)
    solved, volume = potrs(factor, targets, lower=True)[0], np.log(factor.diagonal(), dtype=float)
    misfit, spread = (
        float(np.vdot(solved, targets)) + 1e-30,
        (logs[:-1] - logs[:-1].mean()) / _PRIOR,
    )
    # Twice the derivative by each entry, below the diagonal.
    inverse, syrk = (
        lauum(_inverted(factor), lower=True, overwrite_c=True)[0],
        blas.get_blas_funcs("syrk", (rows,)),
    )
    pairs = syrk(-n / misfit, solved, beta=1, c=inverse, lower=True, overwrite_c=True)
    by_noise = noise * pairs.trace() / 2
    np.fill_diagonal(pairs, 0)
    pairs *= kernel
    totals = pairs.sum(axis=0) + pairs.sum(axis=1)
    by_weight = 4 * np.sum(rows * (pairs @ rows), axis=0) - 2 * totals @ rows**2
    value = n / 2 * np.log(misfit / outputs) + volume.sum() + spread @ spread / 2
    return float(value), np.append(by_weight + spread / _PRIOR, by_noise)


def _inverted(lower: np.ndarray) -> np.ndarray:
    """A triangular matrix, in place. By halves it is twice as fast as OpenBLAS's `trtri`."""
    if len(lower) <= _SMALLEST_HALF:
        lower[:] = lapack.get_lapack_funcs("trtri", (lower,))(lower, lower=True)[0]
        return lower
    half, trmm = len(lower) // 2, blas.get_blas_funcs("trmm", (lower,))
    corner = trmm(1, _inverted(lower[:half, :half]), lower[half:, :half], side=1, lower=True)
    lower[half:, :half] = trmm(-1, _inverted(lower[half:, half:]), corner, lower=True)
    return lower


def gaussian_kernel(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """exp(-‖x - y‖²)."""
    distances = squared_distances(X, Y)
    return decayed(distances, 1.0, out=distances)
