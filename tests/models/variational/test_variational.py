import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit.quantum_info import Statevector
from scipy.optimize import approx_fprime
from sklearn.datasets import load_iris, make_moons
from sklearn.exceptions import ConvergenceWarning

from qverdict import ParametricCircuit, VariationalClassifier
from qverdict.backends import Exact
from qverdict.errors import InputError, TooLargeError
from qverdict.models.variational.network import Network

X, y = make_moons(80, noise=0.1, random_state=0)
unconverged = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@unconverged
@pytest.mark.parametrize("readout", ["linear", "parity"])
@pytest.mark.parametrize("ansatz", ["real_amplitudes", "ry_rz", "reuploading"])
def test_the_gradient_of_the_loss_equals_finite_differences(ansatz, readout, rng):
    rows, labels = load_iris(return_X_y=True)
    model = VariationalClassifier("zz", ansatz, readout=readout, max_iter=1).fit(rows, labels)
    network = Network(model.circuit_, model.readout_, Exact())
    loss = network.objective(rows[::9], labels[::9], rng.random(17))
    point = rng.normal(size=len(model.weights_))
    expected = approx_fprime(point, lambda w: loss(w)[0], 1e-7)
    np.testing.assert_allclose(loss(point)[1](), expected, atol=1e-4)


@unconverged
def test_parity_probabilities_are_those_of_qiskits_state():
    ansatz = efficient_su2(2, reps=1)
    model = VariationalClassifier("zz", ansatz, readout="parity", scaling=None, bandwidth=1.0)
    model.set_params(optimizer="spsa", max_iter=5).fit(X, y)
    circuit = (
        zz_feature_map(2).assign_parameters(X[3]).compose(ansatz.assign_parameters(model.weights_))
    )
    odd = Statevector(circuit).probabilities()[[1, 2]].sum()
    assert model.predict_proba(X[[3]])[0, 1] == pytest.approx(odd)


@pytest.mark.parametrize("optimizer", ["lbfgs", "adam", "sgd", "spsa", "cobyla"])
def test_five_iterations_give_five_calls_and_a_warning(optimizer):
    calls = []
    model = VariationalClassifier(
        optimizer=optimizer, max_iter=5, callback=lambda *a: calls.append(a)
    )
    with pytest.warns(ConvergenceWarning):
        model.fit(X, y)
    assert [call[0] for call in calls] == [1, 2, 3, 4, 5]
    assert [call[1] for call in calls] == model.loss_history_


def test_a_callback_can_stop_training():
    assert VariationalClassifier(callback=lambda k, *_: k == 3).fit(X, y).n_iter_ == 3


@unconverged
def test_a_warm_start_goes_on_and_a_seed_repeats():
    model = VariationalClassifier(max_iter=5, warm_start=True).fit(X, y)
    first = model.loss_history_
    assert model.fit(X, y).loss_history_[0] < first[-1]
    assert VariationalClassifier(max_iter=5).fit(X, y).loss_history_ == first
    assert VariationalClassifier(max_iter=5, random_state=1).fit(X, y).loss_history_ != first


def test_early_stopping_ends_on_the_held_out_loss(rng):
    noise, labels = rng.normal(size=(100, 4)), rng.integers(2, size=100)
    model = VariationalClassifier(ansatz="reuploading", early_stopping=True).fit(noise, labels)
    assert model.n_iter_ - np.argmin(model.validation_history_) <= 11
    assert model.loss_history_[-1] < model.loss_history_[0] - 0.05


def test_reuploading_learns_a_curved_boundary():
    assert VariationalClassifier(ansatz="reuploading").fit(X, y).score(X, y) > 0.97


def test_a_circuit_with_its_own_inputs_and_weights():
    inputs, weights = ParameterVector("x", 2), ParameterVector("a", 4)
    circuit = QuantumCircuit(2)
    for k in range(2):
        circuit.ry(weights[k] * inputs[k] + weights[k + 2], k)
    model = VariationalClassifier(ansatz=ParametricCircuit(circuit, inputs, weights)).fit(X, y)
    assert model.score(X, y) > 0.85
    with pytest.raises(InputError, match="2 inputs"):
        model.fit(X[:, :1], y)


def test_too_many_qubits_are_refused_at_once(rng):
    with pytest.raises(TooLargeError):
        VariationalClassifier(entanglement="full", max_qubits=40).fit(
            rng.normal(size=(50, 40)), np.arange(50) % 2
        )
