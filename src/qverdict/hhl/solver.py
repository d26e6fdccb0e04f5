"""Solve F α = y on a back end."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit, transpile
from scipy.linalg import block_diag

from qverdict.backends import Backend, Cost, metered, resolve
from qverdict.circuits.hhl import hhl_circuit, with_interference
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError, TooLargeError, check_positive
from qverdict.hhl.clock import choose_clock
from qverdict.hhl.signs import infer_signs
from qverdict.limits import MAX_HHL_SIZE


@dataclass(frozen=True)
class Solution:
    """What `solve` measured.

    Attributes
    ----------
    direction : ndarray
        A unit vector along F⁻¹y.
    solution : ndarray
        The multiple of `direction` that fits best.
    residual : float
        ‖F solution - y‖ / ‖y‖.
    success_probability : float
        The share of shots with the ancilla at 1 and the clock at 0.
    undetermined : list of int
        The components whose sign is lost in shot noise.
    clock_qubits, two_qubit_gates, depth : int
        The last two are for one circuit, with every pair of qubits coupled.
    cost : Cost
    circuit : QuantumCircuit

    Examples
    --------
    >>> from qverdict.hhl import Solution, solve
    >>> found = solve([[2, 1], [1, 2]], [1, 0])
    >>> isinstance(found, Solution), found.residual < 0.01
    (True, True)
    """

    direction: np.ndarray
    solution: np.ndarray
    residual: float
    success_probability: float
    undetermined: list[int]
    clock_qubits: int
    cost: Cost
    circuit: QuantumCircuit = field(repr=False)

    @property
    def two_qubit_gates(self) -> int:
        return self._decomposed.count_ops().get("cx", 0)

    @property
    def depth(self) -> int:
        return self._decomposed.depth()

    @cached_property
    def _decomposed(self) -> QuantumCircuit:
        return transpile(self.circuit, basis_gates=["u", "cx"], seed_transpiler=0)


def solve(
    matrix: ArrayLike,
    vector: ArrayLike,
    backend: Backend | str | None = None,
    *,
    tolerance: float = 0.01,
    random_state: int | None = 0,
) -> Solution:
    """Return the direction of F⁻¹y for a real symmetric F, whose eigenvalues may have either sign.

    F is diagonalised classically, to size the clock and to build the controlled exponentials. So
    this shows the method, and is no faster than NumPy.

    Parameters
    ----------
    matrix : array of shape (n, n)
        Up to 32 x 32. Other sizes than powers of two are padded.
    vector : array of shape (n,)
        The right-hand side y.
    backend : Backend or str, optional
        Where the circuits run, such as "shots:1024". By default, on the exact simulator.
    tolerance : float, default 0.01
        The clock is the smallest that keeps the residual below this, before shots and noise.
    random_state : int, optional
        Seeds a back end that samples.

    Returns
    -------
    Solution

    Examples
    --------
    >>> from qverdict.hhl import solve
    >>> solve([[2, 1], [1, 2]], [3, 0]).solution.round(1)
    array([ 2., -1.])
    """
    check_positive("tolerance", tolerance)
    F, y = _check_system(matrix, vector)
    values, vectors = np.linalg.eigh(F)
    if abs(values).min() <= 1e-12 * abs(values).max():
        raise InputError("The matrix is singular. Add to its diagonal.")
    clock = choose_clock(values, tolerance)
    spare = max(2, 1 << (len(y) - 1).bit_length()) - len(y)
    circuit = hhl_circuit(
        np.pad(clock.phases, (0, spare)),
        block_diag(vectors, np.eye(spare)),
        np.pad(y, (0, spare)) / np.linalg.norm(y),
        clock.amplitudes,
    )
    with metered() as meter:
        shares, signs, undetermined = _measure(circuit, resolve(backend), random_state)
    amplitudes = (signs * np.sqrt(shares))[: len(y)]
    if not amplitudes.any():
        raise InputError("No shot had the ancilla at 1 and the clock at 0. Use more shots.")
    # The overall sign cannot be observed. It is the one for which F α points along y.
    fitted = F @ amplitudes
    scale = fitted @ y / (fitted @ fitted)
    return Solution(
        direction=np.copysign(1, scale) * amplitudes / np.linalg.norm(amplitudes),
        solution=scale * amplitudes,
        residual=float(np.linalg.norm(scale * fitted - y) / np.linalg.norm(y)),
        success_probability=float(shares.sum()),
        undetermined=[k for k in undetermined if k < len(y)],
        clock_qubits=len(circuit.qregs[1]),
        cost=meter.total,
        circuit=circuit,
    )


def _measure(
    circuit: QuantumCircuit, backend: Backend, seed: int | None
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Return the postselected probabilities, the amplitudes' signs, and the undetermined ones."""
    n_qubits = len(circuit.qregs[0])
    turns = -np.pi / 2 * np.eye(n_qubits)

    def postselected(rows: np.ndarray, mask: int = 0) -> np.ndarray:
        run = backend.prepare(ParametricCircuit.verbatim(with_interference(circuit, mask)), seed)
        return run.probabilities(rows).reshape(len(rows), 2, -1, 2**n_qubits)[:, 1, 0]

    shares, *mixed = postselected(np.vstack([np.zeros(n_qubits), turns]))
    signs, undetermined = infer_signs(
        shares,
        {1 << bit: outcome for bit, outcome in enumerate(mixed)},
        lambda mask: postselected(turns[[(mask & -mask).bit_length() - 1]], mask)[0],
        backend.shots,
    )
    return shares, signs, undetermined


def _check_system(matrix: ArrayLike, vector: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    F, y = np.asarray(matrix), np.asarray(vector)
    if y.ndim != 1 or F.shape != (len(y), len(y)):
        raise InputError(f"Give an n x n matrix and n values, not shapes {F.shape} and {y.shape}.")
    if len(y) > MAX_HHL_SIZE:
        raise TooLargeError(
            f"The system has {len(y):,} unknowns and the limit is {MAX_HHL_SIZE}. Use NumPy."
        )
    if not all(a.dtype.kind in "iuf" and np.isfinite(a).all() for a in (F, y)):
        raise InputError("The matrix and the vector must be real and finite.")
    F, y = F.astype(float), y.astype(float)
    if not y.any():
        raise InputError("The vector is zero, and so has no state. Its solution is zero.")
    if abs(F - F.T).max() > 1e-9 * abs(F).max():
        raise InputError("The matrix is not symmetric. Solve [[0, F], [Fᵀ, 0]] x = (y, 0) instead.")
    return F, y
