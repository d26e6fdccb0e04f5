"""The projected kernel, alignment and landmarks."""

import numpy as np
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector, partial_trace
from scipy.spatial.distance import pdist
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA

from qverdict import ProjectedKernel, QuantumSVC
from qverdict.metrics import Scorer
from qverdict.metrics.labels import ACCURACY
from qverdict.models.classical.closed_form import SquaredCosineKernel
from qverdict.models.kernel.search import FidelityKernels
from qverdict.preprocessing.scaling import Scaler
from qverdict.tuning.proposals import TuningSet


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


@pytest.mark.parametrize("probability", [False, True])
def test_with_landmarks_every_row_trains_at_a_cost_linear_in_the_rows(probability, rng):
    X = rng.normal(size=(400, 2))
    y = (X**2).sum(axis=1) > 1.4
    model = QuantumSVC(n_landmarks=40, probability=probability).fit(X, y)
    assert model.score(X, y) > 0.93
    # Two qubits have a kernel of rank 16, so further landmarks add nothing.
    assert 400 * len(model.support_vectors_) <= model.cost_.circuits < 450 * 17


@pytest.mark.parametrize("shape", [(12, 30), (30, 12)])
def test_components_are_scikit_learns_for_wide_and_tall_tables(shape, rng):
    X = rng.normal(size=shape)
    ours, theirs = Scaler(None, 5).fit(X), PCA(5).fit(X)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)
    assert ours.explained_variance_ == pytest.approx(theirs.explained_variance_ratio_.sum())


def test_axes_beyond_the_rank_of_a_wide_table_are_zeros(rng):
    X = rng.normal(size=(6, 30))
    scaler = Scaler(None, 10).fit(X)
    assert scaler.explained_variance_ == pytest.approx(1)
    np.testing.assert_allclose(np.linalg.norm(scaler.components_, axis=1), [1] * 5 + [0] * 5)
    np.testing.assert_allclose(pdist(scaler.transform(X)), pdist(X))


def test_a_long_amplitude_encoding_is_tuned_by_its_formula(rng):
    X, model = rng.normal(size=(20, 200)), QuantumSVC("padded_amplitude", reps=1, scaling=None)
    family = FidelityKernels(model, TuningSet(X, np.arange(20) % 2, Scorer(ACCURACY, 2)))
    assert isinstance(family.kernel({"bandwidth": 0.1})[0], SquaredCosineKernel)
    simulated = model.make_kernel().set_params(bandwidth=0.1)(X)
    np.testing.assert_allclose(family.gram({"bandwidth": 0.1}), simulated, atol=1e-10)
