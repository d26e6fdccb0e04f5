"""Which parameters of a user's circuit take features, and which are trained."""

import re
from collections.abc import Iterable

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter

from qverdict.circuits.lowering import natural_order
from qverdict.circuits.parametric import ParametricCircuit

INPUT_NAMES = ("x", "input", "inputs", "feature", "features", "data")
WEIGHT_NAMES = ("w", "weight", "weights", "θ", "theta", "thetas", "param", "params")


def stem(name: str) -> str:
    """Return a parameter's name without its index: x for x[3], x3 and OpenQASM's _x_3_."""
    return re.sub(r"[\W\d_]+", "", name).lower()


def weights_of(circuit: QuantumCircuit, n_features: int) -> list[Parameter]:
    """Return the weights, by name. Unusual names are weights only if features cannot fill them."""
    every = natural_order(circuit.parameters)
    inputs, weights = (_named(every, names) for names in (INPUT_NAMES, WEIGHT_NAMES))
    too_many = len(every) > n_features
    if inputs and too_many:
        return natural_order(set(every) - set(inputs))
    return weights if inputs or (too_many and len(weights) < len(every)) else []


def with_roles(circuit: QuantumCircuit, n_features: int) -> ParametricCircuit:
    return ParametricCircuit(circuit, weights=weights_of(circuit, n_features))


def describe_roles(circuit: ParametricCircuit) -> str:
    def listed(parameters: tuple[Parameter, ...], role: str) -> str:
        stems = dict.fromkeys(stem(parameter.name) for parameter in parameters)
        count = f"1 {role}" if len(parameters) == 1 else f"{len(parameters)} {role}s"
        return f"{count} ({', '.join(stems)})" if 0 < len(stems) <= 4 else count

    return f"{listed(circuit.inputs, 'input')} and {listed(circuit.weights, 'weight')}"


def _named(parameters: Iterable[Parameter], names: tuple[str, ...]) -> list[Parameter]:
    return [parameter for parameter in parameters if stem(parameter.name) in names]
