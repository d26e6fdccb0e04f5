"""The variational classifier: one gradient against PennyLane, and a whole fit against Qiskit."""

import numpy as np

from benchmarks.gram import inputs
from benchmarks.measure import agreement, format_seconds, ratio, timed, warm
from qverdict import QuantumKernel, VariationalClassifier
from qverdict.backends import Exact
from qverdict.circuits.ansatzes import trainable_circuit
from qverdict.models.variational.network import Network
from qverdict.models.variational.readouts import ParityReadout

DEPTH = 3


def our_gradient(X, y, weights):
    n = X.shape[1]
    circuit = trainable_circuit(
        QuantumKernel().circuit(n), "real_amplitudes", DEPTH, "linear"
    ).circuit
    loss = Network(circuit, ParityReadout(n, 2), Exact()).objective(X, y, np.ones(len(y)))
    return warm(lambda: loss(weights)[1]())


def pennylane_gradient(X, y, weights):
    from benchmarks.pennylane_circuits import jax, node, qml, zz_map

    n = X.shape[1]

    def circuit(x, w):
        zz_map(x, n)
        for layer in range(DEPTH + 1):
            for q in range(n - 1 if layer else 0):
                qml.CNOT([q, q + 1])
            for q in range(n):
                qml.RY(w[layer * n + q], q)
        return qml.expval(qml.prod(*map(qml.Z, range(n))))

    parity = jax.vmap(node(circuit, n), (0, None))

    def loss(w, rows):
        return -jax.numpy.log((1 + (1 - 2 * y) * parity(rows, w)) / 2).mean()

    gradient = jax.jit(jax.grad(loss))
    return warm(lambda: gradient(weights, X).block_until_ready())


def qiskit_fit(X, y, steps):
    """Seconds, and the number of losses evaluated."""
    from qiskit.circuit.library import real_amplitudes, zz_feature_map
    from qiskit_machine_learning.algorithms import VQC
    from qiskit_machine_learning.optimizers import SPSA

    model = VQC(
        feature_map=zz_feature_map(X.shape[1], entanglement="linear"),
        ansatz=real_amplitudes(X.shape[1], "linear", DEPTH),
        optimizer=SPSA(steps, learning_rate=0.1, perturbation=0.1),
    )
    return timed(lambda: model.fit(X, y), 0.001)[0], model.fit_result.nfev


def rows():
    rng = np.random.default_rng(0)
    for size in ((2, 1_400), (8, 512), (12, 128)):
        problem = (
            inputs(*size),
            rng.integers(2, size=size[1]),
            rng.normal(size=size[0] * (DEPTH + 1)),
        )
        (ours, found), (theirs, expected) = our_gradient(*problem), pennylane_gradient(*problem)
        yield {
            "Gradient, qubits x rows": "{} x {:,}".format(*size),
            "qverdict": format_seconds(ours),
            "PennyLane": ratio(theirs, ours),
            "Largest difference": agreement(found, expected, 1e-8),
        }
    X, y = inputs(2, 400), rng.integers(2, size=400)
    theirs, losses = qiskit_fit(X, y, 20)
    model = VariationalClassifier("zz", depth=DEPTH, readout="parity", scaling=None, bandwidth=1.0)
    model.set_params(optimizer="spsa", learning_rate=0.1, max_iter=-(-losses // 2))
    ours = warm(lambda: model.fit(X, y))[0]
    yield {
        "Whole fit by SPSA": f"2 x 400, {losses} losses",
        "qverdict": format_seconds(ours),
        "Qiskit's VQC": ratio(theirs, ours),
    }
