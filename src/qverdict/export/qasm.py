"""A model's circuits as one OpenQASM 3 program, which is simulated before it is returned."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm3, transpile
from qiskit.circuit import Parameter
from qiskit.quantum_info import Statevector
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from qverdict.backends import Exact, metered
from qverdict.backends.measurement import Measurement
from qverdict.circuits.amplitudes import encodes_amplitudes
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.circuits.qasm import read_qasm
from qverdict.engine.angles import NO_WEIGHTS
from qverdict.errors import InputError
from qverdict.estimators.inspection import describe, main_step, transformed
from qverdict.estimators.protocol import Runnable
from qverdict.export.rule import FORMAT
from qverdict.export.scaling import apply, described, probe_rows
from qverdict.files import as_json
from qverdict.limits import MAX_GATES
from qverdict.models.predictor import TablePredictor
from qverdict.silence import silenced

_GATES = ["x", "h", "rx", "ry", "rz", "p", "cx", "cz", "cry", "u3"]
_MARK = "// qverdict: "
"""This mark starts the comment that holds the scaling and the observables, as one line of JSON."""


def qasm_program(model: Any) -> str:
    """Return the program. Several circuits stand side by side, each on registers of its own."""
    predictor = model if isinstance(model, TablePredictor) else None
    model = predictor.model if predictor else model
    runnable = _runnable(model)
    # With leading zeros, the inputs' alphabetical order, which Qiskit binds by, is the right one.
    digits = len(str(runnable.n_inputs - 1))
    inputs = np.array([Parameter(f"x{k:0{digits}}") for k in range(runnable.n_inputs)], object)
    circuits = runnable.circuits(inputs)
    own = described(runnable.scaler)
    facts = {
        "format": FORMAT,
        "columns": list(getattr(model, "feature_names_in_", ())) or None,
        "inputs": [parameter.name for parameter in inputs],
        "scaling": [*(s for _, step in main_step(model)[0] for s in described(step)), *own],
        "written_as": predictor.card.get("written_as", {}) if predictor else {},
        "observables": runnable.observables and _listed(runnable.observables),
    }
    measured = runnable.observables.is_diagonal if runnable.observables else not len(inputs)
    text = qasm3.dumps(_side_by_side(circuits, inputs, measured))
    with silenced(), metered(alone=True):
        _verify(text, runnable, circuits, facts["inputs"], own)
    if not runnable.n_inputs:
        return text
    header = _instructions(runnable, measured)
    version, _, body = text.partition("\n")
    data = json.dumps(json.loads(as_json(facts)))  # on one line, and in ASCII
    return "\n".join([version, *(f"// {line}" for line in header), _MARK + data, body])


def scaled_inputs(model: Any, X: Any) -> np.ndarray:
    """Return the values that the inputs of the model's exported OpenQASM program take for `X`.

    Parameters
    ----------
    model : estimator
        A fitted estimator whose circuits have inputs, or such a model that a comparison saved.
    X : DataFrame or array of shape (n_rows, n_features)
        The rows, in the form that the model's `predict` takes.

    Returns
    -------
    ndarray of shape (n_rows, n_inputs)
        For each row, the values of the program's inputs `x0`, `x1` and so on.

    Examples
    --------
    >>> from qverdict import QuantumSVC
    >>> from qverdict.export import scaled_inputs
    >>> model = QuantumSVC(bandwidth=0.5, C=1).fit([[0], [1], [2], [3]], list("aabb"))
    >>> scaled_inputs(model, [[1.5]]).tolist()
    [[0.0]]
    """
    if isinstance(model, TablePredictor):
        model, X = model.model, model.matched(X)
    runnable, (before, step) = _runnable(model), main_step(model)
    if not runnable.n_inputs:
        raise InputError(
            f"The circuits of a {type(step).__name__} have no inputs, so there is nothing to "
            "scale. Run the exported program as it is."
        )
    rows = validate_data(step, transformed(before, X), dtype=float, reset=False)
    return rows if runnable.scaler is None else runnable.scaler.transform(rows)


def _runnable(model: Any) -> Runnable:
    with suppress(NotFittedError):
        found = describe(model)
        if any(encodes_amplitudes(g.operation) for circuit in found.circuits for g in circuit.data):
            raise InputError(
                "This model uses an amplitude encoding, which OpenQASM cannot express before the "
                "inputs are known. Export a model whose inputs are the angles of gates."
            )
        if not found.runnable and any(circuit.parameters for circuit in found.circuits):
            raise InputError(
                "This model runs its circuit on many pieces of each sample, which one OpenQASM "
                "program cannot express. The circuit is the `circuit_` of its first step."
            )
        if found.circuits:
            return found.runnable or Runnable(lambda _: found.circuits)
    raise InputError(
        f"This {type(model).__name__} has no qubit circuit, or is not fitted. Export a fitted "
        "model that runs on qubits, such as a QuantumSVC."
    )


def _side_by_side(circuits: Any, inputs: np.ndarray, measured: bool) -> QuantumCircuit:
    program = QuantumCircuit()
    bare = [circuit.remove_final_measurements(inplace=False) for circuit in circuits]
    used = {parameter for circuit in bare for parameter in circuit.parameters}
    for unused in (parameter for parameter in inputs if parameter not in used):
        # Qiskit binds values by position, and knows only the inputs that some gate has.
        bare[0].rz(unused, 0)
        bare[0].rz(-unused, 0)
    for number, circuit in enumerate(bare):
        name = re.sub(r"\W+\d*", "", circuit.name) + f"_{number}" if len(bare) > 1 else "q"
        program.add_register(qubits := QuantumRegister(circuit.num_qubits, name))
        plain = transpile(circuit, basis_gates=_GATES, optimization_level=0)
        program.compose(plain, qubits, inplace=True)
        if measured:
            program.add_register(bits := ClassicalRegister(len(qubits), f"{name}_bits"))
            program.measure(qubits, bits)
    return program


def _verify(text: str, runnable: Runnable, circuits: Any, names: Any, scaling: Any) -> None:
    """Read the program back, and compare what it measures with what the model measures."""
    whole = read_qasm(text, "The exported program", MAX_GATES)
    parts = _split(whole, [circuit.num_qubits for circuit in circuits])
    if runnable.values is None:
        pairs = zip(parts, circuits, strict=True)
        states = ([Statevector(c.remove_final_measurements(False)) for c in p] for p in pairs)
        is_equal = all(read.equiv(own, atol=1e-7) for read, own in states)
    else:
        rows = np.random.default_rng(0).uniform(0.1, 0.9, (5, runnable.n_inputs))
        rows = rows if runnable.scaler is None else probe_rows(runnable.scaler)
        inputs = dict(zip(names, apply(scaling, rows).T, strict=True))
        found = np.hstack([_values(part, inputs, runnable) for part in parts])
        is_equal = np.allclose(found, runnable.values(rows), rtol=0, atol=1e-7)
    if not is_equal:
        raise InputError(
            "Nothing was exported, because the OpenQASM program did not give the model's own "
            "values when it was simulated. Use the model from Python or with qverdict predict."
        )


def _split(whole: QuantumCircuit, widths: list[int]) -> list[QuantumCircuit]:
    """Return the circuits that stand side by side in `whole`, without their measurements."""
    parts = [QuantumCircuit(width) for width in widths]
    homes = [(part, qubit) for part in parts for qubit in part.qubits]
    home_of = dict(zip(whole.qubits, homes, strict=True))
    for gate in whole.data:
        if gate.qubits and gate.name != "measure":
            home_of[gate.qubits[0]][0].append(gate.operation, [home_of[q][1] for q in gate.qubits])
    return parts


def _values(part: QuantumCircuit, inputs: dict[str, np.ndarray], runnable: Runnable) -> np.ndarray:
    circuit = ParametricCircuit.verbatim(part, list(part.parameters))
    rows = np.column_stack([inputs[parameter.name] for parameter in circuit.inputs])
    if runnable.observables is None:
        return Exact().prepare(circuit, None).overlaps(rows, None)
    measurement = Measurement(Exact(), circuit, runnable.observables)
    return measurement.readout(rows).linearise(NO_WEIGHTS)[0]


def _listed(observables: Any) -> list[list[Any]]:
    """Return each observable as the list that `SparsePauliOp.from_sparse_list` takes."""
    found: list[list[Any]] = [[] for _ in range(len(observables))]
    for number, coefficient, letters, qubits in observables.terms:
        found[number].append([letters, list(qubits), coefficient])
    return found


def _instructions(runnable: Runnable, measured: bool) -> list[str]:
    lines = [
        "The inputs are the scaled features. The bandwidth and trained weights are in the gates.",
        "The 'scaling' below computes the inputs, and so does qverdict.export.scaled_inputs.",
    ]
    if runnable.observables is None:
        return [
            *lines,
            "The kernel of two rows is the probability of all zeros, after this circuit for one",
            "row and its inverse for the other.",
        ]
    source = "the measured bits" if measured else "an Estimator, since they need several bases"
    return [*lines, f"The model reads the 'observables' below from {source}."]
