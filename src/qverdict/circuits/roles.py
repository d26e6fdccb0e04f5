"""Which parameters of a user's circuit take features, and which are trained."""

import re
from collections import Counter

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter

from qverdict.circuits.lowering import natural_order
from qverdict.circuits.names import INPUT_NAMES, WEIGHT_NAMES, stem
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError


def weights_of(circuit: QuantumCircuit) -> list[Parameter]:
    """Return the weights, which follow from the names alone. A series is a stem used repeatedly.

    Beside a series of inputs, such as x0 and x1, everything else is a weight. Beside a lone x, the
    weights are the series and the usual names of weights, while y and z are coordinates. Without
    any x, the weights are the numbered parameters with such a usual name.
    """
    every = natural_order(circuit.parameters)
    sizes = Counter(stem(parameter.name) for parameter in every)
    if len(sizes) < 2:
        return []
    series = {name for name, size in sizes.items() if size > 1}
    inputs, usual = sizes.keys() & INPUT_NAMES, sizes.keys() & WEIGHT_NAMES
    if inputs & series:
        weights, unclear = sizes.keys() - inputs, False
    elif inputs:
        weights = usual | series
        unclear = bool(sizes.keys() - inputs - weights - {"y", "z"})
    else:
        weights = usual & {stem(p.name) for p in every if re.search(r"\d", p.name)}
        # A lone theta may be a polar angle or a weight. A lone "weight" is an ordinary feature.
        unclear = bool(usual - weights - {"weight"}) or len(series - weights) > 1
    if unclear or weights == sizes.keys():
        raise InputError(
            f"The names of the circuit's parameters ({', '.join([*sizes][:8])}) do not say which "
            "take features and which are trained. Name the inputs x0, x1, ... and any weights w0, "
            "w1, ...; or, in Python, give ParametricCircuit(circuit, inputs, weights)."
        )
    return [parameter for parameter in every if stem(parameter.name) in weights]


def with_roles(circuit: QuantumCircuit) -> ParametricCircuit:
    return ParametricCircuit(circuit, weights=weights_of(circuit))


def describe_roles(circuit: ParametricCircuit) -> str:
    def listed(parameters: tuple[Parameter, ...], role: str) -> str:
        stems = dict.fromkeys(stem(parameter.name) for parameter in parameters)
        count = f"1 {role}" if len(parameters) == 1 else f"{len(parameters)} {role}s"
        return f"{count} ({', '.join(stems)})" if 0 < len(stems) <= 4 else count

    inputs = listed(circuit.inputs, "input")
    if unused := len(set(circuit.inputs) - set(circuit.circuit.parameters)):
        inputs += f", {unused} of them unused,"
    return f"{inputs} and {listed(circuit.weights, 'weight')}"
