"""From a PennyLane QNode or quantum function to a Qiskit circuit, by calling it with symbols."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import autoray
import numpy as np
import pennylane as qml
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Parameter, ParameterExpression, ParameterVector
from qiskit.circuit.library import UnitaryGate, get_standard_gate_name_mapping

from qverdict.circuits.lowering import lower
from qverdict.engine.observables import Observables
from qverdict.engine.program import Program
from qverdict.engine.statevector import Statevectors
from qverdict.errors import InputError
from qverdict.limits import MEMORY_BUDGET

# So that qml.math.sin and its like take a symbol.
for _kind in (Parameter, ParameterExpression, type(ParameterVector("x", 1)[0])):
    autoray.register_backend(_kind, "numpy")

_SAME = {
    "Hadamard": "h",
    "PauliX": "x",
    "CNOT": "cx",
    "CZ": "cz",
    "SWAP": "swap",
    "RX": "rx",
    "RY": "ry",
    "RZ": "rz",
    "PhaseShift": "p",
    "IsingXX": "rxx",
    "IsingYY": "ryy",
    "IsingZZ": "rzz",
    "CRX": "crx",
    "CRY": "cry",
    "CRZ": "crz",
    "ControlledPhaseShift": "cp",
}
_NO_EFFECT = ("Barrier", "GlobalPhase", "Identity", "Snapshot", "WireCut")
_MOST_QUBITS_CHECKED = 12
_ADVICE = (
    "Its angles must be arithmetic and NumPy functions of its arguments, with no branch on their "
    "values and no JAX or PyTorch call. For AmplitudeEmbedding, use feature_map='amplitude'."
)


def traced(
    function: Any, n_inputs: int, weight_shapes: Mapping[str, int | Sequence[int]]
) -> tuple[Any, ...]:
    """Return the circuit, its inputs, weights, measured qubits and observables.

    The inputs are the leading features that it uses. Its state is checked against PennyLane's.
    """
    plain = function.func if isinstance(function, qml.QNode) else function
    shapes = {name: tuple(np.atleast_1d(shape)) for name, shape in weight_shapes.items()}
    shapes = {_input_name(plain, shapes): (n_inputs,), **shapes}
    inputs = ParameterVector("x", n_inputs)
    weights = ParameterVector("w", sum(int(np.prod(s)) for s in shapes.values()) - n_inputs)

    def tape_at(values: np.ndarray) -> Any:
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes.values()])
        parts = zip(shapes.items(), np.split(values, ends[:-1]), strict=True)
        return qml.tape.make_qscript(plain)(**{n: part.reshape(s) for (n, s), part in parts})

    try:
        with qml.QueuingManager.stop_recording():
            tape = tape_at(np.array([*inputs, *weights], dtype=object))
            wires = _wires(function, tape)
            circuit = QuantumCircuit(len(wires))
            for operation in tape.operations:
                for gate, on in _gates(operation):
                    circuit.append(gate, [wires.index(wire) for wire in on])
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The PennyLane circuit cannot be followed for a row of {n_inputs} features "
            f"({type(error).__name__}: {str(error).rstrip('.')}). {_ADVICE}"
        ) from error
    _check(lower(circuit, [*inputs, *weights], ()), tape_at, wires)
    present = set(circuit.parameters)
    used = max((k + 1 for k, symbol in enumerate(inputs) if symbol in present), default=0)
    measured, observables = _read(tape.measurements, wires)
    return circuit, inputs[:used], weights, measured, observables


def _input_name(function: Any, weights: Mapping[str, Any]) -> str:
    parameters = inspect.signature(function).parameters
    free = [
        name
        for name, p in parameters.items()
        if name not in weights and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    ]
    needed = [name for name in free if parameters[name].default is inspect.Parameter.empty]
    if len(needed) > 1 or not free or weights.keys() - parameters.keys():
        raise InputError(
            f"The PennyLane circuit takes ({', '.join(parameters)}), and one argument must be a "
            "row of features. Name the shapes of any weights, as in ParametricCircuit."
            "from_pennylane(qnode, n_inputs=4, weight_shapes={'weights': (2, 4, 3)}). For a "
            "kernel, give the embedding alone, without its adjoint."
        )
    return (needed or free)[0]


def _wires(function: Any, tape: Any) -> list[Any]:
    on_device = getattr(getattr(function, "device", None), "wires", None) or ()
    used = list(qml.wires.Wires.all_wires([operation.wires for operation in tape.operations]))
    used += [wire for wire in tape.wires if wire not in used]
    if set(used) <= set(on_device):
        return [wire for wire in on_device if wire in used]
    return sorted(used) if all(isinstance(wire, int | np.integer) for wire in used) else used


def _gates(operation: Any) -> Iterator[tuple[Gate, list[Any]]]:
    name, wires = operation.name, list(operation.wires)
    symbolic = any(np.asarray(value).dtype == object for value in operation.data)
    if name in _NO_EFFECT:
        return
    if isinstance(operation, qml.operation.Channel) or name.startswith(("MidMeasure", "Cond")):
        raise InputError(
            f"The PennyLane circuit has {name}, and only unitary circuits can be simulated. For "
            "noise, use backend=Noisy(...)."
        )
    if name in _SAME:
        gate = get_standard_gate_name_mapping()[_SAME[name]]
        yield gate.base_class(*(np.asarray(value).item() for value in operation.data)), wires
    elif operation.has_matrix and not symbolic and len(wires) <= 3:
        yield UnitaryGate(np.asarray(operation.matrix())), wires[::-1]
    elif isinstance(operation, qml.ops.op_math.Adjoint):
        yield from ((gate.inverse(), on) for gate, on in list(_gates(operation.base))[::-1])
    elif operation.has_decomposition:
        yield from (step for part in operation.decomposition() for step in _gates(part))
    else:
        raise InputError(f"PennyLane has no decomposition of {name}. Build it from rotations.")


def _read(measurements: Sequence[Any], wires: list[Any]) -> tuple[Any, Observables | None]:
    """Return the qubits whose outcomes are measured, or else the Pauli sums whose means are."""
    sums = [m.obs.pauli_rep for m in measurements if isinstance(m, qml.measurements.ExpectationMP)]
    if sums and len(sums) == len(measurements) and all(each is not None for each in sums):
        terms = tuple(
            (k, float(np.real(factor)), "".join(word.values()), tuple(map(wires.index, word)))
            for k, each in enumerate(sums)
            for word, factor in each.items()
        )
        return None, Observables(len(sums), terms)
    read = dict.fromkeys(wires.index(wire) for m in measurements for wire in m.wires)
    return list(read) or None, None


def _check(program: Program, tape_at: Any, wires: list[Any]) -> None:
    if len(wires) > _MOST_QUBITS_CHECKED:
        return
    point = np.random.default_rng(0).uniform(0.1, 0.4, (1, program.n_inputs))
    ours = Statevectors(program, MEMORY_BUDGET).embed(point)[0]
    with qml.QueuingManager.stop_recording():
        tape = qml.tape.QuantumScript(tape_at(point[0]).operations, [qml.state()])
        (theirs,) = qml.execute([tape], qml.device("default.qubit", wires=wires[::-1]))
    if not abs(abs(np.vdot(ours, theirs)) - 1) < 1e-9:
        raise InputError(
            f"The PennyLane circuit gives another state for numbers than for symbols. {_ADVICE} "
            "It may draw no random numbers."
        )
