"""The SVM's dual along a path of C, for choosing settings: libsvm's steps, in single precision.

With a signed coefficient β for each row, classes and regression are one problem:

    maximise  t·β - ε Σ|β| - ½ βᵀKβ    with  Σβ = 0  and  C x low ≤ β ≤ C x high

Each solution starts the next, and the loops over rows have no branches, so they vectorise.
"""

import numpy as np

from qverdict.engine.parallel import compiled, inner

# Between two copies of a row, a gain that is only rounding would be chosen for ever.
_ROUNDING = 1e-4
_BARRED = 1e30


@compiled
def held_out_margins(
    gram: np.ndarray,
    train: np.ndarray,
    ends: np.ndarray,
    test: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    epsilon: float,
    max_iter: int,
    tolerance: float,
    out: np.ndarray,
) -> None:
    """Fill `out`, of shape (n_penalties, n_pairs, n_test), for each pair of classes in turn.

    `train` is sorted by class, and class k runs from `ends[k]` to `ends[k + 1]`. A regression has
    one class, and is one problem. `penalties` ascend.
    """
    pair, regression = 0, len(ends) == 2
    with_test = np.empty((len(train), len(test)), np.float32)
    for j in range(len(train)):
        for i in range(len(test)):
            with_test[j, i] = gram[np.uint64(train[j]), np.uint64(test[i])]
    for first in range(len(ends) - 1):
        for second in range(first + 1 - regression, len(ends) - 1):
            n_first = 0 if regression else ends[first + 1] - ends[first]
            n = n_first + ends[second + 1] - ends[second]
            places, rows, bounds = np.empty(n, np.uint64), np.empty(n, np.uint64), np.empty((2, n))
            part, residual = np.empty((n, n), np.float32), np.empty(n, np.float32)
            for i in range(n):
                places[i] = ends[first] + i if i < n_first else ends[second] + i - n_first
                rows[i] = row = train[places[i]]
                residual[i] = y[row] if regression else -1.0 if i < n_first else 1.0
                bounds[0, i] = -weights[row] if regression or i < n_first else 0.0
                bounds[1, i] = 0.0 if i < n_first else weights[row]
            for i in range(n):
                for j in range(n):
                    part[i, j] = gram[rows[i], rows[j]]
            beta = np.zeros(n)
            for k in range(len(penalties)):
                intercept = _solve(
                    part, residual, beta, bounds, penalties[k], epsilon, max_iter, tolerance
                )
                for i in range(len(test)):
                    out[k, pair, i] = intercept
                for j in range(n):
                    size, place = beta[j], places[j]
                    for i in range(len(test) if size else 0):
                        out[k, pair, i] += size * with_test[place, i]
            pair += 1


@inner
def _solve(
    gram: np.ndarray,
    residual: np.ndarray,
    beta: np.ndarray,
    bounds: np.ndarray,
    C: float,
    epsilon: float,
    max_iter: int,
    tolerance: float,
) -> float:
    """Move `beta`, and the `residual` t - Kβ, to the optimum. Returns the intercept."""
    n, diagonal = len(beta), np.empty(len(beta), np.float32)
    # Added to the residual, these give the gain from raising or the loss from lowering each β.
    up, down = np.empty(n, np.float32), np.empty(n, np.float32)
    for row in range(n):
        diagonal[row] = gram[row, row]
        up[row], down[row] = _offsets(beta[row], C * bounds[0, row], C * bounds[1, row], epsilon)
    mask, i, j, size, top = 1, 0, 0, np.float32(0), np.float32(0)
    while mask < n:
        mask = 2 * mask + 1
    for steps_left in range(max_iter, -1, -1):
        # Fan, Chen and Lin's second-order choice of two rows. The first loop ends the last step.
        best = np.int32(-(2**31))
        for row in range(n):
            residual[row] -= size * (gram[i, row] - gram[j, row])
            best = max(best, _key(residual[row] + up[row] - top, row, mask))
        i = int(best & mask)
        top, own, best, violated = residual[i] + up[i], diagonal[i], np.int32(0), np.int32(0)
        for row in range(n):
            gap = max(top - residual[row] - down[row] - np.float32(_ROUNDING), np.float32(0))
            violated |= np.int32(gap > np.float32(tolerance - _ROUNDING))
            bend = max(own + diagonal[row] - np.float32(2) * gram[i, row], np.float32(1e-12))
            best = max(best, _key(gap * gap / bend, row, mask))
        j = int(best & mask)
        if not (violated and steps_left):
            break
        curvature = max(diagonal[i] + diagonal[j] - 2.0 * gram[i, j], 1e-12)
        ceiling = 0.0 if beta[i] < 0 else C * bounds[1, i]
        floor = 0.0 if beta[j] > 0 else C * bounds[0, j]
        gain = residual[i] + up[i] - residual[j] - down[j]
        step = min(gain / curvature, min(ceiling - beta[i], beta[j] - floor))
        beta[i] = ceiling if step == ceiling - beta[i] else beta[i] + step
        beta[j] = floor if step == beta[j] - floor else beta[j] - step
        for row in (i, j):
            up[row], down[row] = _offsets(
                beta[row], C * bounds[0, row], C * bounds[1, row], epsilon
            )
        size = np.float32(step)
    total, n_free, highest, lowest = 0.0, 0, -_BARRED, _BARRED
    for row in range(n):
        if up[row] == down[row] and beta[row]:
            total, n_free = total + residual[row] + up[row], n_free + 1
        highest = max(highest, float(residual[row] + up[row]))
        lowest = min(lowest, float(residual[row] + down[row]))
    return total / n_free if n_free else (highest + lowest) / 2


@inner
def _offsets(beta: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    up = -_BARRED if beta >= high else -epsilon if beta >= 0 else epsilon
    return up, _BARRED if beta <= low else epsilon if beta <= 0 else -epsilon


@inner
def _key(value: float, row: int, mask: int) -> np.int32:
    """Return an integer that sorts as the value does, with the row in place of its last digits.

    Its maximum vectorises, and that of floats does not.
    """
    bits = np.float32(value).view(np.int32)
    return np.int32((bits ^ ((bits >> 31) & 0x7FFFFFFF)) & ~mask | row)
