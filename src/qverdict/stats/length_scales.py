"""A length scale for each feature, by the marginal likelihood of a Gaussian process."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import OptimizeResult, minimize

from qverdict.stats.kernels import decayed, squared_distances

_STEPS = 30
# The logarithm of each inverse length scale is normal around their mean, with this deviation.
_PRIOR_STD = 1.5
_MOSTLY_NOISE = 1.0
_SHORTER = (2.5, 6.0)
"""From long length scales, quick oscillations look like noise, and the descent stops there. A fit
that found mostly noise is therefore started again, from length scales so many times shorter."""
_MIN_NOISE_FOR_FLOAT32 = 5e-3
_BLOCK_SIZE = 64


class Hyperparameters(NamedTuple):
    """The parameters of the kernel exp(-‖weights (x - y)‖²) + noise δ, on standardised columns."""

    weights: np.ndarray
    noise: float


def fit_length_scales(X: np.ndarray, targets: np.ndarray) -> Hyperparameters:
    """Return the most probable inverse length scales (automatic relevance determination).

    `targets` has a centred column for each output. Each step takes O(n_rows³) time.
    """
    d = X.shape[1]
    usual = -np.log(2 * max(X.var(axis=0).sum(), 1e-12)) / 2

    def descent(start: float) -> OptimizeResult:
        return minimize(
            negative_log_likelihood,
            np.append(np.full(d, start), np.log(0.1)),
            args=(X, targets, True),
            jac=True,
            method="L-BFGS-B",
            bounds=[*[(usual - 7, usual + 5)] * d, (np.log(1e-6), np.log(100))],
            options={"maxiter": _STEPS, "maxfun": _STEPS + 10, "ftol": 3e-4},
        )

    found = descent(usual)
    for factor in _SHORTER:
        if found.x[-1] > np.log(_MOSTLY_NOISE):
            found = min(found, descent(usual + np.log(factor)), key=lambda each: each.fun)
    return Hyperparameters(np.exp(found.x[:-1]), float(np.exp(found.x[-1])))


def negative_log_likelihood(
    logs: np.ndarray, X: np.ndarray, targets: np.ndarray, single_precision: bool = False
) -> tuple[float, np.ndarray]:
    """Return the negative log marginal likelihood per output, with the prior, and its gradient.

    `logs` holds the logarithms of the weights and then of the noise. The signal variance is set to
    its optimum. `single_precision` applies only where the noise keeps the matrix well conditioned.
    """
    n, outputs = targets.shape
    noise = np.exp(logs[-1])
    dtype = np.float32 if single_precision and noise > _MIN_NOISE_FOR_FLOAT32 else np.float64
    # With more columns than rows, no two rows are so close that the kernel's rounding matters.
    coarse = np.float32 if single_precision and X.shape[1] > n else dtype
    rows, targets = np.multiply(X, np.exp(logs[:-1]), dtype=coarse), targets.astype(dtype)
    potrf, potrs, lauum = lapack.get_lapack_funcs(("potrf", "potrs", "lauum"), (targets,))
    kernel = gaussian_kernel(rows, rows).T.astype(dtype, copy=False)
    system = kernel.copy(order="F")
    np.fill_diagonal(system, 1 + noise)
    factor, failed = potrf(system, lower=True, overwrite_a=True)
    if failed and coarse is np.float32:
        return negative_log_likelihood(logs, X, targets)
    solved = potrs(factor, targets, lower=True)[0]
    half_log_det = np.log(factor.diagonal(), dtype=float).sum()
    misfit = float(np.vdot(solved, targets)) + 1e-30
    spread = (logs[:-1] - logs[:-1].mean()) / _PRIOR_STD
    inverse = lauum(_invert_lower(factor), lower=True, overwrite_c=True)[0]
    syrk = blas.get_blas_funcs("syrk", (targets,))
    # The lower triangle of `pairs` is twice the derivative by each entry of the kernel matrix.
    pairs = syrk(-n / misfit, solved, beta=1, c=inverse, lower=True, overwrite_c=True)
    by_noise = noise * pairs.trace() / 2
    np.fill_diagonal(pairs, 0)
    pairs *= kernel
    totals = pairs.sum(axis=0) + pairs.sum(axis=1)
    pairs *= 4
    np.fill_diagonal(pairs, -2 * totals)
    by_weight = np.einsum("ij,ij->j", rows, pairs.astype(coarse, copy=False) @ rows)
    value = n / 2 * np.log(misfit / outputs) + half_log_det + spread @ spread / 2
    return float(value), np.append(by_weight + spread / _PRIOR_STD, by_noise)


def _invert_lower(lower: np.ndarray) -> np.ndarray:
    """Invert a lower triangular matrix in place, by halves: twice as fast as OpenBLAS's trtri."""
    if len(lower) <= _BLOCK_SIZE:
        lower[:] = lapack.get_lapack_funcs("trtri", (lower,))(lower, lower=True)[0]
        return lower
    half = len(lower) // 2
    trmm = blas.get_blas_funcs("trmm", (lower,))
    corner = trmm(1, _invert_lower(lower[:half, :half]), lower[half:, :half], side=1, lower=True)
    lower[half:, :half] = trmm(-1, _invert_lower(lower[half:, half:]), corner, lower=True)
    return lower


def gaussian_kernel(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return exp(-‖x - y‖²) for every row x of `X` and y of `Y`."""
    distances = squared_distances(X, Y)
    return decayed(distances, 1.0, out=distances)
