"""The field's encodings and models."""

import numpy as np
import pennylane as qml
import pytest
from qiskit.quantum_info import Pauli, Statevector
from scipy.linalg import expm
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris, make_moons
from sklearn.model_selection import train_test_split

import qverdict as q
from qverdict.backends import Exact, Noisy, Shots
from qverdict.engine.mps import MPS
from qverdict.errors import BarrenPlateauWarning
from qverdict.models.registry import CLASSIFIERS
from qverdict.models.unentangled import unentangled
from qverdict.models.variational.network import Network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
NAMES = "iqp-qsvm amplitude-qsvm reuploading dressed circuit-centric qcnn kitchen-sinks"
FIELD = {c.name: c.estimator for c in CLASSIFIERS if c.name in NAMES.split()}
X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize("n", [1, 2, 5, 8])
@pytest.mark.parametrize("name", ["iqp", "amplitude"])
def test_kernels_equal_pennylanes(name, n, rng):
    @qml.qnode(qml.device("default.qubit"))
    def state(row):
        if name == "iqp":
            qml.IQPEmbedding(row, range(n), n_repeats=2)
        else:
            qml.AmplitudeEmbedding(row, range(3), pad_with=0, normalize=True)
        return qml.state()

    rows = rng.normal(size=(4, n)) * (rng.random((4, n)) > 0.3) + np.eye(1, n)
    states = np.array([state(row) for row in rows])
    np.testing.assert_allclose(
        q.QuantumKernel(name)(rows), abs(states.conj() @ states.T) ** 2, atol=1e-10
    )


def test_amplitudes_are_the_row_with_its_signs(rng):
    row, kernel = rng.normal(size=(1, 6)), q.QuantumKernel("padded_amplitude", reps=1)
    circuit, expected = kernel.circuit(6), np.append(row, [1, 0]) / np.sqrt(1 + np.sum(row**2))
    np.testing.assert_allclose(
        Statevector(circuit.circuit.assign_parameters(row[0])), expected, atol=1e-10
    )
    found = q.ProjectedKernel(circuit).bloch_vectors(row)[0]
    wanted = [
        [Statevector(expected).expectation_value(Pauli(p), [k]).real for p in "XYZ"]
        for k in range(3)
    ]
    np.testing.assert_allclose(found, wanted, atol=1e-10)


def test_the_heisenberg_map_evolves_neighbours(rng):
    row, kernel = rng.normal(size=9), q.ProjectedKernel("heisenberg", reps=2)
    state = Statevector(kernel.circuit(9).circuit.assign_parameters(0 * row))
    exchange = sum(Pauli(letter * 2).to_matrix() for letter in "XYZ")
    for k in [*range(9)] * 2:
        state = state.evolve(expm(-1j * row[k] / 2 * exchange), [k, k + 1])
    expected = [[state.expectation_value(Pauli(p), [k]).real for p in "XYZ"] for k in range(10)]
    np.testing.assert_allclose(kernel.bloch_vectors([row])[0], expected, atol=1e-10)


@pytest.mark.parametrize("name", FIELD)
def test_each_is_multiclass_saved_and_has_a_control(name, tmp_path):
    model, control = (
        clone(FIELD[name]).fit(X, y),
        unentangled(q.Contender(name, FIELD[name])).estimator.fit(X, y),
    )
    assert min(model.score(X, y), control.score(X, y)) > 0.85
    q.save(model, tmp_path / "m.qv")
    np.testing.assert_allclose(
        q.load(tmp_path / "m.qv").decision_function(X), model.decision_function(X)
    )
    bonds = [
        MPS(q.ParametricCircuit(m.describe().circuits[0]).program).bond for m in (model, control)
    ]
    assert bonds[0] > bonds[1] == 1


@pytest.mark.parametrize("backend", [Shots(2_000), Noisy("marrakesh")], ids=lambda b: b.name)
@pytest.mark.parametrize("name", FIELD)
def test_each_runs_on_shots_and_noise(name, backend):
    rows, labels = X[::5, 1:], y[::5]
    model = clone(FIELD[name]).fit(rows, labels)
    exact = model.predict(rows)
    if "warm_start" in model.get_params():
        model.set_params(warm_start=True, max_iter=2, learning_rate=1e-3)
    assert np.mean(model.set_params(backend=backend).fit(rows, labels).predict(rows) == exact) > 0.8
    assert model.backend_ == backend.name


@pytest.mark.parametrize("backend", [Exact(), Noisy("marrakesh")], ids=lambda b: b.name)
@pytest.mark.parametrize("kind", [q.VariationalClassifier, q.VariationalRegressor])
def test_the_gradient_passes_through_the_input_layer(kind, backend, rng):
    model = kind(input_layer="tanh", max_qubits=2, observables=["XZ", "YY", "ZI"], max_iter=1)
    model.fit(X, y)
    network = Network(model.circuit_, model.readout_, backend, None, model.input_layer_)
    loss = network.objective(X[::20] / 5, y[::20], rng.random(8), rng.random(len(model.weights_)))
    point, step = rng.normal(size=(2, len(model.weights_)))
    expected = (loss(point + 1e-6 * step)[0] - loss(point - 1e-6 * step)[0]) / 2e-6
    assert loss(point)[1]() @ step == pytest.approx(expected, abs=1e-5)


def test_64_features_get_64_qubits():
    train, test, labels, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    model = q.VariationalClassifier().fit(train, labels)
    assert (model.n_qubits_, model.explained_variance_) == (64, 1)
    assert model.score(test, truth) > 0.93
    assert model.set_params(backend="shots:1024").score(test, truth) > 0.92


def test_gradient_variance_and_a_barren_plateau(rng):
    # d<Z>/dw = -sin(x + w), whose mean square is 1/2.
    rows, labels = rng.normal(size=(40, 12)), np.arange(40) % 2
    shallow = q.VariationalClassifier(ansatz="real_amplitudes", depth=0, max_qubits=12, max_iter=1)
    assert shallow.fit(rows, labels).gradient_variance_ == pytest.approx(0.5, abs=0.15)
    deep = clone(shallow).set_params(ansatz="strongly_entangling", depth=6, readout="first")
    with pytest.warns(BarrenPlateauWarning):
        deep.fit(rows, labels)
    assert 2**-15 < deep.gradient_variance_ < 2**-11


def test_a_wide_projected_kernel_never_needs_an_overlap(rng):
    rows = rng.normal(size=(60, 40))
    model = q.QuantumSVC("heisenberg", kernel="projected").fit(rows, rows[:, 0] > 0)
    assert model.n_qubits_ == 41
    assert q.diagnose(rows, rows[:, 0] > 0, model).n_rows == 60


@pytest.mark.parametrize("seed", range(6))
def test_the_variational_classifier_does_not_stop_at_a_straight_boundary(seed):
    """A line gets 0.88 of the moons, and 0.75 of a disc."""
    moons, sides = make_moons(300, noise=0.15, random_state=seed)
    points = np.mgrid[:20, :20].reshape(2, -1).T
    inside = np.linalg.norm(points - 9.5, axis=1) < 5.7
    model = q.VariationalClassifier(random_state=seed)
    assert model.fit(moons, sides).score(moons, sides) > 0.95
    assert model.fit(points, inside).score(points, inside) > 0.95
