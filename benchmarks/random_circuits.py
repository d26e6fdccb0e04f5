"""Seeded circuits with no special form, as plain lists of gates and in each library's terms.

A circuit has four layers. Each turns every qubit by a feature and by a weight, and then entangles.

- "long range" turns about random axes, and has CX or CZ around a shuffled ring of the qubits.
- "ring" has RY and RZ, and CX from each qubit to the next.
- "grid" has RY and RZ, and CZ between the neighbours on a grid that is four qubits wide.
"""

import numpy as np

LAYERS = 4
SHAPES = ("long range", "ring", "grid")


def gates(n, shape="long range"):
    """Yield each gate's name, its qubits, and its angle's place among the features and weights."""
    rng = np.random.default_rng(n)
    for layer in range(LAYERS):
        for qubit in range(n):
            axes = rng.choice(["RX", "RY", "RZ"], 2, replace=False).tolist()
            first, second = axes if shape == "long range" else ("RY", "RZ")
            yield first, [qubit], qubit
            yield second, [qubit], n * (1 + layer) + qubit
        ring = rng.permutation(n).tolist()
        for k in range(n):
            if shape == "long range":
                yield str(rng.choice(["CX", "CZ"])), [ring[k - 1], ring[k]], None
            elif shape == "ring":
                yield "CX", [k, (k + 1) % n], None
            else:
                neighbours = [k + 4] if k % 4 == 3 else [k + 1, k + 4]
                yield from (("CZ", [k, other], None) for other in neighbours if other < n)


def values(n, n_rows):
    """The rows and the weights. Fewer rows are the first of the same rows."""
    weights = np.random.default_rng(1).uniform(-3, 3, LAYERS * n)
    return np.random.default_rng(0).uniform(0, 1, (n_rows, n)), weights


def programs(n, shape="long range"):
    """The circuit with its weights bound, and with them free."""
    from qiskit import QuantumCircuit
    from qiskit.circuit import ParameterVector

    from qverdict.circuits.lowering import lower

    circuit, angles = QuantumCircuit(n), list(ParameterVector("a", n * (1 + LAYERS)))
    for name, qubits, angle in gates(n, shape):
        getattr(circuit, name.lower())(*([] if angle is None else [angles[angle]]), *qubits)
    bound = circuit.assign_parameters(dict(zip(angles[n:], values(n, 0)[1], strict=True)))
    return lower(bound, angles[:n]), lower(circuit, angles[:n], angles[n:])


def operations(n, angles, shape="long range"):
    """The gates in PennyLane, whose wires run the other way."""
    import pennylane as qml

    for name, qubits, angle in gates(n, shape):
        gate, wires = getattr(qml, name.replace("CX", "CNOT")), [n - 1 - q for q in qubits]
        yield gate(wires) if angle is None else gate(angles[angle], wires)
