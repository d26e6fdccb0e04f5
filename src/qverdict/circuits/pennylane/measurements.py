"""Translate what a PennyLane circuit returns into the Pauli sums that a model reads."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import measurements as kinds
from qiskit.quantum_info import Operator, SparsePauliOp

from qverdict.circuits.observables import Unreadable
from qverdict.circuits.pennylane.symbols import is_symbolic
from qverdict.engine.observables import Observables, Term

# The probabilities of n wires, or a matrix on n wires, take up to 4^n Pauli strings.
_MOST_WIRES = 8
_NAMES = {
    kinds.VarianceMP: "var",
    kinds.SampleMP: "sample",
    kinds.CountsMP: "counts",
    kinds.StateMP: "state",
    kinds.DensityMatrixMP: "density_matrix",
    kinds.PurityMP: "purity",
    kinds.VnEntropyMP: "vn_entropy",
    kinds.MutualInfoMP: "mutual_info",
    kinds.ClassicalShadowMP: "classical_shadow",
    kinds.ShadowExpvalMP: "shadow_expval",
}


class _NoPauliSumError(Exception):
    """A measured value is not the expectation of a fixed Pauli sum. The message names it."""


def read_measurements(
    tape: Any, wires: Sequence[Any], device_wires: Sequence[Any]
) -> tuple[list[int] | None, Observables | None]:
    """Return the measured qubits, and an observable for each number that the circuit returns.

    A circuit that returns its state, or bare samples of its wires, names no observables. It is like
    a Qiskit circuit that ends without or with measurements.
    """
    places, returned = {wire: k for k, wire in enumerate(wires)}, tape.measurements
    if all(isinstance(each, kinds.StateMP) and not each.wires for each in returned):
        return None, None
    if all(isinstance(each, kinds.SampleMP | kinds.CountsMP) and not each.obs for each in returned):
        read = dict.fromkeys(places[wire] for each in returned for wire in each.wires or wires)
        return list(read), None
    every = list(device_wires) or _default_order(tape)
    try:
        sums = [found for each in returned for found in _sums(each, every, places)]
    except _NoPauliSumError as error:
        return None, Unreadable.because(
            f"The PennyLane circuit returns {error}, which a model cannot read. Return qml.expval "
            f"of fixed observables, or qml.probs of at most {_MOST_WIRES} wires; or give the "
            "model its own observables."
        )
    terms = (term for k, each in enumerate(sums) for term in _terms(k, each))
    return None, Observables(len(sums), tuple(terms))


_Sum = list[tuple[complex, str, tuple[int, ...]]]


def _terms(output: int, strings: _Sum) -> Iterator[Term]:
    """Yield the Hermitian part of a sum, whose mean is the real number that PennyLane returns."""
    for factor, letters, qubits in strings:
        yield output, float(factor.real), letters, qubits


def _sums(measurement: Any, every: list[Any], places: Mapping[Any, int]) -> list[_Sum]:
    observable = measurement.obs
    if not isinstance(measurement, kinds.ExpectationMP | kinds.ProbabilityMP):
        raise _NoPauliSumError(f"qml.{_NAMES.get(type(measurement), type(measurement).__name__)}")
    if observable is not None and is_symbolic(observable.data):
        raise _NoPauliSumError("an observable whose coefficients depend on an input or a weight")
    if isinstance(measurement, kinds.ExpectationMP):
        return [_placed(_sentence(observable), places)]
    on = list(measurement.wires) or every
    if len(on) > _MOST_WIRES:
        raise _NoPauliSumError(f"qml.probs of {len(on)} wires")
    axes = dict.fromkeys(on, "Z") | _axes(observable)
    # A device's wire that nothing acts on stays at |0>, where Z is 1.
    subsets = [
        [wire for k, wire in enumerate(on[::-1]) if mask >> k & 1 and wire in places]
        for mask in range(1 << len(on))
    ]
    strings = [("".join(map(axes.__getitem__, s)), tuple(places[w] for w in s)) for s in subsets]
    return [
        [
            ((-1) ** (outcome & mask).bit_count() / len(strings), *string)
            for mask, string in enumerate(strings)
        ]
        for outcome in range(len(strings))
    ]


def _axes(observable: Any) -> dict[Any, str]:
    """Return the axis of each wire in ``qml.probs(op=observable)``."""
    if observable is None:
        return {}
    if len(observable.pauli_rep or ()) != 1:
        raise _NoPauliSumError(f"qml.probs in the eigenbasis of {observable.name}")
    return dict(next(iter(observable.pauli_rep)))


def _placed(sentence: Any, places: Mapping[Any, int]) -> _Sum:
    return [
        (complex(factor), "".join(word.values()), tuple(places[wire] for wire in word))
        for word, factor in sentence.items()
    ]


def _sentence(observable: Any) -> Any:
    """Return any observable as a PauliSentence. Sums and products never form their matrix."""
    if observable.pauli_rep is not None:
        return observable.pauli_rep
    if isinstance(observable, qml.ops.SProd):
        return complex(observable.scalar) * _sentence(observable.base)
    if isinstance(observable, qml.ops.Sum):
        return sum(map(_sentence, observable.operands), qml.pauli.PauliSentence())
    if isinstance(observable, qml.ops.Prod):
        product, *factors = map(_sentence, observable.operands)
        if len(product) * prod(map(len, factors)) > 4**_MOST_WIRES:
            raise _NoPauliSumError(f"a product of more than {4**_MOST_WIRES:,} Pauli strings")
        for factor in factors:
            product = product @ factor
        return product
    wires = list(observable.wires)[::-1]
    if len(wires) > _MOST_WIRES:
        raise _NoPauliSumError(f"{observable.name} on {len(wires)} wires")
    matrix = Operator(np.asarray(qml.math.to_numpy(qml.matrix(observable))))
    tiny = 1e-15 * abs(matrix.data).max()
    strings = SparsePauliOp.from_operator(matrix, atol=tiny, rtol=0).to_sparse_list()
    return qml.pauli.PauliSentence(
        {
            qml.pauli.PauliWord({wires[k]: p for p, k in zip(letters, on, strict=True)}): factor
            for letters, on, factor in strings
        }
    )


def _default_order(tape: Any) -> list[Any]:
    """Return the order that a device without wires gives to the wires of `tape`."""
    numbers = dict(zip(tape.wires, tape.map_to_standard_wires().wires, strict=True))
    return sorted(numbers, key=numbers.__getitem__)
