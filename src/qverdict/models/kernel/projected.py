"""The projected quantum kernel."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qverdict.backends import resolve
from qverdict.backends.protocol import Prepared
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.observables import Observables
from qverdict.errors import check_positive
from qverdict.estimators.protocol import Runnable
from qverdict.models.kernel.fidelity import (
    QuantumKernel,
    check_gram_size,
    checked_bandwidth,
    checked_rows,
)
from qverdict.stats.kernels import decayed, squared_distances
from qverdict.storable import storable


@storable("projected-kernel", "X_fit_")
@dataclass(eq=False, repr=False)
class ProjectedKernel(QuantumKernel):
    """k(x, y) = exp(-γ Σ_q ‖ρ_q(x) - ρ_q(y)‖²), on each qubit's reduced state ρ_q.

    From Huang et al. (arXiv 2011.01938); the norm is Frobenius's. It takes three circuits a row,
    where the fidelity kernel takes one a pair, and it does not fade as qubits are added.

    Parameters
    ----------
    feature_map : str, circuit, path or callable, default "zz"
        A named feature map or your own circuit, in any form that `QuantumKernel` takes.
    reps : int, default 2
        The repetitions of a named feature map.
    entanglement : str, default "auto"
        Which qubits a named map couples, as for `QuantumKernel`.
    bandwidth : float or array of shape (n_features,), default 1.0
        Multiplies the inputs.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    random_state : int, optional
        Seeds a back end that samples.
    paulis : sequence of str, optional
        The terms of the "pauli" or "pauli_product" map; by default ``["Z", "YY"]``.
    bandwidth_bounds : (float, float) or "fixed", default (0.001, 10.0)
        A Gaussian process fits the bandwidth within these bounds.
    gamma : float, default 1.0
        The γ of the formula. A larger one makes the kernel fall faster with distance.

    Examples
    --------
    >>> from qverdict import ProjectedKernel
    >>> ProjectedKernel(bandwidth=0.1)([[0, 1], [2, 3], [4, 5]]).shape
    (3, 3)
    """

    gamma: float = field(default=1.0, kw_only=True)

    reading = "bloch_vectors"

    def bloch_vectors(self, X: ArrayLike) -> np.ndarray:
        """Return <X>, <Y> and <Z> of every qubit, of shape (n_rows, n_qubits, 3)."""
        rows = checked_rows(X, "X")
        return self._prepare(rows.shape[1]).bloch_vectors(
            rows * checked_bandwidth(self.bandwidth, rows.shape[1])
        )

    def embed(self, X: np.ndarray) -> np.ndarray:
        return self.bloch_vectors(X)

    def as_svm_params(self) -> dict[str, Any]:
        return super().as_svm_params() | {"kernel": "projected", "gamma": self.gamma}

    def shot_variance(self, values: np.ndarray) -> np.ndarray:
        # To first order, with a variance of at most 1 for each measured Pauli.
        return -4 * self.gamma * values**2 * np.log(values.clip(1e-300, 1))

    def between(self, left: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
        """Return the kernel between Bloch vectors, for which no circuit runs again."""
        check_positive("gamma", self.gamma)
        check_gram_size(len(left), len(left if right is None else right))
        distances = state_distances(left, right, resolve(self.backend).is_single_precision)
        return decayed(distances, self.gamma, out=distances)

    def _runnable(self, circuit: ParametricCircuit) -> Runnable:
        return replace(
            super()._runnable(circuit),
            values=lambda X: self.bloch_vectors(X).reshape(len(X), -1),
            observables=Observables.each("XYZ", range(circuit.program.n_qubits)),
        )

    def _gram(self, prepared: Prepared, X: np.ndarray, Y: np.ndarray | None) -> np.ndarray:
        check_positive("gamma", self.gamma)
        return self.between(*(prepared.bloch_vectors(rows) for rows in (X, Y) if rows is not None))


def state_distances(
    left: np.ndarray, right: np.ndarray | None = None, single: bool = False
) -> np.ndarray:
    """Return Σ_q ‖ρ_q - ρ'_q‖² between rows of Bloch vectors."""
    # At a small bandwidth the states are close, and their common part would cost digits.
    centre = left.mean(axis=0)
    rows = [
        (side - centre).reshape(len(side), -1) * 0.5**0.5
        for side in (left, right)
        if side is not None
    ]
    rows = [side.astype(np.float32) for side in rows] if single else rows
    return squared_distances(rows[0], rows[-1])
