from contextvars import ContextVar

import numpy as np
import pytest
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2, zz_feature_map
from qiskit.quantum_info import Pauli, Statevector

from qverdict.circuits.lowering import lower
from qverdict.engine import parallel
from qverdict.engine.expectations import Expectations
from qverdict.engine.mps import MPS
from qverdict.engine.statevector import Statevectors
from qverdict.errors import TooLargeError

w = ParameterVector("w", 4)


def check(circuit, inputs, weights, qiskit_states, rng, n_rows=11, memory=2**30):
    X, theta = rng.uniform(0.1, 1, (n_rows, len(inputs))), rng.uniform(0.1, 1, len(weights))
    observables = rng.normal(size=(2, 2**circuit.num_qubits))
    engine = Expectations(lower(circuit, inputs, weights), memory, X, observables)
    cotangent = rng.normal(size=(n_rows, 2))

    values, pullback = engine.linearise(theta)
    gradient = pullback(cotangent)

    rows = np.hstack([X, np.tile(theta, (n_rows, 1))])[-11:]
    states = qiskit_states(circuit, rows, [*inputs, *weights])
    np.testing.assert_allclose(values[-11:], abs(states) ** 2 @ observables.T, atol=1e-10)
    steps = 1e-6 * np.eye(len(theta))
    differences = [engine.linearise(theta + h)[0] - engine.linearise(theta - h)[0] for h in steps]
    np.testing.assert_allclose(gradient, np.tensordot(differences, cotangent) / 2e-6, atol=2e-6)


@pytest.mark.parametrize("seed", range(8))
def test_weights_and_inputs_mixed_in_any_gate(seed, random_circuit, qiskit_states, rng, x):
    circuit = random_circuit(seed, 1 + seed % 4, 25, [*x, *w])
    check(circuit, list(x), list(w), qiskit_states, rng)


@pytest.mark.parametrize("seed", range(6))
def test_an_encoder_followed_by_shared_gates(seed, random_circuit, qiskit_states, rng, x):
    circuit = random_circuit(seed, 3, 12, list(x)).compose(random_circuit(seed + 9, 3, 20, list(w)))
    check(circuit, list(x), list(w), qiskit_states, rng, n_rows=70)


@pytest.mark.parametrize("memory", [2**30, 2**18], ids=["states kept", "states made again"])
def test_a_library_ansatz(memory, qiskit_states, rng):
    encoder, ansatz = zz_feature_map(7), efficient_su2(7, reps=1)
    inputs, weights = list(encoder.parameters), list(ansatz.parameters)
    check(encoder.compose(ansatz), inputs, weights, qiskit_states, rng, 45, memory)


@pytest.mark.parametrize("name", ["exp", "log", "tan", "arcsin", "arccos", "arctan", "abs"])
def test_every_function_of_a_weight(name, qiskit_states, rng, x):
    circuit = efficient_su2(1, reps=0)
    circuit = circuit.assign_parameters([x[0] / w[1] + w[2] ** w[3], 0.3])
    circuit.rx(getattr(w[0] * x[1], name)(), 0)
    check(circuit, list(x), list(w), qiskit_states, rng)


def test_the_gradient_does_not_depend_on_the_number_of_threads(rng, monkeypatch):
    encoder, ansatz = zz_feature_map(8), efficient_su2(8)
    program = lower(encoder.compose(ansatz), encoder.parameters, ansatz.parameters)
    X, theta = rng.random((300, 8)), rng.random(ansatz.num_parameters)
    gradients = []
    for threads in (1, 3):
        monkeypatch.setattr(parallel, "THREADS", ContextVar("threads", default=threads))
        values, pullback = Expectations(program, 2**30, X, np.eye(1, 256)).linearise(theta)
        gradients.append(pullback(values))
    np.testing.assert_array_equal(*gradients)


def test_a_circuit_too_wide_to_train_is_refused():
    circuit = efficient_su2(30, reps=1)
    with pytest.raises(TooLargeError, match="max_qubits"):
        Expectations(lower(circuit, [], circuit.parameters), 2**30, np.empty((5, 0)), np.empty(0))


@pytest.mark.parametrize("seed", range(6))
def test_bloch_vectors_by_both_routes(seed, random_circuit, qiskit_states, rng, x):
    circuit, X = random_circuit(seed, 4, 7, list(x)), rng.random((5, 3))
    expected = [
        [
            [Statevector(state).expectation_value(Pauli(p), [q]).real for p in "XYZ"]
            for q in range(4)
        ]
        for state in qiskit_states(circuit, X, x)
    ]
    program = lower(circuit, list(x))
    for route in (Statevectors(program, 2**30), MPS(program)):
        np.testing.assert_allclose(route.bloch_vectors(X), expected, atol=1e-10)
