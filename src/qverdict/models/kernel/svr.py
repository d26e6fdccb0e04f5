"""The quantum-kernel support vector regressor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from qverdict.backends import Backend
from qverdict.circuits.feature_maps import FeatureMap
from qverdict.errors import check_positive
from qverdict.models.kernel.base import QuantumKernelSVM
from qverdict.solvers.svm import held_out_predictions
from qverdict.stats.sampling import Fold
from qverdict.storable import storable
from qverdict.training.training_set import TrainingSet, centre_and_spread, training_set


@storable("quantum-svr", *QuantumKernelSVM.FITTED, "centre_", "spread_")
class QuantumSVR(RegressorMixin, QuantumKernelSVM):
    """Support vector regression on a quantum kernel, ready for raw columns and raw targets.

    Parameters
    ----------
    feature_map, reps, paulis, backend
        As for `QuantumKernel`.
    entanglement, kernel, bandwidth, gamma, C, scaling, max_qubits, max_iter, n_landmarks
        As for `QuantumSVC`, as is `random_state`. What is "auto" minimises the squared error.
    epsilon : float, default 0.1
        The error that goes unpenalised, in standard deviations of the target.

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

    def __init__(
        self,
        feature_map: FeatureMap = "zz",
        *,
        kernel: str = "fidelity",
        reps: int = 2,
        entanglement: str = "auto",
        paulis: Sequence[str] | None = None,
        bandwidth: str | float | ArrayLike = "auto",
        gamma: str | float = "auto",
        C: str | float = "auto",
        epsilon: float = 0.1,
        scaling: str | None = "auto",
        max_qubits: int | str = "auto",
        max_iter: int | None = None,
        n_landmarks: int | str = "auto",
        backend: Backend | str | None = None,
        random_state: int | str | None = "auto",
    ) -> None:
        self.feature_map = feature_map
        self.kernel = kernel
        self.reps = reps
        self.entanglement = entanglement
        self.paulis = paulis
        self.bandwidth = bandwidth
        self.gamma = gamma
        self.C = C
        self.epsilon = epsilon
        self.scaling = scaling
        self.max_qubits = max_qubits
        self.max_iter = max_iter
        self.n_landmarks = n_landmarks
        self.backend = backend
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_positive("epsilon", self.epsilon, or_zero=True)
        data = training_set(self, X, y, sample_weight)
        self.centre_, self.spread_ = centre_and_spread(data.y, data.weights)
        self._solve(replace(data, y=(data.y - self.centre_) / self.spread_), self.epsilon)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """In the target's units."""
        return self._margins(X)[:, 0] * self.spread_ + self.centre_

    def _held_out_scores(
        self, gram: np.ndarray, data: TrainingSet, folds: Sequence[Fold], penalties: Sequence[float]
    ) -> Any:
        guesses = held_out_predictions(gram, data.y, data.weights, folds, penalties, self.epsilon)
        return -np.average((guesses - data.y) ** 2, axis=1, weights=data.weights)
