import pickle
from dataclasses import asdict

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import efficient_su2
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import random_unitary
from qiskit.transpiler import CouplingMap

from qverdict import ParametricCircuit, QuantumKernel, QuantumSVC
from qverdict.backends import IBM, Cost, Exact, Noisy, Shots, metered
from qverdict.backends.estimate import estimated_size
from qverdict.backends.measurement import Measurement
from qverdict.backends.timing import USUAL_CLOCK
from qverdict.circuits.untied import untie


def transpiled_size(source):
    circuit = transpile(
        untie(source).circuit.circuit.measure_all(inplace=False),
        basis_gates=["rz", "sx", "x", "cz"],
        coupling_map=CouplingMap.from_heavy_hex(5),
        optimization_level=1,
        seed_transpiler=0,
    )
    return USUAL_CLOCK.size(circuit)


def named(feature_map, n_features, entanglement="linear"):
    return QuantumKernel(feature_map, entanglement=entanglement).circuit(n_features)


def long_range(n_qubits, n_gates):
    rng, x = np.random.default_rng(0), ParameterVector("x", n_qubits)
    circuit = QuantumCircuit(n_qubits)
    for _ in range(n_gates):
        control, target = rng.choice(n_qubits, 2, replace=False).tolist()
        circuit.ry(x[control], control)
        circuit.cx(control, target)
    return ParametricCircuit(circuit)


def unitary(n_qubits):
    circuit = QuantumCircuit(n_qubits)
    circuit.unitary(random_unitary(2**n_qubits, seed=0), circuit.qubits)
    return ParametricCircuit(circuit)


@pytest.mark.parametrize(
    "feature_map", ["zz", "z", "pauli", "angle", "dense_angle", "iqp", "heisenberg"]
)
def test_on_a_line_the_estimate_has_the_transpilers_two_qubit_gates(feature_map):
    source = named(feature_map, 9)
    ours, theirs = estimated_size(source.program, pair=False), transpiled_size(source)
    assert ours.two_qubit_gates == theirs.two_qubit_gates
    assert ours.depth == pytest.approx(theirs.depth, rel=0.3)
    assert ours.seconds == pytest.approx(theirs.seconds, rel=0.1)


ROUTED = {
    "all pairs": lambda: named("zz", 10, "full"),
    "ring": lambda: named("zz", 8, "circular"),
    "amplitudes": lambda: named("amplitude", 100),
    "ansatz": lambda: ParametricCircuit(efficient_su2(8, entanglement="full")),
    "long range": lambda: long_range(30, 300),
    "any gates": lambda: ParametricCircuit(random_circuit(6, 20, 3, seed=1)),
    "two-qubit matrix": lambda: unitary(2),
    "four-qubit matrix": lambda: unitary(4),
}


@pytest.mark.parametrize("name", ROUTED)
def test_with_routing_the_estimate_is_near_the_transpilers_size(name):
    source = ROUTED[name]()
    ratios = np.divide(estimated_size(source.program, pair=False), transpiled_size(source))
    assert ((ratios > 1 / 2.5) & (ratios < 2.5)).all()


def test_a_fitted_cost_holds_only_its_numbers():
    cost = QuantumSVC().fit([[0, 1], [1, 0], [8, 9], [9, 8]], list("aabb")).cost_
    assert vars(cost) == asdict(cost)
    assert pickle.loads(pickle.dumps(cost)) == Cost(**vars(cost))


@pytest.mark.parametrize(
    "backend",
    [Exact, Shots, lambda: Noisy("yorktown"), lambda: IBM("fake_yorktown", 16, budget=10**6)],
)
def test_a_meter_lists_the_circuits_as_they_were_built(backend):
    backend, X = backend(), np.array([[0.1, 0.2], [0.3, 0.4]])
    first, hidden = named("zz", 2), named("angle", 2)
    second = ParametricCircuit(named("z", 2).circuit, observables=["XY", "ZZ"])
    with metered() as meter:
        backend.prepare(first).overlaps(X)
        backend.prepare(first).bloch_vectors(X)
        Measurement(backend, second, second.observables).readout(X).linearise(np.empty(0))
        with metered(alone=True):
            backend.prepare(hidden).probabilities(X)
    assert meter.circuits == [first, second]


FORK_AFTER_WORK = """
from qiskit.circuit.library import z_feature_map
from qiskit.quantum_info import random_unitary
from sklearn.datasets import load_iris
from qverdict import LeastSquaresQSVM, QuantumSVC, VariationalClassifier, compare

def work(width):
    X, y = load_iris(return_X_y=True)
    X = X[:, :width]
    own = z_feature_map(width)
    own.unitary(random_unitary(4, seed=0), [0, width - 1])
    for feature_map in ("zz", "amplitude", own):
        assert QuantumSVC(feature_map, bandwidth=0.1, C=1).fit(X, y).cost_.depth
    assert VariationalClassifier(max_iter=2).fit(X, y).cost_.depth
    assert LeastSquaresQSVM(2).fit(X[50:], y[50:]).cost_.depth
    compare(X, y, ["qsvm", "logistic"], repeats=1, n_jobs=1, timeout=None)
"""


def test_a_process_forked_after_fits_and_a_comparison_can_repeat_them(repeat_in_a_fork):
    assert repeat_in_a_fork(FORK_AFTER_WORK) == 0
