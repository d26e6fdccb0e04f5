"""The SVM's dual along a path of C, for choosing settings: libsvm's steps, in single precision.

With a signed coefficient β for each row, classes and regression are one problem:

    maximise  t·β - ε Σ|β| - ½ βᵀKβ    with  Σβ = 0  and  C x low ≤ β ≤ C x high

Each solution starts the next, and the loops over rows have no branches, so they vectorise.
"""

import numpy as np

from qverdict.engine.parallel import compiled

_TOLERANCE = 1e-3
# Between two copies of a row, a gain that is only rounding would be chosen for ever.
_ROUNDING = 1e-4
_BARRED = 1e30


@compiled
def solve_path(
    gram: np.ndarray,
    targets: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    penalties: np.ndarray,
    epsilon: float,
    max_iter: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients of shape (n_penalties, n_rows), and intercepts. `penalties` ascend."""
    n = len(targets)
    coefficients, intercepts = np.empty((len(penalties), n)), np.empty(len(penalties))
    beta, residual, diagonal = np.zeros(n), targets.astype(np.float32), np.diag(gram).copy()
    # Added to the residual, these give the gain from raising or the loss from lowering each β.
    up, down, scratch = np.empty(n, np.float32), np.empty(n, np.float32), np.empty(n, np.float32)
    for k, C in enumerate(penalties):
        for row in range(n):
            up[row], down[row] = _offsets(beta[row], C * low[row], C * high[row], epsilon)
        for _ in range(max_iter):
            i, j = _select(gram, diagonal, residual, up, down, scratch)
            if j < 0:
                break
            curvature = max(diagonal[i] + diagonal[j] - 2.0 * gram[i, j], 1e-12)
            ceiling = 0.0 if beta[i] < 0 else C * high[i]
            floor = 0.0 if beta[j] > 0 else C * low[j]
            gain = residual[i] + up[i] - residual[j] - down[j]
            step = min(gain / curvature, ceiling - beta[i], beta[j] - floor)
            beta[i] = ceiling if step == ceiling - beta[i] else beta[i] + step
            beta[j] = floor if step == beta[j] - floor else beta[j] - step
            for row in (i, j):
                up[row], down[row] = _offsets(beta[row], C * low[row], C * high[row], epsilon)
            first, second, size = gram[i], gram[j], np.float32(step)
            for row in range(n):
                residual[row] -= size * (first[row] - second[row])
        coefficients[k], free = beta, up == down
        free &= beta != 0
        if free.any():
            intercepts[k] = (residual + up)[free].mean()
        else:
            intercepts[k] = ((residual + up).max() + (residual + down).min()) / 2
    return coefficients, intercepts


@compiled
def _offsets(beta: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    up = -_BARRED if beta >= high else -epsilon if beta >= 0 else epsilon
    return up, _BARRED if beta <= low else epsilon if beta <= 0 else -epsilon


@compiled
def _select(
    gram: np.ndarray,
    diagonal: np.ndarray,
    residual: np.ndarray,
    up: np.ndarray,
    down: np.ndarray,
    scratch: np.ndarray,
) -> tuple[int, int]:
    """Fan, Chen and Lin's second-order choice of two rows; the second is -1 at the optimum."""
    for row in range(len(scratch)):
        scratch[row] = residual[row] + up[row]
    i = _argmax(scratch)
    top, own, kernel = scratch[i], diagonal[i], gram[i]
    zero, two, tiny, violated = np.float32(0), np.float32(2), np.float32(1e-12), np.int32(0)
    for row in range(len(scratch)):
        gain = max(top - residual[row] - down[row] - np.float32(_ROUNDING), zero)
        violated |= np.int32(gain > np.float32(_TOLERANCE - _ROUNDING))
        scratch[row] = gain * gain / max(own + diagonal[row] - two * kernel[row], tiny)
    return i, _argmax(scratch) if violated else -1


@compiled
def _argmax(values: np.ndarray) -> int:
    """On integers that sort as the floats do, since a maximum of floats does not vectorise."""
    bits, best = values.view(np.int32), np.int64(-(2**63))
    for row in range(len(bits)):
        word = np.int64(bits[row])
        best = max(best, ((word ^ ((word >> 63) & 0x7FFFFFFF)) << 32) | row)
    return int(best & 0xFFFFFFFF)
