"""Observables as users write them, and the bases in which a device would measure them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from qiskit.exceptions import QiskitError
from qiskit.quantum_info import SparseObservable, SparsePauliOp

from qverdict.circuits.qubits import Numbering
from qverdict.engine.observables import Observables, Term
from qverdict.errors import InputError
from qverdict.storable import storable


@storable("unreadable")
@dataclass(frozen=True, eq=False)
class Unreadable(Observables):
    """Stands for a circuit's measurements that are no Pauli sums, such as a variance.

    A kernel needs only the circuit's state, so the refusal waits until a model counts the
    observables, or tests whether there are any.
    """

    reason: str

    @classmethod
    def because(cls, reason: str) -> "Unreadable":
        return cls(0, (), reason)

    def __len__(self) -> int:
        raise InputError(self.reason)


def read_observables(given: Any, numberings: Sequence[Numbering]) -> Observables:
    """Return `Observables` for a label such as "IZZ", a `Pauli`, a `SparsePauliOp` or a list."""
    if isinstance(given, Observables):
        return given
    listed = list(given) if isinstance(given, list | tuple) else [given]
    if not listed:
        raise InputError("observables is empty. Give at least one, or leave it out.")
    terms = (term for k, each in enumerate(listed) for term in _terms(k, each, numberings))
    return Observables(len(listed), tuple(terms))


def _terms(output: int, given: Any, numberings: Sequence[Numbering]) -> Iterator[Term]:
    try:
        if isinstance(given, SparseObservable):
            given = SparsePauliOp.from_sparse_observable(given)
        operator = SparsePauliOp(given.strip().upper() if isinstance(given, str) else given)
        operator = operator.simplify(atol=0)
        parts = [(letters, qubits, complex(c)) for letters, qubits, c in operator.to_sparse_list()]
    except (QiskitError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{given!r} is not an observable. Give a SparsePauliOp, or a Pauli label such as "
            "'IZZ', whose last letter is for qubit 0."
        ) from error
    places = next((n for n in numberings if len(n) == operator.num_qubits), None)
    if places is None:
        raise InputError(
            f"The observable {given} is for {operator.num_qubits} qubits, and the circuit has "
            f"{len(numberings[0])}."
        )
    for letters, qubits, coefficient in parts:
        if abs(coefficient.imag) > 1e-12:
            raise InputError(f"The observable {given} is not Hermitian.")
        # An idle qubit stays at |0>, where Z is 1 and X and Y are 0.
        pairs = [(letter, places[qubit]) for letter, qubit in zip(letters, qubits, strict=True)]
        if all(letter == "Z" for letter, place in pairs if place is None):
            used = {place: letter for letter, place in pairs if place is not None}
            yield output, coefficient.real, "".join(used.values()), tuple(used)


def by_basis(observables: Observables) -> list[tuple[dict[int, str], Observables]]:
    """Split `observables` into groups of terms that one measurement basis serves.

    Each group is the axis to measure on each qubit, and its terms with every letter changed to Z.
    """
    groups: list[tuple[dict[int, str], list[Term]]] = []
    for output, coefficient, letters, qubits in observables.terms:
        axes = dict(zip(qubits, letters, strict=True))
        fitting = (g for g in groups if all(g[0].get(q, axis) == axis for q, axis in axes.items()))
        if (group := next(fitting, None)) is None:
            groups.append(group := ({}, []))
        group[0].update(axes)
        group[1].append((output, coefficient, "Z" * len(qubits), qubits))
    return [(axes, Observables(len(observables), tuple(terms))) for axes, terms in groups]
