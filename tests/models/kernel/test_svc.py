import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qiskit.circuit.library import zz_feature_map
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from qverdict import QuantumKernel, QuantumSVC
from qverdict.errors import InputError, ReductionWarning
from qverdict.models.kernel.bandwidth import unit_bandwidth
from qverdict.preprocessing.scaling import Scaler


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_defaults_work_on_raw_columns(load):
    assert cross_val_score(QuantumSVC(), *load(return_X_y=True)).mean() > 0.93


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_the_papers_setting_is_a_plain_svm_on_qiskits_kernel(n_classes, rng, qiskit_states):
    X, y = make_blobs(80, centers=n_classes, center_box=(0, 1), cluster_std=0.1, random_state=0)
    weights = rng.uniform(0.5, 2, 60)
    states = qiskit_states(zz_feature_map(2), X)
    gram = abs(states @ states.conj().T) ** 2
    plain = SVC(kernel="precomputed", break_ties=True, tol=1e-6)
    plain.fit(gram[:60, :60], y[:60], sample_weight=weights)
    ours = QuantumSVC(scaling=None, bandwidth=1.0, C=1.0).fit(X[:60], y[:60], weights)
    assert_allclose(
        ours.decision_function(X[60:]), plain.decision_function(gram[60:, :60]), atol=5e-3
    )
    assert_array_equal(ours.predict(X[60:]), plain.predict(gram[60:, :60]))


@pytest.mark.parametrize("names", [[1, 2, 3], ["c", "a", "b"], [-1.0, 7.0, 3.0]])
def test_the_names_of_the_classes_do_not_matter(names):
    X, y = load_iris(return_X_y=True, as_frame=True)
    expected = QuantumSVC().fit(X, y).predict(X)
    renamed = QuantumSVC().fit(X, pd.Series(np.array(names)[y]))
    assert_array_equal(renamed.predict(X), np.array(names)[expected])
    assert list(renamed.feature_names_in_) == list(X.columns)


def test_units_and_row_order_do_not_matter(rng):
    X, y = load_wine(return_X_y=True)
    order, units = rng.permutation(len(y)), 2.0 ** rng.integers(-20, 20, X.shape[1])
    for scaling in ("standard", "log"):
        expected = QuantumSVC(scaling=scaling).fit(X, y).decision_function(X)
        other = QuantumSVC(scaling=scaling).fit((X * units)[order], y[order])
        assert_allclose(other.decision_function(X * units), expected, atol=1e-2)


def test_a_grid_search_scores_each_setting_as_itself():
    X, y = load_iris(return_X_y=True)
    bandwidths = [0.02, 0.5, 3.0]
    search = GridSearchCV(QuantumSVC(C=1.0), {"bandwidth": bandwidths}).fit(X, y)
    alone = [cross_val_score(QuantumSVC(C=1.0, bandwidth=b), X, y).mean() for b in bandwidths]
    assert len(set(alone)) == 3
    assert_allclose(search.cv_results_["mean_test_score"], alone)


@pytest.mark.parametrize(
    ("settings", "n_qubits"),
    [
        ({"max_qubits": 4}, 4),
        ({"entanglement": "full"}, 10),
        ({"feature_map": zz_feature_map(3)}, 3),
    ],
)
def test_features_beyond_the_budget_are_reduced_visibly(settings, n_qubits):
    X, y = load_breast_cancer(return_X_y=True)
    with pytest.warns(ReductionWarning, match=f"30 features were reduced to {n_qubits}"):
        model = QuantumSVC(C=1.0, scaling="standard", **settings).fit(X, y)
    standard = StandardScaler().fit_transform(X)
    pca = PCA(n_qubits).fit(standard)
    assert model.n_qubits_ == n_qubits
    assert model.explained_variance_ == pytest.approx(pca.explained_variance_ratio_.sum())
    assert_allclose(model.scaler_.transform(X), pca.transform(standard), atol=1e-8)


def test_100_features_get_100_qubits():
    X, y = make_blobs(120, n_features=100, cluster_std=8, random_state=0)
    model = QuantumSVC().fit(X[:80], y[:80])
    assert (model.n_qubits_, model.explained_variance_) == (100, 1.0)
    assert model.score(X[80:], y[80:]) > 0.9


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_probabilities_match_the_true_ones(class_weight, rng):
    X = rng.normal(size=(2_500, 2))
    truth = expit(2 * X[:, 0] - 1.5)
    y = rng.random(len(X)) < truth
    model = QuantumSVC(probability=True, class_weight=class_weight).fit(X[:800], y[:800])
    assert np.abs(model.predict_proba(X[800:])[:, 1] - truth[800:]).mean() < 0.07
    assert not hasattr(QuantumSVC(), "predict_proba")


@pytest.mark.parametrize("probability", [False, True])
def test_class_weights_recover_a_rare_class(probability):
    X, y = make_blobs([380, 20], centers=[[0, 0], [1.5, 0]], random_state=0)
    recall = [
        QuantumSVC(class_weight=weight, probability=probability).fit(X, y).predict(X)[y == 1].mean()
        for weight in (None, "balanced")
    ]
    assert recall[0] < 0.5
    assert recall[1] > 0.7


def test_a_stalled_solver_stops_and_says_so(rng):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = QuantumSVC(scaling=None, bandwidth=1.0, C=1e6).fit(
            rng.uniform(0, 1e4, (300, 2)), rng.integers(2, size=300)
        )
    assert model.n_iter_ == 30_000


@pytest.mark.parametrize(
    "setting",
    [
        {"C": 0},
        {"C": "best"},
        {"scaling": "robust"},
        {"max_qubits": 0},
        {"bandwidth": "wide"},
        {"max_iter": 0},
    ],
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        QuantumSVC(**setting).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("feature_map", ["zz", "z", "angle"])
def test_unit_bandwidth_gives_every_map_the_same_sharpness(feature_map, rng):
    X = rng.normal(size=(200, 20))
    kernel = QuantumKernel(feature_map)
    kernel.set_params(bandwidth=unit_bandwidth(kernel, X))
    assert np.log(kernel(X)).mean() == pytest.approx(-1, abs=0.15)


def test_log_scaling_touches_only_skewed_columns(rng):
    X = np.column_stack([rng.lognormal(0, 2, 500), rng.normal(size=500), rng.random(500) < 0.02])
    scaler = Scaler("log").fit(X)
    scaled = scaler.transform(X)
    assert scaler.logged_.tolist() == [True, False, False]
    large = X[:, 0] > np.median(X[:, 0])
    assert np.corrcoef(scaled[large, 0], np.log(X[large, 0]))[0, 1] > 0.9999
    assert np.ptp(scaled[:, 2]) == pytest.approx(2)
