"""A control is the model's own circuit without its entangling gates, or there is none."""

from functools import partial

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import z_feature_map, zz_feature_map
from qiskit.transpiler import CouplingMap
from qiskit_machine_learning.circuit.library import raw_feature_vector
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qverdict
from qverdict import Contender, Grid, ParametricCircuit, QuantumKernel, QuantumSVC
from qverdict.circuits.feature_maps import feature_map_circuit
from qverdict.comparison.entanglement import entanglement_of
from qverdict.datasets import load_builtin
from qverdict.errors import InputError
from qverdict.models.unentangled import unentangled

compare = partial(qverdict.compare, repeats=1, n_jobs=1, timeout=None, refit=False)
DATA = load_builtin("engineered")
X, y = DATA.X.iloc[:200], DATA.y.iloc[:200]
LITERAL = QuantumSVC(bandwidth=1.0, C=10, scaling=None)
COUPLINGS = ["linear", "full"]


def entanglement(result):
    return next(check for check in result.summary.checks if check.name == "Entanglement")


def only_in_pairs(n):
    circuit, x = QuantumCircuit(n), ParameterVector("x", n)
    circuit.h(range(n))
    for k in range(n):
        circuit.rzz(x[k], k, (k + 1) % n)
    return circuit


@pytest.mark.parametrize(
    ("estimator", "values"),
    [
        (LITERAL, {"reps": [1, 2], "entanglement": COUPLINGS}),
        (LITERAL, {"feature_map": ["zz", "amplitude"], "entanglement": np.array(COUPLINGS)}),
        (make_pipeline(LITERAL), {"quantumsvc__entanglement": COUPLINGS}),
        (SVC(kernel=QuantumKernel()), {"kernel": [QuantumKernel(), QuantumKernel(reps=1)]}),
        (GridSearchCV(LITERAL, [{"entanglement": COUPLINGS}], cv=2), {}),
    ],
    ids=["grid", "maps", "pipeline", "kernels", "scikit-learn's search"],
)
def test_no_grid_entangles_the_control(estimator, values):
    mine = Contender("mine", estimator, search=Grid(values), scalings=(None,))
    result = compare(X, y, [mine, "rbf-svm"])
    assert result.summary.over_control.low > 0
    assert entanglement(result).status == "clear"


class Stubborn(QuantumSVC):
    def fit(self, X, y):
        self.entanglement = "linear"
        return super().fit(X, y)


def test_a_control_that_still_runs_entangling_gates_is_not_used():
    result = compare(X, y, [("mine", Stubborn(bandwidth=1.0, C=10, scaling=None)), "rbf-svm"])
    assert result.summary.over_control is None
    assert "still ran entangling gates" in entanglement(result).findings[0]


@pytest.mark.parametrize(
    ("model", "n_features", "reason"),
    [
        (QuantumSVC("amplitude", reps=1), 2, "no entanglement"),
        (QuantumSVC("zz"), 1, "no entanglement"),
        (QuantumSVC("amplitude", reps=1), 4, "inseparable encoding"),
        (QuantumSVC(raw_feature_vector(4)), 4, "inseparable encoding"),
        (QuantumSVC("heisenberg"), 3, "inseparable encoding"),
        (QuantumSVC(only_in_pairs), 3, "inseparable encoding"),
        ("qcnn", 4, "inseparable encoding"),
    ],
)
def test_an_encoding_without_an_unentangled_form_gets_no_credit(model, n_features, reason, rng):
    rows = rng.normal(size=(90, n_features)) * np.exp(rng.normal(3, 2, (90, 1)))
    labels = np.sin(2 * np.arctan2(rows[:, -1], rows[:, 0]) + 0.7 * np.sign(rows[:, 0])) > 0.6
    labels = labels if n_features > 1 else rows[:, 0] > 0
    result = compare(rows, labels, [model, "unentangled-qsvm", "logistic"], folds=3, refit=True)
    assert result.summary.over_control is None
    assert {each.reason for each in result.summary.findings.entanglement.without_control} == {
        reason
    }
    assert "ntanglement helped" not in str(result)
    assert (result.diagnostics or {}).get("unentangled_score") is None


def test_a_runner_up_gives_the_winner_no_credit(rng):
    rows = rng.normal(size=(200, 4)) * np.exp(rng.normal(3, 1, (200, 1)))
    models = [("mine", QuantumSVC("amplitude", scaling=None)), "qsvm", "unentangled-qsvm"]
    result = compare(rows, (rows[:, :2] * rows[:, 2:]).sum(axis=1) > 0, models)
    assert result.summary.champions["quantum"]["mine"] > 2
    assert result.summary.over_control is None


def test_the_control_has_the_models_qubits_although_it_could_afford_more(rng):
    rows = rng.normal(size=(30, 14))
    model = QuantumSVC(entanglement="full", bandwidth=0.02, C=1.0)
    control = unentangled(Contender("mine", model)).estimator
    with pytest.warns(qverdict.errors.ReductionWarning):
        widths = [each.fit(rows, rows[:, 0] > 0).n_qubits_ for each in (model, control)]
    assert widths == [10, 10]


def test_the_lead_over_the_control_is_the_gap_in_the_table():
    result = compare(X, y, ["qsvm", "unentangled-qsvm"], metric="roc_auc")
    entangled, plain = result.table["score"]
    assert result.summary.over_control.estimate == pytest.approx(entangled - plain)


@pytest.mark.parametrize(
    ("circuit", "kind"),
    [
        (feature_map_circuit("z", 3), "absent"),
        (feature_map_circuit("padded_amplitude", 1, reps=2), "absent"),
        (feature_map_circuit("iqp", 3), "removable"),
        (ParametricCircuit(zz_feature_map(3)), "removable"),
        (ParametricCircuit(only_in_pairs(3).decompose(["rzz"])), "inseparable"),
    ],
)
def test_which_circuits_can_lose_their_entangling_gates(circuit, kind):
    assert entanglement_of(circuit) == kind


def test_a_split_whose_model_has_no_control_counts_as_no_gain(monkeypatch):
    monkeypatch.setattr("qverdict.comparison.driver.with_ensembles", lambda _, board, __: board)
    table = load_builtin("iris")
    models = ["qsvm", "amplitude-qsvm", "unentangled-qsvm"]
    for seed in range(20):
        result = compare(table, models=models, random_state=seed)
        if result.summary.champions["quantum"].get("amplitude-qsvm") in (1, 2):
            break
    own, other = ([o.chosen.merit for o in result.outcomes(name)] for name in models[:2])
    scores, selected = result.fold_scores, np.greater_equal(own, other)
    gains = (scores["qsvm"] - scores["unentangled-qsvm"]) * selected
    assert 0 < selected.sum() < 5
    assert result.summary.over_control.estimate == pytest.approx(gains.mean())
    assert "counts as no gain" in entanglement(result).findings[0]


def from_text(gates, n_inputs=2):
    inputs = "".join(f"input float x{k};" for k in range(n_inputs))
    text = f'OPENQASM 3; include "stdgates.inc"; {inputs} qubit[{n_inputs}] q; {gates}'
    return ParametricCircuit(qasm3.loads(text))


SWAP = "cx q[0], q[1]; cx q[1], q[0]; cx q[0], q[1];"


@pytest.mark.parametrize(
    ("gates", "kind"),
    [
        (f"ry(x0) q[0]; {SWAP} ry(x1) q[0];", "absent"),
        ("x q[1]; ry(x0) q[0]; cz q[0], q[1]; ry(-x0) q[0]; ry(x1) q[1];", "absent"),
        (f"ry(x0) q[0]; {SWAP} ry(x1) q[0]; cz q[0], q[1];", "inseparable"),
        ("ry(x0) q[0]; ry(x1) q[1]; cz q[0], q[1]; ry(-x0) q[0];", "inseparable"),
        ("ry(x0) q[0]; ry(x1) q[1]; cz q[0], q[1]; ry(x0) q[0];", "removable"),
    ],
    ids=["swap", "classical control bit", "merged features", "cancelled feature", "sound"],
)
def test_the_states_decide_and_not_the_gates(gates, kind):
    assert entanglement_of(from_text(gates)) == kind


@pytest.mark.parametrize(
    ("settings", "has_control"),
    [({"observables": ["IZ"]}, False), ({"readout": "first"}, True), ({}, True)],
)
def test_a_control_must_be_able_to_read_every_feature(settings, has_control, rng):
    rows = rng.uniform(-1, 1, (90, 2))
    model = qverdict.VariationalClassifier("angle", "strongly_entangling", **settings)
    result = compare(rows, rows[:, 1] > 0, [model, "unentangled-qsvm"], folds=3)
    assert (result.summary.over_control is not None) == has_control
    assert entanglement(result).status == ("attention" if has_control else "not run")


def test_a_transpiled_circuit_has_no_control():
    line = CouplingMap.from_line(3)
    routed = transpile(zz_feature_map(3), basis_gates=["rz", "sx", "cx"], coupling_map=line)
    result = compare(X, y, [routed, "unentangled-qsvm"], folds=3)
    assert result.summary.over_control is None
    assert "before transpiling" in entanglement(result).findings[0]


@pytest.mark.parametrize(
    ("estimator", "values"),
    [
        (LITERAL, {"feature_map": [z_feature_map(3), zz_feature_map(3, entanglement="linear")]}),
        (Pipeline([("m", QuantumSVC())]), {"m": [QuantumSVC("z", C=1.0), LITERAL]}),
        (make_pipeline(StandardScaler(), LITERAL), {"standardscaler": [StandardScaler(), None]}),
        (SVC(), {"kernel": [QuantumKernel("z"), QuantumKernel()], "gamma": ["scale"]}),
    ],
    ids=["circuits", "models", "steps", "kernels"],
)
def test_a_grid_of_objects_has_its_control_surrogate_and_diagnosis(estimator, values):
    mine = Contender("mine", estimator, search=Grid(values), scalings=None)
    result = compare(X, y, [mine, "rbf-svm"], refit=True)
    assert result.verdict == "quantum_better"
    assert result.summary.over_surrogate is not None
    assert result.diagnostics["score"] == result.table["score"][0]


@pytest.mark.parametrize(
    "given",
    [
        {"estimator": Pipeline([("m", LITERAL)]), "search": Grid({"m": [LITERAL, SVC()]})},
        {
            "estimator": GridSearchCV(
                SVC(kernel=QuantumKernel()), {"kernel": [QuantumKernel(), "rbf"]}
            )
        },
    ],
)
def test_a_grid_of_both_sides_is_refused(given):
    with pytest.raises(InputError, match="both quantum and classical"):
        Contender("mine", **given)
