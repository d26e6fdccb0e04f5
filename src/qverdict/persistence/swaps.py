"""Exchange what skops cannot or must not hold for plain descriptions, and back."""

import dataclasses
import io
from collections.abc import Callable
from typing import Any

from qiskit import QuantumCircuit, qpy
from sklearn.base import BaseEstimator

from qverdict.backends import IBM, Noisy, resolve
from qverdict.circuits.parametric import ParametricCircuit

_MARK = "qverdict stored"
# Older versions hold parameter expressions as text for a computer algebra system to evaluate.
_SAFE_QPY = 13


def without_circuits(model: Any) -> tuple[Any, list[bytes]]:
    """A copy that refers to its circuits by number, and those circuits as QPY."""
    circuits: list[bytes] = []

    def stored(circuit: QuantumCircuit) -> dict[str, Any]:
        content = io.BytesIO()
        qpy.dump(circuit, content, version=max(_SAFE_QPY, qpy.QPY_COMPATIBILITY_VERSION))
        circuits.append(content.getvalue())
        return {_MARK: "circuit", "number": len(circuits) - 1}

    def swap(name: Any, value: Any) -> Any:
        if isinstance(value, QuantumCircuit):
            return stored(value)
        if isinstance(value, ParametricCircuit):
            roles = [[p.name for p in role] for role in (value.inputs, value.weights)]
            return {**stored(value.circuit), "roles": roles}
        if isinstance(value, IBM):
            # No sampler, service or budget: they can hold a token, or spend money.
            return {_MARK: "backend", "name": value.name}
        if isinstance(value, Noisy) and isinstance(value.device, str):
            return {_MARK: "backend", "name": value.name, "max_qubits": value.max_qubits}
        return None if name == "callback" else value

    return _rewritten(None, model, swap), circuits


def with_circuits(model: Any, circuits: list[bytes]) -> Any:
    def swap(name: Any, value: Any) -> Any:
        if not (type(value) is dict and _MARK in value):
            return value
        if value[_MARK] == "backend":
            backend: Any = resolve(value["name"])
            limits = {key: value[key] for key in value.keys() & {"max_qubits"}}
            return dataclasses.replace(backend, **limits)
        content = io.BytesIO(circuits[value["number"]])
        if qpy.get_qpy_version(content) < _SAFE_QPY:
            raise ValueError("a circuit is in a format that can run code")
        circuit = qpy.load(content)[0]
        if "roles" not in value:
            return circuit
        inputs, weights = ([circuit.get_parameter(n) for n in role] for role in value["roles"])
        return ParametricCircuit(circuit, inputs, weights)

    return _rewritten(None, model, swap)


def visit(model: Any, look: Callable[[Any], None]) -> None:
    """Show `look` every part of `model`."""

    def unchanged(_: Any, value: Any) -> Any:
        look(value)
        return value

    _rewritten(None, model, unchanged)


def _rewritten(name: Any, value: Any, swap: Callable[[Any, Any], Any]) -> Any:
    """`value` with `swap` applied to it and to each of its parts. Nothing is changed in place."""
    if (swapped := swap(name, value)) is not value:
        return swapped
    if type(value) in (list, tuple):
        return type(value)(_rewritten(None, item, swap) for item in value)
    if type(value) is dict:
        return {key: _rewritten(key, item, swap) for key, item in value.items()}
    if isinstance(value, BaseEstimator):
        parts = vars(value)
    elif dataclasses.is_dataclass(value) and type(value).__module__.startswith("qverdict."):
        parts = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        return value
    twin = object.__new__(type(value))
    vars(twin).update(_rewritten(None, parts, swap))
    return twin
