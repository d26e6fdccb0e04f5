"""The optimisers. Each calls `report` at every iteration, and runs until `report` raises."""

from collections.abc import Callable
from itertools import count

import numpy as np
from scipy.optimize import minimize

Objective = Callable[[np.ndarray], tuple[float, Callable[[], np.ndarray]]]
"""Maps weights to their loss, and to a function that computes the gradient there."""

Report = Callable[[np.ndarray, float], None]

_UNLIMITED = 10**9


def lbfgs(loss: Objective, x: np.ndarray, report: Report, *_: object) -> None:
    def value_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(weights)
        return value, gradient()

    minimize(
        value_and_gradient,
        x,
        jac=True,
        method="L-BFGS-B",
        callback=lambda intermediate_result: report(intermediate_result.x, intermediate_result.fun),
        options={"maxiter": _UNLIMITED, "maxfun": _UNLIMITED, "ftol": 1e-12, "gtol": 1e-8},
    )


def adam(loss: Objective, x: np.ndarray, report: Report, rate: float | None, *_: object) -> None:
    mean, square = np.zeros_like(x), np.zeros_like(x)
    for step in count(1):
        value, gradient = loss(x)
        slope = gradient()
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        x = x - (rate or 0.05) * direction
        report(x, value)


def sgd(loss: Objective, x: np.ndarray, report: Report, rate: float | None, *_: object) -> None:
    while True:
        value, gradient = loss(x)
        x = x - (rate or 0.1) * gradient()
        report(x, value)


def spsa(
    loss: Objective, x: np.ndarray, report: Report, rate: float | None, rng: np.random.Generator
) -> None:
    """Run Spall's SPSA, which takes two losses an iteration however many weights there are."""

    def probe(width: float) -> tuple[np.ndarray, float]:
        signs = rng.choice([-1.0, 1.0], len(x))
        plus, minus = loss(x + width * signs)[0], loss(x - width * signs)[0]
        return (plus - minus) / (2 * width) * signs, (plus + minus) / 2

    # By default, the rate at which the first step moves each weight by about 0.2.
    rate = rate or 0.2 / max(float(np.mean([abs(probe(0.1)[0][0]) for _ in range(10)])), 1e-3)
    for step in count(1):
        slope, value = probe(0.1 / step**0.101)
        x = x - rate / step**0.602 * slope
        report(x, value)


def cobyla(loss: Objective, x: np.ndarray, report: Report, rate: float | None, *_: object) -> None:
    """Run COBYLA. As in Qiskit, an iteration is one loss. It reports the best point so far."""
    best = x, np.inf

    def value_at(weights: np.ndarray) -> float:
        nonlocal best
        value = loss(weights)[0]
        if value < best[1]:
            best = weights.copy(), value
        report(*best)
        return value

    minimize(value_at, x, method="COBYLA", options={"maxiter": 10**6, "rhobeg": rate or 1.0})


OPTIMISERS: dict[str, Callable[..., None]] = {
    "lbfgs": lbfgs,
    "adam": adam,
    "sgd": sgd,
    "spsa": spsa,
    "cobyla": cobyla,
}
