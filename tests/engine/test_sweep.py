import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import n_local, real_amplitudes, zz_feature_map
from qiskit.quantum_info import Pauli, Statevector

from qverdict.circuits.lowering import lower
from qverdict.engine.derivatives import AngleMap
from qverdict.engine.expectations import Expectations
from qverdict.engine.mps import MPS
from qverdict.engine.observables import Observables
from qverdict.engine.sweep import sweep_of

w = ParameterVector("w", 4)
TERMS = ((0, 1.0, "Z", (0,)), (1, 0.5, "XY", (2, 0)), (1, -2.0, "Y", (1,)), (2, 0.3, "", ()))


def by_sweep(program, observables, X, weights):
    angles = AngleMap(program.angles, X, len(weights), by_inputs=True)
    return angles.linearised(weights, sweep_of(program, observables).linearise)


def by_statevectors(program, observables, X, weights):
    table = observables.table(program.n_qubits)
    return Expectations(program, 2**30, X, table, by_inputs=True).linearise(weights)


def check_gradient(route, program, observables, rng, n_rows=19):
    point = rng.uniform(0.1, 1, program.n_weights + n_rows * program.n_inputs)

    def at(point):
        weights, X = np.split(point, [program.n_weights])
        return route(program, observables, X.reshape(n_rows, -1), weights)

    cotangent, steps = rng.normal(size=(n_rows, len(observables))), rng.normal(size=(3, len(point)))
    expected = [
        np.vdot(at(point + h)[0] - at(point - h)[0], cotangent) / 2e-6 for h in 1e-6 * steps
    ]
    np.testing.assert_allclose(steps @ at(point)[1](cotangent), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_any_gates_and_observables_equal_qiskit(seed, random_circuit, qiskit_states, rng, x):
    circuit = random_circuit(seed, 3 + seed % 2, 20, [*x, *w])
    program, observables = lower(circuit, list(x), list(w)), Observables(3, TERMS)
    X, theta, expected = rng.random((5, 3)), rng.random(4), np.zeros((5, 3))
    states = qiskit_states(circuit, np.hstack([X, np.tile(theta, (5, 1))]), [*x, *w])
    for output, factor, letters, qubits in TERMS:
        pauli = Pauli(letters[::-1] or "I")
        values = [Statevector(s).expectation_value(pauli, [*qubits] or [0]).real for s in states]
        expected[:, output] += factor * np.array(values)
    np.testing.assert_allclose(by_sweep(program, observables, X, theta)[0], expected, atol=1e-10)
    check_gradient(by_sweep, program, observables, rng)


@pytest.mark.parametrize("route", [by_sweep, by_statevectors])
@pytest.mark.parametrize("form", ["scaled inputs", "functions of inputs", "not affine"])
def test_gradients_by_weights_and_inputs(route, form, rng, x):
    a, b, c = x if form == "scaled inputs" else (x[0].sin(), x[0] * x[1], 1 / (x[2] + 1))
    last = w[3] * w[2] if form == "not affine" else w[3]
    angles = [w[0] * a + w[1], (b - w[2]) / 3, -(2 * w[0] + 1) * c, last]
    circuit = n_local(2, "ry", "cz", reps=1).assign_parameters(angles)
    check_gradient(route, lower(circuit, list(x), list(w)), Observables.each("Z", [0, 1]), rng)


def test_a_second_call_leaves_the_first_ones_gradient_alone(rng, x):
    circuit = zz_feature_map(3).compose(real_amplitudes(3))
    inputs, weights = circuit.parameters[:3], circuit.parameters[3:]
    engine = Expectations(lower(circuit, inputs, weights), 2**30, rng.random((9, 3)), np.eye(2, 8))
    theta = rng.random(len(weights))
    values, pullback = engine.linearise(theta)
    before = pullback(values)
    theta += 1
    engine.linearise(theta)
    np.testing.assert_array_equal(pullback(values), before)


@pytest.mark.parametrize("pairs", ["linear", "reverse_linear", "pairwise"])
@pytest.mark.parametrize("gate", ["cx", "cz"])
def test_64_qubits_equal_the_tensors_of_the_mps(gate, pairs, rng):
    circuit = n_local(64, ["ry", "rz"], gate, pairs, reps=2)
    program, X = lower(circuit, circuit.parameters), rng.normal(size=(3, circuit.num_parameters))
    sweep = sweep_of(program, Observables.each("XYZ", range(64)))
    assert sweep.order.window <= 5
    found = sweep.values(program.angles.evaluate(X)).reshape(3, 64, 3)
    np.testing.assert_allclose(found, MPS(program).bloch_vectors(X), atol=1e-10)


@pytest.mark.parametrize("size", [1, 1e3, 1e6, 1e14])
def test_angles_of_any_size(size, rng, x):
    circuit, X = QuantumCircuit(1), size * rng.uniform(-1, 1, (500, 1))
    circuit.ry(x[0], 0)
    program = lower(circuit, x[:1])
    found = sweep_of(program, Observables.each("ZX", [0])).values(program.angles.evaluate(X))
    np.testing.assert_allclose(found, np.hstack([np.cos(X), np.sin(X)]), atol=3e-15, rtol=0)
