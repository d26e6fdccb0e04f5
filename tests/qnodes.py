"""The data and the helpers that the tests of PennyLane circuits share."""

import numpy as np
import pennylane as qml
from scipy.stats import unitary_group

import qverdict as q
from qverdict.backends import Exact
from qverdict.backends.measurement import Measurement

read = q.ParametricCircuit.from_pennylane
ROWS = np.random.default_rng(0).uniform(-3, 3, (4, 3))
X = np.random.default_rng(1).uniform(-1, 1, (40, 3))
y = X[:, 0] > 0
U2 = unitary_group.rvs(4, random_state=0)
HERMITIAN = U2 + U2.conj().T
FIXED = np.random.default_rng(2).normal(size=(2, 3, 3))


def qnode(function, wires=None, device="default.qubit", **options):
    return qml.QNode(function, qml.device(device, wires=wires), **options)


def entangle(x, wires=(0, 1, 2)):
    qml.AngleEmbedding(x, wires, "Y")
    qml.StronglyEntanglingLayers(FIXED, wires)


def values(circuit, rows, weights=()):
    readout = Measurement(Exact(), circuit, circuit.observables).readout(rows)
    return readout.linearise(np.array(weights))[0]


def assert_same_values(node, rows=ROWS):
    expected = [np.hstack([node(row)]).ravel() for row in rows]
    np.testing.assert_allclose(values(read(node, rows.shape[1]), rows), expected, atol=1e-9)


def two_values(x):
    entangle(x)
    qml.RY(x[0], 1)
    qml.RY(x[1], 1)
    return qml.expval(qml.X(0)), qml.expval(qml.Z(0) @ qml.Y(2))
