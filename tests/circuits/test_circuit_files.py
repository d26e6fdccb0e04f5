"""OpenQASM and QPY files, against inlined forms and against the circuit that was saved."""

import numpy as np
import openqasm3
import pytest
from qiskit import QuantumCircuit, qasm3, qpy, transpile
from qiskit.circuit import AnnotatedOperation, Parameter, ParameterVector, PowerModifier
from qiskit.circuit import library as lib
from qiskit.quantum_info import SparsePauliOp, random_unitary
from qiskit.transpiler import CouplingMap
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import qverdict as q
from qverdict.circuits.qasm import read_qasm
from qverdict.circuits.qasm_syntax import parse
from qverdict.circuits.sources import read_circuit
from qverdict.errors import InputError, TooLargeError
from qverdict.export import exported
from qverdict.limits import MAX_QASM_BYTES

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::scipy.sparse.SparseEfficiencyWarning"
)
HEAD = 'OPENQASM 3.0;\ninclude "stdgates.inc";\ninput float x0;\ninput float x1;\nqubit[3] q;\n'
ROWS = np.random.default_rng(0).uniform(0.1, 0.9, (4, 12))
a, b = ParameterVector("x", 2)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.qasm"
        with path.open("wb") as file:
            file.write(content.encode()) if isinstance(content, str) else qpy.dump(content, file)
        return path

    return save


@pytest.fixture
def assert_kernel(qiskit_states):
    def check(source, circuit):
        rows = ROWS[:, : circuit.num_parameters]
        states = qiskit_states(circuit, rows)
        expected = abs(states.conj() @ states.T) ** 2
        np.testing.assert_allclose(q.QuantumKernel(source)(rows), expected, rtol=0, atol=1e-8)

    return check


def between_layers(gate):
    circuit = QuantumCircuit(4)
    for last in (False, True):
        for k in range(4):
            circuit.u(2 * a + k, b * (k + 1), 1, k)
        if not last:
            circuit.append(gate, [2, 0, 3, 1][: gate.num_qubits])
    return circuit


@pytest.mark.parametrize("seed", range(10))
def test_a_random_circuit_gives_one_kernel_in_every_form(
    seed, random_circuit, x, saved, assert_kernel
):
    inner, outer = (random_circuit(seed + 20 * k, 3 + k, 12, x) for k in (0, 1))
    outer.append(inner.to_gate(), [3, 0, 2])
    circuit = lib.z_feature_map(3, reps=1).assign_parameters(x)
    circuit = QuantumCircuit(4).compose(circuit, range(3))
    circuit.append(outer.to_gate(), [1, 3, 0, 2])
    circuit.compose(random_circuit(seed + 40, 4, 12, x), inplace=True)
    defined = qasm3.dumps(circuit)
    plain = transpile(circuit, basis_gates=["u", "cx"], optimization_level=0)
    assert "gate " in defined
    inlined = qasm3.dumps(plain)
    assert "gate " not in inlined
    model = make_pipeline(q.QuantumKernel(circuit, bandwidth=2), SVC(kernel="precomputed"))
    written = exported(model.fit(ROWS[:, :3], [0, 1, 0, 1]), "qasm")
    assert_kernel(saved(written), circuit.assign_parameters([2 * each for each in x]))
    for source in (circuit, saved(defined), saved(inlined), saved(circuit)):
        assert_kernel(source, circuit)


@pytest.mark.parametrize(
    "make",
    [
        lambda: lib.ZZFeatureMap(11, reps=1, entanglement="linear"),
        lambda: lib.PauliFeatureMap(3, paulis=["Y", "XZ", "ZYZ"]),
        lambda: lib.EfficientSU2(3, reps=1),
        lambda: lib.excitation_preserving(3, reps=1),
        lambda: between_layers(lib.ZZFeatureMap(2).assign_parameters([a, b]).to_gate()),
        lambda: between_layers(lib.RYGate(a).control(3, ctrl_state=5, annotated=False)),
        lambda: between_layers(lib.CRXGate(a * b, ctrl_state=0)),
        lambda: between_layers(lib.XXPlusYYGate(b, a)),
        lambda: between_layers(lib.GlobalPhaseGate(a)),
        lambda: between_layers(lib.MCXGate(3)),
        lambda: between_layers(lib.StatePreparation([0.6, 0, 0, 0.8j])),
        lambda: between_layers(lib.StatePreparation("+r")),
        lambda: between_layers(lib.QFTGate(4)),
        lambda: between_layers(lib.PauliGate("XYZ")),
        lambda: between_layers(lib.UnitaryGate(random_unitary(8, seed=0))),
        lambda: between_layers(lib.PauliEvolutionGate(SparsePauliOp(["XY", "YX"]), a)),
    ],
)
def test_what_qiskit_writes_is_read(make, saved, assert_kernel):
    assert_kernel(saved(qasm3.dumps(circuit := make())), circuit)


@pytest.mark.parametrize("disable_constants", [True, False])
def test_every_function_and_escaped_name_is_read(disable_constants, saved, assert_kernel):
    u, v = Parameter("λ + 1"), Parameter("λ + 2")
    circuit = QuantumCircuit(1)
    for angle in [
        u.arcsin() + v.arccos() - u.arctan(),
        u.exp() * v.log() / u.tan() + v.sin() * u.cos(),
        (u - v).abs() ** 1.5 + (u - v).sign(),
        2**u - (-v) ** 2 - v.conjugate() ** u,
        -(u**2) + (u**v) ** 2 + u**-1 + u ** (v**2),
        u / (v * (u - (v - 3))) + 1 / 2 * u + np.pi / 2 / v + 1e-7 * u + u / 3 * 2,
    ]:
        circuit.h(0)
        circuit.rz(angle, 0)
    assert_kernel(saved(qasm3.dumps(circuit, disable_constants=disable_constants)), circuit)


def test_loops_and_boxes_are_written_out(saved, assert_kernel):
    looped, plain = QuantumCircuit(2), QuantumCircuit(2)
    with looped.for_loop(range(5, 0, -2)) as k, looped.box():
        looped.ry(a * k / 2, 0)
        looped.delay(10, 1)
        looped.crx(b, 0, 1)
    for k in (5, 3, 1):
        plain.ry(a * k / 2, 0)
        plain.crx(b, 0, 1)
    for source in (looped, saved(looped), saved(qasm3.dumps(looped))):
        assert_kernel(source, plain)


def test_a_file_on_physical_qubits_is_transpiled_and_measured_in_order(saved, assert_kernel):
    circuit = lib.zz_feature_map(3, reps=1)
    placed = transpile(
        circuit.measure_all(inplace=False),
        basis_gates=["rz", "sx", "x", "ecr"],
        coupling_map=CouplingMap.from_line(27),
        initial_layout=[11, 10, 9],
        seed_transpiler=0,
    )
    assert_kernel(path := saved(qasm3.dumps(placed)), circuit)
    own, ends = read_circuit(path, 3), placed.layout.final_index_layout()
    assert own.transpiled
    assert own.measured == tuple(sorted(ends).index(qubit) for qubit in ends)
    assert not read_circuit(saved(qasm3.dumps(circuit)), 3).transpiled


@pytest.mark.parametrize(
    ("text", "inlined"),
    [
        ("gate g(t, p) a { ry(t) a; rz(p) a; } g(x0, x1) q[0];", "ry(x0) q[0]; rz(x1) q[0];"),
        (
            "gate f(z, unused, y) b, a { rx(z / 2) a; cry(y) b, a; }"
            "gate g(x1, x0) a, b { f(x1, 0, x0 + 1) b, a; f(1, 2, x1) a, b; }"
            "g(x0, x1) q[2], q[0];",
            "rx(x0 / 2) q[2]; cry(x1 + 1) q[0], q[2]; rx(0.5) q[0]; cry(x0) q[2], q[0];",
        ),
        (
            "ry(x0) q; cx q[0], q[1:2];",
            "ry(x0) q[0]; ry(x0) q[1]; ry(x0) q[2]; cx q[0], q[1]; cx q[0], q[2];",
        ),
        (
            "const int n = 5 / 2; const float k = 1;"
            "for int i in [0:n - 1] { crx(k / 2 * x0 + i) q[i], q[i + 1]; }",
            "crx(0.5 * x0) q[0], q[1]; crx(0.5 * x0 + 1) q[1], q[2];",
        ),
        (
            "let r = q[{2, 0}] ++ q[1:1]; cry(sqrt(4) * τ * x0) r[0], r[-1];"
            "cx q[-2:][0], q[2:-1:0][0];",
            "cry(4 * pi * x0) q[2], q[1]; cx q[1], q[2];",
        ),
        (
            "gate g(t, p) a { ry(t) a; gphase(t); rz(p) a; } negctrl @ inv @ g(x0, x1) q[1], q[0];",
            "x q[1]; crz(-x1) q[1], q[0]; p(-x0) q[1]; cry(-x0) q[1], q[0]; x q[1];",
        ),
        (
            "gate g(t) a { ry(t) a; s a; } gate f(t) a { pow(-2) @ g(2 * t) a; } inv @ f(x0) q[0];",
            "ry(2 * x0) q[0]; s q[0]; ry(2 * x0) q[0]; s q[0];",
        ),
        (
            "pow(0.5) @ x q[0]; pow(0.5) @ rx(x0) q[1]; ctrl(2) @ x q[2], q[1], q[0];"
            "ctrl @ gphase(x1) q[2];",
            "sx q[0]; rx(x0 / 2) q[1]; ccx q[2], q[1], q[0]; p(x1) q[2];",
        ),
    ],
)
def test_openqasm_equals_its_inlined_form(text, inlined, saved, assert_kernel):
    layer = "rx(x0) q[0]; ry(2 * x1) q[1]; ry(x0 + x1) q[2];\n"
    expected = QuantumCircuit(3)
    for statement in (layer + inlined + layer).split(";")[:-1]:
        call, _, operands = statement.strip().partition(" q")
        name, _, angle = call.partition("(")
        angles = [eval(angle[:-1], {"x0": a, "x1": b, "pi": np.pi})] if angle else []
        getattr(expected, name)(*angles, *map(int, filter(str.isdigit, operands)))
    assert_kernel(saved(HEAD + layer + text + layer), expected)


@pytest.mark.parametrize("seed", range(5))
def test_expressions_parse_as_the_reference_parser_has_them(seed):
    rng = np.random.default_rng(seed)
    terms = ["x0", "-x1", "2", "-1.5e-3", ".5", "1_0.", "sin(-pi / 2)", "(x0 - 1)", "- -τ"]
    operators = ["+", "-", "*", "/", "**", "%"]
    angles = (
        " ".join(f"{rng.choice(terms)} {rng.choice(operators)}" for _ in range(5)) + " 3"
        for _ in range(10)
    )
    text = "/* a\nb */ // c\n" + "".join(f"inv @ ctrl(2) @ ry({e}) a, b, $2;\n" for e in angles)
    assert list(parse(text)) == openqasm3.parse(text).statements


def test_an_unused_input_keeps_its_column(saved, tmp_path):
    model = q.QuantumKernel(saved(HEAD + "ry(x1) q[0];")).fit(ROWS[:, :2])
    q.save(model, tmp_path / "m.qv")
    found = q.load(tmp_path / "m.qv")([[5, 0], [0, 1]])
    assert found[0, 1] == pytest.approx(np.cos(0.5) ** 2)


def test_the_advice_for_openqasm_2_gives_a_model(saved, assert_kernel):
    head = 'OPENQASM 2.0;\ninclude "qelib1.inc";\n'
    body = "qreg q[2]; creg c[2]; h q[0]; rzz({}) q[0], q[1]; measure q -> c;"
    with pytest.raises(InputError, match="add 'input float x0;'"):
        read_circuit(saved(head + body.format(0.3)), 1)
    expected = QuantumCircuit(2)
    expected.h(0)
    expected.rzz(a, 0, 1)
    assert_kernel(saved(head + "input float x0;" + body.format("x0")), expected)


def test_a_call_that_qiskit_writes_wrongly_is_refused(saved, assert_kernel):
    circuit = between_layers(lib.PauliEvolutionGate(SparsePauliOp("XY"), 2 * a))
    with pytest.raises(InputError, match="not the circuit that was saved"):
        read_qasm(qasm3.dumps(circuit), "text")
    assert_kernel(saved(qasm3.dumps(transpile(circuit, basis_gates=["u", "cx"]))), circuit)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ry(1 / 2 * x0) q[0];", r"line 6.*Write 1\.0/2"),
        ("ry(x2) q[0];", "input float x2"),
        ("ry(x0, x1) q[0];", "takes 1 arguments"),
        ("ry(x0) q[3];", "past the end"),
        ("cx q[0], q[0];", "twice"),
        ("mine q[0];", "mine is not defined"),
        ("ry(x0 ^ 2) q[0];", r"unexpected '\^'"),
        ("ry(1.0 / 0) q[0];", "zero"),
        ("bit c = measure q[0]; if (c) x q[1];", "'if'"),
        ("gate g a { g a; } g q[0];", "nested|not defined"),
        ("gate g(t) a { ry(t) a; } pow(0.5) @ g(x0) q[0];", "fractional"),
        ('include "mine.inc";', "does not open the included file mine.inc"),
    ],
)
def test_a_fault_is_named(text, message, saved):
    with pytest.raises(InputError, match=message):
        read_circuit(saved(HEAD + text), 2)


def nested(first, body):
    gates = (f"gate g{k + 1}(t) a {{ {body.replace('#', f'g{k}')} }}" for k in range(40))
    return f"gate g0(t) a {{ {first} }}" + "".join(gates) + "g40(x0) q[0];"


@pytest.mark.parametrize(
    "text",
    [
        nested("ry(t) a;", "#(t) a; #(t) a;"),
        nested("", "#(t) a; #(t) a;"),
        nested("ry(t) a;", "#(sin(t) + cos(t)) a;"),
        nested("ry(t) a;", "pow(2) @ #(t) a;"),
        "for int i in [0:100000000000000000000] { }",
        "for int i in [0:999] { for int j in [0:999] { for int k in [0:999] { h q; } } }",
        "pow(1000000000) @ h q[0];",
        "qubit[900] r;" + "h r;" * 100,
        "//" + " " * MAX_QASM_BYTES,
    ],
    ids=["gates", "empty", "angles", "powers", "loop", "loops", "power", "broadcast", "bytes"],
)
def test_a_file_that_expands_past_the_limit_is_refused(text, saved):
    with pytest.raises(TooLargeError, match="limit"):
        read_circuit(saved(HEAD + text), 2)


def test_qpy_that_expands_past_the_limit_is_refused(saved):
    looped = between_layers(lib.XGate())
    with looped.for_loop(range(10**9)):
        looped.h(0)
    for circuit in (looped, between_layers(AnnotatedOperation(lib.HGate(), PowerModifier(10**9)))):
        with pytest.raises(TooLargeError, match="50,000 gates"):
            read_circuit(saved(circuit), 2)
