"""The ZZ Gram matrix against Qiskit, PennyLane and Qulacs."""

import numpy as np
from scipy.linalg.blas import zherk

from benchmarks.measure import ONE_THREAD, agreement, apart, format_seconds, ratio, timed, warm
from qverdict import QuantumKernel


def inputs(n_qubits, n_rows):
    return np.random.default_rng(0).uniform(0, 1, (n_rows, n_qubits))


def ours(n_qubits, n_rows):
    X = inputs(n_qubits, n_rows)
    return warm(lambda: QuantumKernel()(X))[0]


def qiskit(X, feature_map="zz"):
    from qiskit.circuit.library import z_feature_map, zz_feature_map
    from qiskit_machine_learning.kernels import FidelityStatevectorKernel

    build = zz_feature_map if feature_map == "zz" else z_feature_map
    circuit = build(X.shape[1], entanglement="linear")
    kernel = FidelityStatevectorKernel(feature_map=circuit, enforce_psd=False)
    return timed(lambda: kernel.evaluate(X))


def pennylane(X):
    """The quicker of vmap and broadcasting, compiled, with one matrix product."""
    from benchmarks.pennylane_circuits import jax, node, qml, zz_map

    def circuit(x):
        zz_map(x, X.shape[1])
        return qml.state()

    state, results = node(circuit, X.shape[1]), []
    for states in (jax.vmap(state), lambda rows: state(rows.T)):
        gram = jax.jit(lambda rows, f=states: abs((s := f(rows)) @ s.conj().T) ** 2)
        results.append(warm(lambda f=gram: f(X).block_until_ready()))
    return min(results, key=lambda result: result[0])


def qulacs(X):
    """One parametric circuit, with a Pauli rotation for each pair; then one BLAS product."""
    from qulacs import ParametricQuantumCircuit, QuantumState

    n = X.shape[1]
    circuit, state = ParametricQuantumCircuit(n), QuantumState(n)
    for _ in range(2):
        for qubit in range(n):
            circuit.add_H_gate(qubit)
            circuit.add_parametric_RZ_gate(qubit, 0)
        for qubit in range(n - 1):
            circuit.add_parametric_multi_Pauli_rotation_gate([qubit, qubit + 1], [3, 3], 0)

    def gram():
        layer = -2 * np.hstack([X, (np.pi - X[:, :-1]) * (np.pi - X[:, 1:])])
        states = np.empty((len(X), 2**n), complex)
        for row, angles in enumerate(np.tile(layer, 2).tolist()):
            for k, angle in enumerate(angles):
                circuit.set_parameter(k, angle)
            state.set_zero_state()
            circuit.update_quantum_state(state)
            states[row] = state.get_vector()
        half = zherk(1.0, states.T, trans=2)
        half = half.real**2 + half.imag**2
        return half + half.T - np.eye(len(X))

    return warm(gram)


def rows():
    for size in ((2, 1_400), (4, 1_000), (6, 1_000), (8, 1_000), (12, 1_000)):
        X, seconds = inputs(*size), apart(ours, *size)
        peers = {"Qiskit": qiskit(X), "PennyLane": pennylane(X), "Qulacs": qulacs(X)}
        grams = [gram for _, gram in peers.values()]
        yield {
            "Qubits x rows": "{} x {:,}".format(*size),
            "qverdict": format_seconds(seconds),
            **{name: ratio(theirs, seconds) for name, (theirs, _) in peers.items()},
            "Gain from all cores": ratio(apart(ours, *size, **ONE_THREAD), seconds),
            "Largest difference": agreement([QuantumKernel()(X)] * 3, grams, 1e-10),
        }
