"""Sums of Pauli strings, in a form that stays small however many qubits there are."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import hadamard

from qverdict.storable import storable

Term = tuple[int, float, str, tuple[int, ...]]
"""One Pauli string: (index of its observable, coefficient, letters such as "XZ", qubits)."""


@storable("observables")
@dataclass(frozen=True)
class Observables:
    count: int
    terms: tuple[Term, ...]

    @classmethod
    def each(cls, letters: str, qubits: Iterable[int]) -> "Observables":
        """Return one-qubit observables: "XZ" on qubits 0 and 1 gives X0, Z0, X1 and Z1."""
        pairs = [(letter, qubit) for qubit in qubits for letter in letters]
        return cls(len(pairs), tuple((k, 1.0, p, (q,)) for k, (p, q) in enumerate(pairs)))

    @classmethod
    def from_table(cls, table: np.ndarray) -> "Observables":
        """Return the sums of Z strings whose diagonals are the rows of `table`."""
        size, qubits = table.shape[1], range(table.shape[1].bit_length() - 1)
        factors, terms = table @ hadamard(size) / size, []
        for output, mask in np.argwhere(factors).tolist():
            on = tuple(qubit for qubit in qubits if mask >> qubit & 1)
            terms.append((output, float(factors[output, mask]), "Z" * len(on), on))
        return cls(len(table), tuple(terms))

    @property
    def is_diagonal(self) -> bool:
        return all(set(letters) <= {"Z"} for _, _, letters, _ in self.terms)

    def table(self, n_qubits: int) -> np.ndarray:
        """Return the diagonals, of shape (count, 2^n_qubits). It requires `is_diagonal`."""
        table, outcomes = np.zeros((self.count, 1 << n_qubits)), np.arange(1 << n_qubits)
        for output, coefficient, _, qubits in self.terms:
            odd = np.bitwise_count(outcomes & sum(1 << qubit for qubit in qubits)) & 1
            table[output] += np.where(odd, -coefficient, coefficient)
        return table

    @cached_property
    def strings(self) -> tuple["Observables", np.ndarray]:
        """Return the distinct Pauli strings, and the matrix that maps their values to the sums."""
        places = {string: k for k, string in enumerate(dict.fromkeys(t[2:] for t in self.terms))}
        matrix = np.zeros((len(places), self.count))
        for output, coefficient, letters, qubits in self.terms:
            matrix[places[letters, qubits], output] += coefficient
        return Observables(len(places), tuple((k, 1.0, *s) for s, k in places.items())), matrix

    def __len__(self) -> int:
        return self.count

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(tuple((*term[:2], term[3]) for term in self.terms))


Diagonal = Observables | np.ndarray
"""Observables that are sums of strings of Z, or their values of shape (n_outputs, 2^n_qubits)."""


def factors_of(observables: Diagonal, n_qubits: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `high`, `low` and `mixing`, which give the observables without a table of outcomes.

    The observables' values on outcome i * len(low) + j are (high[i] * low[j]) @ mixing. A string
    of Z is such a product, so its tables need only about the square root of 2^n_qubits rows.
    """
    if not isinstance(observables, Observables):
        count, n_outcomes = observables.shape
        low = np.zeros((1 << n_qubits, count))
        low[:n_outcomes] = observables.T
        return np.ones((1, count)), low, np.eye(count)
    strings, mixing = observables.strings
    masks = np.array([sum(1 << qubit for qubit in term[3]) for term in strings.terms] or [0])
    half = n_qubits if n_qubits <= 8 else (n_qubits + 1) // 2
    outcomes = np.arange(1 << n_qubits - half) << half, np.arange(1 << half)
    high, low = (1.0 - 2 * (np.bitwise_count(part[:, None] & masks) & 1) for part in outcomes)
    return high, low, mixing if len(mixing) else np.zeros((1, len(observables)))
