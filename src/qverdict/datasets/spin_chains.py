"""Ground states of two spin chains, labelled by their phase in the infinite chain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

from qverdict.datasets.samples.arrays import check_size
from qverdict.datasets.samples.states import check_qubits
from qverdict.errors import check_count

States = tuple[np.ndarray, pd.Series]
Sum = Sequence[tuple[Sequence[int], Sequence[int]]]
"""Pauli strings to add up, each as its qubits with X and its qubits with Z."""

_TIE = 1e-11
_DENSE = 128
"""Up to this size, a full diagonalisation is quicker than Lanczos's method."""


def ising_chain(qubits: int = 8, rows: int = 200, seed: int = 0) -> States:
    """Return ground states of the transverse-field Ising chain, for random fields from 0 to 2."""
    fields = 2 * _uniform(qubits, rows, seed, 1)[:, 0]
    phases = np.where(fields < 1, "ferromagnetic", "paramagnetic")
    return ising_states(qubits, fields), pd.Series(phases, name="phase")


def cluster_chain(qubits: int = 8, rows: int = 200, seed: int = 0) -> States:
    """Return ground states of the cluster-Ising ring, for random couplings j and g.

    By the Jordan-Wigner transformation, the phase is the winding number of 1 - j z - g z² on the
    unit circle: 0 is paramagnetic, 1 is ordered, and 2 is the topological cluster phase.
    """
    j, g = (_uniform(qubits, rows, seed, 2) * [1, 2]).T
    phases = np.select([g > 1 + j, g > 1 - j], ["cluster", "ferromagnetic"], "paramagnetic")
    return cluster_states(qubits, j, g), pd.Series(phases, name="phase")


def ising_states(n: int, fields: np.ndarray) -> np.ndarray:
    """Return the ground state of H = -Σ Z Z - h Σ X on an open chain, for each field h."""
    bonds, field = [((), (k, k + 1)) for k in range(n - 1)], [((k,), ()) for k in range(n)]
    return _ground_states(n, [bonds, field], [(1, h) for h in fields])


def cluster_states(n: int, js: np.ndarray, gs: np.ndarray) -> np.ndarray:
    """Return the ground state of H = -Σ X - j Σ Z Z - g Σ Z X Z on a ring, for each j and g."""
    field = [((k,), ()) for k in range(n)]
    bonds = [((), (k, (k + 1) % n)) for k in range(n)]
    triples = [((k,), ((k - 1) % n, (k + 1) % n)) for k in range(n)]
    couplings = [(1, j, g) for j, g in zip(js, gs, strict=True)]
    return _ground_states(n, [field, bonds, triples], couplings)


def _uniform(qubits: int, rows: int, seed: int, n_couplings: int) -> np.ndarray:
    check_count("qubits", qubits, least=3)
    check_count("rows", rows, least=4)
    check_count("seed", seed, least=0)
    check_qubits(qubits)
    check_size(rows, 2**qubits, "state", "Ask for fewer rows or qubits.")
    return np.random.default_rng(seed).random((rows, n_couplings))


def _ground_states(n: int, sums: Sequence[Sum], couplings: Sequence[Sequence[float]]) -> np.ndarray:
    """Return the ground state of minus the `sums` times each row of `couplings`.

    X on every qubit commutes with both chains. In a ferromagnet its two eigenvalues have nearly the
    same energy, and a solver would mix them. So each is solved alone, and a tie goes to the even.
    """
    matrices = {parity: [_matrix(n, each, parity) for each in sums] for parity in (1, -1)}
    states = []
    for row in couplings:
        (even_energy, even), (odd_energy, odd) = (
            _lowest(-sum(c * matrix for c, matrix in zip(row, own, strict=True)))
            for own in matrices.values()
        )
        is_odd = odd_energy < even_energy - _TIE
        states.append([*odd, *-odd[::-1]] if is_odd else [*even, *even[::-1]])
    return np.array(states) / 2**0.5


def _matrix(n: int, strings: Sum, parity: int) -> sparse.csr_array:
    """Return the sum on the states of one parity, each known by its half with the last qubit 0."""
    half = np.arange(2 ** (n - 1))
    total = sparse.csr_array((len(half), len(half)))
    for xs, zs in strings:
        flipped = half ^ sum(1 << qubit for qubit in xs)
        rows = np.minimum(flipped, 2**n - 1 - flipped)
        signs = (-1.0) ** sum(half >> qubit & 1 for qubit in zs)
        values = signs * np.where(rows == flipped, 1, parity)
        total += sparse.csr_array((values, (rows, half)), total.shape)
    return total


def _lowest(hamiltonian: Any) -> tuple[float, np.ndarray]:
    if (size := hamiltonian.shape[0]) <= _DENSE:
        energies, vectors = eigh(hamiltonian.toarray(), subset_by_index=(0, 0))
    else:
        start = np.random.default_rng(0).normal(size=size)
        energies, vectors = eigsh(hamiltonian, 1, which="SA", v0=start)
    return energies[0], vectors[:, 0]
