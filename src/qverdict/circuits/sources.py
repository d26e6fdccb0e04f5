"""Read a user's circuit, in whatever form they hold it, into a `ParametricCircuit`."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from qiskit import QuantumCircuit

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.files import is_circuit_file, read_circuit_file
from qverdict.circuits.foreign import is_foreign, read_foreign
from qverdict.circuits.names import names_a_row
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.roles import with_roles
from qverdict.errors import InputError, TooLargeError

Source: TypeAlias = str | os.PathLike | QuantumCircuit | ParametricCircuit | Callable[..., Any]
FORMS = (
    "a circuit, a .qasm or .qpy file, a PennyLane QNode, or a function that builds a circuit for a "
    "number of features"
)

_MOST_WIDTHS_TRIED = 130


def is_circuit(source: object) -> bool:
    """Return True for a circuit, a circuit file, or an object or function that gives one."""
    plain = isinstance(source, QuantumCircuit | ParametricCircuit) or is_circuit_file(source)
    return plain or is_foreign(source) or is_function(source)


def is_function(source: object) -> bool:
    """Return True for a function or a QNode, whose circuit follows the width of the data."""
    return callable(source) and not (isinstance(source, type) or hasattr(source, "fit"))


def read_circuit(source: Any, n_features: int) -> ParametricCircuit:
    """Return the source's circuit for `n_features` features. Its inputs may differ in number."""
    source = _called(source, n_features) if is_function(source) else read_file(source)
    circuit = with_roles(source) if isinstance(source, QuantumCircuit) else source
    if not isinstance(circuit, ParametricCircuit):
        raise InputError(f"Give {FORMS}; not {circuit!r}.")
    if not circuit.inputs:
        raise InputError("The feature map has no parameters. Give it one for each feature.")
    return circuit


def read_file(source: Any) -> Any:
    """Return a file's circuit, or any other source as it is, in a form that can be stored.

    QPY cannot hold another library's placeholder for amplitudes, so that is replaced by our gate.
    """
    if is_foreign(source):
        return read_foreign(source)
    source = read_circuit_file(source) if is_circuit_file(source) else source
    if isinstance(source, QuantumCircuit) and any(
        encodes_amplitudes(gate.operation) for gate in source.data
    ):
        return with_roles(source)
    return source


def widest_circuit(source: Any, n_features: int, width: int | None = None) -> ParametricCircuit:
    """Return the source's circuit with at most `n_features` inputs.

    A function is asked for `width` inputs, and then for fewer until it gives a circuit: a QNode,
    for one, takes no more features than its device has wires. A PennyLane function gets the whole
    row if that takes no more qubits.
    """
    width, errors = width or n_features, []
    widths = list(range(width, 0, -1)[:_MOST_WIDTHS_TRIED]) if is_function(source) else []
    for each in dict.fromkeys([*widths, n_features]):
        try:
            circuit = read_circuit(source, each)
            check_inputs(circuit, n_features, or_fewer=True)
        except TooLargeError:
            raise
        except InputError as error:
            errors.append(error)
        else:
            is_cut = circuit.traced and each == width < n_features
            return _on_whole_row(source, circuit, n_features) if is_cut else circuit
    raise errors[0]


def _on_whole_row(source: Any, narrow: ParametricCircuit, n_features: int) -> ParametricCircuit:
    """Return the circuit for all features if it has no more qubits than `narrow`, or else that."""
    # One more feature shows cheaply whether the circuit grows with its row.
    with suppress(InputError):
        for width in dict.fromkeys([len(narrow.inputs) + 1, n_features]):
            wider = read_circuit(source, width)
            if wider.program.n_qubits > narrow.program.n_qubits:
                return narrow
        return wider
    return narrow


def check_inputs(circuit: ParametricCircuit, n_features: int, or_fewer: bool = False) -> None:
    if len(circuit.inputs) > n_features or (len(circuit.inputs) < n_features and not or_fewer):
        raise InputError(
            f"The circuit has {len(circuit.inputs)} inputs, but the data has {n_features} "
            "features. Give the circuit one parameter for each feature. Name those x0, x1, ..., "
            "and name any trainable weights w0, w1, ... or θ0, θ1, ..."
        )


def _called(function: Any, n: int) -> Any:
    """Call a function with the width, or trace it as a PennyLane function of a row."""
    pennylane, said = sys.modules.get("pennylane"), ""
    if pennylane and isinstance(function, pennylane.QNode):
        return ParametricCircuit.from_pennylane(function, n)
    try:
        with np.errstate(all="ignore"):  # A function of a row may take arcsin of the width.
            made = function(n)
    except Exception as error:
        if not pennylane:
            raise InputError(
                f"The function that builds the circuit failed for {n} features "
                f"({type(error).__name__}: {error})."
            ) from error
        made = None
        said = f" Given the number of features ({n}), it raised {type(error).__name__}: {error}."
    if is_foreign(made):
        return read_foreign(made)
    if isinstance(made, QuantumCircuit | ParametricCircuit) or "pennylane" not in sys.modules:
        return made
    returned_one = inspect.isfunction(made) or isinstance(made, sys.modules["pennylane"].QNode)
    try:
        return ParametricCircuit.from_pennylane(made if returned_one else function, n)
    except InputError as error:
        # The call with a width matters only if the function may not be PennyLane's at all.
        if error.__cause__ is None or any(map(names_a_row, inspect.signature(function).parameters)):
            raise
        raise InputError(f"{error}{said}") from error
