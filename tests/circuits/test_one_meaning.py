"""A user's circuit means what Qiskit's Statevector says, on every back end, or is refused."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, ParameterVector
from qiskit.circuit import library as lib
from qiskit.quantum_info import SparsePauliOp, random_hermitian
from qiskit.synthesis import QDrift, SuzukiTrotter
from qiskit_aer.noise import NoiseModel

import qverdict as q
from qverdict.backends import Exact, Noisy
from qverdict.circuits import lowering
from qverdict.errors import InputError, TooLargeError

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
x = ParameterVector("x", 2)
H = SparsePauliOp(["XX", "ZI", "II"], [1, 0.7, 0.4])


class TwoFaced(Gate):
    """Its matrix is an RX, and its definition an RY."""

    def __init__(self, angle):
        super().__init__("two_faced", 1, [angle])

    def __array__(self, dtype=None, copy=None):
        return lib.RXGate(float(self.params[0])).to_matrix()

    def _define(self):
        self.definition = QuantumCircuit(1)
        self.definition.ry(self.params[0], 0)


def block(gate, name):
    circuit = QuantumCircuit(gate.num_qubits, name=name)
    circuit.append(gate, circuit.qubits)
    return circuit.to_gate()


def around(gate, n_qubits=3):
    circuit = QuantumCircuit(n_qubits)
    circuit.ry(x[0], circuit.qubits)
    circuit.append(gate, range(gate.num_qubits))
    circuit.rx(x[1], circuit.qubits)
    return circuit


@pytest.mark.parametrize(
    "gate",
    [
        lib.PauliEvolutionGate(H, x[0] * x[1]),
        lib.PauliEvolutionGate(H, 0.8),
        lib.PauliEvolutionGate([SparsePauliOp("XY"), SparsePauliOp("ZI")], x[0]),
        lib.PauliEvolutionGate(H, x[0], synthesis=SuzukiTrotter(reps=2)),
        lib.PauliEvolutionGate(SparsePauliOp(["XX", "YY"]), x[0], synthesis=QDrift(seed=0)),
        lib.PauliEvolutionGate(H, x[0]).control(1),
        block(lib.PauliEvolutionGate(H, x[0]), "inner").control(1, annotated=True),
        block(lib.PauliEvolutionGate(H, x[0]), "inner").inverse(annotated=True),
        lib.HamiltonianGate(random_hermitian(4, seed=0), x[1]),
        block(lib.CYGate(), "cx"),
        block(lib.HGate(), "id"),
        TwoFaced(0.8),
    ],
)
def test_a_gate_is_the_same_on_every_back_end_and_after_saving(gate, qiskit_states, rng, tmp_path):
    circuit, rows = around(gate), 3 * rng.random((4, 2))
    states = qiskit_states(circuit, rows)
    q.save(q.QuantumKernel(circuit).fit(rows), tmp_path / "m.qv")
    quiet = Noisy(NoiseModel(["rz", "sx", "x", "cx"]))
    kernels = [q.QuantumKernel(circuit, backend=backend) for backend in (Exact(), quiet)]
    for kernel in (*kernels, q.load(tmp_path / "m.qv")):
        np.testing.assert_allclose(
            kernel(rows, rows), abs(states.conj() @ states.T) ** 2, atol=1e-8
        )


@pytest.mark.parametrize("n_qubits", [3, 40])
def test_a_gate_with_two_meanings_is_named(n_qubits):
    with pytest.raises(InputError, match="'two_faced' acts differently"):
        q.ParametricCircuit(around(block(TwoFaced(x[0]), "outer"), n_qubits))


@pytest.mark.parametrize("n_qubits", [3, 40])
def test_a_fault_in_the_lowering_is_caught(n_qubits, monkeypatch):
    circuit = around(lib.TGate(), n_qubits)
    monkeypatch.setitem(lowering._FIXED_PHASES, "t", np.pi / 4 + 1e-3)
    with pytest.raises(InputError, match="'t'"):
        q.ParametricCircuit(circuit, weights=[x[1]])


def test_nested_blocks_are_counted_before_they_are_opened():
    gate = lib.HGate()
    for level in range(40):
        body = QuantumCircuit(1)
        body.append(gate, [0])
        body.append(gate, [0])
        gate = Gate(f"g{level}", 1, [])
        gate.definition = body
    with pytest.raises(TooLargeError, match="1,000,000 gates"):
        q.ParametricCircuit(around(gate))
