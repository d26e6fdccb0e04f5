"""A QNode's measurements, device and transforms give PennyLane's own values."""

import numpy as np
import pennylane as qml
import pytest
from qnodes import (
    HERMITIAN,
    ROWS,
    U2,
    X,
    assert_same_values,
    entangle,
    qnode,
    read,
    two_values,
    values,
    y,
)
from scipy.sparse import csr_matrix

import qverdict as q
from qverdict.errors import InputError

RETURNS = {
    "matrix": lambda: qml.expval(qml.Hermitian(HERMITIAN, ["c", "a"])),
    "basis projector": lambda: qml.expval(qml.Projector([0, 1], ["b", "a"])),
    "state projector": lambda: qml.expval(qml.Projector(U2[0], ["a", "c"])),
    "product": lambda: qml.expval(qml.Hermitian(HERMITIAN, ["c", "a"]) @ qml.H("b")),
    "sum": lambda: qml.expval(2 * qml.Projector([1], "a") - qml.Y("b") + 3 * qml.I("a")),
    "Hamiltonian": lambda: qml.expval(qml.Hamiltonian([0.5, 2], [qml.H("a"), qml.X("c")])),
    "sparse": lambda: qml.expval(qml.SparseHamiltonian(csr_matrix(HERMITIAN), ["c", "b"])),
    "idle wire": lambda: qml.expval(qml.Z("idle") @ qml.X("a")),
    "probs": lambda: qml.probs(["c", "a"]),
    "all probs": qml.probs,
    "probs in a basis": lambda: qml.probs(op=qml.Y("c") @ qml.X("a")),
    "mixed": lambda: (qml.expval(qml.X("a")), qml.probs("b"), qml.expval(qml.Y("c"))),
}


@pytest.mark.parametrize("wires", [None, ["c", "idle", "a", "b"]])
@pytest.mark.parametrize("name", RETURNS)
def test_measurements_give_pennylanes_values(name, wires):
    node = qnode(lambda x: (entangle(x, [*"bac"]), RETURNS[name]())[1], wires)
    expected = [np.hstack(node(row) if name == "mixed" else [node(row)]) for row in ROWS]
    np.testing.assert_allclose(values(read(node, 3), ROWS), expected, atol=1e-9)


def test_the_device_gives_only_its_wires():
    expected = [qnode(two_values)(row) for row in ROWS]
    for node in (
        qnode(two_values, [2, 0, 1], "default.mixed"),
        qnode(two_values, 40),
        qml.set_shots(qnode(two_values, 3), 10),
    ):
        np.testing.assert_allclose(values(read(node, 3), ROWS), expected, atol=1e-9)
    for device, message in (
        (qml.device("default.mixed", wires=3, readout_prob=0.1), "readout"),
        (qml.noise.insert(qml.device("default.qubit"), qml.RX, 0.1), "device has a transform"),
        (qml.device("default.qubit", wires=2), "does not have"),
    ):
        with pytest.raises(InputError, match=message):
            read(qml.QNode(two_values, device), 3)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda x: qml.var(qml.Z(0)), "qml.var"),
        (lambda x: qml.sample(qml.X(0)), "qml.sample"),
        (lambda x: (qml.expval(qml.Z(0)), qml.counts(wires=1)), "qml.counts"),
        (lambda x: qml.purity(0), "qml.purity"),
        (lambda x: qml.density_matrix(0), "qml.density_matrix"),
        (lambda x: qml.probs(range(9)), "qml.probs of 9 wires"),
        (lambda x: qml.expval(qml.s_prod(x[0], qml.Z(0))), "coefficients"),
        (lambda x: qml.expval(x[0] * qml.Z(0)), "coefficients"),
        (lambda x: qml.expval(qml.Hamiltonian(x[:2], [qml.Z(0), qml.X(1)])), "coefficients"),
    ],
)
def test_other_measurements_serve_a_kernel_and_are_refused_by_name(returned, message):
    node = qnode(lambda x: (entangle(x), returned(x))[1])
    np.testing.assert_allclose(q.QuantumKernel(node)(ROWS), q.QuantumKernel(entangle)(ROWS))
    whole = read(qnode(lambda x, w: (entangle(w * x), returned(x))[1]), 3, {"w": 3})
    for model in (q.VariationalClassifier(whole), q.VariationalRegressor(whole)):
        with pytest.raises(InputError, match=message):
            model.fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_model_of_an_unreadable_circuit_is_saved(tmp_path):
    node = qnode(lambda x: (entangle(x), qml.var(qml.Z(0)))[1])
    whole = read(qnode(lambda x, w: (entangle(w * x), qml.var(qml.Z(0)))[1]), 3, {"w": 3})
    for model in (
        q.QuantumSVC(node),
        q.VariationalClassifier(whole, observables="ZZI", max_iter=3),
    ):
        q.save(model.fit(X, y), tmp_path / "m.qv")
        np.testing.assert_array_equal(q.load(tmp_path / "m.qv").predict(X), model.predict(X))


@pytest.mark.parametrize(
    "transform",
    [
        lambda node: qml.noise.insert(node, qml.RY, 0.9, position="start"),
        lambda node: qml.map_wires(node, {0: 2, 2: 0}),
        qml.transforms.merge_rotations,
        qml.transforms.single_qubit_fusion,
        qml.transforms.split_non_commuting,
        qml.compile,
    ],
)
def test_transforms_are_applied(transform):
    assert_same_values(transform(qnode(two_values, 3)))


@pytest.mark.parametrize("n_wires", [3, 13])
@pytest.mark.parametrize("split", ["split_non_commuting", "split_to_single_terms"])
def test_split_measurements_keep_their_values(split, n_wires):
    def circuit(x):
        entangle(x)
        qml.AngleEmbedding(x, range(n_wires))
        return qml.expval(qml.X(0)), qml.expval(qml.Z(0) + 2 * qml.Y(2) + qml.I(1))

    assert_same_values(getattr(qml.transforms, split)(qnode(circuit)))
