"""A kernel matrix, features or predictions that were computed elsewhere, as a model."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from scipy.linalg import eigh, lapack

from qverdict.errors import InputError
from qverdict.solvers.low_rank import Kernel
from qverdict.tuning.kernels import KernelFamily
from qverdict.tuning.proposals import Params

Kind = Literal["kernel", "features", "predictions"]


@dataclass(frozen=True, eq=False)
class Precomputed:
    """Results from a device or a cluster, to be judged against the classical side.

    Give exactly one of `kernel`, `features` and `predictions`, as an array, a pandas object or
    the path of a table file. Each has a row for every row of `X`, in the same order.

    Parameters
    ----------
    name : str
        The model's name in tables and sentences.
    kernel : array of shape (n_rows, n_rows), optional
        A support vector machine is tuned and fitted on this matrix, in the comparison's splits.
        Negative eigenvalues, as from shot noise, are removed on the training rows alone. An entry
        that no split needs, such as one between two rows of a fixed test set, may be NaN.
    features : array of shape (n_rows, n_features), optional
        Measured values, such as Pauli expectations. They get the search of `rbf-svm` or `rbf-svr`.
    predictions : array of shape (n_rows,) or (n_rows, n_classes), optional
        Held-out labels or values; or probabilities, with the classes in sorted order. For two
        classes, one column of the second class's probabilities or decision values will do. `cv`
        must be the split that made them. A row that the split does not test may be NaN.
    family : "quantum", "classical" or "control", default "quantum"
        The side that the results are on.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from qverdict import Precomputed, QuantumKernel, compare
    >>> X, y = load_iris(return_X_y=True)
    >>> device = Precomputed("device", kernel=QuantumKernel(bandwidth=0.1, backend="shots:256")(X))
    >>> compare(X, y, [device, "logistic"], repeats=1).summary.models[0].score > 0.8
    True
    """

    name: str
    _: KW_ONLY
    kernel: Any = None
    features: Any = None
    predictions: Any = None
    family: str = "quantum"

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.kernel, self.features, self.predictions)) != 1:
            raise InputError("Give Precomputed exactly one of kernel, features and predictions.")

    @property
    def kind(self) -> Kind:
        if self.kernel is not None:
            return "kernel"
        return "predictions" if self.features is None else "features"

    @property
    def given(self) -> Any:
        return getattr(self, self.kind)

    @property
    def is_file(self) -> bool:
        return isinstance(self.given, str | os.PathLike)


class KernelLookup:
    """A given matrix as a kernel function of row numbers, which are the rows' only column.

    An SVM's second argument is always its training rows. Their own block decides the repair, which
    projects every row onto the eigenvectors of that block whose eigenvalues are positive.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        rows, training = (np.rint(np.asarray(each)[:, 0]).astype(int) for each in (X, Y))
        among, values = self.matrix[np.ix_(training, training)], self.matrix[np.ix_(rows, training)]
        rounding = 1e-9 * len(among) * abs(among).max() * np.eye(len(among))
        if not lapack.dpotrf(among + rounding, overwrite_a=True)[1]:
            return values
        sizes, vectors = eigh(among, driver="evd")
        return values - values @ vectors[:, sizes < 0] @ vectors[:, sizes < 0].T

    def __deepcopy__(self, memo: dict) -> Self:
        return self


class GivenKernel(KernelFamily):
    """The one kernel of an SVM with a `KernelLookup`, so that only C is searched."""

    def candidates(self, brief: bool) -> Iterable[Params]:
        return [{}]

    def kernel(self, params: Params) -> tuple[Kernel, np.ndarray]:
        return self.estimator.kernel, self.data.X
