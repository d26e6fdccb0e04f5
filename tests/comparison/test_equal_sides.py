"""What one side is offered, the other is too."""

from functools import partial

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import real_amplitudes, zz_feature_map
from qiskit_machine_learning.circuit.library import raw_feature_vector
from qiskit_machine_learning.datasets import ad_hoc_data
from qiskit_machine_learning.utils import algorithm_globals
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.svm import SVC

import qverdict
from qverdict import QuantumKernel, QuantumSVC
from qverdict.export import exported, scaled_inputs
from qverdict.models.classical.closed_form import closed_form
from qverdict.models.classical.gaussian_process import LengthScaleGPRegressor
from qverdict.models.classical.splines import SplineRegressor
from qverdict.preprocessing.scaling import Scaler

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False, repeats=1)
rng = np.random.default_rng


def scores(result):
    return {model.name: model.score for model in result.summary.models}


def directions(seed=1):
    r = rng(seed)
    X = r.normal(size=(250, 6)) * np.exp(r.normal(3, 1, (250, 1)))
    return X, (X[:, :3] * X[:, 3:]).sum(1) > 0


def phases(unit, seed=0):
    r = rng(seed)
    X = r.uniform(0, 6 * np.pi, (200, 3))
    return X * unit, np.sin(X).sum(1) + r.normal(0, 0.2, 200) > 0


def test_rows_of_unit_length_bring_an_svm_level_with_the_amplitude_kernel():
    result = compare(*directions(), "amplitude-qsvm,poly-svm")
    found = scores(result)
    assert found["poly-svm"] > found["amplitude-qsvm"] - 0.03 > 0.8
    assert {outcome.chosen.scaling for outcome in result.outcomes("poly-svm")} == {"unit"}


def test_the_amplitude_kernels_surrogate_is_its_closed_form():
    result = compare(*directions(), "amplitude-qsvm,logistic")
    assert result.verdict == "quantum_better"
    assert result.summary.findings.surrogate.kinds == ["closed form"]
    assert result.summary.over_surrogate.estimate == pytest.approx(0, abs=1e-9)
    assert "closed form" in result.sentence


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (QuantumKernel("amplitude"), (0, 1)),
        (QuantumKernel(raw_feature_vector(4)), (0, 1)),
        (QuantumKernel("padded_amplitude", reps=2, bandwidth=0.3), (1, 2)),
        (QuantumKernel("zz", bandwidth=0.01), None),
        (QuantumKernel("angle", reps=1), None),
    ],
)
def test_a_closed_form_is_used_only_where_it_gives_the_kernels_values(kernel, expected):
    form = closed_form(kernel, rng(0).normal(size=(30, 4)))
    assert (form and (form.padding, form.copies)) == expected


def test_splines_learn_an_additive_target():
    r = rng(0)
    X = r.uniform(0, 2 * np.pi, (200, 4))
    y = (np.cos(X) ** 2).sum(1) + r.normal(0, 0.1, 200)
    assert scores(compare(X, y, ["splines"]))["splines"] > 0.96


def test_splines_find_the_few_telling_columns_of_a_wide_table():
    X = rng(0).normal(size=(900, 300))
    y = abs(X[:, 250]) + np.tanh(X[:, 7])
    model = SplineRegressor().fit(X[:600], y[:600])
    assert {7, 250} <= set(model.columns_)
    assert model.score(X[600:], y[600:]) > 0.7


@pytest.mark.parametrize("unit", [1, 0.003, 41])
def test_both_sides_reach_angles_of_several_turns_in_any_unit(unit):
    found = scores(compare(*phases(unit), "projected-qsvm,rbf-svm"))
    assert min(found.values()) > 0.83


@pytest.mark.parametrize(("data", "scaling"), [(phases(41), "periodic"), (directions(), "unit")])
def test_a_model_on_phases_or_unit_rows_is_saved_and_exported(data, scaling, tmp_path):
    X, y = data
    model = QuantumSVC("angle", scaling=scaling, bandwidth=1.0, C=10).fit(X, y)
    qverdict.save(model, tmp_path / "model.qv")
    loaded = qverdict.load(tmp_path / "model.qv")
    np.testing.assert_array_equal(scaled_inputs(loaded, X), scaled_inputs(model, X))
    step = {"periodic": "phase", "unit": "unit"}[scaling]
    assert f'"step": "{step}"' in exported(loaded, "qasm")


def test_a_users_variational_circuit_is_tried_on_the_columns_as_they_are():
    algorithm_globals.random_seed = 12345
    X, y, _, _ = ad_hoc_data(training_size=75, test_size=1, n=2, gap=0.3, one_hot=False)
    circuit = zz_feature_map(2).compose(real_amplitudes(2, reps=5))
    assert scores(compare(X, y, [("mine", circuit)], cv=3))["mine"] > 0.9


def test_a_feature_map_before_a_named_ansatz_is_tried_on_the_columns_as_they_are():
    r, circuit = rng(0), QuantumCircuit(2)
    for qubit, angle in enumerate(ParameterVector("x", 2)):
        circuit.ry(angle, qubit)
    X = r.uniform(0, 8 * np.pi, (150, 2))
    model = qverdict.VariationalClassifier(circuit)
    result = compare(X, np.cos(X).prod(1) > 0, [("mine", model)], cv=3)
    assert scores(result)["mine"] > 0.8
    assert result.outcomes("mine")[0].chosen.params["bandwidth"] == 1


def test_tuning_is_not_fooled_by_columns_that_are_nearly_always_blank():
    r = rng(0)
    y = np.arange(300) % 2
    X = np.hstack(
        [
            40 * r.normal(size=(300, 10)) + 90 * y[:, None],
            255 * r.random((300, 300)) ** 6 * (r.random((300, 300)) < 0.01),
        ]
    )
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    stock = cross_val_score(SVC(), X, y, cv=folds).mean()
    assert scores(compare(X, y, ["rbf-svm"], cv=folds, repeats=None))["rbf-svm"] > stock - 0.01


def test_a_column_that_is_constant_in_training_has_no_effect():
    scaler = Scaler().fit([[0.0, 1.0], [0.0, 2.0], [0.0, 4.0]])
    assert scaler.transform([[255.0, 2.0]])[0, 0] == pytest.approx(0)


@pytest.mark.parametrize("seed", range(3))
def test_the_gaussian_process_does_not_take_a_checkerboard_for_noise(seed):
    r = rng(seed)
    X = r.uniform(0, 6 * np.pi, (400, 2))
    y, X = 2 * np.sin(X).prod(1) + r.normal(0, 0.1, 400), Scaler().fit_transform(X)
    model = LengthScaleGPRegressor().fit(X[:160], y[:160])
    assert r2_score(y[160:], model.predict(X[160:])) > 0.8


@pytest.mark.parametrize(("column", "slip"), [(0, 999), (0, -25), (2, 1e7), (4, 999)])
def test_one_wild_cell_moves_neither_sides_score(column, slip):
    r = rng(0)
    table = r.normal(size=(200, 5))
    table[:, 4] = table[:, 0] + table[:, 1] + 0.5 * table[:, 4]
    folds, models = list(KFold(5).split(table)), "qsvr,ridge"
    clean = compare(table[:, :4], table[:, 4], models, cv=folds)
    table[7, column] = slip
    wild = compare(table[:, :4], table[:, 4], models, cv=folds)
    # The one row is still predicted from a wrong cell, which costs up to 0.04.
    assert scores(wild) == pytest.approx(scores(clean), abs=0.05)
    assert any(f"{slip:.10g} in " in note for note in wild.notes)


@pytest.mark.parametrize(("kernel", "nu", "length"), [("matern", 1.5, 1), ("exponential", 0.5, 2)])
def test_the_rough_kernels_of_the_gaussian_process_are_scikit_learns(kernel, nu, length):
    X = rng(0).normal(size=(90, 3))
    y = abs(X[:, 0]) + X[:, 1] + rng(1).normal(0, 0.3, 90)
    ours = LengthScaleGPRegressor(kernel).fit(X[:60], y[:60])
    covariance = Matern(length / ours.weights_, nu=nu)
    theirs = GaussianProcessRegressor(covariance, alpha=ours.noise_, optimizer=None)
    expected = theirs.fit(X[:60], y[:60] - y[:60].mean()).predict(X[60:]) + y[:60].mean()
    np.testing.assert_allclose(ours.predict(X[60:]), expected, atol=1e-6)
