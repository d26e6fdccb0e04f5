"""A fitted model's circuit as text, for the report."""

from qiskit import QuantumCircuit

from qverdict.estimators.protocol import Description
from qverdict.records.comparison import Drawing

MOST_DRAWN_QUBITS = 5
"""A named circuit that is wider than this is drawn for three qubits instead."""

_MOST_GATES = 200
_LINE_WIDTH = 110


def drawing_of(description: Description) -> Drawing | None:
    if description.draw:
        return description.draw()
    return draw(description.circuits[-1]) if description.circuits else None


def draw(circuit: QuantumCircuit, n_qubits: int | None = None) -> Drawing:
    """Draw `circuit`, which may stand for a wider circuit of `n_qubits`."""
    if circuit.size() > _MOST_GATES:
        gates = ", ".join(f"{count} {name}" for name, count in circuit.count_ops().items())
        return Drawing(f"Too long to draw: {circuit.num_qubits} qubits.", gates)
    caption = f"Drawn for {circuit.num_qubits} of its {n_qubits} qubits." if n_qubits else ""
    return Drawing(caption, circuit.draw("text", fold=_LINE_WIDTH).single_string())
