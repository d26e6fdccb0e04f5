"""From raw columns to the amplitudes by which light modes are displaced."""

from dataclasses import dataclass

import numpy as np

from qverdict.errors import ReductionWarning
from qverdict.preprocessing.scaling import Scaler
from qverdict.silence import warn
from qverdict.storable import storable
from qverdict.training.training_set import TrainingSet

# The amplitude of one standard deviation. A few photon numbers then hold nearly every row.
_UNIT = 0.25
_MAX_DEVIATIONS = 4


@storable("displacement-encoding")
@dataclass(frozen=True)
class DisplacementEncoding:
    matrix: np.ndarray
    """Shape (n_features, n_modes)."""
    centre: np.ndarray
    offsets: np.ndarray
    bound: float
    """Amplitudes are clipped to ±bound, since no affordable cutoff holds larger ones."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return ((X - self.centre) @ self.matrix + self.offsets).clip(-self.bound, self.bound)


def fit_displacements(data: TrainingSet, n_modes: int, scaling: str) -> DisplacementEncoding:
    """Return an encoding of the features in `n_modes` modes. Spare modes stay in vacuum."""
    scaler = Scaler().fit(data.X, sample_weight=data.weights)
    rows, shares = scaler.transform(data.X), data.weights / data.weights.sum()
    axes = np.eye(rows.shape[1], n_modes)
    if rows.shape[1] > n_modes:
        message = (
            f"{rows.shape[1]} features were reduced by partial least squares to {n_modes}, one for "
            "each mode. Raise n_modes to keep more."
        )
        warn(ReductionWarning(message, "pls", n_modes), stacklevel=3)
        roots = np.sqrt(shares)
        targets = (data.y - shares @ data.y) * roots
        axes = _partial_least_squares(rows * roots[:, None], targets, n_modes)
    scores, axes = rows @ axes, axes / scaler.scale_[:, None]
    if scaling == "minmax":
        factors = _reciprocal(np.ptp(scores, axis=0))
        offsets, bound = -scores.min(axis=0) * factors, 2.0
    else:
        factors = _UNIT * _reciprocal(np.sqrt(shares @ scores**2))
        offsets, bound = np.zeros(n_modes), _UNIT * _MAX_DEVIATIONS
    return DisplacementEncoding(axes * factors, scaler.centre_, offsets, bound)


def _partial_least_squares(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """Return axes with uncorrelated scores. scikit-learn's PLS would recentre the weighted rows."""
    axes, scores = np.empty((X.shape[1], 0)), np.empty((len(X), 0))
    first = np.linalg.norm(X.T @ y)
    while axes.shape[1] < count and np.linalg.norm(axis := X.T @ y) > 1e-8 * first:
        axis = axis - axes @ (scores.T @ (X @ axis))
        axis /= np.linalg.norm(X @ axis)
        axes, scores = np.column_stack([axes, axis]), np.column_stack([scores, X @ axis])
        y = y - scores[:, -1] * (scores[:, -1] @ y)
    return np.pad(axes, [(0, 0), (0, count - axes.shape[1])])


def _reciprocal(spreads: np.ndarray) -> np.ndarray:
    return np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
