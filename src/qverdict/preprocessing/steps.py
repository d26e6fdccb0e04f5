"""McRae and Hilke's two changes to a data set, as scikit-learn steps."""

from dataclasses import dataclass
from math import gcd
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import linprog
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from qverdict.errors import InputError, check_count
from qverdict.preprocessing.scaling import Scaler
from qverdict.stats.sampling import stratified_sample
from qverdict.storable import storable

_HYPERPLANE_ROWS = 5_000
_MIN_PER_CLASS = 3


@storable("modular-randomiser", "invertible_")
@dataclass(eq=False, repr=False)
class ModularRandomiser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """x → 1 + (a x + b) mod m. It destroys nearness and keeps all information.

    Whole numbers are mapped exactly, however large the product, and those from 0 to m - 1 can be
    mapped back.

    Parameters
    ----------
    a : int, default 35001913
        The multiplier, which has no factor in common with `m`.
    b : int, default 5
        The offset.
    m : int, default 70062749
        The modulus, which is at most 2^53.

    Attributes
    ----------
    invertible_ : bool
        Whether `inverse_transform` gives the fitted rows back.

    Examples
    --------
    >>> from qverdict import ModularRandomiser
    >>> ModularRandomiser(a=3, b=1, m=7).fit_transform([[0], [1], [2]]).ravel()
    array([2., 5., 1.])
    """

    a: int = 35_001_913
    b: int = 5
    m: int = 70_062_749

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        for name, least in (("a", 1), ("b", 0), ("m", 2)):
            check_count(name, getattr(self, name), least)
        if gcd(self.a, self.m) != 1 or self.m > 2**53:
            raise InputError("a and m must have no common factor, and m must be at most 2^53.")
        rows = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        known = rows[~np.isnan(rows)]
        self.invertible_ = bool(((known % 1 == 0) & (known >= 0) & (known < self.m)).all())
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, reset=False, ensure_all_finite="allow-nan")
        return 1 + (self._mod_mul(self.a, np.floor(rows)) + self.a * (rows % 1) + self.b) % self.m

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = np.asarray(X, dtype=float)
        if not self.invertible_ or (np.nan_to_num(rows) % 1).any():
            raise InputError(f"Only whole numbers from 0 to {self.m - 1:,} can be mapped back.")
        return self._mod_mul(pow(int(self.a), -1, int(self.m)), rows - 1 - self.b)

    def _mod_mul(self, factor: int, whole: np.ndarray) -> np.ndarray:
        """Return factor * whole mod m, using Python's integers, which do not overflow."""
        exact = np.frompyfunc(int, 1, 1)(np.nan_to_num(whole)) * int(factor) % int(self.m)
        return np.where(np.isnan(whole), np.nan, exact.astype(float))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@storable("near-boundary", "kept_", "estimator_", "classes_")
@dataclass(eq=False, repr=False)
class NearBoundary(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Fit a classifier of two classes to the rows nearest a linear boundary. Test rows all stay.

    Parameters
    ----------
    estimator : classifier
        The model to fit to the rows that are kept.
    share : float, default 0.5
        The share of training rows to keep. Each class keeps at least its three nearest.
    distance : float, optional
        Keep the rows within this distance of the boundary instead.

    Attributes
    ----------
    kept_ : ndarray
        The positions of the rows that were kept.
    estimator_, classes_
        The fitted classifier, and its classes.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import NearBoundary
    >>> X, y = load_iris(return_X_y=True)
    >>> len(NearBoundary(SVC(), share=0.3).fit(X[50:], y[50:]).kept_)
    30
    """

    estimator: BaseEstimator
    share: float = 0.5
    distance: float | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=float)
        self.kept_ = near_boundary(rows, labels, share=self.share, distance=self.distance)
        self.estimator_ = clone(self.estimator).fit(rows[self.kept_], labels[self.kept_])
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict(validate_data(self, X, dtype=float, reset=False))


def near_boundary(
    X: np.ndarray, y: np.ndarray, *, share: float = 0.5, distance: float | None = None
) -> np.ndarray:
    """Return the indices of rows within `distance` of a linear boundary, or the nearest `share`.

    Each class keeps at least its three nearest rows.
    """
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        raise InputError(f"The near-boundary reduction needs two classes, not {len(classes)}.")
    if not 0 < share <= 1:
        raise InputError(f"share must be above 0 and at most 1, not {share}.")
    slopes, offset = hinge_hyperplane(X, codes)
    # Where no line does better than naming one class, every row is equally near.
    distances = abs(X @ slopes + offset) / (np.linalg.norm(slopes) or np.inf)
    kept = distances <= (np.quantile(distances, share) if distance is None else distance)
    order = np.argsort(distances, kind="stable")
    for code in (0, 1):
        kept[order[codes[order] == code][:_MIN_PER_CLASS]] = True
    return np.flatnonzero(kept)


def hinge_hyperplane(X: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the slopes and offset with the least hinge loss: a linear SVM at very large C.

    It is solved as a linear program, which is quick on unscaled columns where libsvm takes hours.
    """
    rows = stratified_sample(codes, _HYPERPLANE_ROWS, np.random.default_rng(0))
    scaler = Scaler().fit(X[rows])
    signed = np.column_stack([scaler.transform(X[rows]), np.ones(len(rows))])
    signed *= 2 * codes[rows, None] - 1
    # Variables: the slopes' positive and negative parts, then the slacks. The slight penalty on
    # the former picks the widest margin where the classes are separable.
    sizes = np.append(np.full(X.shape[1], 1e-4), 0)
    found = linprog(
        np.concatenate([sizes, sizes, np.ones(len(rows))]),
        sparse.hstack([-signed, signed, -sparse.eye_array(len(rows))]),
        -np.ones(len(rows)),
    )
    plus, minus = found.x[: 2 * len(sizes)].reshape(2, -1)
    slopes = (plus - minus)[:-1] / scaler.scale_
    return slopes, float((plus - minus)[-1] - slopes @ scaler.centre_)
