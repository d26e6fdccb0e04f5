"""Whole variational fits against PennyLane with JAX, and a PyTorch step against two layers."""

import time

import numpy as np

from benchmarks.measure import agreement, apart, format_seconds, ratio, timed, warm
from qverdict import VariationalClassifier
from qverdict.datasets import load_builtin

FEATURES, ROWS, LAYERS, STEPS, RATE = 6, 240, 5, 100, 0.05
SETTINGS = {"reuploading": {"feature_map": "dense_angle"}, "dressed": {"input_layer": "tanh"}}
QUBITS, BATCH = 6, 64


def pennylane_loss(name, model, X, y):
    """The same circuit, layers and penalties, on the weights in our order."""
    from benchmarks.pennylane_circuits import jax, node, qml

    jnp, n = jax.numpy, model.n_qubits_

    def reuploading(x, w):
        for layer, (scales, offsets) in enumerate(w.reshape(LAYERS, 2, FEATURES)):
            for q in range(n - 1 if layer else 0):
                qml.CZ([q, q + 1])
            for k, angle in enumerate(scales * x + offsets):
                (qml.RZ if k % 3 == 1 else qml.RY)(angle, k // 3)
        return [qml.expval(qml.Z(q)) for q in range(n)]

    def dressed(x, w):
        qml.AngleEmbedding(x, range(n), rotation="Y")
        for layer, angles in enumerate(w.reshape(LAYERS + 1, n)):
            for q in range(n - 1 if layer else 0):
                qml.CNOT([q, q + 1])
            qml.AngleEmbedding(angles, range(n), rotation="Y")
        return [qml.expval(qml.Z(q)) for q in range(n)]

    circuit = jax.vmap(node(dressed if name == "dressed" else reuploading, n), (0, None))
    rows, ends = (
        model.scaler_.transform(X) * model.bandwidth_,
        [len(model.circuit_.weights), model.readout_.size],
    )

    def loss(weights):
        angles, last, first = jnp.split(weights, np.cumsum(ends))
        table, first = last.reshape(2, -1), first.reshape(-1, n)
        inputs = np.pi / 2 * jnp.tanh(rows @ first[:-1] + first[-1]) if len(first) else rows
        logits = 4 * jnp.stack(circuit(inputs, angles), axis=1) @ table[:, 1:].T + table[:, 0]
        penalty = (
            model.penalties_ @ weights**2 + 16 * model.readout_.penalty * (table[:, 1:] ** 2).sum()
        )
        return penalty / 2 - jax.nn.log_softmax(logits)[np.arange(ROWS), y].mean()

    return loss


def fits(name):
    """In a new process, with both libraries imported and each having run some other circuit."""
    import optax

    from benchmarks.pennylane_circuits import jax, node, qml

    data = load_builtin("hidden-manifold", features=FEATURES, rows=ROWS)
    X, y = data.X.to_numpy(), (data.y > 0).to_numpy(int)
    settings = {"optimizer": "adam", "learning_rate": RATE, "tol": 0, **SETTINGS[name]}
    for width in (1, 5):
        VariationalClassifier(depth=6, max_iter=1, **settings).fit(X[:, :width], y)
    jax.jit(jax.grad(node(lambda w: (qml.RX(w, 0), qml.expval(qml.Z(0)))[1], 1)))(0.1)

    model = VariationalClassifier(depth=LAYERS, max_iter=STEPS, **settings)
    ours = [timed(lambda: model.fit(X, y), 1e-3)[0], timed(lambda: model.fit(X, y), 1)[0]]
    losses, start = model.loss_history_, []
    # A step that is too small to matter shows where training begins.
    model.set_params(max_iter=1, learning_rate=1e-300, callback=lambda *a: start.append(a[2]))
    loss, adam = pennylane_loss(name, model.fit(X, y), X, y), optax.adam(RATE)

    @jax.jit
    def step(weights, state):
        value, gradient = jax.value_and_grad(loss)(weights)
        change, state = adam.update(gradient, state)
        return weights + change, state, value

    def fit():
        weights, state, values = jax.numpy.array(start[0]), adam.init(start[0]), []
        for _ in range(STEPS):
            weights, state, value = step(weights, state)
            values.append(value)
        return np.array(values)

    (cold, values), hot = timed(fit, 1e-3), timed(fit, 1)[0]
    return ours, [cold, hot], agreement(losses, values, 1e-6)


def layers():
    """Angles, then two layers of real amplitudes, and Z on each qubit."""
    import pennylane as qml
    import torch
    from qiskit.circuit.library import n_local, real_amplitudes
    from qiskit.quantum_info import SparsePauliOp
    from qiskit_machine_learning.connectors import TorchConnector
    from qiskit_machine_learning.neural_networks import EstimatorQNN

    from qverdict.torch import QuantumLayer

    def circuit(inputs, weights):
        qml.AngleEmbedding(inputs, range(QUBITS), rotation="Y")
        for layer in range(3):
            for q in range(QUBITS - 1 if layer else 0):
                qml.CNOT([q, q + 1])
            qml.AngleEmbedding(weights[layer], range(QUBITS), rotation="Y")
        return [qml.expval(qml.Z(q)) for q in range(QUBITS)]

    encoding = n_local(QUBITS, "ry", [], reps=0, parameter_prefix="x")
    ansatz, start = real_amplitudes(QUBITS, "linear", 2), torch.rand(3 * QUBITS)
    network = EstimatorQNN(
        circuit=encoding.compose(ansatz),
        observables=[
            SparsePauliOp.from_sparse_list([("Z", [q], 1)], QUBITS) for q in range(QUBITS)
        ],
        input_params=encoding.parameters,
        weight_params=ansatz.parameters,
        input_gradients=True,
        default_precision=0,
    )
    node = qml.QNode(
        circuit, qml.device("default.qubit"), interface="torch", diff_method="backprop"
    )
    found = (
        QuantumLayer(encoding.compose(ansatz)),
        qml.qnn.TorchLayer(node, {"weights": (3, QUBITS)}),
        TorchConnector(network),
    )
    for layer in found:
        (weight,) = layer.parameters()
        weight.data = start.reshape(weight.shape).clone()
    return found


def training_step(layer, repeated):
    """Seconds, and the first step's gradient at the first layer."""
    import torch

    torch.manual_seed(0)
    first, X, y = torch.nn.Linear(10, QUBITS), torch.randn(BATCH, 10), torch.randint(2, [BATCH])
    network = torch.nn.Sequential(first, torch.nn.Tanh(), layer, torch.nn.Linear(QUBITS, 2))
    optimiser = torch.optim.SGD(network.parameters(), 0.1)

    def step():
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(X), y).backward()
        optimiser.step()
        return first.weight.grad.numpy()

    start, gradient = time.perf_counter(), step().copy()
    return warm(step)[0] if repeated else time.perf_counter() - start, gradient


def rows():
    for name in SETTINGS:
        ours, theirs, difference = apart(fits, name, PYTHONWARNINGS="ignore")
        yield {
            "Fit": f"`{name}`",
            "qverdict, first fit": format_seconds(ours[0]),
            "PennyLane with JAX, compiling included": ratio(theirs[0], ours[0]),
            "qverdict, again": format_seconds(ours[1]),
            "PennyLane, warm": ratio(theirs[1], ours[1]),
            "Largest difference in the losses": difference,
        }
    ours, *peers = map(training_step, layers(), (True, True, False))
    yield {
        "PyTorch step": format_seconds(ours[0]),
        "PennyLane's `TorchLayer`": ratio(peers[0][0], ours[0]),
        "Qiskit's `TorchConnector`": ratio(peers[1][0], ours[0]),
        "Largest difference": agreement([ours[1]] * 2, [peer[1] for peer in peers], 1e-6),
    }
