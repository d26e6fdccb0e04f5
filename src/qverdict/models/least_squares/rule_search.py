"""Choose the six-number rule's orientation and (c, d) from training rows."""

from collections.abc import Sequence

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
    members = (signs == [[1], [-1]]) * weights
    means = members @ X / members.sum(axis=1, keepdims=True)
    # None stands for the user's own two columns.
    projections: list[np.ndarray | None] = [None] if X.shape[1] == 2 else []
    if not (projections and c_d):
        projections.append(_discriminant(X, signs, shares, means))
    scored = []
    for projection in projections:
        centres = means if projection is None else np.array([means @ projection] * 2).T
        for sign in orientations:
            ordered = centres[::sign]
            if not len(settings := _c_d_grid(ordered, c_d)):
                continue
            scores = exact_scores(ordered, settings, projection, np.vstack([means, X]))
            margins = sign * signs * scores[:, 2:] / abs(scores[:, :1] - scores[:, 1:2])
            accuracy = (margins > 0) @ shares - (0 if projection is None else _PROJECTION_GAIN)
            accuracy = accuracy.round(9)
            tied = np.flatnonzero(accuracy == accuracy.max())
            room = (np.tanh(4 * margins[tied]) @ shares).round(9)
            k = np.argsort(-room, kind="stable")[0]
            c, d = settings[tied[k]].tolist()
            arguments = ordered, c, d, alpha, projection
            scored.append(((accuracy[tied[k]], room[k]), sign, arguments))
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


def _c_d_grid(means: np.ndarray, c_d: tuple[float, float] | None) -> np.ndarray:
    """Return the values of (c, d) to try, one in each row. There may be none."""
    gaps, sizes = means[0] - means[1], abs(means).max(axis=0)
    apart = abs(gaps) > 1e-12 * sizes
    if not apart[0] or (c_d and not (c_d[0] * means[:, 1] + c_d[1] > 0).all()):
        return np.empty((0, 2))
    if c_d or not apart[1]:
        return np.array([c_d or (0.0, 1.0)])
    slopes = (_RATIOS - 1) / gaps[1]
    return np.array([slopes, 1 - slopes * means[1, 1]]).T


def _discriminant(
    X: np.ndarray, signs: np.ndarray, shares: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """Return the direction of Fisher's linear discriminant, with a small ridge."""
    spread = np.sqrt(shares @ (X - shares @ X) ** 2)
    spread[np.ptp(X, axis=0) == 0] = np.inf
    within = (X - means[(signs < 0).astype(int)]) / spread
    within *= np.sqrt(shares)[:, None]
    gap = (means[0] - means[1]) / spread
    gap[abs(gap) <= 1e-12] = 0
    if len(X) < X.shape[1]:  # Woodbury's identity gives the same from the smaller matrix.
        by_row = np.linalg.solve(within @ within.T + _RIDGE * np.eye(len(X)), within @ gap)
        return (gap - by_row @ within) / _RIDGE / spread
    return np.linalg.solve(within.T @ within + _RIDGE * np.eye(X.shape[1]), gap) / spread
