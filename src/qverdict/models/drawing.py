"""A fitted model's circuit, as text."""

from typing import Any

_MOST_QUBITS = 5
_SAMPLE_QUBITS = 3
_MOST_GATES = 200


def draw_circuit(model: Any) -> dict[str, str] | None:
    """A caption and a drawing; None for a model without a circuit."""
    caption = ""
    if hasattr(model, "network_"):
        steps = model.network_.steps
        text = "\n".join(f"{step.gate:13} {' '.join(map(str, step.modes))}" for step in steps)
        return {"caption": "Gates and their modes, after the inputs' displacements.", "text": text}
    if hasattr(model, "kernel_") and hasattr(model, "n_qubits_"):
        n_inputs = model.support_vectors_.shape[1]
        if n_inputs > _MOST_QUBITS and isinstance(model.feature_map, str):
            caption, n_inputs = (
                f"Drawn for {_SAMPLE_QUBITS} of its {n_inputs} qubits.",
                _SAMPLE_QUBITS,
            )
        circuit = model.kernel_.circuit(n_inputs).circuit
    elif hasattr(model, "circuit_"):
        circuit = model.circuit_.circuit
    elif getattr(model, "circuits_", None):
        circuit = model.circuits_[-1]
    else:
        return None
    if circuit.size() > _MOST_GATES:
        gates = ", ".join(f"{count} {name}" for name, count in circuit.count_ops().items())
        return {"caption": f"Too long to draw: {circuit.num_qubits} qubits.", "text": gates}
    return {"caption": caption, "text": circuit.draw("text", fold=-1).single_string()}
