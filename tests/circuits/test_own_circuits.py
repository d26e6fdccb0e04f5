"""Circuits as people hold them: transpiled, measured, in files, as functions and from PennyLane."""

import numpy as np
import pandas as pd
import pennylane as qml
import pytest
from qiskit import QuantumCircuit, qasm3, qpy, transpile
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import real_amplitudes, zz_feature_map
from qiskit.quantum_info import SparsePauliOp, Statevector
from qiskit.transpiler import CouplingMap
from qiskit_machine_learning.circuit.library import qnn_circuit, raw_feature_vector
from qiskit_machine_learning.kernels import (
    FidelityStatevectorKernel,
    TrainableFidelityStatevectorKernel,
)
from qiskit_machine_learning.neural_networks import EstimatorQNN, SamplerQNN
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.svm import SVC

import qverdict as q
from qverdict.backends import Exact, Shots
from qverdict.backends.measurement import Measurement
from qverdict.circuits.qasm import read_qasm
from qverdict.circuits.roles import weights_of
from qverdict.circuits.sources import read_circuit
from qverdict.comparison.lineup import resolved
from qverdict.errors import InputError, ReductionWarning, TooLargeError

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
x, w = ParameterVector("x", 2), ParameterVector("w", 2)
y4 = np.arange(40) % 4
X4 = np.pi * np.c_[y4 % 2, y4 // 2] + np.random.default_rng(0).normal(0, 0.2, (40, 2))
QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1, "timeout": None}


def plain(clbits=0):
    circuit = QuantumCircuit(2, clbits)
    for k in (0, 1):
        circuit.ry(x[k], k)
        circuit.ry(w[k], k)
    return circuit


def on_line(circuit, n, layout):
    line, basis = CouplingMap.from_line(n), ["rz", "sx", "x", "cx"]
    return transpile(
        circuit, basis_gates=basis, coupling_map=line, initial_layout=layout, seed_transpiler=0
    )


def parity_score(circuit, y):
    model = q.VariationalClassifier(ansatz=q.ParametricCircuit(circuit, x, w), readout="parity")
    return model.set_params(scaling=None).fit(X4, y).score(X4, y)


def fidelities(states):
    return abs(np.conj(states) @ np.transpose(states)) ** 2


@pytest.mark.parametrize(("width", "layout"), [(5, [3, 4]), (27, [20, 2])])
def test_a_transpiled_circuit_is_read_on_its_own_qubits(width, layout):
    assert parity_score(on_line(plain(), width, layout), y4) == 1


def test_routing_and_observables_follow_the_layout(rng):
    circuit = zz_feature_map(3, reps=1).compose(real_amplitudes(3, "full", reps=1))
    routed, weights = on_line(circuit, 27, [9, 6, 7]), circuit.parameters[3:]
    sums = [SparsePauliOp("IXZ"), SparsePauliOp(["YYI", "ZIZ", "III"], [0.5, -1, 2])]
    values = rng.random(9)
    expected = [Statevector(circuit.assign_parameters(values)).expectation_value(s) for s in sums]
    for given in (sums, [each.apply_layout(routed.layout) for each in sums]):
        own = q.ParametricCircuit(routed, weights=weights, observables=given)
        assert own.program.n_qubits <= 4
        for backend, tolerance in ((Exact(), 1e-10), (Shots(100_000), 0.02)):
            readout = Measurement(backend, own, own.observables, 0).readout(values[None, :3])
            np.testing.assert_allclose(
                readout.linearise(values[3:])[0][0], np.real(expected), atol=tolerance
            )


def test_a_transpiled_ansatz_gets_the_features_where_it_begins():
    ansatz, settings = real_amplitudes(2, reps=1), {"readout": "parity", "max_iter": 3}
    first, second = (
        q.VariationalClassifier("zz", each, **settings).fit(X4, y4).predict_proba(X4)
        for each in (ansatz, on_line(ansatz, 7, [5, 2]))
    )
    np.testing.assert_allclose(first, second, atol=1e-8)


def test_idle_qubits_are_no_width(qiskit_states, rng):
    rows, circuit = rng.random((3, 4)), zz_feature_map(4)
    found = q.QuantumKernel(on_line(circuit, 127, [10, 11, 12, 13]))(rows)
    np.testing.assert_allclose(found, fidelities(qiskit_states(circuit, rows)), atol=1e-10)


def test_only_measured_qubits_are_read(tmp_path):
    circuit = plain(1)
    circuit.measure(1, 0)
    assert parity_score(circuit, y4 // 2) == 1
    model = q.VariationalClassifier(circuit, scaling=None).fit(X4, y4 % 2)
    assert model.score(X4, y4 % 2) < 0.8  # that label is on the other qubit
    q.save(model, tmp_path / "m.qv")
    np.testing.assert_array_equal(
        q.load(tmp_path / "m.qv").predict_proba(X4), model.predict_proba(X4)
    )


def test_raw_feature_vector_is_an_amplitude_encoding(tmp_path, rng):
    assert q.QuantumKernel(raw_feature_vector(4))([[0.5] * 4, [1, 0, 0, 0]])[0, 1] == pytest.approx(
        0.25
    )
    X = rng.normal(size=(40, 4))
    model = q.QuantumSVC(raw_feature_vector(4)).fit(X, y4)
    q.save(model, tmp_path / "m.qv")
    np.testing.assert_allclose(
        q.load(tmp_path / "m.qv").decision_function(X), model.decision_function(X)
    )
    with pytest.raises(InputError, match="all zeros"):
        q.QuantumKernel("amplitude")([[0, 0, 0], [1, 2, 3]])


@pytest.mark.parametrize("function", ["arccos", "arcsin", "log"])
def test_rows_are_kept_in_a_circuits_domain(function, rng):
    circuit = QuantumCircuit(2)
    circuit.ry(getattr(x[0], function)(), 0)
    circuit.ry(2 * getattr(x[1], function)(), 1)
    circuit.cz(0, 1)
    X = rng.uniform(0.05, 0.95, (60, 2))
    y = X[:, 0] > X[:, 1]
    assert q.QuantumSVC(circuit, scaling=None, C=100).fit(X, y).score(X, y) > 0.9
    for model in (q.QuantumSVC(circuit), q.VariationalClassifier(circuit)):
        assert model.fit(100 * X - 20, y).score(110 * X - 25, y) > 0.85
    literal = ("literal", q.QuantumSVC(circuit, scaling=None, bandwidth=1.0))
    for rows, model in ((X, literal), (100 * X - 20, circuit)):
        result = q.compare(rows, y, [model, "logistic"], **QUICK)
        assert result.diagnostics
        assert result.table["score"].min() > 0.8


@pytest.mark.parametrize("suffix", ["qasm", "qpy"])
def test_files_equal_qiskit(suffix, tmp_path, qiskit_states, rng):
    circuit, path, rows = (
        zz_feature_map(11, entanglement="linear"),
        tmp_path / f"m.{suffix}",
        rng.random((3, 11)),
    )
    with path.open("wb") as file:
        file.write(qasm3.dumps(circuit).encode()) if suffix == "qasm" else qpy.dump(circuit, file)
    for source in (path, str(path)):
        np.testing.assert_allclose(
            q.QuantumKernel(source)(rows), fidelities(qiskit_states(circuit, rows)), atol=1e-10
        )


HEAD = 'OPENQASM 3;\ninclude "stdgates.inc";\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "qubit q; h q;", "no parameters"),
        (HEAD + "input float a;\nqubit q; ry(x q;", "line 4"),
        (HEAD + "input float a; qubit q; ry(a) q; reset q; h q;", "reset"),
        (HEAD + "input float a; qubit q; bit c; c = measure q; ry(a) q;", "mid-circuit"),
        (HEAD + "input float a; qubit[999999999] q; ry(a) q[0];", "limit"),
        (HEAD + "input float x0; input float x1; qubit q; ry(x0) q; rz(x1) q;", "2 inputs"),
        ("a,b\n1,2\n", "cannot be read as OpenQASM"),
        ("QISKIT\x0c" + "\0" * 30, "run code|damaged"),
    ],
)
def test_what_cannot_be_lowered_is_named(text, message, tmp_path):
    (tmp_path / "m.qasm").write_text(text)
    with pytest.raises(InputError, match=message):
        q.QuantumKernel(tmp_path / "m.qasm")([[0.5]])


def named(names):
    circuit = QuantumCircuit(1)
    for name in names.split():
        circuit.ry(Parameter(name), 0)
    return circuit


@pytest.mark.parametrize(
    ("names", "weights"),
    [
        ("x0 x1 θ0 θ1", "θ0 θ1"),
        ("x[0] x[1] _w_0_", "_w_0_"),
        ("a0 a1 x1 x2", "a0 a1"),
        ("x0 x1 gamma", "gamma"),
        ("x theta", "theta"),
        ("x p0 p1", "p0 p1"),
        ("age mass θ[0]", "θ[0]"),
        ("a0 a1 w0 w1", "w0 w1"),
        ("x y z", ""),
        ("age weight height", ""),
        ("age bmi s1 s2", ""),
        ("θ0 θ1", ""),
    ],
)
def test_roles_follow_from_names_also_in_a_file(names, weights):
    circuit = named(names)
    assert [p.name for p in weights_of(circuit)] == weights.split()
    assert len(weights_of(read_qasm(qasm3.dumps(circuit), "text"))) == len(weights.split())


@pytest.mark.parametrize("names", ["r theta", "age mass w", "x a b", "a0 a1 b0 b1", "w0 θ0"])
def test_unclear_roles_are_asked_for(names):
    with pytest.raises(InputError, match="Name the inputs x0"):
        weights_of(named(names))


@pytest.mark.parametrize("n_features", [2, 6, 30])
def test_roles_do_not_follow_the_table(n_features):
    circuit = zz_feature_map(2).compose(real_amplitudes(2, reps=1, parameter_prefix="p"))
    found = read_circuit(circuit, n_features)
    assert (len(found.inputs), len(found.weights)) == (2, 4)


@pytest.mark.filterwarnings("ignore:.*num_qubits argument:DeprecationWarning")
def test_qiskit_machine_learnings_objects_keep_their_roles(rng):
    b, a = Parameter("b"), Parameter("a")
    circuit = named("w")
    circuit.rx(a, 0)
    circuit.rz(b, 0)
    roles = {"input_params": [b, circuit.parameters[2]], "weight_params": [a]}
    network = EstimatorQNN(
        circuit=circuit, observables=SparsePauliOp("Y"), default_precision=0, **roles
    )
    own, rows = read_circuit(network, 2), rng.random((3, 2))
    ours = Measurement(Exact(), own, own.observables, 0).readout(rows).linearise(np.ones(1))[0]
    np.testing.assert_allclose(ours, network.forward(rows, [1.0]), atol=1e-10)
    kernel = FidelityStatevectorKernel(feature_map=zz_feature_map(2))
    np.testing.assert_allclose(q.QuantumKernel(kernel)(rows), kernel.evaluate(rows), atol=1e-10)
    models = [("triple", qnn_circuit(2)), ("function", qnn_circuit), ("k", kernel), ("n", network)]
    result = q.compare(X4, y4 % 2, [*models, "logistic"], **QUICK)
    assert not any(model.failure for model in result.summary.models)
    assert "2 inputs (x) and 8 weights" in " ".join(result.notes)


@pytest.mark.filterwarnings("ignore:.*num_qubits argument:DeprecationWarning")
def test_the_advice_for_other_objects_gives_a_model():
    circuit, inputs, weights = qnn_circuit(2)
    qnn = SamplerQNN(circuit=circuit, input_params=inputs, weight_params=weights)
    with pytest.raises(InputError, match=r"ParametricCircuit\(qnn.circuit, qnn.input_params"):
        q.compare(X4, y4, [qnn], **QUICK)
    advised = q.ParametricCircuit(qnn.circuit, qnn.input_params, qnn.weight_params)
    assert q.VariationalClassifier(advised).fit(X4, y4).score(X4, y4) > 0.5
    kernel = TrainableFidelityStatevectorKernel(feature_map=plain(), training_parameters=w)
    with pytest.raises(InputError, match=r"weights=kernel\.training_parameters"):
        q.compare(X4, y4, [kernel], **QUICK)
    advised = q.ParametricCircuit(kernel.feature_map, weights=kernel.training_parameters)
    assert q.QuantumSVC(advised).fit(X4, y4).score(X4, y4) > 0.9
    base = type("AbstractCircuit", (), {"__module__": "cirq.circuits.circuit"})
    with pytest.raises(InputError, match="to_qasm"):
        q.compare(X4, y4, [type("Circuit", (base,), {})()], **QUICK)


def embedding(row):
    qml.AngleEmbedding(np.pi * row[:3], wires=[*"abc"], rotation="Y")
    qml.IQPEmbedding(row[:3], wires=[*"abc"])
    qml.Rot(row[0], qml.math.sin(row[1]), np.arctan(row[2]) ** 2, "b")
    qml.adjoint(qml.CRY)(row[3] / 2, ["c", "a"])
    qml.ctrl(qml.RX, "a")(row[1], "b")
    qml.IsingXY(row[0] - row[3], ["a", "c"])
    qml.PauliRot(row[2], "XYZ", wires=["b", "c", "a"])
    qml.Toffoli(["c", "a", "b"])
    qml.SX("a")
    return qml.state()


def test_pennylane_circuits_equal_pennylane(rng, tmp_path):
    node, rows = qml.QNode(embedding, qml.device("default.qubit")), rng.normal(size=(40, 4))
    expected = fidelities([node(row) for row in rows[:3]])
    for source in (node, embedding, lambda n: node):
        np.testing.assert_allclose(q.QuantumKernel(source)(rows[:3]), expected, atol=1e-10)
    model = q.QuantumSVC(node).fit(rows, y4)
    q.save(model, tmp_path / "m.qv")
    np.testing.assert_allclose(
        q.load(tmp_path / "m.qv").decision_function(rows), model.decision_function(rows)
    )
    longer = np.c_[rows[:3], rows[3:6]]
    np.testing.assert_allclose(q.QuantumKernel(node)(longer), expected, atol=1e-10)


def test_a_qnode_on_few_wires_gets_principal_components(rng):
    @qml.qnode(qml.device("default.qubit", wires=3))
    def node(row):
        qml.AngleEmbedding(row, wires=range(3))
        return qml.probs()

    with pytest.warns(ReductionWarning, match="to 3"):
        assert q.QuantumSVC(node).fit(rng.normal(size=(40, 6)), y4).n_qubits_ == 3


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda row: qml.RX(row[0] if row[0] > 0 else 0, 0), "branch"),
        (lambda row, weights: qml.RX(row[0] * weights[0], 0), "weight_shapes"),
        (lambda row: (qml.RX(row[0], 0), qml.BitFlip(0.1, 0)), "unitary"),
        (lambda row: qml.RX(row[0] + np.random.default_rng().random(), 0), "another state"),
        (lambda n: None, "no gates|no parameters"),
    ],
)
def test_what_cannot_be_followed_is_named(function, message):
    with pytest.raises(InputError, match=message):
        q.QuantumKernel(function)([[0.5]])


def test_a_function_of_the_width_is_called_anew_and_not_saved(tmp_path):
    reps = [1]
    kernel = q.QuantumKernel(lambda n: zz_feature_map(n, reps[0]))
    for reps[0] in (1, 2):
        np.testing.assert_allclose(kernel(X4), q.QuantumKernel(reps=reps[0])(X4), atol=1e-10)
    model = q.VariationalClassifier(kernel.feature_map, lambda n: real_amplitudes(n)).fit(X4, y4)
    q.save(model, tmp_path / "m.qv")
    np.testing.assert_array_equal(
        q.load(tmp_path / "m.qv").predict_proba(X4), model.predict_proba(X4)
    )


def test_weights_in_a_kernel_are_trained_by_alignment(rng):
    circuit, X = QuantumCircuit(2), rng.normal(size=(120, 2))
    for k in (0, 1):
        circuit.ry(w[k] * x[k], k)
    model = q.QuantumSVC(circuit, bandwidth=1.0).fit(X, np.sin(1.5 * X[:, 0]) > 0)
    useful, noise = (
        abs(float(g.params[0].gradient(p)))
        for g, p in zip(model.describe().circuits[0], x, strict=True)
    )
    assert noise < 0.2 * useful
    with pytest.raises(InputError, match="alignment"):
        q.QuantumKernel(circuit)(X)


def test_a_kernel_in_gaussian_processes(rng):
    X = rng.uniform(-2, 2, (60, 2))
    y = np.sin(X[:, 0]) + X[:, 1] / 3
    kernel = ConstantKernel() * q.QuantumKernel(bandwidth=0.3) + WhiteKernel(0.01, "fixed")
    model = GaussianProcessRegressor(kernel).fit(X[:40], y[:40])
    mean, spread = model.predict(X[40:], return_std=True)
    assert (abs(mean - y[40:]) < 3 * spread).all()
    assert model.score(X[40:], y[40:]) > 0.95
    assert (
        GaussianProcessClassifier(q.ProjectedKernel(bandwidth=0.2)).fit(X, y > 0).score(X, y > 0)
        > 0.8
    )
    # At a small bandwidth b, the angle map's kernel is the RBF kernel of length √2 / b.
    ours = q.QuantumKernel("angle", 1, bandwidth=[0.01, 0.02])(X, eval_gradient=True)[1]
    theirs = RBF(2**0.5 / np.array([0.01, 0.02]))(X, eval_gradient=True)[1]
    np.testing.assert_allclose(ours, -theirs, atol=1e-5)


def test_a_circuit_too_wide_is_refused_before_any_trial(rng):
    with pytest.raises(TooLargeError):
        q.compare(rng.random((40, 30)), y4, [zz_feature_map(30), "logistic"], **QUICK)


@pytest.mark.parametrize(
    "model_of",
    [lambda f: f, q.QuantumSVC, q.VariationalClassifier, lambda f: SVC(kernel=q.QuantumKernel(f))],
    ids=["bare", "kernel", "variational", "SVC"],
)
def test_a_comparison_calls_a_function_once_at_the_tables_width(model_of, rng, tmp_path):
    widths = []

    def circuit(n):
        widths.append(n)
        return zz_feature_map(n, entanglement="linear")

    rows = rng.normal(size=(40, 6))
    models = [("mine", model_of(circuit)), "unentangled-qsvm"]
    result = q.compare(rows, rows[:, 0] > 0, models, out=tmp_path, **QUICK)
    assert len(q.load(tmp_path / "models/mine.qv").predict(rows)) == 40
    assert result.summary.over_control is not None
    assert widths == [6]


def test_a_costly_function_is_called_again_at_the_width_that_fits(rng):
    widths = []

    def circuit(n):
        widths.append(n)
        return zz_feature_map(n, reps=1)

    with pytest.warns(ReductionWarning, match="to 10"):
        q.QuantumSVC(circuit).fit(rng.normal(size=(40, 16)), y4)
    assert widths == [16, 10]


def test_a_circuit_of_the_tables_width_runs_where_a_fold_lacks_a_category(rng):
    table = pd.DataFrame({"size": rng.normal(size=60), "kind": [*"ab" * 29, "a", "c"]})
    result = q.compare(table, table["size"] > 0, [zz_feature_map(4), "logistic"], **QUICK)
    assert [model.failure for model in result.summary.models] == [None, None]


def test_a_fitted_kernel_keeps_the_circuit_that_it_read(tmp_path):
    (path := tmp_path / "m.qasm").write_text(qasm3.dumps(zz_feature_map(2)))
    kernel = q.QuantumKernel(path).fit(X4)
    path.unlink()
    q.save(kernel, tmp_path / "m.qv")
    for each in (kernel, q.load(tmp_path / "m.qv")):
        np.testing.assert_allclose(each.transform(X4), q.QuantumKernel()(X4), atol=1e-10)


def test_the_back_ends_memory_decides_what_fits(rng):
    model = q.QuantumSVC(zz_feature_map(14, reps=1), backend=Exact(memory=2**16))
    with pytest.raises(TooLargeError):
        resolved(q.Contender("mine", model), 14)
