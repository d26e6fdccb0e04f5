"""The ZZ Gram matrix against Qiskit, PennyLane and the bare matrix product."""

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


def bare_product(n_qubits, n_rows):
    states = np.asfortranarray(inputs(2**n_qubits, n_rows) * (1 + 1j))
    return warm(lambda: zherk(1.0, states))[0]


def rows():
    for size in ((2, 1_400), (8, 1_000), (12, 1_000)):
        X, seconds = inputs(*size), apart(ours, *size)
        (slow, by_qiskit), (quick, by_pennylane) = qiskit(X), pennylane(X)
        yield {
            "Qubits x rows": "{} x {:,}".format(*size),
            "qverdict": format_seconds(seconds),
            "Qiskit": ratio(slow, seconds),
            "PennyLane": ratio(quick, seconds),
            "Time over BLAS's": ratio(seconds, bare_product(*size)),
            "Gain from all cores": ratio(apart(ours, *size, **ONE_THREAD), seconds),
            "Largest difference": agreement(
                [QuantumKernel()(X)] * 2, [by_qiskit, by_pennylane], 1e-10
            ),
        }
