"""The three exported forms of a model."""

import json
from contextlib import suppress
from typing import Any

from jinja2 import Environment, PackageLoader
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm3, transpile
from sklearn.exceptions import NotFittedError

from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.datasets.digits import RATIOS
from qverdict.errors import InputError, check_choice
from qverdict.estimators.inspection import describe
from qverdict.export.evaluation import figures
from qverdict.export.rule import rule_document
from qverdict.files import as_json
from qverdict.models.predictor import TablePredictor
from qverdict.report.colours import colour_of

FORMATS = ("json", "html", "qasm")

_GATES = ["x", "h", "rx", "ry", "rz", "p", "cx", "cz", "cry", "u3"]


def exported(model: Any, format: str, held_out: tuple[Any, Any] | None = None) -> str:
    """A `LeastSquaresQSVM` as "json" or as an "html" page; any qubit model's circuits as "qasm".

    Parameters
    ----------
    model : estimator
        Fitted; or a comparison's saved model.
    format : {"json", "html", "qasm"}
    held_out : (X, y), optional
        Rows to evaluate the rule on. Training rows among them are recognised. Only counts are
        written.

    Returns
    -------
    str

    Examples
    --------
    >>> from qverdict import LeastSquaresQSVM
    >>> from qverdict.export import exported
    >>> model = LeastSquaresQSVM().fit([[1, 2], [2, 1], [7, 9], [9, 8]], list("aabb"))
    >>> exported(model, "html").startswith("<!doctype html>")
    True
    """
    check_choice("format", format, FORMATS)
    if format == "qasm":
        return _qasm(model.model if isinstance(model, TablePredictor) else model)
    text = as_json(rule_document(model, held_out))
    if format == "json":
        return text + "\n"
    rule = json.loads(text)
    digits = [entry["column"] for entry in rule["inputs"]] == RATIOS
    templates = Environment(loader=PackageLoader("qverdict.export"), autoescape=True)
    return templates.get_template("page.html").render(
        rule=rule,
        digits=digits,
        figures=figures,
        colours=[*map(colour_of, range(len(rule["classes"])))],
    )


def _qasm(model: Any) -> str:
    """One program. Several circuits stand side by side, each on registers of its own."""
    circuits = _circuits(model)
    program = QuantumCircuit()
    for number, circuit in enumerate(circuits):
        name = f"{circuit.name}_{number}" if len(circuits) > 1 else "q"
        if any(encodes_amplitudes(gate.operation) for gate in circuit.data):
            raise InputError("OpenQASM cannot express an amplitude encoding of open inputs.")
        qubits = QuantumRegister(circuit.num_qubits, name)
        bits = ClassicalRegister(circuit.num_qubits, f"{name}_bits")
        program.add_register(qubits, bits)
        plain = transpile(
            circuit.remove_final_measurements(inplace=False),
            basis_gates=_GATES,
            optimization_level=0,
        )
        program.compose(plain, qubits, inplace=True)
        program.measure(qubits, bits)
    return qasm3.dumps(program)


def _circuits(model: Any) -> list[QuantumCircuit]:
    with suppress(NotFittedError):
        if circuits := list(describe(model).circuits):
            return circuits
    raise InputError(f"This {type(model).__name__} has no qubit circuit, or is not fitted.")
