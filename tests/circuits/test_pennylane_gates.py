"""PennyLane's gates, templates and angle formulas give PennyLane's own states."""

import numpy as np
import pennylane as qml
import pytest
from pennylane import numpy as pnp
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import ParameterVector
from qnodes import (
    FIXED,
    HERMITIAN,
    ROWS,
    U2,
    X,
    assert_same_values,
    entangle,
    qnode,
    read,
    values,
    y,
)
from scipy.special import expit

import qverdict as q
from qverdict.export import exported


def gram(states):
    states = np.reshape(states, (len(states), -1))
    return abs(states.conj() @ states.T) ** 2


def in_place(x):
    x *= 2
    x[0] += x[1]
    return x


ANGLES = {
    "tanh": lambda x: np.tanh(1000 * x) + np.tanh(np.tanh(x)),
    "roots": lambda x: np.sqrt(abs(x)) + np.cbrt(x) + np.sqrt(x**2),
    "logarithms": lambda x: np.log1p(x**2) + np.log2(np.cosh(x)) - np.log10(np.exp2(x)),
    "hyperbolic": lambda x: np.arcsinh(x) + np.sinh(x / 9) + np.arctanh(np.sin(x) / 2),
    "expit": expit,
    "clip": lambda x: np.arccos(np.clip(x, -0.9, 0.9)) + np.clip(x[0], 0, None),
    "extremes": lambda x: np.maximum(x, 0) / np.max(abs(x)) + x.min(),
    "where": lambda x: np.where(x > 0, x, 0.1 * x) + np.sign(x) * (x[0] <= x[1]),
    "arctan2": lambda x: np.arctan2(x, x[::-1]) + np.arctan2(x[0], -1) + np.hypot(x, 1),
    "moments": lambda x: (x - x.mean()) / np.std(x) + np.prod(x) + np.cumsum(x),
    "norm": lambda x: x / np.linalg.norm(x) + np.linalg.norm(x, 1),
    "products": lambda x: FIXED[0] @ x + np.dot(x, FIXED[1]) + np.outer(x, x)[0],
    "joined": lambda x: np.maximum(np.concatenate([x[1:], [0.5]]), np.roll(x, 1)),
    "rebuilt": lambda x: np.tanh(np.array([x[1], np.sqrt(x[0] ** 2 + 1), x[2]])),
    "ellipsis": lambda x: [np.tanh(x[..., k]) for k in range(3)],
    "in place": in_place,
    "pennylane.numpy": lambda x: pnp.array([1.0, 2, 3]) * pnp.tanh(x) + pnp.array(2.0) * x[0],
    "pennylane.numpy again": lambda x: pnp.stack([pnp.sqrt(pnp.sum(x**2)), x[0], pnp.abs(x[1])]),
    "tensor's elements": lambda x: [2 * pnp.array([x[0], x[1]])[1], pnp.tanh(x)[0] + x[1], x[2]],
    "one element": lambda x: [np.maximum(x[0], 0), np.sign(x[1]) * x[2], sum(v**2 for v in x)],
    "qml.math": lambda x: qml.math.tanh(x) + qml.math.sqrt(qml.math.dot(x, x)) + qml.math.sum(x),
    "qml.math again": lambda x: qml.math.stack([qml.math.exp(x[0] / 9), qml.math.norm(x), x[2]]),
}
GATES = {
    **{name: lambda x, f=f: entangle(f(x)) for name, f in ANGLES.items()},
    "two controls": lambda x: [qml.ctrl(g, [0, 1])(x[0], 2) for g in (qml.RX, qml.RY, qml.RZ)],
    "open controls": lambda x: qml.ctrl(qml.Rot, [3, 0, 1], [0, 1, 0])(*x, 2),
    "controlled phase": lambda x: qml.ctrl(qml.PhaseShift, [2, 0, 3])(x[0], 1),
    "controlled global phase": lambda x: qml.ctrl(qml.GlobalPhase(x[0]), [2, 0]),
    "controlled template": lambda x: qml.ctrl(qml.IQPEmbedding, 3)(x, [0, 1, 2]),
    "controlled adjoint": lambda x: qml.ctrl(qml.adjoint(qml.U3(*x, 0)), [1, 2]),
    "controlled matrix": lambda x: qml.ctrl(qml.QubitUnitary(U2, [2, 0]), [1, 3]),
    "controlled fixed": lambda x: [qml.ctrl(g(0), [1, 2, 3]) for g in (qml.H, qml.Y, qml.T, qml.X)],
    "CRot": lambda x: qml.CRot(*x, [2, 0]),
    "matrix": lambda x: qml.QubitUnitary(U2, [2, 0]),
    "power": lambda x: qml.pow(qml.RX(x[0], 1), 3),
    "product": lambda x: qml.prod(qml.RX(x[0], 1), qml.RZ(x[1], 1)),
    "evolve": lambda x: qml.evolve(qml.X(0) @ qml.Y(1) + 0.3 * qml.Z(2), x[0]),
    "Trotter": lambda x: qml.ApproxTimeEvolution(qml.X(0) + qml.Z(0) @ qml.Z(1), x[0], 2),
    "TrotterProduct": lambda x: qml.TrotterProduct(qml.X(0) + qml.Z(0) @ qml.Z(1), x[0], order=2),
    "excitations": lambda x: (
        qml.SingleExcitation(x[0], [0, 2]),
        qml.DoubleExcitation(x[1], range(4)),
    ),
    "QAOA": lambda x: qml.QAOAEmbedding(x, FIXED.reshape(3, 6), range(3)),
    "basic": lambda x: qml.BasicEntanglerLayers(x * FIXED[0], range(3)),
    "strong": lambda x: qml.StronglyEntanglingLayers(x * FIXED, range(3)),
    "random": lambda x: qml.RandomLayers(x * FIXED[0], range(3)),
    "two-design": lambda x: qml.SimplifiedTwoDesign(x, FIXED[:, :2, :2] * x[0], range(3)),
    "arbitrary": lambda x: qml.ArbitraryUnitary(x, [1]),
    "fixed templates": lambda x: (qml.QFT(range(4)), qml.Permute([2, 0, 1], range(3))),
}
PREPARATIONS = {
    "normalised": lambda x: qml.AmplitudeEmbedding(x[1:], [1], normalize=True),
    "padded": lambda x: qml.AmplitudeEmbedding(x, [2, 0], pad_with=0.5),
    "padded with zeros": lambda x: qml.AmplitudeEmbedding(np.tanh(x), [1, 3, 0], pad_with=0),
    "by hand": lambda x: qml.StatePrep(x[:2] / np.linalg.norm(x[:2]), [2]),
    "two": lambda x: [qml.AmplitudeEmbedding(x[k : k + 2], [k], normalize=True) for k in (0, 1)],
    "fixed": lambda x: (qml.StatePrep(U2[0], [1, 0]), qml.BasisEmbedding([1, 0], [2, 3])),
}


@pytest.mark.parametrize("name", [*GATES, *PREPARATIONS])
def test_idioms_give_pennylanes_kernel(name):
    def circuit(x):
        PREPARATIONS.get(name, entangle)(x)
        qml.RY(x[0], 3)
        if name in GATES:
            GATES[name](x)
        qml.IQPEmbedding(x, range(3))
        return qml.state()

    node = qnode(circuit)
    expected = gram([node(row.copy()) for row in ROWS])
    np.testing.assert_allclose(q.QuantumKernel(node)(ROWS), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("gates", "rows"),
    [
        (lambda x: entangle(np.sqrt(x)), abs(ROWS)),
        (lambda x: entangle(np.arccos(x)), ROWS / 3),
        (lambda x: entangle(np.arctan2(x, x[::-1])), np.array([[0.0, 0, -1], [0, 1, 1]])),
        (
            lambda x: qml.AmplitudeEmbedding(x, [1, 0]),
            U2.real / np.linalg.norm(U2.real, axis=1)[:, None],
        ),
        (lambda x: [qml.RY(np.tanh(x[:, k]), k) for k in range(x.shape[1])], ROWS),
        (lambda x: qml.AmplitudeEmbedding(x[:, ::-1], [0, 1], pad_with=0.1), ROWS),
    ],
)
def test_domains_and_batches(gates, rows):
    node = qnode(lambda x: (gates(x), qml.probs())[1], 3)
    expected = node(rows) if rows is ROWS else [node(row) for row in rows]
    np.testing.assert_allclose(values(read(node, rows.shape[1]), rows), expected, atol=1e-9)


PAIRS = [
    (qml.H, "h", 1, 0),
    (qml.SX, "sx", 1, 0),
    (qml.T, "t", 1, 0),
    (qml.CNOT, "cx", 2, 0),
    (qml.CY, "cy", 2, 0),
    (qml.ISWAP, "iswap", 2, 0),
    (qml.Toffoli, "ccx", 3, 0),
    (qml.CSWAP, "cswap", 3, 0),
    (qml.RX, "rx", 1, 1),
    (qml.RY, "ry", 1, 1),
    (qml.PhaseShift, "p", 1, 1),
    (qml.U3, "u", 1, 3),
    (qml.CRX, "crx", 2, 1),
    (qml.CRZ, "crz", 2, 1),
    (qml.IsingYY, "ryy", 2, 1),
    (qml.MultiRZ, "rzz", 2, 1),
]
FORMULAS = [lambda a, b: a, lambda a, b: a * b - 1, lambda a, b: np.sin(a) / 2 + b**2]


def random_gates(seed, x):
    """Yield the same gates for each call with one seed, whatever `x` holds."""
    rng = np.random.default_rng(seed)
    yield from ((qml.RY, "ry", [x[k % 3]], [k]) for k in range(4))
    for _ in range(16):
        gate, name, n_wires, n_angles = PAIRS[rng.integers(len(PAIRS))]
        picks = rng.integers(3, size=(n_angles, 3)).tolist()
        angles = [FORMULAS[f](x[a], x[b]) for f, a, b in picks]
        yield gate, name, angles, rng.permutation(4)[:n_wires].tolist()


@pytest.mark.parametrize("seed", range(12))
def test_a_random_qnode_equals_qiskit_and_pennylane(seed):
    rng, built = np.random.default_rng(seed), QuantumCircuit(4)
    for _, name, angles, qubits in random_gates(seed, ParameterVector("x", 3)):
        getattr(built, name)(*angles, *qubits)
    labels, on = [*"abcd"], rng.permutation([*"abcd"]).tolist()
    word = qml.pauli.PauliWord(dict(zip(on, rng.choice([*"XYZ"], 4).tolist(), strict=True)))

    def circuit(x):
        for gate, _, angles, qubits in random_gates(seed, x):
            gate(*angles, wires=[labels[k] for k in qubits])
        return (
            qml.expval(word.operation() - 2 * qml.Projector([1], on[0])),
            qml.probs(on[: 1 + seed % 3]),
            qml.expval(qml.Hermitian(HERMITIAN, on[2:])),
        )

    node = qnode(circuit, rng.permutation(labels).tolist())
    np.testing.assert_allclose(q.QuantumKernel(node)(ROWS), q.QuantumKernel(built)(ROWS), atol=1e-9)
    expected = [np.hstack(node(row)) for row in ROWS]
    np.testing.assert_allclose(values(read(node, 3), ROWS), expected, atol=1e-9)


def test_powers_that_do_not_jump_are_read():
    def circuit(x):
        entangle(x)
        qml.pow(qml.RX(9.0, 0), 0.5)
        qml.pow(qml.RY(x[0], 0), 0.5, lazy=False)
        qml.pow(qml.RX(x[1], 0), -2)
        return qml.probs()

    assert_same_values(qnode(circuit), 5 * ROWS)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "angles",
    [
        lambda x: np.clip(x, -1, 2),
        lambda x: np.minimum(np.maximum(x, -0.3), 0.7),
        lambda x: np.minimum(np.clip(3 * x + 1, 0, np.inf), 1),
        lambda x: [np.min(abs(x)), np.max(-abs(x))],
        np.arcsinh,
        lambda x: np.where(x > 0, np.log(x), 0),
        lambda x: np.where(abs(x - 2) < 2, np.sqrt(x), 1),
        lambda x: np.where(x > 3, 1, np.exp(x) - 1),
        lambda x: np.where(x != 0, 1 / x, 2),
        lambda x: np.where(abs(x) < 1, np.arccos(x), np.where(x > 5, np.log(x - 5), 0.3)),
    ],
)
def test_a_value_that_is_not_chosen_has_no_effect(angles):
    rows = np.array([[1e17, -1e17, 0.5], [800, 0, -800], [-2, 1e100, 3], [0.2, -0.2, 1]])
    assert_same_values(qnode(lambda x: (entangle(angles(x)), qml.probs())[1]), rows)


def test_the_maximum_of_many_features_is_read():
    node = qnode(lambda x: (qml.RY(x.max(), 0), qml.probs())[1])
    assert_same_values(node, X[:12].T)


@pytest.mark.filterwarnings("error::qverdict.errors.ReductionWarning")
@pytest.mark.parametrize("max_qubits", ["auto", 2])
def test_a_function_gets_the_tables_own_columns(max_qubits, tmp_path):
    def first_two(x):
        qml.AngleEmbedding(x[:2], range(2), "Y")

    wide = np.c_[X, X[::-1], X**2]
    assert len(read(first_two, 9).inputs) == 9
    model = q.QuantumSVC(first_two, C=1, bandwidth=1, max_qubits=max_qubits)
    expected = model.fit(X[:, :2], y).decision_function(X[:, :2])
    np.testing.assert_allclose(model.fit(wide, y).decision_function(wide), expected)
    q.save(model, tmp_path / "m.qv")
    np.testing.assert_allclose(q.load(tmp_path / "m.qv").decision_function(wide), expected)
    assert len(qasm3.loads(exported(model, "qasm")).parameters) == 9
