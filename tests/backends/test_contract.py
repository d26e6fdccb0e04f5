"""What every back end owes to the models, against Qiskit's statevectors."""

import pickle

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.primitives import StatevectorSampler
from qiskit.quantum_info import Pauli, Statevector
from qiskit_aer.noise import NoiseModel
from sklearn.base import clone

from qverdict import QuantumKernel
from qverdict.backends import IBM, Exact, Noisy, Shots, metered, resolve
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.observables import Observables
from qverdict.errors import InputError

SHOTS = 4000
# Each with five times the largest standard error of one probability, or its noise.
BACKENDS = {
    "exact": (Exact, 1e-10),
    "shots": (lambda: Shots(SHOTS), 0.04),
    "no noise": (lambda: Noisy(NoiseModel()), 1e-10),
    "marrakesh": (lambda: Noisy("marrakesh", SHOTS, mitigation="readout"), 0.06),
    "sampler": (
        lambda: IBM(
            sampler=StatevectorSampler(seed=np.random.default_rng(0)), shots=SHOTS, budget=10**9
        ),
        0.04,
    ),
}


@pytest.fixture(params=BACKENDS)
def case(request):
    make, tolerance = BACKENDS[request.param]
    return make(), tolerance


def encoder(x):
    circuit = QuantumCircuit(3)
    circuit.h(0)
    circuit.ry(x[0] * x[1], 1)
    circuit.rzz(2 * x[2], 0, 1)
    circuit.u(x[1], 0.4, x[0], 2)
    circuit.cx(1, 2)
    return circuit


def test_overlaps(case, qiskit_states, rng, x):
    (backend, tolerance), X, Y = case, rng.uniform(0, 2, (4, 3)), rng.uniform(0, 2, (2, 3))
    left, right = (qiskit_states(encoder(x), rows) for rows in (X, Y))
    run = backend.prepare(ParametricCircuit(encoder(x)), 0)
    with metered() as meter:
        square, cross = run.overlaps(X), run.overlaps(X, Y)
    np.testing.assert_allclose(square, abs(left.conj() @ left.T) ** 2, atol=tolerance)
    np.testing.assert_allclose(cross, abs(left.conj() @ right.T) ** 2, atol=tolerance)
    np.testing.assert_array_equal(square, square.T)
    assert np.linalg.eigvalsh(square).min() > -1e-10
    assert (meter.total.circuits, meter.total.shots) == (18, 18 * (backend.shots or 0))


def test_probabilities_and_bloch_vectors(case, qiskit_states, rng, x):
    (backend, tolerance), X = case, rng.uniform(0, 2, (3, 3))
    states = qiskit_states(encoder(x), X)
    run = backend.prepare(ParametricCircuit(encoder(x)), 0)
    np.testing.assert_allclose(run.probabilities(X), abs(states) ** 2, atol=tolerance)
    expected = [
        [[Statevector(s).expectation_value(Pauli(p), [q]).real for p in "XYZ"] for q in range(3)]
        for s in states
    ]
    np.testing.assert_allclose(run.bloch_vectors(X), expected, atol=2 * tolerance)


def test_the_gradient_of_a_weight_that_enters_several_gates(case, qiskit_states, rng, x):
    (backend, tolerance), w = case, ParameterVector("a", 2)
    circuit = encoder(x)
    circuit.ry(w[0], [0, 1])
    circuit.crx(w[0] * x[0] + w[1].sin(), 1, 2)
    X, weights, observables = (
        rng.uniform(0, 1, (2, 3)),
        np.array([0.7, -0.4]),
        Observables.each("Z", range(3)),
    )
    cotangent = np.full((2, 3), 0.5)

    def values_at(weights):
        states = qiskit_states(circuit, np.hstack([X, [weights] * 2]), [*x, *w])
        return abs(states) ** 2 @ observables.table(3).T

    readout = backend.prepare(ParametricCircuit(circuit, weights=w), 0).readout(X, observables)
    values, pullback = readout.linearise(weights)
    steps = 1e-6 * np.eye(2)
    slopes = [((values_at(weights + h) - values_at(weights - h)) * cotangent).sum() for h in steps]
    np.testing.assert_allclose(values, values_at(weights), atol=2 * tolerance)
    np.testing.assert_allclose(
        pullback(cotangent), np.divide(slopes, 2e-6), atol=1e-7 + 3 * tolerance
    )


def test_a_back_end_clones_and_travels(case, rng):
    (backend, tolerance), X = case, rng.random((3, 2))
    kernel = pickle.loads(pickle.dumps(clone(QuantumKernel(backend=backend, random_state=0))))
    assert kernel.backend.name == backend.name
    np.testing.assert_allclose(kernel(X), QuantumKernel()(X), atol=tolerance)


@pytest.mark.parametrize(
    "spec",
    ["exact", "shots:64", "noisy:melbourne", "noisy:yorktown:10+readout", "ibm:ibm_fez:1024"],
)
def test_a_name_gives_back_its_back_end(spec):
    assert resolve(spec.upper()).name == spec


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("shots:many", "shots:1024"),
        ("shots:0", "at least 1"),
        ("noisy:melborne", "Did you mean 'melbourne'"),
        ("noisy:melbourne+magic", "no mitigation 'magic'"),
    ],
)
def test_a_wrong_name_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        resolve(spec)
