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
    """x for x[3], for x3, and for _x_3_, which is how Qiskit writes the first to OpenQASM."""
    return re.sub(r"[\W\d_]+", "", name).lower()


def weights_of(circuit: QuantumCircuit, n_features: int) -> list[Parameter]:
    """By name. Other names than the usual are weights only if the features do not fill them."""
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
        names = f" ({', '.join(stems)})" * (0 < len(stems) <= 4)
        return f"{len(parameters)} {role}{'s' * (len(parameters) != 1)}{names}"

    return f"{listed(circuit.inputs, 'input')} and {listed(circuit.weights, 'weight')}"


def _named(parameters: Iterable[Parameter], names: tuple[str, ...]) -> list[Parameter]:
    return [parameter for parameter in parameters if stem(parameter.name) in names]
