"""Pauli expectations of a state: exact, or estimated from copies that are measured at random.

The Pauli strings are ordered by their number of qubits, then by those qubits as
`itertools.combinations` gives them, and then by their letters XYZ, the lowest qubit's slowest.
"""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

_PAULIS = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_BRAS = np.array([[1, 1], [1, -1], [1, -1j], [1, 1j], [2**0.5, 0], [0, 2**0.5]]) / 2**0.5
"""The eigenvectors of X, Y and Z, conjugated, with the eigenvalue 1 first."""
_COPIES_AT_ONCE = 2**13


class Strings(NamedTuple):
    """The Pauli strings on a few qubits."""

    supports: list[tuple[int, ...]]
    weights: np.ndarray
    """Each string's number of qubits."""
    digits: np.ndarray
    """Shape (n_qubits, n_supports): what a qubit's basis adds to the number of a string."""
    starts: np.ndarray
    """The number of each support's first string."""


@lru_cache(maxsize=64)
def strings_of(n_qubits: int, locality: int) -> Strings:
    """Return the strings on at most `locality` qubits."""
    sizes = range(1, min(locality, n_qubits) + 1)
    supports = [each for size in sizes for each in combinations(range(n_qubits), size)]
    digits, lengths = np.zeros((n_qubits, len(supports)), np.float32), [*map(len, supports)]
    for k, support in enumerate(supports):
        digits[support, k] = 3 ** np.arange(len(support))[::-1]
    counts = 3 ** np.array(lengths)
    return Strings(supports, np.repeat(lengths, counts), digits, np.cumsum(counts) - counts)


def measure(state: np.ndarray, bases: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Measure a copy for each row of `bases` (0, 1, 2 for X, Y, Z). Return 1 for an outcome of -1.

    The qubits are measured in turn, and copies share the collapsed state while their results agree.
    """
    bits, chances = np.empty(bases.shape, np.int8), rng.random(bases.shape)
    states, branch = state[None].astype(complex), np.zeros(len(bases), np.intp)
    for qubit in reversed(range(bases.shape[1])):
        # Each branch has six children, one for each eigenvector.
        children = _BRAS @ states.reshape(len(states), 2, -1).swapaxes(0, 1).reshape(2, -1)
        children = children.reshape(6, len(states), -1)
        parts = children.view(float)
        masses = np.einsum("ijk,ijk->ij", parts, parts)
        up = 2 * bases[:, qubit]
        plus, minus = masses[up, branch], masses[up + 1, branch]
        bits[:, qubit] = chances[:, qubit] * (plus + minus) >= plus
        taken, branch = np.unique((up + bits[:, qubit]) * len(states) + branch, return_inverse=True)
        states = children.reshape(-1, children.shape[2])[taken]
    return bits


def estimated_paulis(
    state: np.ndarray, locality: int, copies: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each string's mean over the copies that had its bases, or 0 if none had."""
    n_qubits = len(state).bit_length() - 1
    strings = strings_of(n_qubits, locality)
    tallies = np.zeros((len(strings.weights), 2))
    for done in range(0, copies, _COPIES_AT_ONCE):
        bases = rng.integers(3, size=(min(copies - done, _COPIES_AT_ONCE), n_qubits))
        ones = measure(state, bases, rng).astype(np.float32) @ np.sign(strings.digits)
        numbers = (bases.astype(np.float32) @ strings.digits).astype(np.intp) + strings.starts
        cells = 2 * numbers + (ones.astype(np.int8) & 1)
        tallies += np.bincount(cells.ravel(), minlength=tallies.size).reshape(-1, 2)
    return tallies @ [1, -1] / tallies.sum(axis=1).clip(1)


def exact_paulis(state: np.ndarray, locality: int) -> np.ndarray:
    """Return what the estimates tend to as the copies grow, from reduced density matrices."""
    n_qubits, found = len(state).bit_length() - 1, []
    tensor = state.reshape([2] * n_qubits).T  # Axis k is now qubit k.
    for support in strings_of(n_qubits, locality).supports:
        size = len(support)
        rows = np.moveaxis(tensor, support, range(size)).reshape(1 << size, -1)
        values = (rows @ rows.conj().T)[None]
        for _ in support:
            half = values.shape[1] // 2
            blocks = values.reshape(-1, 2, half, 2, half)
            values = np.einsum("pba,saibj->spij", _PAULIS, blocks).reshape(-1, half, half)
        found.append(values.real.ravel())
    return np.concatenate(found)
