"""Describe the circuits that a user brought to a study, for its methods."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qverdict.circuits.files import is_circuit_file
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.roles import describe_roles
from qverdict.models.contender import Contender
from qverdict.phrases import counted

_ROLES = {"feature_map": "feature map", "ansatz": "ansatz"}


def own_circuits(models: Iterable[Contender]) -> dict[str, str]:
    """Return, for each model that holds a circuit of the user's, a phrase that describes it."""
    found = {}
    for model in models:
        params = model.estimator.get_params()
        phrases = [
            f"the {role} of a {type(params.get(step, model.estimator)).__name__} ({_size(value)})"
            for name, value in params.items()
            for step, _, last in [name.rpartition("__")]
            if (role := _ROLES.get(last)) and _is_own(value)
        ]
        if phrases and model.family != "control":
            found[model.name] = " and ".join(phrases)
    return found


def _is_own(value: Any) -> bool:
    """Return False for None and for the name of a built-in circuit."""
    return is_circuit_file(value) or not (value is None or isinstance(value, str))


def _size(circuit: Any) -> str:
    if isinstance(circuit, ParametricCircuit):
        return f"{counted(circuit.circuit.num_qubits, 'qubit')}, with {describe_roles(circuit)}"
    if is_circuit_file(circuit):
        return f"from the file {Path(circuit).name}"
    if hasattr(circuit, "num_qubits"):
        return counted(circuit.num_qubits, "qubit")
    return f"built by {getattr(circuit, '__name__', type(circuit).__name__)}"
