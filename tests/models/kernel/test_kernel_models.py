"""The projected kernel, alignment, and the direct use of libsvm."""

import numpy as np
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector, partial_trace
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from qverdict import ProjectedKernel, QuantumSVC
from qverdict.models.foreign import capabilities
from qverdict.preprocessing.scaling import Scaler
from qverdict.solvers.svm import held_out_answers, solve_svm
from qverdict.stats.kernels import (
    centred_alignment,
    effective_rank,
    geometric_difference,
    ideal_gram,
)
from qverdict.stats.sampling import Fold


@pytest.mark.parametrize("n_qubits", [3, 9])
def test_the_projected_kernel_is_a_gaussian_on_qiskits_reduced_states(n_qubits, rng):
    X, circuit = rng.random((4, n_qubits)), zz_feature_map(n_qubits, entanglement="linear")
    states = [Statevector(circuit.assign_parameters(0.4 * row)) for row in X]
    others = [sorted(set(range(n_qubits)) - {q}) for q in range(n_qubits)]
    reduced = np.array([[partial_trace(state, rest).data for rest in others] for state in states])
    distances = (abs(reduced[:, None] - reduced) ** 2).sum(axis=(2, 3, 4))
    found = ProjectedKernel(bandwidth=0.4, gamma=0.7)(X)
    np.testing.assert_allclose(found, np.exp(-0.7 * distances), atol=1e-10)


@pytest.mark.parametrize("kernel", ["fidelity", "projected"])
def test_a_hundred_features_get_a_hundred_qubits(kernel):
    X, y = make_classification(80, 100, n_redundant=60, class_sep=3, random_state=0)
    model = QuantumSVC(kernel=kernel).fit(X[:60], y[:60])
    assert (model.n_qubits_, model.explained_variance_) == (100, 1)
    assert model.score(X[60:], y[60:]) >= 0.9


def test_alignment_turns_down_the_features_that_are_noise(rng):
    X = rng.normal(size=(150, 4))
    bandwidths = QuantumSVC(bandwidth="aligned").fit(X, X[:, 2] ** 2 > 0.5).bandwidth_
    assert bandwidths[2] > 3 * np.delete(bandwidths, 2).max()


def test_alignment_does_not_depend_on_how_labels_are_coded(rng):
    gram, y = rbf_kernel(rng.normal(size=(30, 2))), rng.integers(3, size=30)
    values = {round(centred_alignment(gram, ideal_gram(c, True)), 12) for c in (y, 7 - y, y**3)}
    assert len(values) == 1


def test_measures_of_known_matrices():
    assert effective_rank(np.eye(9)) == pytest.approx(9)
    assert effective_rank(np.ones((9, 9))) == pytest.approx(1)
    classical, quantum = np.diag([1.5, 0.5]), np.diag([0.2, 1.8])
    assert geometric_difference(classical, quantum, 0) == pytest.approx(np.sqrt(1.8 / 0.5))


def test_the_solver_gives_what_scikit_learns_estimators_do(rng):
    X, y, weights = rng.normal(size=(60, 3)), rng.integers(4, size=60), rng.random(60) + 0.5
    gram = rbf_kernel(X)
    theirs = SVC(kernel="precomputed", C=3, decision_function_shape="ovo").fit(gram, y, weights)
    ours = solve_svm(gram, y, weights, 3)
    np.testing.assert_allclose(-ours.margins(gram[:, ours.support]), theirs.decision_function(gram))
    theirs = SVR(kernel="precomputed", C=3, epsilon=0.2).fit(gram, X[:, 0], weights)
    ours = solve_svm(gram, X[:, 0], weights, 3, epsilon=0.2)
    np.testing.assert_allclose(ours.margins(gram[:, ours.support])[:, 0], theirs.predict(gram))


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("gamma", [0.01, 1])
def test_the_path_solver_gives_what_scikit_learns_estimators_do(n_classes, gamma, rng):
    X, weights = rng.normal(size=(120, 3)), rng.random(120) + 0.5
    y = X[:, 0] + rng.normal(size=120)
    y = np.digitize(y, np.quantile(y, np.arange(1, n_classes) / n_classes)) if n_classes else y
    gram, (train, test) = (
        rbf_kernel(X, gamma=gamma),
        (fold := Fold(np.arange(90), np.arange(90, 120))),
    )
    penalties = (1, 100, 0.1, 10)
    found = held_out_answers(gram, y, weights, [fold], penalties, None if n_classes else 0.2, True)
    for C, (ours,) in zip(penalties, found, strict=True):
        model = SVC(C=C, gamma=gamma) if n_classes else SVR(C=C, gamma=gamma, epsilon=0.2)
        model.set_params(tol=1e-6).fit(X[train], y[train], weights[train])
        theirs = capabilities(model).respond(X[test], "scores" if n_classes else "labels")
        pair = (ours.scores, theirs.scores) if n_classes else (ours.labels, theirs.labels)
        np.testing.assert_allclose(*pair, atol=0.02)


@pytest.mark.parametrize("probability", [False, True])
def test_with_landmarks_every_row_trains_at_a_cost_linear_in_the_rows(probability, rng):
    X = rng.normal(size=(400, 2))
    y = (X**2).sum(axis=1) > 1.4
    model = QuantumSVC(n_landmarks=40, probability=probability).fit(X, y)
    assert model.score(X, y) > 0.93
    assert 400 * 40 <= model.cost_.circuits < 450 * 42


@pytest.mark.parametrize("shape", [(12, 30), (30, 12)])
def test_components_are_scikit_learns_for_wide_and_tall_tables(shape, rng):
    X = rng.normal(size=shape)
    ours, theirs = Scaler(None, 5).fit(X), PCA(5).fit(X)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)
    assert ours.explained_variance_ == pytest.approx(theirs.explained_variance_ratio_.sum())
