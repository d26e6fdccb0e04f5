"""python own_circuit.py [FOLDER] tests a feature map on the four benchmark families."""

import sys

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector

from qverdict import run_study

FAMILIES = ("linearly-separable", "hidden-manifold", "two-curves", "hyperplanes")


def ladder(n_qubits):
    """Put your circuit here: a function from the number of features to a feature map."""
    x, circuit = ParameterVector("x", n_qubits), QuantumCircuit(n_qubits)
    for qubit in range(n_qubits):
        circuit.ry(x[qubit], qubit)
    for qubit in range(n_qubits - 1):
        circuit.rzz(x[qubit] * x[qubit + 1], qubit, qubit + 1)
    return circuit


if __name__ == "__main__":
    data = [
        {"name": f"{family}-{n}", "source": family, "options": {"features": n, "seed": n}}
        for family in FAMILIES
        for n in (4, 8)
    ]
    models = [ladder, "rbf-svm", "logistic", "forest"]
    out = sys.argv[1] if sys.argv[1:] else "qverdict-results/own-circuit"
    print(run_study(data=data, models=models, protocol={"repeats": 1}, out=out))
