"""A fitted model's circuit as plain data, from which the report makes a vector drawing."""

import math
import re
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import ControlledGate

from qverdict.circuits.amplitudes import encodes_state
from qverdict.estimators.protocol import Description
from qverdict.records.comparison import Drawing, DrawnGate

_MOST_GATES = 5_000
_MOST_ANGLES = 4
_FRACTIONS = {1.0: "π", 0.5: "π/2", 0.25: "π/4"}
_CAPTION = "The inputs are a row's scaled features, times the bandwidth if the model has one."


def drawing_of(description: Description) -> Drawing | None:
    if description.draw:
        return description.draw()
    return draw(description.circuits[-1]) if description.circuits else None


def draw(circuit: QuantumCircuit) -> Drawing:
    """List every gate of `circuit`, or only count the gates if there are too many to draw."""
    if circuit.size() > _MOST_GATES:
        counts = ", ".join(f"{count:,} {name}" for name, count in circuit.count_ops().items())
        limit = f"The report draws at most {_MOST_GATES:,} gates."
        return Drawing(f"{limit} This circuit of {circuit.num_qubits} qubits has {counts}.", "")
    gates = [
        _drawn(step.operation, [circuit.find_bit(qubit).index for qubit in step.qubits])
        for step in circuit.data
        if step.qubits and step.name != "barrier"
    ]
    caption = _CAPTION if circuit.parameters else ""
    if any(encodes_state(step.operation) for step in circuit.data):
        caption = "The first gate stands for a row's state, whose amplitudes are its inputs."
    return Drawing(caption, "", circuit.num_qubits, gates)


def _drawn(gate: Any, qubits: list[int]) -> DrawnGate:
    n_controls, name = 0, gate.name
    # A gate that is controlled by a 0 keeps its whole name, since a dot would mean a 1.
    if isinstance(gate, ControlledGate) and gate.ctrl_state == 2**gate.num_ctrl_qubits - 1:
        n_controls, name = gate.num_ctrl_qubits, gate.base_gate.name
    angles = [angle for angle in gate.params if not hasattr(angle, "shape") or not angle.shape]
    if len(angles) > _MOST_ANGLES:
        angles = [angles[0], "…", angles[-1]]
    label = re.sub(r"\d+\.\d+(e-?\d+)?", _rounded, ", ".join(map(str, angles)))
    return DrawnGate(name, qubits, n_controls, label)


def _rounded(number: re.Match) -> str:
    value = float(number[0])
    return _FRACTIONS.get(round(value / math.pi, 9), f"{value:.3g}")
