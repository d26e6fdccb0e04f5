"""Wide states take several passes. Small tiles make that happen on few qubits."""

from contextvars import ContextVar

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import UnitaryGate, efficient_su2
from qiskit.quantum_info import random_unitary

from qverdict.circuits.lowering import lower
from qverdict.engine import parallel, passes, schedule
from qverdict.engine.expectations import Expectations
from qverdict.engine.observables import Observables
from qverdict.engine.simulator import Simulator
from qverdict.engine.statevector import Statevectors

GIB = 2**30
w = ParameterVector("w", 4)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(schedule, "TILE_BITS", 4)
    monkeypatch.setattr(schedule, "LARGEST_TILE_BITS", 5)
    monkeypatch.setattr(passes, "_WINDOW", 100)
    yield
    schedule.schedule.cache_clear()
    schedule.undoing.cache_clear()


@pytest.fixture
def threads(monkeypatch):
    def use(count):
        monkeypatch.setattr(parallel, "THREADS", ContextVar("threads", default=count))
        monkeypatch.setattr(parallel, "_WORK_PER_THREAD", 1)

    return use


@pytest.mark.parametrize("seed", range(12))
def test_states_equal_qiskit_in_both_precisions(
    seed, small_tiles, threads, x, rng, random_circuit, qiskit_states
):
    threads(1 + seed % 3)
    circuit, X = random_circuit(seed, 9 + seed % 2, 120, x), rng.uniform(-3, 3, (4, 3))
    program, expected = lower(circuit, list(x)), qiskit_states(circuit, X, x)
    assert len(schedule.schedule(program, 8, True, False).walks) > 1
    assert_allclose(Statevectors(program, GIB).embed(X), expected, rtol=0, atol=1e-12)
    assert_allclose(Statevectors(program, GIB, True).embed(X), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("by_inputs", [False, True])
def test_gradients_equal_finite_differences_of_qiskit(
    seed, by_inputs, small_tiles, threads, x, rng, random_circuit, qiskit_states
):
    threads(1 + seed % 3)
    circuit = random_circuit(seed, 9, 15, x).compose(random_circuit(seed, 9, 50, [*x, *w]))
    observables, cotangent = Observables.each("Z", range(9)), rng.normal(size=(2, 9))
    point = rng.uniform(0.1, 1, 4 + 2 * 3)

    def expected(at):
        rows = np.hstack([at[4:].reshape(2, 3), [at[:4]] * 2])
        return abs(qiskit_states(circuit, rows, [*x, *w])) ** 2 @ observables.table(9).T

    program, X = lower(circuit, list(x), list(w)), point[4:].reshape(2, 3)
    values, pullback = Expectations(program, GIB, X, observables, by_inputs).linearise(point[:4])
    assert_allclose(values, expected(point), rtol=0, atol=1e-12)
    gradient = pullback(cotangent)
    step = np.r_[rng.normal(size=4), by_inputs * rng.normal(size=6)] * 1e-6
    change = np.sum(cotangent * (expected(point + step) - expected(point - step))) / 2
    assert gradient @ step[: len(gradient)] == pytest.approx(change, abs=1e-11)
    assert_array_equal(pullback(cotangent), gradient)


def test_a_wide_gradient_does_not_depend_on_the_threads(small_tiles, threads, rng):
    circuit = efficient_su2(10, entanglement="circular")
    program, weights = lower(circuit, [], circuit.parameters), rng.random(circuit.num_parameters)
    gradients = []
    for count in (1, 3):
        threads(count)
        engine = Expectations(program, GIB, np.empty((2, 0)), Observables.each("Z", range(10)))
        values, pullback = engine.linearise(weights)
        gradients.append(pullback(values))
    assert_array_equal(*gradients)


@pytest.mark.parametrize(("single", "tolerance"), [(False, 1e-13), (True, 1e-6)])
@pytest.mark.parametrize("angle", [0, np.pi, np.pi / 2, -3 * np.pi, 1e9])
def test_angles_at_which_a_cosine_or_sine_vanishes(angle, single, tolerance, x, qiskit_states):
    circuit = QuantumCircuit(6)
    for layer in range(3):
        circuit.ry(x[0], range(6))
        if layer == 1:
            circuit.rx(x[0], range(6))
        circuit.cx(range(5), range(1, 6))
    found = Statevectors(lower(circuit, list(x[:1])), GIB, single).embed(np.array([[angle]]))
    expected = qiskit_states(circuit, [[angle]], x[:1])
    assert_allclose(found, expected, rtol=0, atol=1e-6 if angle > 1e6 else tolerance)


@pytest.mark.parametrize("n_qubits", [1, 2, 5])
def test_matrices_that_are_not_unitary(n_qubits, small_tiles, rng, qiskit_states):
    circuit = QuantumCircuit(9)
    for _ in range(6):
        circuit.h(range(9))
        circuit.cx(*rng.permutation(9)[:2].tolist())
        matrix = random_unitary(2**n_qubits, seed=rng).data * rng.random(2**n_qubits)
        circuit.append(
            UnitaryGate(matrix, check_input=False), rng.permutation(9)[:n_qubits].tolist()
        )
    found = Statevectors(lower(circuit, []), GIB).embed(np.empty((1, 0)))
    assert_allclose(found, qiskit_states(circuit, [[]]), rtol=0, atol=1e-13)


@pytest.mark.parametrize(("n_rows", "n_columns"), [(50, None), (50, 300), (300, 50)])
def test_each_row_is_simulated_once_if_the_states_fit(n_rows, n_columns, monkeypatch, rng):
    circuit = efficient_su2(9, entanglement="full", reps=1)
    engine = Simulator(lower(circuit, circuit.parameters), 2**20)
    X = rng.random((n_rows, circuit.num_parameters))
    Y = n_columns and rng.random((n_columns, circuit.num_parameters))
    left, right = (engine.statevectors.embed(X if each is None else each) for each in (X, Y))
    simulated, embed = [], Statevectors.embed
    monkeypatch.setattr(Simulator, "_tile", 16)
    monkeypatch.setattr(Statevectors, "embed", lambda s, r: simulated.append(len(r)) or embed(s, r))
    monkeypatch.setattr(Simulator, "_capacity", lambda *_: 70)
    assert_allclose(engine.gram(X, Y), abs(left @ right.conj().T) ** 2, rtol=0, atol=1e-12)
    assert sum(simulated) == n_rows + (n_columns or 0)


def test_a_kernel_of_16_qubits_keeps_five_digits_in_single_precision(rng):
    circuit = efficient_su2(16, entanglement="circular", reps=6)
    program = lower(circuit, circuit.parameters)
    X = 1 + rng.normal(0, 0.02, (6, circuit.num_parameters))
    exact, single = (Simulator(program, GIB, single).gram(X) for single in (False, True))
    assert 0.5 < exact.min() < 0.999
    assert_allclose(single, exact, rtol=0, atol=1e-5)
