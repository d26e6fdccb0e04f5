from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.random import random_circuit
from sklearn.datasets import load_iris

from qverdict import compare
from qverdict.estimators.drawing import draw
from qverdict.report.circuit_diagram import laid_out
from qverdict.report.html import render_circuit


@pytest.mark.parametrize("seed", range(4))
def test_every_gate_is_drawn_in_order_and_covers_no_other(seed):
    circuit = random_circuit(2 + 3 * seed, 25, max_operands=3, seed=seed)
    drawing = draw(circuit)
    diagram = laid_out(drawing)
    assert len(diagram.gates) == circuit.size()
    for a, b in combinations(diagram.gates, 2):
        beside = abs(a.x - b.x) >= (a.width + b.width) / 2
        assert beside or max(a.ys) < min(b.ys) or max(b.ys) < min(a.ys)
    for qubit in range(circuit.num_qubits):
        on_wire = [p for p in diagram.gates if qubit in p.gate.qubits]
        on_wire.sort(key=lambda p: (p.ys[p.gate.qubits.index(qubit)], p.x))
        assert [p.gate for p in on_wire] == [g for g in drawing.gates if qubit in g.qubits]
    assert max(p.x + p.width / 2 for p in diagram.gates) <= diagram.width


def test_controls_and_angles_are_shown_and_names_stay_text():
    circuit = QuantumCircuit(2)
    circuit.cry(Parameter("<script>") * np.pi, 1, 0)
    circuit.cx(0, 1, ctrl_state=0)
    first, second = (drawing := draw(circuit)).gates
    assert (first.name, first.qubits, first.n_controls) == ("ry", [1, 0], 1)
    assert second.n_controls == 0
    words = [*ElementTree.fromstring(render_circuit(drawing)).itertext()]
    assert any("<script>" in word and "π" in word for word in words)


def test_the_settings_are_those_of_the_trials_and_the_saved_models():
    result = compare(*load_iris(return_X_y=True), ["qsvm", "rbf-svm"], cv=2, n_jobs=1)
    own = result.settings.query("model == 'qsvm'")
    assert own["bandwidth"].tolist() == [
        o.chosen.params["bandwidth"] for o in result.outcomes("qsvm")
    ]
    saved = result.tables["saved-settings"].set_index("name")["settings"]
    assert f"C={result.best('classical').model[-1].C}" in saved["rbf-svm"]
    assert result.page.circuits["qsvm"].n_qubits == 4
