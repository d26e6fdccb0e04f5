"""From a PennyLane QNode or quantum function to a Qiskit circuit, by calling it with symbols."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qml
from qiskit.circuit import ParameterVector

from qverdict.circuits.pennylane.check import Translation
from qverdict.circuits.pennylane.gates import circuit_of
from qverdict.circuits.pennylane.measurements import read_measurements
from qverdict.circuits.pennylane.source import Source
from qverdict.circuits.pennylane.symbols import symbols
from qverdict.errors import InputError, check_count

_ADVICE = (
    "Its angles may use only arithmetic and functions from NumPy or qml.math. It must not branch "
    "on an input or a weight, draw random numbers, or call math, JAX, PyTorch or another QNode."
)


def traced(
    function: Any, n_inputs: int, weight_shapes: Mapping[str, int | Sequence[int]]
) -> tuple[Any, ...]:
    """Return the circuit, its inputs, weights, measured qubits and observables.

    Every feature is an input, used or not, unless the circuit uses none. Its state and its measured
    values are checked against PennyLane's, with a QNode's transforms.
    """
    check_count("n_inputs", n_inputs)
    source = Source.of(function, n_inputs, weight_shapes)
    inputs, weights = ParameterVector("x", n_inputs), ParameterVector("w", sum(source.sizes[1:]))
    parameters = [*inputs, *weights]
    try:
        with qml.QueuingManager.stop_recording(), np.errstate(all="ignore"):
            source, tape = _recorded(source, symbols(parameters))
            tape = _transformed(source, tape)
            wires = _wires(source, tape)
            circuit = circuit_of(tape.operations, wires)
            measured, observables = read_measurements(tape, wires, source.device_wires)
            if not circuit.parameters:
                return circuit, [], weights, measured, observables
            difference = Translation(source, wires, circuit, parameters, observables).difference()
    except InputError:
        raise
    except Exception as error:
        weighted = f" and weight_shapes={dict(weight_shapes)}" if weight_shapes else ""
        raise InputError(
            f"The PennyLane circuit cannot be traced for a row of {n_inputs} features{weighted} "
            f"({type(error).__name__}: {str(error).rstrip('.')}).{_error_advice(error)}"
        ) from error
    if difference:
        raise InputError(
            "The PennyLane circuit cannot be read, because it does not match qverdict's "
            f"translation of it: it gives {difference} when it is called with numbers. "
            f"{_difference_advice(source)}"
        )
    uses_none = set(inputs).isdisjoint(circuit.parameters)
    return circuit, [] if uses_none else inputs, weights, measured, observables


def _recorded(source: Source, values: np.ndarray) -> tuple[Source, Any]:
    """Call the function with one row, or with a batch of one row if it asks for a second axis."""
    try:
        return source, source.tape(values)
    except (IndexError, ValueError) as error:
        batched = replace(source, batched=True)
        try:
            return batched, batched.tape(values)
        except Exception:
            if "too many indices" in str(error):
                raise
            raise error from None


def _transformed(source: Source, tape: Any) -> Any:
    """Apply a QNode's transforms, if they take symbols and give one tape.

    Otherwise the tape stays as it is. That is right for a transform that only optimises or splits
    a circuit, and the check against PennyLane refuses any other.
    """
    with suppress(Exception):
        (tape,), _ = source.transforms([tape.copy()])  # A transform may empty its tape.
    return tape


def _error_advice(error: Exception) -> str:
    """Return advice for an error that symbols cause. An error such as a wrong shape needs none."""
    if "Basis state" in str(error):
        return " For inputs of 0 and 1, qml.RX(np.pi * x[k], k) prepares the same state."
    return f" {_ADVICE}" if isinstance(error, TypeError | AttributeError) else ""


def _difference_advice(source: Source) -> str:
    if not source.transforms:
        return _ADVICE
    names = ", ".join(getattr(t.tape_transform, "__name__", str(t)) for t in source.transforms)
    return f"Remove its transforms ({names}), or write their effect into the circuit."


def _wires(source: Source, tape: Any) -> list[Any]:
    """Return the wires in use: in the device's order, by number, or as they first appear."""
    used = list(tape.wires)
    if source.device_wires:
        if missing := [wire for wire in used if wire not in source.device_wires]:
            raise InputError(f"The QNode uses the wires {missing}, which its device does not have.")
        return [wire for wire in source.device_wires if wire in used]
    return sorted(used) if all(isinstance(wire, int | np.integer) for wire in used) else used
