"""Ground states of two spin chains, labelled by their phase in the infinite chain."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import eigsh

from qverdict.datasets.samples.arrays import check_size
from qverdict.datasets.samples.states import check_qubits
from qverdict.errors import check_count

States = tuple[np.ndarray, pd.Series]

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
    bonds = _sum(n, [((), (k, k + 1)) for k in range(n - 1)])
    field = _sum(n, [((k,), ()) for k in range(n)])
    return np.array([_even_ground_state(-bonds - h * field) for h in fields])


def cluster_states(n: int, js: np.ndarray, gs: np.ndarray) -> np.ndarray:
    """Return the ground state of H = -Σ X - j Σ Z Z - g Σ Z X Z on a ring, for each j and g."""
    field = _sum(n, [((k,), ()) for k in range(n)])
    bonds = _sum(n, [((), (k, (k + 1) % n)) for k in range(n)])
    triples = _sum(n, [((k,), ((k - 1) % n, (k + 1) % n)) for k in range(n)])
    pairs = zip(js, gs, strict=True)
    return np.array([_even_ground_state(-field - j * bonds - g * triples) for j, g in pairs])


def _uniform(qubits: int, rows: int, seed: int, n_couplings: int) -> np.ndarray:
    check_count("qubits", qubits, least=3)
    check_count("rows", rows, least=4)
    check_count("seed", seed, least=0)
    check_qubits(qubits)
    check_size(rows, 2**qubits, "state", "Ask for fewer rows or qubits.")
    return np.random.default_rng(seed).random((rows, n_couplings))


def _sum(n: int, terms: Sequence[tuple[Sequence[int], Sequence[int]]]) -> sparse.csr_array:
    """Add up Pauli strings, each given by its qubits with X and with Z, on the even states.

    Those are unchanged by X on every qubit. Each is known by its half in which the last qubit is 0.
    """
    half = np.arange(2 ** (n - 1))
    total = sparse.csr_array((len(half), len(half)))
    for xs, zs in terms:
        flipped = half ^ sum(1 << qubit for qubit in xs)
        signs = (-1.0) ** sum((half >> qubit & 1 for qubit in zs), 0 * half)
        rows = np.minimum(flipped, 2**n - 1 - flipped)
        total += sparse.csr_array((signs, (rows, half)), total.shape)
    return total


def _even_ground_state(hamiltonian: sparse.csr_array) -> np.ndarray:
    """In the ordered phase an odd state has nearly the same energy, and a solver would mix them."""
    size = hamiltonian.shape[0]
    if size <= _DENSE:
        half = np.linalg.eigh(hamiltonian.toarray())[1][:, 0]
    else:
        start = np.random.default_rng(0).normal(size=size)
        half = eigsh(hamiltonian, 1, which="SA", v0=start)[1][:, 0]
    return np.concatenate([half, half[::-1]]) / 2**0.5
