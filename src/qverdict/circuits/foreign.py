"""Circuits inside Qiskit Machine Learning's objects, and advice for what cannot be read."""

from typing import Any

from qiskit import QuantumCircuit

from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError

_QISKIT_ML = "qiskit_machine_learning"
_ADVICE = {
    (_QISKIT_ML, "NeuralNetwork"): (
        "To keep its own read-out, give NeuralNetworkClassifier(qnn) or "
        "NeuralNetworkRegressor(qnn) as the model. To train its circuit here, give "
        "ParametricCircuit(qnn.circuit, qnn.input_params, qnn.weight_params)."
    ),
    (_QISKIT_ML, "TrainableKernel"): (
        "To train its weights here, give QuantumSVC(ParametricCircuit(kernel.feature_map, "
        "weights=kernel.training_parameters)). To keep the values that it has, give "
        "QSVC(quantum_kernel=kernel) as the model."
    ),
    (_QISKIT_ML, "BaseKernel"): "Give QSVC(quantum_kernel=kernel) or QSVR as the model.",
    ("cirq", "AbstractCircuit"): (
        "qverdict cannot read Cirq circuits directly. Bind the symbols to numbers, and save "
        "circuit.to_qasm() as a .qasm file. After its include line, add 'input float x0;' and so "
        "on for each feature, and write those names in place of the angles. Then give the file's "
        "name."
    ),
}


def is_foreign(source: object) -> bool:
    """Return True for what `qnn_circuit` returns, a network, a kernel or a Cirq circuit."""
    return _is_triple(source) or any(kind in _ADVICE for kind in _kinds(source))


def read_foreign(source: Any) -> ParametricCircuit:
    """Return the object's circuit with the object's own roles, or say what to give instead."""
    if _is_triple(source):
        return ParametricCircuit(source[0], list(source[1]), list(source[2]))
    kinds = _kinds(source)
    # A subclass may compute anything, so only these classes themselves are read.
    if kinds[0] == (_QISKIT_ML, "EstimatorQNN"):
        roles = source.input_params, source.weight_params
        return ParametricCircuit(source.circuit, *roles, observables=source.observables)
    if kinds[0] in {(_QISKIT_ML, f"Fidelity{how}Kernel") for how in ("Quantum", "Statevector")}:
        return ParametricCircuit(source.feature_map, list(source.feature_map.parameters))
    advice = next(text for kind, text in _ADVICE.items() if kind in kinds)
    raise InputError(f"A {type(source).__name__} cannot be used as it is. {advice}")


def _is_triple(source: object) -> bool:
    return (
        isinstance(source, tuple)
        and len(source) == 3
        and isinstance(source[0], QuantumCircuit)
        and all(hasattr(part, "__len__") for part in source[1:])
        and not any(isinstance(part, str | tuple | QuantumCircuit) for part in source[1:])
    )


def _kinds(source: object) -> list[tuple[str, str]]:
    """Return the package and the name of each of the object's classes, without importing any."""
    return [(kind.__module__.partition(".")[0], kind.__name__) for kind in type(source).__mro__]
