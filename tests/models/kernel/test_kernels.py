import numpy as np
import pytest
from numpy.testing import assert_allclose
from qiskit.circuit import library as lib
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from qverdict import QuantumKernel, QuantumSVC, QuantumSVR
from qverdict.backends.cost import metered
from qverdict.circuits.feature_maps import ENTANGLEMENTS
from qverdict.errors import InputError, TooLargeError


@pytest.mark.parametrize(
    ("settings", "circuit"),
    [
        *(({"entanglement": e}, lib.zz_feature_map(4, entanglement=e)) for e in ENTANGLEMENTS[:-1]),
        ({"entanglement": "none"}, lib.z_feature_map(4)),
        ({"feature_map": "z", "reps": 3}, lib.z_feature_map(4, reps=3)),
        (
            {"feature_map": "pauli", "paulis": ["X", "YZ"]},
            lib.pauli_feature_map(4, entanglement="linear", paulis=["X", "YZ"]),
        ),
        ({"feature_map": lib.efficient_su2(1, reps=1)}, lib.efficient_su2(1, reps=1)),
    ],
)
def test_gram_matrix_is_that_of_qiskits_circuit(settings, circuit, rng, qiskit_states):
    X, Y = rng.normal(size=(5, 4)), rng.normal(size=(3, 4))
    kernel = QuantumKernel(bandwidth=0.4, **settings)
    left, right = qiskit_states(circuit, 0.4 * X), qiskit_states(circuit, 0.4 * Y)
    assert_allclose(kernel(X), abs(left @ left.conj().T) ** 2, rtol=0, atol=1e-10)
    assert_allclose(kernel(X, Y), abs(left @ right.conj().T) ** 2, rtol=0, atol=1e-10)


@pytest.mark.parametrize("n_features", [1, 3, 60])
def test_angle_map_has_its_closed_form(n_features, rng):
    X, bandwidth = rng.normal(size=(6, n_features)), rng.uniform(0.1, 0.3, n_features)
    expected = np.prod(np.cos(bandwidth * (X[:, None] - X) / 2) ** 2, axis=2)
    assert_allclose(QuantumKernel("angle", reps=1, bandwidth=bandwidth)(X), expected, atol=1e-12)


@pytest.mark.parametrize("feature_map", ["zz", "z", "pauli", "angle"])
@pytest.mark.parametrize("n_features", [1, 2, 5, 20])
def test_gram_matrix_is_a_kernel(feature_map, n_features, rng):
    gram = QuantumKernel(feature_map, bandwidth=0.1)(rng.normal(size=(30, n_features)))
    assert_allclose(gram, gram.T, rtol=0, atol=1e-14)
    assert (gram.diagonal() == 1).all()
    assert np.linalg.eigvalsh(gram).min() > -1e-10


def test_a_grid_search_over_kernels_scores_each_as_itself():
    X, y = make_moons(90, noise=0.2, random_state=0)
    maps = ["zz", "z", "angle"]
    alone = [cross_val_score(SVC(kernel=QuantumKernel(name)), X, y).mean() for name in maps]
    assert len(set(alone)) == 3
    as_argument = GridSearchCV(SVC(kernel=QuantumKernel()), {"kernel__feature_map": maps})
    as_step = GridSearchCV(
        make_pipeline(QuantumKernel(), SVC(kernel="precomputed")),
        {"quantumkernel__feature_map": maps},
    )
    for search in (as_argument, as_step):
        assert_allclose(search.fit(X, y).cv_results_["mean_test_score"], alone)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"feature_map": "zzz"}, "feature_map cannot be 'zzz'"),
        ({"entanglement": "ring"}, "entanglement cannot be 'ring'"),
        ({"reps": 0}, "reps"),
        ({"bandwidth": -1}, "bandwidth"),
        ({"bandwidth": [1, 2, 3]}, "bandwidth"),
        ({"paulis": ["X"]}, "feature_map='pauli' or 'pauli_product'"),
        ({"feature_map": "pauli", "paulis": ["Q"]}, "paulis"),
        ({"backend": "quick"}, "'quick'"),
        ({"feature_map": lib.zz_feature_map(3)}, "3 inputs, but the data has 2"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        QuantumKernel(**settings)(np.eye(2))


def test_a_missing_value_is_named():
    with pytest.raises(ValueError, match="Y contains NaN"):
        QuantumKernel()(np.eye(2), [[0, np.nan]])


@pytest.mark.parametrize(
    ("shape", "entanglement"),
    [((100_000, 2), "linear"), ((2, 5_000), "linear"), ((2, 30), "full"), ((2, 500), "full")],
)
def test_too_large_a_job_is_refused(shape, entanglement):
    with pytest.raises(TooLargeError):
        QuantumKernel(entanglement=entanglement)(np.zeros(shape))


@pytest.mark.parametrize("n_landmarks", ["auto", 20])
def test_a_projected_kernel_measures_each_row_once(n_landmarks, rng):
    X = rng.normal(size=(60, 3))
    settings = {"bandwidth": 0.5, "gamma": 1.0, "C": 1.0, "n_landmarks": n_landmarks}
    model = QuantumSVC(kernel="projected", backend="shots:99", **settings).fit(X, X[:, 0] > 0)
    assert model.cost_.circuits == 3 * 60
    with metered() as meter:
        model.predict(X[:2])
    assert meter.total.circuits == 3 * 2


@pytest.mark.parametrize("backends", [("shots:1024", "exact"), ("exact", "shots:1024")])
def test_a_projected_model_keeps_its_score_on_another_back_end(backends, rng):
    X = rng.normal(size=(300, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=300)
    settings = {"kernel": "projected", "bandwidth": 0.3, "gamma": 0.5, "C": 100.0}
    model = QuantumSVR("angle", backend=backends[0], **settings).fit(X[::2], y[::2])
    own = model.score(X[1::2], y[1::2])
    assert model.set_params(backend=backends[1]).score(X[1::2], y[1::2]) > own - 0.1 > 0.5
