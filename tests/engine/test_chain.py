import numpy as np
import pytest
from numpy.testing import assert_allclose
from qiskit import QuantumCircuit
from qiskit.circuit.library import pauli_feature_map, z_feature_map, zz_feature_map
from qiskit.quantum_info import Pauli, Statevector

from qverdict import ProjectedKernel, QuantumKernel
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.chain import Chain
from qverdict.engine.mps import MPS
from qverdict.engine.simulator import Simulator


def random_chain(rng, x, n_qubits, coupled):
    """Two unlike layers, in which a term may be missing, fixed or there twice."""
    circuit = QuantumCircuit(n_qubits)
    for _ in range(2):
        circuit.h(range(n_qubits))
        for qubit in [*range(n_qubits), *rng.integers(n_qubits, size=2)]:
            circuit.p(x[rng.integers(3)] * rng.normal() if qubit % 3 else rng.normal(), qubit)
        for qubit in rng.integers(n_qubits - 1, size=n_qubits) if coupled else ():
            circuit.rzz(x[rng.integers(3)] * x[0] + rng.normal(), qubit + 1, qubit)
    return circuit


@pytest.mark.parametrize(("single", "tolerance"), [(False, 1e-12), (True, 1e-5)])
@pytest.mark.parametrize("seed", range(12))
def test_overlaps_and_bloch_vectors_equal_qiskit(seed, single, tolerance, x, qiskit_states):
    rng, n_qubits = np.random.default_rng(seed), 2 + seed % 6
    circuit = random_chain(rng, x, n_qubits, coupled=seed % 4 > 0)
    program, X = ParametricCircuit(circuit, x).program, rng.uniform(-1, 1, (19, 3))
    chain, engine = Chain(program, single), Simulator(program, 2**30)
    states = qiskit_states(circuit, X, x)
    expected = abs(states @ states.conj().T) ** 2
    assert chain.fits
    assert_allclose(engine.gram_by(chain, X), expected, rtol=0, atol=tolerance)
    assert_allclose(engine.gram_by(chain, X[:3], X), expected[:3], rtol=0, atol=tolerance)
    state = Statevector(states[0])
    bloch = [[state.expectation_value(Pauli(p), [q]) for p in "XYZ"] for q in range(n_qubits)]
    assert_allclose(chain.bloch_vectors(X)[0], bloch, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("circuit", "fits"),
    [
        (zz_feature_map(5, entanglement="linear"), True),
        (zz_feature_map(5, entanglement="pairwise"), True),
        (z_feature_map(5), True),
        (zz_feature_map(5, entanglement="circular"), False),
        (zz_feature_map(5, reps=3, entanglement="linear"), False),
        (pauli_feature_map(5, paulis=["Z", "YY"], entanglement="linear"), False),
        (pauli_feature_map(5, paulis=["ZZZ"], entanglement="linear"), False),
    ],
)
def test_which_circuits_fit(circuit, fits):
    assert Chain(ParametricCircuit(circuit).program).fits == fits


def test_single_precision_keeps_large_angles_and_never_reaches_the_user(rng):
    kernel, X = QuantumKernel(), 300 + rng.normal(0, 1e-4, (9, 40))
    program = kernel.circuit(40).program
    expected = Simulator(program, 2**30).gram_by(MPS(program), X)
    assert 0.01 < expected.min() < 0.99
    assert_allclose(Simulator(program, 2**30, single=True).gram(X), expected, rtol=0, atol=1e-5)
    assert_allclose(kernel(X), expected, rtol=0, atol=1e-10)
    assert ProjectedKernel()(X).dtype == float
