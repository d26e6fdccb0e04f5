"""An exported circuit is the model's, as Qiskit's own importer and simulator see it."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import real_amplitudes, z_feature_map
from qiskit.quantum_info import SparsePauliOp, Statevector
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, StandardScaler
from sklearn.svm import SVC

import qverdict as q
from qverdict.circuits.qasm import read_qasm
from qverdict.errors import InputError, NewRowsWarning
from qverdict.estimators.inspection import describe
from qverdict.export import exported, scaled_inputs
from qverdict.export.scaling import apply

pytestmark = pytest.mark.filterwarnings(
    "ignore::qverdict.errors.ReductionWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
X = np.random.default_rng(0).lognormal(size=(60, 3)) * [1, 100, 0.01]
y = X[:, 0] > 1


def facts(text):
    return json.loads(re.search("// qverdict: (.*)", text)[1])


def states(text, rows, read=qasm3.loads):
    circuit = read(text).remove_final_measurements(inplace=False)
    inputs = apply(facts(text)["scaling"], rows)
    return [Statevector(circuit.assign_parameters(row)) for row in inputs]


def gram(text, rows, read=qasm3.loads):
    vectors = np.array([state.data for state in states(text, rows, read)])
    return abs(vectors.conj() @ vectors.T) ** 2


def expectations(text, rows, read=qasm3.loads):
    listed = facts(text)["observables"]
    return np.array(
        [
            [
                state.expectation_value(SparsePauliOp.from_sparse_list(terms, state.num_qubits))
                for terms in listed
            ]
            for state in states(text, rows, read)
        ]
    ).real


def ours(text):
    """Qiskit's importer reads no function, such as an exp."""
    return read_qasm(text, "export")


@pytest.mark.parametrize(
    "model",
    [
        q.QuantumSVC(),
        q.QuantumSVC(bandwidth="aligned", scaling="log", max_qubits=2),
        q.QuantumSVC(z_feature_map(3).compose(real_amplitudes(3, reps=1))),
        q.QuantumSVR("iqp", bandwidth=0.3),
    ],
)
def test_the_export_gives_the_models_kernel_from_raw_rows(model):
    text = exported(model.fit(X, y), "qasm")
    expected = model.kernel_(model.scaler_.transform(X[:6]))
    np.testing.assert_allclose(gram(text, X[:6]), expected, atol=1e-9)
    assert "measure" not in text


def test_more_than_ten_inputs_are_bound_in_order(rng):
    rows = rng.normal(size=(30, 12))
    model = q.QuantumSVC("dense_angle", bandwidth=np.linspace(0.1, 0.5, 12), C=1)
    text = exported(model.fit(rows, rows[:, 0] > 0), "qasm")
    expected = model.kernel_(model.scaler_.transform(rows[:4]))
    np.testing.assert_allclose(gram(text, rows[:4]), expected, atol=1e-9)


def test_a_circuit_with_a_limited_domain_keeps_its_clipping():
    x, circuit = ParameterVector("x", 3), QuantumCircuit(3)
    for k in range(3):
        circuit.ry(x[k].arccos(), k)
    model, far = q.QuantumSVC(circuit).fit(X, y), 9 * X[:5]
    expected = model.kernel_(model.scaler_.transform(far))
    np.testing.assert_allclose(gram(exported(model, "qasm"), far, ours), expected, atol=1e-9)


def test_a_projected_kernel_lists_its_three_bases():
    model = q.QuantumSVC("angle", kernel="projected").fit(X, y)
    text, expected = exported(model, "qasm"), model.kernel_.embed(model.scaler_.transform(X[:4]))
    np.testing.assert_allclose(expectations(text, X[:4]), expected.reshape(4, -1), atol=1e-9)
    assert "measure " not in text


@pytest.mark.parametrize(
    ("settings", "read"),
    [
        ({"bandwidth": 0.4}, qasm3.loads),
        ({"observables": ["XZI", "IYZ"]}, qasm3.loads),
        ({"input_layer": "tanh", "max_qubits": 2}, ours),
    ],
)
def test_a_variational_model_keeps_its_bandwidth_input_layer_and_observables(settings, read):
    model = q.VariationalClassifier(max_iter=5, **settings).fit(X, y)
    found = expectations(exported(model, "qasm"), X[:4], read)
    np.testing.assert_allclose(found, model._measured(X[:4])[0], atol=1e-9)


def test_parity_is_the_models_probability():
    model = q.VariationalClassifier(readout="parity", max_iter=5).fit(X[:, :2], y)
    (state,) = states(text := exported(model, "qasm"), X[:1, :2])
    odd = state.probabilities()[[1, 2]].sum()
    assert odd == pytest.approx(model.predict_proba(X[:1, :2])[0, 1])
    assert "measure" in text


def test_kitchen_sinks_export_every_episode():
    model = q.QuantumKitchenSinks(3).fit(X, y)
    (state,) = states(exported(model, "qasm"), X[:1])
    values = [state.probabilities([qubit]) @ [1, -1] for qubit in range(6)]
    odds = (values @ model.coef_.T + model.intercept_) @ [-1, 1]
    assert odds == pytest.approx(model.decision_function(X[:1])[0])


def test_a_least_squares_models_circuits_stand_side_by_side():
    oracle, solver = (model := q.LeastSquaresQSVM().fit(X[:, :2], y)).circuits_
    circuit = qasm3.loads(exported(model, "qasm")).remove_final_measurements(inplace=False)
    assert Statevector(circuit).equiv(Statevector(solver).tensor(Statevector(oracle)))


def test_the_steps_of_a_pipeline_are_written_out_or_named():
    steps = StandardScaler(), PCA(2, whiten=True), MinMaxScaler((-1, 2)), MinMaxScaler(clip=True)
    model = make_pipeline(*steps, SVC(kernel=q.QuantumKernel(bandwidth=0.5))).fit(X, y)
    expected = model[-1].kernel(model[:-1].transform(X[:5]))
    np.testing.assert_allclose(gram(exported(model, "qasm"), X[:5]), expected, atol=1e-9)
    model = make_pipeline(QuantileTransformer(n_quantiles=9), q.QuantumSVC()).fit(X, y)
    own, *rest = facts(exported(model, "qasm"))["scaling"]
    assert own == {"step": "your own", "name": "QuantileTransformer"}
    np.testing.assert_allclose(scaled_inputs(model, X), apply(rest, model[0].transform(X)))


def test_scaled_inputs_takes_rows_as_predict_does():
    frame = pd.DataFrame(X, columns=list("abc"))
    with pytest.raises(ValueError, match="same order"):
        scaled_inputs(q.QuantumSVC().fit(frame, y), frame[list("cba")])
    text = frame.assign(b=[f"{k % 9}%" for k in range(60)])
    best = q.compare(text, y, ["qsvm"], cv=2, n_jobs=1, timeout=None).best("quantum")
    expected = apply(facts(exported(best, "qasm"))["scaling"], best.matched(text))
    np.testing.assert_allclose(scaled_inputs(best, text[list("cba")]), expected, atol=1e-9)


@pytest.mark.parametrize("kind", [q.QuantumSVC, q.VariationalClassifier])
@pytest.mark.parametrize("names", [["x[0]", "x[1]", "x[2]"], ["x1", "x2", "x3"]])
def test_a_global_phase_and_names_like_ours_do_no_harm(kind, names):
    circuit = QuantumCircuit(3, global_phase=sum(x := [Parameter(name) for name in names]))
    for k in range(3):
        circuit.ry(x[k] + x[k - 1] / 2, k)
    model = kind(circuit, max_iter=50).fit(X, y)
    assert len(qasm3.loads(exported(model, "qasm")).parameters) == 3


def test_a_comparisons_winner_comes_with_its_encoding_and_names_stay_text(rng):
    name = 'a\nx q[0]; // "é"\u2028'
    frame = pd.DataFrame({name: X[:, 0], "b": X[:, 1], "sex": rng.choice(["F", "M"], 60)})
    frame.loc[::7, "b"] = np.nan
    best = q.compare(frame, y, ["qsvm"], cv=2, n_jobs=1, timeout=None).best("quantum")
    with pytest.warns(NewRowsWarning, match="gaps in 'sex'"):
        rows = best.matched(frame[:8].assign(sex=["F", "M", None, "M"] * 2))
    text, model = exported(best, "qasm"), describe(best.model)
    np.testing.assert_allclose(gram(text, rows), model.kernel(model.inputs(rows)), atol=1e-9)
    assert text.isascii()


def test_a_program_that_is_not_the_model_is_refused(monkeypatch):
    model, right = q.QuantumSVC(bandwidth=0.3).fit(X, y), q.QuantumKernel._runnable

    def without_bandwidth(kernel, circuit):
        return replace(right(kernel, circuit), circuits=lambda x: [circuit.on_inputs(x)])

    monkeypatch.setattr(q.QuantumKernel, "_runnable", without_bandwidth)
    with pytest.raises(InputError, match="Nothing was exported"):
        exported(model, "qasm")
