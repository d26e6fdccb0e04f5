"""Circuits that start from given states, and the measurements that classical models get."""

import numpy as np
import pytest
from qiskit.circuit.library import efficient_su2, real_amplitudes, zz_feature_map
from qiskit.quantum_info import Pauli, Statevector, random_statevector

from qverdict import (
    PauliExpectations,
    QuantumSVC,
    ShadowFeatures,
    VariationalClassifier,
    on_states,
)
from qverdict.backends import Exact, Shots, metered
from qverdict.circuits.ansatzes import trainable_circuit
from qverdict.circuits.states import state_circuit, with_preparation
from qverdict.circuits.untied import untie
from qverdict.engine.observables import Observables
from qverdict.engine.shadows import measure
from qverdict.engine.statevector import Statevectors
from qverdict.errors import InputError, TooLargeError


def random_states(n_qubits, count=6):
    return np.array([random_statevector(2**n_qubits, seed).data for seed in range(count)])


def expectations(states, labels):
    return np.real([[Statevector(s).expectation_value(Pauli(p)) for p in labels] for s in states])


@pytest.mark.parametrize("n", [1, 2, 4, 9])
def test_the_kernel_of_states_is_their_fidelity(n):
    states = random_states(n)
    svm = on_states(QuantumSVC(C=1.0), n).fit(states, [0, 1] * 3)
    found = svm[-1].kernel_(svm[-1].scaler_.transform(svm[0].transform(states)))
    np.testing.assert_allclose(found, abs(states.conj() @ states.T) ** 2, atol=1e-8)


@pytest.mark.parametrize("n", [1, 2, 4])
def test_the_gates_for_a_device_prepare_the_same_states(n):
    states = np.vstack([random_states(n), -1j * np.eye(2**n)])
    untied = untie(state_circuit(n))
    angles = untied.bind(untied.angles.evaluate(states.view(float)))
    by_qiskit = [Statevector(untied.circuit.circuit.assign_parameters(a)).data for a in angles]
    by_engine = Statevectors(with_preparation(state_circuit(n)), 2**28).embed(states.view(float))
    for found in (by_qiskit, by_engine):
        np.testing.assert_allclose(abs(np.sum(states.conj() * found, axis=1)), 1, atol=1e-12)


@pytest.mark.parametrize(("n", "width"), [(2, 2), (3, 4), (7, 7)])
@pytest.mark.parametrize(("backend", "error"), [(Exact(), 1e-7), (Shots(10**8), 3e-3)])
def test_an_ansatz_on_states_has_qiskits_values_and_gradient(n, width, backend, error, rng):
    states, ansatz = random_states(n, 3), efficient_su2(width, reps=1)
    ansatz.x(0)
    ansatz.cx(0, 1, ctrl_state=0)
    ansatz.cx(1, 0)
    circuit = trainable_circuit(state_circuit(n), ansatz, 0, "auto").circuit
    labels = ["I" * (width - 1 - q) + "Z" + "I" * q for q in range(width)]
    padded = np.pad(states, [(0, 0), (0, 2**width - 2**n)])

    def by_qiskit(weights):
        bound = ansatz.assign_parameters(weights)
        return expectations([Statevector(state).evolve(bound) for state in padded], labels)

    weights, step = rng.normal(size=(2, ansatz.num_parameters))
    observables = Observables.each("Z", range(width))
    readout = backend.prepare(circuit, 0).readout(states.view(float), observables)
    values, pullback = readout.linearise(weights)
    slope = (by_qiskit(weights + 1e-5 * step) - by_qiskit(weights - 1e-5 * step)).sum() / 2e-5
    assert circuit.program.loaded_qubits == n
    np.testing.assert_allclose(values, by_qiskit(weights), atol=error)
    assert pullback(np.ones(values.shape)) @ step == pytest.approx(slope, abs=5 * error)


def test_the_cost_counts_the_gates_that_prepare_a_state():
    with metered() as meter:
        Exact().prepare(state_circuit(2)).bloch_vectors(random_states(2).view(float))
    assert meter.total.two_qubit_gates == untie(state_circuit(2)).circuit.circuit.count_ops()["cx"]


@pytest.mark.parametrize(
    "model",
    [
        QuantumSVC("iqp"),
        QuantumSVC(zz_feature_map(2)),
        VariationalClassifier(ansatz=zz_feature_map(2)),
        VariationalClassifier(ansatz=zz_feature_map(2).compose(real_amplitudes(2))),
        VariationalClassifier(ansatz="reuploading"),
        VariationalClassifier(input_layer="tanh"),
    ],
)
def test_a_model_that_would_read_amplitudes_as_angles_is_refused(model):
    with pytest.raises(InputError, match="starts from those states"):
        on_states(model, 2)


def test_measurements_follow_the_born_rule_jointly(rng):
    state = Statevector(random_states(3)[0])
    bits = measure(state.data, np.tile([0, 1, 2], (40_000, 1)), rng)
    hadamard = np.array([[1, 1], [1, -1]]) / 2**0.5
    turned = state.evolve(hadamard, [0]).evolve(hadamard @ np.diag([1, -1j]), [1])
    shares = np.bincount(bits @ [1, 2, 4]) / len(bits)
    np.testing.assert_allclose(shares, turned.probabilities(), atol=0.01)


def test_estimates_converge_to_qiskits_expectations_as_sampling_theory_says():
    states = random_states(4, 4)
    exact = PauliExpectations(None, 4).fit(states)
    labels = exact.get_feature_names_out()
    truth = expectations(states, labels)
    assert len(set(labels)) == 4**4 - 1
    np.testing.assert_allclose(exact.transform(states), truth, atol=1e-8)
    matched = np.array([3.0 ** (label.count("I") - 4) for label in labels])
    for copies in (2_000, 50_000):
        errors = PauliExpectations(copies, 4).fit_transform(states) - truth
        assert np.mean(errors**2 * copies * matched / (1 - truth**2)) == pytest.approx(1, abs=0.15)


def test_a_states_measurements_depend_on_it_and_the_seed_alone():
    states = random_states(3)
    found = PauliExpectations(50).fit_transform(states)
    assert (PauliExpectations(50).fit_transform(np.exp(2j) * states[::-2]) == found[::-2]).all()
    assert (ShadowFeatures(50, decay=1).fit_transform(states)[:, :36] == found).all()
    assert (PauliExpectations(50, measurement_seed=1).fit_transform(states) != found).any()


def test_shadow_features_give_the_inner_sum_of_the_published_kernel():
    """With unlimited copies, the paper's sum over pairs of snapshots is one over all outcomes."""
    n, gamma, states = 2, 1.0, random_states(2, 3)
    kets = np.array([Statevector.from_label(label).data for label in "+-rl01"])
    chances = abs(states @ np.kron(kets, kets).conj().T) ** 2 / 3**n
    one_qubit = np.exp(gamma / n * (9 * abs(kets.conj() @ kets.T) ** 2 - 4))
    inner = chances @ np.kron(one_qubit, one_qubit) @ chances.T
    c = 4.5 * gamma / n
    constant, weight = (2 + np.cosh(c)) / 3, np.sinh(c) / 9
    features = ShadowFeatures(None, decay=(weight / constant) ** 0.5).fit_transform(states)
    expected = np.exp(gamma / 2) * constant**n * (1 + weight / constant * features @ features.T)
    np.testing.assert_allclose(inner, expected, rtol=1e-8)


def test_measurements_check_their_input():
    with pytest.raises(InputError, match="states of 2 qubits; these have 3"):
        PauliExpectations().fit(random_states(2)).transform(random_states(3))
    with pytest.raises(TooLargeError, match="Pauli strings"):
        PauliExpectations(locality=9).fit(random_states(9))
