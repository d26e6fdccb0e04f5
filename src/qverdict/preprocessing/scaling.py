"""Bring raw columns to a common scale, and down to a number of qubits."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.errors import TooLargeError, check_choice
from qverdict.limits import MAX_CELLS, MAX_COLUMNS
from qverdict.stats.periods import find_periods
from qverdict.stats.sampling import TUNING_ROWS, evenly_spaced
from qverdict.storable import storable

SCALINGS = ("standard", "log", "unit", "periodic", None)
SCALED = SCALINGS[:-1]
"""The scalings for a model that cannot train on raw columns."""

_SKEWED = 1.0
_IGNORED = 1e100
"""The scale of a column that is constant in training. No model can have learnt from that column,
so its value in a new row must not count."""
_CLASSES_WITH_PERIODS = 3


@storable(
    "scaler",
    "logged_",
    "knees_",
    "periods_",
    "centre_",
    "scale_",
    "components_",
    "explained_variance_",
    "stretch_",
)
class Scaler(TransformerMixin, BaseEstimator):
    """Scale the columns, then keep the leading principal components if there are too many.

    Parameters
    ----------
    scaling : "standard", "log", "unit", "periodic" or None, default "standard"
        "standard" gives each column mean 0 and variance 1, except that a column of two values
        gets a gap of 2, so that a rare category does not outweigh every measurement. "log" first
        takes a signed logarithm of the skewed columns. "unit" first divides each row by its length,
        as `Normalizer` does. "periodic" turns each column in which the target is periodic into its
        phase, from -π to π, and standardises the others. None leaves the inputs as given.
    n_components : int, optional
        The most columns to put out.
    bounds : (float, float), optional
        If the result leaves this range, each column is stretched to fill it. New rows are clipped.

    Attributes
    ----------
    logged_ : ndarray of bool, shape (n_features,)
    periods_ : ndarray of shape (n_features,)
        The period of each column that became a phase, and otherwise 0.
    components_ : ndarray of shape (n_components, n_features), or None if nothing was reduced
    explained_variance_ : float
        The share of the variance that is kept.
    """

    def __init__(
        self,
        scaling: str | None = "standard",
        n_components: int | None = None,
        bounds: tuple[float, float] | None = None,
    ) -> None:
        self.scaling = scaling
        self.n_components = n_components
        self.bounds = bounds

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: np.ndarray | None = None,
        feature_weights: np.ndarray | None = None,
    ) -> Self:
        """Fit to the rows. `feature_weights` multiply the scaled columns, before any reduction."""
        check_choice("scaling", self.scaling, SCALINGS)
        rows = validate_data(self, _dense(X), dtype=float, order="F")  # columns are summed alone
        weights = np.ones(len(rows)) if sample_weight is None else sample_weight
        weights = weights / weights.sum()
        n_features = rows.shape[1]
        reduce = self.n_components is not None and self.n_components < n_features

        self.logged_ = np.zeros(n_features, dtype=bool)
        if self.scaling == "log":
            centred = rows / column_units(rows)
            centred -= weights @ centred
            squares = centred**2
            skewed = abs(weights @ (squares * centred)) > _SKEWED * (weights @ squares) ** 1.5
            self.logged_ = skewed & ~_at_most_two_values(rows)
        # Below its knee the logarithm turns linear. Taken from the data, it makes units irrelevant.
        self.knees_ = _knees(abs(rows[:, self.logged_]))
        self.periods_ = np.zeros(n_features)
        if self.scaling == "periodic" and y is not None:
            sample = evenly_spaced(len(rows), TUNING_ROWS)
            outputs = as_outputs(np.ravel(y)[sample])
            commonest = np.argsort(-outputs.sum(axis=0), kind="stable")[:_CLASSES_WITH_PERIODS]
            self.periods_ = find_periods(rows[sample], outputs[:, commonest])
        rows = self._reshaped(rows)

        self.centre_ = weights @ rows if self.scaling or reduce else np.zeros(n_features)
        self.scale_ = np.ones(n_features)
        if self.scaling:
            units = column_units(rows)
            deviation = units * np.sqrt(weights @ (rows / units - self.centre_ / units) ** 2)
            spread = np.where(_at_most_two_values(rows), np.ptp(rows / 2, axis=0), deviation)
            self.scale_ = np.where(spread > 0, spread, _IGNORED)
            self.centre_[self.periods_ > 0], self.scale_[self.periods_ > 0] = 0.0, 1.0
        if feature_weights is not None:
            self.scale_ /= feature_weights

        self.components_, self.explained_variance_ = None, 1.0
        if reduce:
            scaled = (rows - self.centre_) / self.scale_ * np.sqrt(weights)[:, None]
            variances, axes = _principal_axes(scaled, self.n_components or 0)
            # An eigenvector's sign is arbitrary, and a feature map is not symmetric under it.
            largest = axes[np.arange(len(axes)), abs(axes).argmax(axis=1)]
            self.components_ = axes * np.sign(largest)[:, None]
            if total := np.vdot(scaled, scaled):
                self.explained_variance_ = min(1.0, float(variances.sum() / total))
        if self.bounds:
            self.stretch_ = _stretch(self._scaled(rows), *self.bounds)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, _dense(X), dtype=float, reset=False)
        rows = self._scaled(self._reshaped(rows))
        if self.bounds:
            return (rows * self.stretch_[0] + self.stretch_[1]).clip(*self.bounds)
        return rows

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        rows = (rows - self.centre_) / self.scale_
        return rows if self.components_ is None else rows @ self.components_.T

    def _reshaped(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows after the part of the scaling that is not linear."""
        if self.scaling == "unit":
            return unit_rows(rows)
        if self.periods_.any():
            return phases(rows, self.periods_)
        if self.logged_.any():
            rows = rows.copy()
            rows[:, self.logged_] = np.arcsinh(rows[:, self.logged_] / self.knees_)
        return rows


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Divide each row by its length. A row of zeros stays as it is."""
    rows = rows / column_units(rows.T)[:, None]
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)


def phases(rows: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Replace each column whose period is not 0 by its phase, from -π to π."""
    rows, wrapped = rows.copy(), periods > 0
    rows[:, wrapped] = 2 * np.pi * ((rows[:, wrapped] / periods[wrapped] + 0.5) % 1 - 0.5)
    return rows


def as_outputs(y: np.ndarray) -> np.ndarray:
    """Return a target of floats as one column, and any other as an indicator of each class."""
    if y.dtype.kind == "f":
        return y[:, None]
    classes, codes = np.unique(y, return_inverse=True)
    return np.eye(len(classes))[codes, int(len(classes) == 2) :]


def _dense(X: ArrayLike) -> ArrayLike:
    """Fill in the sparse matrix that a pipeline's `OneHotEncoder` gives, unless it is too large."""
    if not sparse.issparse(X):
        return X
    if np.shape(X)[1] > MAX_COLUMNS or np.prod(np.shape(X)) > MAX_CELLS:
        raise TooLargeError("The sparse matrix is too large to be scaled.")
    return sparse.csr_array(X).toarray()


def _knees(sizes: np.ndarray) -> np.ndarray:
    """Return each column's 5% quantile, without its zeros. This is 6x as fast as `np.quantile`."""
    ordered, zeros = np.sort(sizes, axis=0), (sizes == 0).sum(axis=0)
    places, ranks = zeros + 0.05 * (len(sizes) - zeros - 1), np.arange(len(sizes))
    return np.array([np.interp(at, ranks, c) for at, c in zip(places, ordered.T, strict=True)])


def _stretch(rows: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return a factor and an offset for each column, which bring it between `low` and `high`."""
    if low <= rows.min() and rows.max() <= high:
        return np.array([[1.0], [0.0]])
    spans = np.ptp(rows, axis=0)
    factors = (high - low) / np.where(spans > 0, spans, np.inf)
    return np.array([factors, (low + high) / 2 - factors * (rows.min(axis=0) + spans / 2)])


def _principal_axes(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the variances along the first axes, and those axes, from the smaller Gram matrix.

    If there are fewer rows than columns, an axis along which the rows do not vary is all zeros.
    """
    is_wide = len(rows) < rows.shape[1]
    gram = rows @ rows.T if is_wide else rows.T @ rows
    wanted = (len(gram) - count, len(gram) - 1) if 4 * count < len(gram) else None
    found = eigh(gram, subset_by_index=wanted, driver="evr" if wanted else "evd")
    variances, axes = (part.T[::-1][:count] for part in found)
    if not is_wide:
        return variances, axes
    kept, padded = variances > 1e-14 * variances[0], np.zeros((count, rows.shape[1]))
    padded[: kept.sum()] = axes[kept] @ rows / np.sqrt(variances[kept, None])
    return variances, padded


def has_fragile_scale(X: np.ndarray, rows: np.ndarray) -> bool:
    """Return True if some column's scale would be far smaller if it were fitted to `rows` alone.

    An example is a pixel at an image's edge, which is blank in all but one or two rows.
    """
    X = X / column_units(X)
    return bool(((10 * X[rows].var(axis=0) < X.var(axis=0)) & ~_at_most_two_values(X)).any())


def _at_most_two_values(rows: np.ndarray) -> np.ndarray:
    return ((rows == rows.min(axis=0)) | (rows == rows.max(axis=0))).all(axis=0)


def column_units(rows: np.ndarray) -> np.ndarray:
    """Return a power of two for each column, in units of which its square cannot overflow."""
    return np.ldexp(0.5, np.frexp(np.fmax.reduce(abs(rows), axis=0, initial=0))[1])
