import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import pauli_feature_map
from qiskit.quantum_info import Pauli, Statevector
from scipy.stats import multivariate_normal
from sklearn.svm import SVC

import qverdict
from qverdict import Contender, EncodingSearch, QuantumKernel, QuantumSVC, QuantumSVR, compare
from qverdict.errors import InputError
from qverdict.export import exported
from qverdict.files import data_folder
from qverdict.models.kernel.screening import screens
from qverdict.stats.kernels import evidence

ALONE = {"n_jobs": 1, "timeout": None}


def rng():
    return np.random.default_rng(0)


def states(circuit, X):
    return [Statevector(circuit.assign_parameters(row)) for row in X]


def gram(circuit, X):
    vectors = np.array(states(circuit, X))
    return abs(vectors @ vectors.conj().T) ** 2


def searched(estimator=None, most=12):
    return Contender("searched", estimator or QuantumSVC(), search=EncodingSearch(most))


def halves(n):
    return [(np.arange(n // 2), np.arange(n // 2, n))]


def test_evidence_is_a_ratio_of_gaussian_likelihoods():
    X, y = rng().normal(size=(30, 2)), rng().normal(size=30)
    y, centre = y - y.mean(), np.eye(30) - 1 / 30
    kernel = centre @ (matrix := QuantumKernel(bandwidth=0.1)(X)) @ centre
    shape = kernel / kernel.diagonal().mean() + 1 / 30 + 0.2 * np.eye(30)
    fitted = multivariate_normal(cov=shape * (y @ np.linalg.solve(shape, y)) / 30).logpdf(y)
    noise = multivariate_normal(cov=np.eye(30) * y.var()).logpdf(y)
    assert evidence(matrix, y[:, None]) == pytest.approx((fitted - noise) / 30)
    assert evidence(np.ones((30, 30)), y[:, None]) == -np.inf


def test_the_new_maps_equal_circuits_that_are_written_out():
    X, x = rng().uniform(-2, 2, (6, 5)), ParameterVector("x", 5)
    circuit = QuantumCircuit(3)
    circuit.h(range(3))
    circuit.cz([0, 1], [1, 2])
    for qubit in range(3):
        if qubit < 2:
            circuit.rz(-2 * x[2 * qubit + 1], qubit)
        circuit.rx(-2 * x[2 * qubit], qubit)
    np.testing.assert_allclose(QuantumKernel("covariant")(X), gram(circuit, X), atol=1e-12)
    circuit, x = QuantumCircuit(2), ParameterVector("x", 2)
    circuit.h(range(2))
    circuit.rz(2 * x[0], 0)
    circuit.rz(2 * x[1], 1)
    circuit.ryy(2 * x[0] * x[1], 0, 1)
    ours = QuantumKernel("pauli_product", reps=1, paulis=["Z", "YY"])(X[:, :2])
    np.testing.assert_allclose(ours, gram(circuit, X[:, :2]), atol=1e-12)


def test_the_search_finds_the_map_that_made_the_labels(tmp_path):
    circuit = pauli_feature_map(2, 2, paulis=["Z", "XY"])
    X = np.random.default_rng(1).uniform(0, 2 * np.pi, (240, 2))
    y = np.array([state.expectation_value(Pauli("ZY")).real for state in states(circuit, X)]) > 0
    models = ["searched-qsvm", ("own", QuantumSVC(circuit)), "qsvm"]
    result = compare(X, y, models, cv=halves(240), out=tmp_path, **ALONE)
    score = result.table.set_index("name")["score"]
    assert score["searched-qsvm"] >= score["own"] - 0.03 > score["qsvm"] + 0.1

    again = qverdict.load_results(tmp_path)
    pd.testing.assert_frame_equal(again.encodings, result.encodings)
    top, rest = again.encodings.iloc[0], again.encodings.iloc[1:]
    assert (top.splits_won, top.reps) == (1, 2)
    assert len(rest) > 100
    assert rest["evidence"].dropna().is_monotonic_decreasing
    winner = again.best("searched-qsvm")
    kernel = winner.model[-1].kernel_
    np.testing.assert_allclose(kernel(X[:9]), gram(circuit, X[:9]), atol=1e-9)
    assert "OPENQASM 3" in exported(winner, "qasm")
    assert f"{len(rest) + 1} circuits were screened" in again.to_html()
    drawn = (tmp_path / "circuits/searched-qsvm.svg").read_text("utf-8")
    assert drawn.count('class="gate"') == kernel.circuit(2).circuit.size()


def test_test_labels_have_no_part_in_the_search():
    X, y = rng().normal(size=(80, 2)), np.arange(80) % 2
    flipped = np.r_[y[:40], 1 - y[40:]]
    first, second = (
        compare(X, labels, [searched()], cv=halves(80), refit=False, **ALONE).outcomes("searched")[
            0
        ]
        for labels in (y, flipped)
    )
    assert (first.screened, first.predictions) == (second.screened, second.predictions)


def test_what_is_fixed_stays_fixed_within_the_budget():
    X = rng().normal(size=(60, 3))
    model = searched(QuantumSVR(entanglement="full", C=3.0, bandwidth=0.4), most=5)
    result = compare(X, X[:, 0] * X[:, 1], [model], cv=halves(60), refit=False, **ALONE)
    (outcome,) = result.outcomes("searched")
    assert len({each.circuit for each in outcome.screened}) == 5
    assert set(result.encodings["entanglement"]) == {"full"}
    assert {(c.params.get("C", 3), c.params.get("bandwidth", 0.4)) for c in outcome.search} == {
        (3.0, 0.4)
    }


def test_the_control_searches_only_unentangled_circuits():
    for screen in screens(3, 8, "none", 500):
        lengths = np.linalg.norm(screen.run.bloch_vectors(rng().normal(size=(3, 3))), axis=2)
        np.testing.assert_allclose(lengths, 1, atol=1e-5)
    X = rng().normal(size=(60, 3))
    models = [searched(), "unentangled-qsvm", "knn"]
    result = compare(X, X[:, 0] * X[:, 1] > 0, models, cv=2, refit=False, **ALONE)
    assert not any(
        each.reason in ("control failed", "control entangled")
        for each in result.summary.findings.entanglement.without_control
    )


def test_a_study_ranks_the_encodings_of_each_table():
    models = [{"model": "searched-qsvm", "max_circuits": 4}, "knn"]
    result = qverdict.run_study(data=["iris"], models=models, protocol={"cv": 2}, n_jobs=1)
    assert set(result.encodings["comparison"]) == {"iris"}
    assert result.encodings["splits_won"].sum() == 2
    assert "4 circuits were screened" in result.to_html()


def test_misuse_is_refused():
    with pytest.raises(InputError, match="needs a QuantumSVC or a QuantumSVR, not a SVC"):
        searched(SVC())
    with pytest.raises(InputError, match="max_circuits"):
        EncodingSearch(0)
    result = compare(rng().normal(size=(30, 2)), np.arange(30) % 2, ["knn"], cv=2, **ALONE)
    with pytest.raises(InputError, match="Add 'searched-qsvm'"):
        _ = result.encodings


@pytest.mark.needs_data
@pytest.mark.parametrize("graph", ["auto", [(0, 2), (3, 4), (2, 5), (1, 4), (2, 3), (4, 6)]])
def test_the_trained_covariant_kernel_separates_the_cosets(graph):
    table = rng().permutation(np.loadtxt(data_folder() / "cosets-7.csv", delimiter=","))
    feature_map = "covariant"
    if graph != "auto":
        feature_map, x = QuantumCircuit(7), ParameterVector("x", 14)
        feature_map.ry(Parameter("theta"), range(7))
        feature_map.cz(*zip(*graph, strict=True))
        for qubit in range(7):
            feature_map.rz(-2 * x[2 * qubit + 1], qubit)
            feature_map.rx(-2 * x[2 * qubit], qubit)
    model = QuantumSVC(feature_map).fit(table[:100, :-1], table[:100, -1])
    assert model.score(table[100:, :-1], table[100:, -1]) >= 0.94
    assert model.kernel_.feature_map.circuit.data[0].params[0] == pytest.approx(np.pi / 2, abs=0.15)
