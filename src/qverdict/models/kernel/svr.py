"""The quantum-kernel support vector regressor."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from qverdict.errors import check_positive
from qverdict.metrics import Scorer
from qverdict.metrics.regression import R2
from qverdict.models.kernel.base import QuantumKernelSVM
from qverdict.storable import storable
from qverdict.training.training_set import centre_and_spread, training_set


@storable("quantum-svr", *QuantumKernelSVM.FITTED, "centre_", "spread_")
@dataclass(eq=False, repr=False, kw_only=True)
class QuantumSVR(RegressorMixin, QuantumKernelSVM):
    """Support vector regression on a quantum kernel, ready for raw columns and raw targets.

    Parameters
    ----------
    feature_map : str, circuit, path or callable, default "zz"
        A named feature map or your own circuit, in any form that `QuantumKernel` takes.
    reps : int, default 2
        The repetitions of a named feature map.
    paulis : sequence of str, optional
        The terms of the "pauli" or "pauli_product" map; by default ``["Z", "YY"]``.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    entanglement : str, default "auto"
        Which qubits a named map couples, as for `QuantumKernel`.
    kernel : "fidelity" or "projected", default "fidelity"
        Whether to use `QuantumKernel` or `ProjectedKernel`.
    bandwidth : "auto", "aligned", float or array, default "auto"
        Multiplies the scaled inputs, as for `QuantumSVC`. Whatever is "auto" is chosen for the
        least squared error.
    gamma : "auto" or float, default "auto"
        The width parameter of the projected kernel.
    C : "auto" or float, default "auto"
        The penalty on errors beyond `epsilon`.
    scaling : str or None, default "auto"
        How the columns are scaled, as for `QuantumSVC`.
    max_qubits : "auto" or int, default "auto"
        Features that do not fit on so many qubits are reduced by PCA.
    max_iter : int, optional
        The most steps of the solver; by default, 100 for each row and at least 10,000.
    n_landmarks : "auto" or int, default "auto"
        The landmark rows of Nyström's method, as for `QuantumSVC`.
    epsilon : float, default 0.1
        The error that goes unpenalised, in standard deviations of the target.
    random_state : "auto", int or None, default "auto"
        Seeds all that is random in a fit. "auto" is 0, or a comparison's seed.

    Attributes
    ----------
    centre_, spread_ : float
        The target's mean and standard deviation.
    bandwidth_, C_, n_qubits_, explained_variance_, kernel_, support_vectors_, backend_, cost_
        As for `QuantumSVC`, as is `n_iter_`.

    Examples
    --------
    >>> from qverdict import QuantumSVR
    >>> X, y = [[x] for x in range(40)], [100 + 2 * x for x in range(40)]
    >>> QuantumSVR().fit(X, y).score(X, y) > 0.95
    True
    """

    epsilon: float = 0.1

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_positive("epsilon", self.epsilon, or_zero=True)
        data = training_set(self, X, y, sample_weight)
        self.centre_, self.spread_ = centre_and_spread(data.y, data.weights)
        standardised = replace(data, y=(data.y - self.centre_) / self.spread_)
        self._fit(standardised, Scorer(R2), {}, self.epsilon)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return a value for each row, in the target's units."""
        return self._margins(X)[:, 0] * self.spread_ + self.centre_
