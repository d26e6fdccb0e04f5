from functools import partial

import numpy as np
import pennylane as qml
import pytest
from pennylane import numpy as pnp
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import ParameterVector
from scipy.sparse import csr_matrix
from scipy.special import expit
from scipy.stats import unitary_group

import qverdict as q
from qverdict.backends import Exact
from qverdict.backends.measurement import Measurement
from qverdict.errors import InputError
from qverdict.export import exported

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


def gram(states):
    states = np.reshape(states, (len(states), -1))
    return abs(states.conj() @ states.T) ** 2


def values(circuit, rows, weights=()):
    readout = Measurement(Exact(), circuit, circuit.observables).readout(rows)
    return readout.linearise(np.array(weights))[0]


def assert_same_values(node, rows=ROWS):
    expected = [np.hstack([node(row)]).ravel() for row in rows]
    np.testing.assert_allclose(values(read(node, rows.shape[1]), rows), expected, atol=1e-9)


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


def two_values(x):
    entangle(x)
    qml.RY(x[0], 1)
    qml.RY(x[1], 1)
    return qml.expval(qml.X(0)), qml.expval(qml.Z(0) @ qml.Y(2))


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


@qml.transform
def doubled(tape):
    return [tape], lambda results: [2 * each for each in results[0]]


@qml.transform
def rounded(tape):
    gates = [
        qml.RY(round(float(g.data[0])), g.wires) if g.name == "RY" else g for g in tape.operations
    ]
    return [tape.copy(operations=gates)], lambda results: results[0]


def line(n_wires, angle=lambda value: value):
    def circuit(x):
        qml.AngleEmbedding(np.tanh(x), range(3))
        for k in range(n_wires - 1):
            qml.Rot(x[k % 3], 0.3, x[0], k)
            qml.ctrl(qml.IsingXY, k)(x[1], [k + 1, k - 1]) if k == 1 else qml.CZ([k, k + 1])
        qml.RY(angle(x[0]), 0)
        return qml.expval(qml.Z(0)), qml.probs([2, 1])

    return qnode(circuit, n_wires)


def only_numbers_are_folded(value):
    return abs(value) if isinstance(value, float) else value


@pytest.mark.parametrize("n_wires", [3, 30])
def test_a_translation_that_differs_is_refused_at_any_width(n_wires):
    assert read(line(n_wires), 3).program.n_qubits == n_wires
    for node, message in (
        (doubled(line(n_wires)), "other measured values.*doubled"),
        (rounded(line(n_wires)), "another state.*rounded|other gates.*rounded"),
        (qml.noise.insert(line(n_wires), qml.BitFlip, 0.1), "BitFlip"),
        (line(n_wires, only_numbers_are_folded), "another state|other gates"),
    ):
        with pytest.raises(InputError, match=message):
            read(node, 3)


def test_a_wide_circuit_gives_pennylanes_values():
    node = line(13)
    expected = [np.hstack(node(row)) for row in ROWS]
    np.testing.assert_allclose(values(read(node, 3), ROWS), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: qml.RX(1 if x[0] == 0 else x[0], 0), "branches"),
        (lambda x: qml.RX(x[0] % 2, 0), "remainder"),
        (lambda x: qml.RX(float(x[0]), 0), "plain number"),
        (lambda x: qml.RX(x[:, 0] - x[:, 0].mean() + x[:, 1], 0), "other rows"),
        (lambda x: qml.RX(np.sqrt(x[0] - 1e9), 0), "cannot be checked"),
        (lambda x: qml.evolve(qml.X(0) + qml.Z(0), x[0]), "Evolution"),
        (lambda x: qml.cond(qml.measure(0), qml.RX)(x[0], 1), "unitary"),
        (lambda x: (qml.H(0), qml.AmplitudeEmbedding(x, [0, 1], pad_with=0)), "first gate"),
        (lambda x: qml.AmplitudeEmbedding(x, range(12), pad_with=0), "limit"),
    ],
)
def test_what_cannot_be_read_is_named(function, message):
    with pytest.raises(InputError, match=message):
        read(function, 3)


def test_the_advice_for_weights_before_an_optional_row_works():
    @qml.qnode(qml.device("default.qubit", wires=3))
    def circuit(weights, x=None):
        if x is not None:
            qml.AngleEmbedding(x, range(3))
        qml.BasicEntanglerLayers(np.reshape(weights, (-1, 3)), range(3))
        return qml.expval(qml.Z(0))

    with pytest.raises(InputError, match=r"n_inputs=3, weight_shapes=\{'weights': shape\}"):
        q.VariationalClassifier(circuit).fit(X, y)
    expected = circuit(FIXED[0], ROWS)[:, None]
    trained = read(circuit, 3, {"weights": (3, 3)})
    np.testing.assert_allclose(values(trained, ROWS, FIXED[0].ravel()), expected, atol=1e-9)
    np.testing.assert_allclose(values(read(partial(circuit, FIXED[0]), 3), ROWS), expected)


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


@pytest.mark.parametrize(
    "power",
    [
        lambda x: qml.PhaseShift(x[0] / 1e9, 0) ** 0.5,
        lambda x: qml.ctrl(qml.adjoint(qml.RX(x[0] / 2, 0) ** 1.5), [1, 2]),
        lambda x: qml.pow(qml.X(0), x[0]),
    ],
)
def test_a_fractional_power_that_varies_is_refused(power):
    with pytest.raises(InputError, match="fractional power"):
        read(power, 3)


def test_powers_that_do_not_jump_are_read():
    def circuit(x):
        entangle(x)
        qml.pow(qml.RX(9.0, 0), 0.5)
        qml.pow(qml.RY(x[0], 0), 0.5, lazy=False)
        qml.pow(qml.RX(x[1], 0), -2)
        return qml.probs()

    assert_same_values(qnode(circuit), 5 * ROWS)


def test_the_check_reaches_the_wrap_of_a_scaled_input():
    def wrapped(value):
        return np.angle(np.exp(1j * value)) if isinstance(value, float) else value

    with pytest.raises(InputError, match="another state"):
        read(lambda x: qml.RY(wrapped(x[0] / 1000) / 2, 0), 1)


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


@pytest.mark.parametrize("n_wires", [3, 13])
@pytest.mark.parametrize("split", ["split_non_commuting", "split_to_single_terms"])
def test_split_measurements_keep_their_values(split, n_wires):
    def circuit(x):
        entangle(x)
        qml.AngleEmbedding(x, range(n_wires))
        return qml.expval(qml.X(0)), qml.expval(qml.Z(0) + 2 * qml.Y(2) + qml.I(1))

    assert_same_values(getattr(qml.transforms, split)(qnode(circuit)))


def observable_built_inside(x):
    entangle(x)
    return qml.expval(qml.SparseHamiltonian((qml.Z(0) + qml.X(1)).sparse_matrix(), [0, 1]))


@pytest.mark.parametrize(
    ("function", "ending"),
    [
        (observable_built_inside, "outside the circuit"),
        (lambda x: qml.BasisEmbedding(x, range(3)), "the same state"),
        (lambda x: qml.BasicEntanglerLayers(x[None], range(4)), r"got 3\)"),
        (lambda v: (qml.RX(v[0], 0), qml.BitFlip(0.1, 0)), r"Noisy\(...\)"),
        (lambda x: qml.RX(max(x), 0), "another QNode"),
        (lambda n: QuantumCircuit(n).h(n), r"features \(3\), it raised CircuitError.*"),
    ],
)
def test_a_refusal_ends_in_its_own_advice(function, ending):
    with pytest.raises(InputError, match=rf"{ending}\.$"):
        q.QuantumKernel(function)(ROWS)


def test_an_unknown_weight_is_named():
    with pytest.raises(InputError, match="the key 'weights'"):
        read(lambda x, w: entangle(x * w), 3, {"weights": 3})
