import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qiskit.circuit.library import pauli_feature_map, zz_feature_map

from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.mps import MPS
from qverdict.engine.simulator import Simulator
from qverdict.engine.statevector import Statevectors
from qverdict.errors import TooLargeError

GIB = 2**30


def lower(circuit, inputs=None):
    return ParametricCircuit(circuit, inputs).program


def zz(n_qubits, entanglement="linear", reps=2):
    return lower(zz_feature_map(n_qubits, reps=reps, entanglement=entanglement))


@pytest.mark.parametrize("n_qubits", [2, 3, 4, 9])
@pytest.mark.parametrize("states_that_fit", [12, 10_000])
def test_gram_matrix_equals_qiskit_whatever_the_blocks(
    n_qubits, states_that_fit, rng, qiskit_states
):
    circuit = zz_feature_map(n_qubits)
    program = lower(circuit)
    engine = Simulator(program, states_that_fit * Statevectors(program, GIB).bytes_per_row)
    X, Y = rng.uniform(0, 0.3, (23, n_qubits)), rng.uniform(0, 0.3, (10, n_qubits))
    left, right = qiskit_states(circuit, X), qiskit_states(circuit, Y)
    assert_allclose(engine.gram(X), abs(left @ left.conj().T) ** 2, rtol=0, atol=1e-10)
    assert_allclose(engine.gram(X, Y), abs(left @ right.conj().T) ** 2, rtol=0, atol=1e-10)


@pytest.mark.parametrize("seed", range(30))
def test_mps_equals_qiskit_on_random_circuits(seed, x, rng, random_circuit, qiskit_states):
    n_gates = 30
    while MPS(lower(circuit := random_circuit(seed, 1 + seed % 7, n_gates, x), x)).bond > 32:
        n_gates -= 1
    program = lower(circuit, x)
    X = rng.uniform(-2, 2, (11, 3))
    states = qiskit_states(circuit, X, x)
    expected = abs(states @ states.conj().T) ** 2
    engine = Simulator(program, GIB)
    assert_allclose(engine.gram_by(MPS(program), X), expected, rtol=0, atol=1e-10)
    assert_allclose(engine.gram_by(MPS(program), X[:2], X), expected[:2], rtol=0, atol=1e-10)


@pytest.mark.parametrize("n_qubits", [3, 8, 16])
@pytest.mark.parametrize(
    "make",
    [
        zz,
        lambda n: zz(n, "circular"),
        lambda n: zz(n, reps=4),
        lambda n: lower(pauli_feature_map(n, paulis=["Y", "XZ"], entanglement="linear")),
        lambda n: lower(pauli_feature_map(n, reps=1, paulis=["ZZZ"], entanglement="linear")),
    ],
)
def test_the_two_routes_agree(make, n_qubits, rng):
    program = make(n_qubits)
    engine = Simulator(program, GIB)
    X = rng.uniform(0, 2 * np.pi, n_qubits) + rng.normal(0, 0.01, (10, n_qubits))
    by_states = engine.gram_by(Statevectors(program, GIB), X)
    assert 0.001 < by_states.mean() < 0.999
    assert_allclose(engine.gram_by(MPS(program), X), by_states, rtol=0, atol=1e-10)


def test_100_qubits_equal_a_closed_form(rng):
    """With one repetition, the overlap is an Ising chain's partition function."""
    X = rng.normal(0, 0.01, (2, 100))
    field = np.diff(2 * X, axis=0)[0]
    coupling = np.diff(2 * (np.pi - X[:, :-1]) * (np.pi - X[:, 1:]), axis=0)[0]
    carried = np.array([1, np.exp(1j * field[0])]) / 2
    for h, j in zip(field[1:], coupling, strict=True):
        carried = carried @ np.exp(1j * j * (1 - np.eye(2))) * [1, np.exp(1j * h)] / 2
    expected = abs(carried.sum()) ** 2
    assert 0.01 < expected < 0.99
    assert Simulator(zz(100, reps=1), GIB).gram(X)[0, 1] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("n_qubits", "entanglement", "route"),
    [
        (4, "linear", "statevector"),
        (8, "linear", "chain"),
        (24, "circular", "mps"),
        (16, "full", "statevector"),
    ],
)
def test_the_cheaper_route_is_taken(n_qubits, entanglement, route):
    assert Simulator(zz(n_qubits, entanglement), GIB).route(1000, 500_000).name == route


@pytest.mark.parametrize(
    ("n_qubits", "entanglement", "n_rows"),
    [(13, "full", 120), (60, "linear", 600), (30, "circular", 100)],
)
def test_memory_stays_within_the_budget(n_qubits, entanglement, n_rows, rng):
    budget = 8 * 2**20
    engine = Simulator(zz(n_qubits, entanglement), budget)
    X = rng.normal(size=(n_rows, n_qubits))
    engine.gram(X[:2])
    assert len(X) * engine.routes[0].bytes_per_row > 1.5 * budget
    tracemalloc.start()
    gram = engine.gram(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - gram.nbytes <= budget


def test_a_circuit_too_wide_for_both_routes_is_refused_with_the_remedy():
    with pytest.raises(TooLargeError, match=r"30-qubit.*reach 24 qubits.*entanglement='linear'"):
        Simulator(zz(30, "full"), GIB).gram(np.zeros((2, 30)))
    assert Simulator(zz(24, "full"), GIB).route(2).name == "statevector"
    with pytest.raises(TooLargeError):
        Simulator(zz(25, "full"), GIB).route(2)


@pytest.mark.parametrize("n_qubits", [2, 3, 7, 9])
def test_statevectors_in_single_precision_keep_five_digits(n_qubits, rng):
    program, X = zz(n_qubits, "full"), rng.uniform(0, 0.1, (53, n_qubits))
    states = Statevectors(program, GIB).embed(X)
    expected, engine = abs(states @ states.conj().T) ** 2, Simulator(program, GIB, single=True)
    assert_allclose(engine.gram(X), expected, rtol=0, atol=1e-5)
    assert_allclose(engine.gram(X[:35], X), expected[:35], rtol=0, atol=1e-5)
