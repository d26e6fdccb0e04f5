"""Check quantum states that are given as amplitudes, Qiskit statevectors or circuits."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.form import Form
from qverdict.datasets.samples.arrays import check_size, stacked
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_STATE_QUBITS

_FEWER = "Take fewer or smaller states."
_NORM_TOLERANCE = 1e-4
"""This allows for a simulation in single precision, and for amplitudes with five decimals."""
_GRID = 2.0**-32
_PIVOT = 0.6180339887
"""No usual state has two amplitudes in this ratio, so rounding cannot change which is the pivot."""
_PURE = (
    "Only pure states are supported: give each as a vector of 2^n amplitudes, such as "
    "DensityMatrix(rho).to_statevector()."
)


def recognises(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return any(dtype.kind == "c" for dtype in X.dtypes)
    if not (isinstance(X, Sequence | pd.Series | np.ndarray) and np.ndim(X[:0]) and len(X)):
        return False
    first = next(iter(X))
    return _is_qiskit(first) or np.iscomplexobj(first)


def checked(X: Any, like: Form | None) -> np.ndarray:
    """Return rows of amplitudes in their `canonical` form. Real amplitudes stay real."""
    if _is_qiskit(X):
        raise InputError("X must be a list of states. Put a single state in a list: [state].")
    if isinstance(X, pd.Series) or (isinstance(X, np.ndarray) and X.dtype == object):
        X = list(X)
    if isinstance(X, Sequence) and any(map(_is_qiskit, X)):
        X = _from_qiskit(X)
    if isinstance(X, Sequence | np.ndarray) and len(X):
        _check_shape(np.shape(X[0]))
    states = stacked(X, "state", _FEWER, "Give every state the same number of qubits.", "biufc")
    _check_shape(states.shape[1:])
    if states.dtype.kind == "c":
        check_size(len(states), 2 * states.shape[1], "state", _FEWER)
    states = canonical(states)
    if like is None or like.is_complex or states.dtype.kind != "c":
        return states
    if abs(states.imag).max() > 1e-6:
        raise InputError(
            "This model was trained on real amplitudes, and these states are complex. Compare "
            "again with the training states as complex numbers: X.astype(complex)."
        )
    return states.real


def canonical(states: np.ndarray) -> np.ndarray:
    """Return the states without their global phases, and rounded to about 1e-10.

    The first large amplitude becomes real and positive. States that differ by a phase thus become
    equal, and a second call changes nothing.
    """
    states = states.astype(complex if states.dtype.kind == "c" else float)
    sizes = abs(states)
    lengths = np.linalg.norm(sizes, axis=1)
    if len(wrong := np.flatnonzero(abs(lengths - 1) > _NORM_TOLERANCE)):
        raise InputError(
            f"{len(wrong):,} of the {len(states):,} states are not normalised: the one at index "
            f"{wrong[0]} has the norm {lengths[wrong[0]]:.6g}. If each row holds only amplitudes, "
            "divide it by its norm: X / np.linalg.norm(X, axis=1, keepdims=True)."
        )
    first = (sizes >= _PIVOT * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    pivots = states[np.arange(len(states)), first]
    lengths[abs(lengths - 1) < 1e-8] = 1
    states *= (abs(pivots) / pivots / lengths)[:, None]
    return np.round(states / _GRID) * _GRID + 0.0  # without negative zeros


def qubits_of(states: np.ndarray) -> int:
    return states.shape[-1].bit_length() - 1


def check_qubits(n_qubits: int) -> None:
    if n_qubits > MAX_STATE_QUBITS:
        raise TooLargeError(
            f"The states have {n_qubits:,} qubits, and the limit is {MAX_STATE_QUBITS}. Take a "
            "smaller system."
        )


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and shape[0] == shape[1]:
        raise InputError(
            f"Each state is a {shape[0]} x {shape[1]} matrix, as a density matrix is. {_PURE}"
        )
    if len(shape) != 1:
        raise InputError(
            f"Each state must be one row of amplitudes, and the first has the shape {shape}. Give "
            "an array of shape (n_states, 2^n_qubits)."
        )
    if shape[0] < 2 or shape[0].bit_count() > 1:
        raise InputError(
            f"Each row has {shape[0]:,} values, but a state of n qubits has 2^n amplitudes, such "
            "as 2, 4 or 8. Leave out any other columns, or pad the rows with zeros."
        )
    check_qubits(shape[0].bit_length() - 1)


def _is_qiskit(sample: Any) -> bool:
    """Qiskit is not imported here, since reading a table must not load it."""
    if not (qiskit := sys.modules.get("qiskit")):
        return False
    info = qiskit.quantum_info
    return isinstance(sample, qiskit.QuantumCircuit | info.Statevector | info.DensityMatrix)


def _from_qiskit(samples: Sequence[Any]) -> list[Any]:
    """Return the amplitudes. Every sample is checked before any circuit is simulated."""
    from qiskit import QuantumCircuit
    from qiskit.quantum_info import DensityMatrix, Statevector

    from qverdict.circuits.states import preparing_circuit

    widths = []
    for k, sample in enumerate(samples):
        if isinstance(sample, DensityMatrix):
            raise InputError(f"The state at index {k} is a density matrix. {_PURE}")
        if not isinstance(sample, QuantumCircuit):
            _check_shape(np.shape(sample))
        is_circuit = isinstance(sample, QuantumCircuit)
        widths.append(sample.num_qubits if is_circuit else qubits_of(np.asarray(sample)))
        check_qubits(widths[-1])
        if widths[-1] != widths[0]:
            raise InputError(
                f"The first state has {widths[0]} qubits, and the one at index {k} has "
                f"{widths[-1]}. Give every state the same number of qubits."
            )
    check_size(len(samples), 2 << widths[0], "state", _FEWER)
    ready = [
        preparing_circuit(each, f"The circuit at index {k}")
        if isinstance(each, QuantumCircuit)
        else each
        for k, each in enumerate(samples)
    ]
    return [Statevector(each).data for each in ready]
