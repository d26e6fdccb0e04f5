"""A user's circuit, in whatever form they hold it."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from qiskit import QuantumCircuit

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.files import is_circuit_file, read_circuit_file
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.roles import with_roles
from qverdict.errors import InputError, TooLargeError

Source: TypeAlias = str | os.PathLike | QuantumCircuit | ParametricCircuit | Callable[..., Any]
FORMS = (
    "a circuit, a .qasm or .qpy file, a PennyLane QNode, or a function from a width to a circuit"
)

_MOST_WIDTHS_TRIED = 130


def is_circuit(source: object) -> bool:
    """And not a name, or an estimator."""
    plain = isinstance(source, QuantumCircuit | ParametricCircuit) or is_circuit_file(source)
    return plain or is_function(source)


def is_function(source: object) -> bool:
    """Its width follows the data."""
    return callable(source) and not (isinstance(source, type) or hasattr(source, "fit"))


def own_circuit(source: Any, n_features: int) -> ParametricCircuit:
    """For a table of `n_features`. It may have another number of inputs."""
    if is_function(source):
        source = _called(source, n_features)
    elif is_circuit_file(source):
        source = read_circuit_file(source)
    elif isinstance(source, QuantumCircuit) and source.num_parameters == n_features:
        source = ParametricCircuit(source)
    circuit = with_roles(source, n_features) if isinstance(source, QuantumCircuit) else source
    if not isinstance(circuit, ParametricCircuit):
        raise InputError(f"Give {FORMS}; not {circuit!r}.")
    if not circuit.inputs:
        raise InputError("The feature map has no parameters. Give it one for each feature.")
    return circuit


def read_source(path: Any) -> QuantumCircuit | ParametricCircuit:
    """A file's circuit, with its roles fixed if its names leave no doubt about them."""
    circuit = read_circuit_file(path)
    return named if (named := with_roles(circuit, circuit.num_parameters)).weights else circuit


def widest_circuit(source: Any, n_features: int) -> ParametricCircuit:
    """A function may take only some widths, as a QNode does on a device of so many wires."""
    first = None
    for width in range(n_features, 0, -1)[: _MOST_WIDTHS_TRIED if is_function(source) else 1]:
        try:
            circuit = own_circuit(source, width)
            check_inputs(circuit, n_features, or_fewer=True)
        except TooLargeError:
            raise
        except InputError as error:
            first = first or error
        else:
            return circuit
    assert first is not None
    raise first


def check_inputs(circuit: ParametricCircuit, n_features: int, or_fewer: bool = False) -> None:
    if len(circuit.inputs) > n_features or (len(circuit.inputs) < n_features and not or_fewer):
        raise InputError(
            f"The circuit has {len(circuit.inputs)} inputs, but the data has {n_features} "
            "features. Give it one parameter for each feature. Name those x, and any that are to "
            "be trained w or θ."
        )


def _called(function: Any, n: int) -> Any:
    pennylane, said = sys.modules.get("pennylane"), ""
    if pennylane and isinstance(function, pennylane.QNode):
        return ParametricCircuit.from_pennylane(function, n)
    try:
        made = function(n)
    except Exception as error:
        if not pennylane:
            raise InputError(
                f"The circuit's function failed at width {n} ({type(error).__name__}: {error})."
            ) from error
        made, said = None, f" Given the width {n}, it raised {type(error).__name__}: {error}."
    if isinstance(made, QuantumCircuit | ParametricCircuit) or "pennylane" not in sys.modules:
        return made
    returned_one = inspect.isfunction(made) or isinstance(made, sys.modules["pennylane"].QNode)
    try:
        return ParametricCircuit.from_pennylane(made if returned_one else function, n)
    except InputError as error:
        raise InputError(f"{error}{said}") from error


def for_a_file(source: Any, made: ParametricCircuit | None) -> Any:
    """What a model file keeps of a source, given the circuit that a fit `made` of it, if any.

    Code and paths are not kept, and QPY cannot hold another library's placeholder gate.
    """
    if isinstance(source, QuantumCircuit):
        usable = not any(encodes_amplitudes(gate.operation) for gate in source.data)
        return source if usable else made or ParametricCircuit(source)
    if is_circuit_file(source):
        return made or read_circuit_file(source)
    return made or source if is_function(source) else source
