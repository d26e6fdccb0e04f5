"""Choose the six-number rule's orientation and (c, d) from training rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from qverdict.models.least_squares.two_means import (
    TARGETS,
    TwoMeanRule,
    exact_scores,
    solve_rule,
)

# Only the ratio of c f₂ + d at the two means moves the boundary.
_RATIOS = np.geomspace(0.005, 50, 81)
# The user's own two columns are kept unless a projection is better by more than this.
_PROJECTION_GAIN = 0.005
_RIDGE = 1e-2
_SMOOTHING = 0.1


def best_rule(
    X: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    alpha: np.ndarray,
    orientations: Sequence[int],
    c_d: tuple[float, float] | None,
) -> tuple[int, TwoMeanRule]:
    """Return the sign in `orientations` that works best as the positive class, and its rule.

    The choice is made with the exact α, so that a device's noise has no part in it.
    """
    shares = weights / weights.sum()
    means = np.array([np.average(X[signs == s], 0, weights[signs == s]) for s in (1, -1)])
    # None stands for the user's own two columns.
    projections: list[np.ndarray | None] = [None] if X.shape[1] == 2 else []
    if not (projections and c_d):
        projections.append(_discriminant(X, signs, shares, means))
    scored = []
    for projection in projections:
        centres = means if projection is None else np.tile(means @ projection, (2, 1)).T
        for sign in orientations:
            ordered = centres[::sign]
            if not (settings := list(_c_d_grid(ordered, c_d))):
                continue
            scores = exact_scores(ordered, np.array(settings), projection, np.vstack([means, X]))
            margins = sign * signs * scores[:, 2:] / abs(scores[:, :1] - scores[:, 1:2])
            accuracy = (margins > 0) @ shares - (0 if projection is None else _PROJECTION_GAIN)
            merits = accuracy.round(9), (np.tanh(4 * margins) @ shares).round(9)
            k = np.lexsort([-merits[1], -merits[0]])[0]
            arguments = ordered, settings[k][0], settings[k][1], alpha, projection
            scored.append(((merits[0][k], merits[1][k]), sign, arguments))
    if not scored:
        if c_d and means[0].tolist() != means[1].tolist():
            solve_rule(centres[:: orientations[0]], *c_d, alpha)  # raises, with the reason
        # The class means coincide, so the rule always predicts the class with more weight.
        sign = max(orientations, key=lambda s: shares[signs == s].sum())
        (b, d), (w1, w2) = TARGETS[0].tolist(), (alpha @ TARGETS).tolist()
        return sign, TwoMeanRule(0.0, b, 0.0, d, w1, w2, np.zeros(X.shape[1]))
    _, sign, arguments = max(scored, key=lambda entry: entry[0])
    return sign, solve_rule(*arguments)


def best_threshold(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> float:
    """Return the threshold with the best weighted accuracy. A row near it counts in part."""
    spread = scores.std() or 1.0
    cuts = np.linspace(scores.min() - 2 * spread, scores.max() + 2 * spread, 401)
    signs = np.where(positive, 1, -1) / (_SMOOTHING * spread)
    parts = np.array_split(cuts[:, None], min(len(cuts), 1 + len(scores) // 1_000))
    errors = np.hstack([np.tanh(signs * (part - scores) / 2) @ weights for part in parts])
    return float(cuts[errors.argmin()])


def _c_d_grid(means: np.ndarray, c_d: tuple[float, float] | None) -> Iterator[tuple[float, float]]:
    gaps, sizes = means[0] - means[1], abs(means).max(axis=0)
    apart = abs(gaps) > 1e-12 * sizes
    if not apart[0]:
        return
    if c_d:
        if (c_d[0] * means[:, 1] + c_d[1] > 0).all():
            yield c_d
    elif not apart[1]:
        yield 0.0, 1.0
    else:
        slopes = (_RATIOS - 1) / gaps[1]
        yield from zip(slopes.tolist(), (1 - slopes * means[1, 1]).tolist(), strict=True)


def _discriminant(
    X: np.ndarray, signs: np.ndarray, shares: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """Return the direction of Fisher's linear discriminant, with a small ridge."""
    spread = np.sqrt(shares @ (X - shares @ X) ** 2)
    spread[np.ptp(X, axis=0) == 0] = np.inf
    within = (X - means[(signs < 0).astype(int)]) / spread
    scatter = within.T @ (within * shares[:, None]) + _RIDGE * np.eye(X.shape[1])
    gap = (means[0] - means[1]) / spread
    return np.linalg.solve(scatter, np.where(abs(gap) > 1e-12, gap, 0)) / spread
