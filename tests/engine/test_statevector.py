import numpy as np
import pytest
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Parameter
from qiskit.circuit import library as lib
from qiskit.quantum_info import SparsePauliOp, random_clifford, random_hermitian, random_unitary

from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.frame import Action
from qverdict.engine.schedule import schedule
from qverdict.engine.statevector import Statevectors
from qverdict.errors import InputError


def lower(circuit, inputs=None):
    return ParametricCircuit(circuit, inputs).program


def states(circuit, rows, inputs=None, memory=2**30):
    return Statevectors(lower(circuit, inputs), memory).embed(np.asarray(rows, dtype=float))


@pytest.mark.parametrize("seed", range(40))
def test_random_circuits_equal_qiskit(seed, x, rng, random_circuit, qiskit_states):
    circuit = random_circuit(seed, 1 + seed // 2 % 6, 60, x)
    rows = rng.uniform(-3, 3, (11, 3))
    expected = qiskit_states(circuit, rows, x)
    assert_allclose(states(circuit, rows, x), expected, rtol=0, atol=1e-10)
    # With no room for eight states at once, one state is spread over the lanes.
    assert_allclose(states(circuit, rows, x, memory=0), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("n_qubits", [11, 17])
def test_states_large_enough_for_threads_equal_qiskit(n_qubits, rng, qiskit_states):
    circuit = lib.zz_feature_map(n_qubits, entanglement="circular")
    rows = rng.uniform(0, 6, (2**20 >> n_qubits, n_qubits))
    assert_allclose(states(circuit, rows)[-2:], qiskit_states(circuit, rows[-2:]), atol=1e-10)


def nested(t, name="inner"):
    inner = QuantumCircuit(2, name=name, global_phase=t)
    inner.ry(t, 1)
    inner.cx(1, 0)
    return inner.to_gate()


@pytest.mark.parametrize(
    "gate",
    [
        nested,
        lambda t: nested(t, name="cx"),
        lambda t: nested(t).control(2, annotated=False),
        lambda t: nested(t).control(1, annotated=True),
        lambda t: nested(t).inverse(annotated=True),
        lambda t: lib.RYGate(t).control(1, ctrl_state=0, annotated=False),
        lambda t: lib.CXGate(ctrl_state=0),
        lambda t: lib.MCXGate(3),
        lambda t: lib.MCPhaseGate(t, 3),
        lambda t: lib.QFTGate(4),
        lambda t: lib.PermutationGate([2, 0, 3, 1]),
        lambda t: lib.DiagonalGate(np.exp(1j * np.arange(8))),
        lambda t: lib.StatePreparation([0.6, 0, 0, 0.8j]),
        lambda t: lib.UnitaryGate(random_unitary(16, seed=0)),
        lambda t: random_clifford(3, seed=0),
        lambda t: lib.PauliEvolutionGate(SparsePauliOp(["XYZ", "YXI"], [1, 0.3]), t),
        lambda t: lib.PauliEvolutionGate(SparsePauliOp(["XY", "ZI"], [1, 0.3]), t),
        lambda t: lib.HamiltonianGate(random_hermitian(4, seed=0), t),
    ],
)
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_library_and_composite_gates_equal_qiskit(gate, qiskit_states):
    t = Parameter("t")
    operation = gate(t)
    circuit = QuantumCircuit(4)
    for qubit in range(4):
        circuit.u(t + qubit, 0.3 * qubit, 1, qubit)
    circuit.append(operation, [2, 0, 3, 1][: operation.num_qubits])
    rows = [[0.7], [-2.1]]
    assert_allclose(states(circuit, rows), qiskit_states(circuit, rows), rtol=0, atol=1e-10)


def test_every_function_of_a_parameter_equals_qiskit(qiskit_states):
    a, b = Parameter("λ + 1"), Parameter("import os")
    circuit = QuantumCircuit(1)
    for angle in [
        a.arcsin() + b.arccos() - a.arctan(),
        a.exp() * b.log() / a.tan(),
        (a - b).abs() ** 1.5 + (a - b).sign(),
        2**a - (-b) ** 2 - b.conjugate() ** a,
        a / (b * (a - (b - 3))),
    ]:
        circuit.h(0)
        circuit.rz(angle, 0)
    rows = [[0.2, 0.9], [0.8, 0.3]]
    assert_allclose(states(circuit, rows, [a, b]), qiskit_states(circuit, rows, [a, b]), atol=1e-10)
    with pytest.raises(InputError, match="not a finite real number"):
        states(circuit, [[2.0, 0.5]], [a, b])


def test_columns_go_to_x2_before_x10(rng, qiskit_states):
    inputs = [Parameter(f"x{k}") for k in range(1, 13)]
    circuit = QuantumCircuit(3)
    for k, parameter in enumerate(inputs):
        circuit.ry(parameter, k % 3)
        circuit.cx(k % 3, (k + 1) % 3)
    rows = rng.normal(size=(2, 12))
    assert list(circuit.parameters) != inputs
    assert_allclose(states(circuit, rows), qiskit_states(circuit, rows, inputs), atol=1e-10)


def test_a_hand_written_zz_map_is_fused(x):
    circuit = QuantumCircuit(3)
    for _ in range(2):
        for qubit in range(3):
            circuit.h(qubit)
            circuit.rz(x[qubit], qubit)
        for a, b in [(0, 1), (1, 2), (0, 2)]:
            circuit.cx(a, b)
            circuit.p(x[a] * x[b], b)
            circuit.cx(a, b)
    circuit.cx(0, 1)
    circuit.swap(1, 2)
    circuit.x(0)
    plan = schedule(lower(circuit), 8, True, False)
    assert plan.ops["action"].tolist() == [Action.PHASE, Action.ROTATE, Action.PHASE]


def test_barriers_and_final_measurements_are_passed_over():
    plain = lib.zz_feature_map(3)
    measured = lib.zz_feature_map(3, insert_barriers=True)
    measured.measure_all()
    assert lower(measured).digest == lower(plain).digest
    assert lower(lib.zz_feature_map(3, reps=1)).digest != lower(plain).digest


def conditioned(circuit):
    with circuit.if_test((0, 1)):
        circuit.x(1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda circuit: circuit.reset(1), "'reset' on qubit 1"),
        (lambda circuit: circuit.measure(1, 0), "mid-circuit 'measure' on qubit 1"),
        (lambda circuit: circuit.initialize([0, 1], 0), "'initialize' on qubit 0"),
        (conditioned, "'if_else'"),
        (lambda circuit: circuit.append(Gate("mystery", 1, []), [0]), "'mystery' has neither"),
        (lambda circuit: circuit.rx(1j * Parameter("z"), 0), "cannot be evaluated"),
    ],
)
def test_what_is_not_unitary_is_refused_by_name(spoil, message):
    circuit = QuantumCircuit(2, 1)
    spoil(circuit)
    circuit.cx(0, 1)
    with pytest.raises(InputError, match=message):
        lower(circuit)
