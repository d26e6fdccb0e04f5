"""A length scale for each feature, by the marginal likelihood of a Gaussian process."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, lapack
from scipy.optimize import minimize

_STEPS = 30
# The logarithm of each inverse length scale is normal around their mean, with this deviation.
_PRIOR = 1.5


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
        args=(X, targets),
        jac=True,
        method="L-BFGS-B",
        bounds=[*[(usual - 7, usual + 5)] * d, (np.log(1e-6), np.log(100))],
        options={"maxiter": _STEPS, "maxfun": _STEPS + 10, "ftol": 1e-4},
    ).x
    return Hyperparameters(np.exp(found[:-1]), float(np.exp(found[-1])))


def negative_log_likelihood(
    logs: np.ndarray, X: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """And its gradient, for each output, with the prior. The signal's variance is at its best."""
    (n, outputs), rows, noise = targets.shape, X * np.exp(logs[:-1]), np.exp(logs[-1])
    kernel = gaussian_kernel(rows, rows)
    factor = cho_factor(kernel + noise * np.eye(n), lower=True, check_finite=False)[0]
    half = np.tril(lapack.dpotri(factor, lower=True)[0])
    inverse = half + half.T - np.diag(half.diagonal())
    solved = inverse @ targets
    misfit = np.vdot(solved, targets) + 1e-300
    by_entry = (inverse - solved @ solved.T * n / misfit) / 2
    pairs, spread = by_entry * kernel, (logs[:-1] - logs[:-1].mean()) / _PRIOR
    by_weight = 4 * (np.sum(rows * (pairs @ rows), axis=0) - pairs.sum(axis=0) @ rows**2)
    value = n / 2 * np.log(misfit / outputs) + np.log(factor.diagonal()).sum() + spread @ spread / 2
    return float(value), np.append(by_weight + spread / _PRIOR, noise * by_entry.trace())


def gaussian_kernel(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """exp(-‖x - y‖²)."""
    exponents = 2 * X @ Y.T
    exponents -= np.sum(X**2, axis=1)[:, None]
    exponents -= np.sum(Y**2, axis=1)
    return np.exp(exponents.clip(-700, 0, out=exponents), out=exponents)
