"""A user's model is a built-in one without a name."""

from functools import partial

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import real_amplitudes, z_feature_map, zz_feature_map
from qiskit.quantum_info import Operator
from qiskit_aer.noise import NoiseModel, depolarizing_error
from qiskit_machine_learning.algorithms import QSVC
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import qverdict
from qverdict import (
    Contender,
    Grid,
    ParametricCircuit,
    QuantumKernel,
    QuantumSVC,
    QuantumSVR,
    VariationalClassifier,
)
from qverdict.backends import Noisy
from qverdict.circuits.separable import without_entanglement
from qverdict.datasets import load_builtin
from qverdict.models.unentangled import unentangled

compare = partial(qverdict.compare, repeats=1, folds=3, n_jobs=1, timeout=None, refit=False)
DATA = load_builtin("engineered")
X, y = DATA.X.iloc[:150], DATA.y.iloc[:150]
ZZ = zz_feature_map(3, entanglement="linear")
LITERAL = QuantumSVC(ZZ, scaling=None, bandwidth=1.0)


def scores(result):
    return result.table.set_index("name")["score"]


def test_the_same_kernel_gets_the_same_score_by_any_door():
    foreign = QSVC(quantum_kernel=FidelityStatevectorKernel(feature_map=ZZ))
    result = compare(X, y, ["qsvm", ("named", QuantumSVC()), ("circuit", QuantumSVC(ZZ)), foreign])
    assert result.outcomes("qsvm")[0].search == result.outcomes("named")[0].search
    assert set(result.table["family"]) == {"quantum"}
    assert scores(result).min() > 0.9
    assert scores(result)["circuit"] == scores(result)["QSVC"] == scores(result)["qsvm"]


class Inside(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.svm_ = SVC(kernel=QuantumKernel()).fit(X, y)
        return self

    def predict(self, X):
        return self.svm_.predict(X)


class Plain(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = NearestCentroid().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def test_the_back_end_reaches_every_model_that_has_none_of_its_own():
    models = {
        "open": LITERAL,
        "deep": make_pipeline(QuantumKernel(ZZ), SVC(kernel="precomputed")),
        "fixed": QuantumSVC(ZZ, scaling=None, bandwidth=1.0, backend="exact"),
        "opaque": Inside(),
    }
    result = compare(X, y, models, backend="shots:1")
    assert scores(result)[["open", "deep"]].max() < scores(result)["fixed"] - 0.1
    assert [m.backend for m in result.summary.models][:3] == [*["shots:1"] * 2, "exact"]
    assert any("opaque: It cannot run on shots:1" in note for note in result.notes)


def test_each_noise_model_has_its_own_row():
    def noisy(error):
        model = NoiseModel()
        model.add_all_qubit_quantum_error(depolarizing_error(error, 2), "cx")
        return Noisy(model, shots=64)

    result = compare(X, y, [("mine", LITERAL)], backend=["exact", noisy(0.01), noisy(0.9)])
    exact, slight, heavy = scores(result)
    assert min(exact, slight) > heavy + 0.1


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(), GaussianNB()),
        LinearDiscriminantAnalysis(),
    ],
    ids=["class_weight", "sample_weight", "resampled"],
)
def test_a_rare_class_is_weighted_for_every_model(model, rng):
    rare = rng.random(600) < 0.1
    found = scores(
        compare(rng.normal(size=(600, 3)) + rare[:, None], rare, ["logistic", ("mine", model)])
    )
    assert found["mine"] == pytest.approx(found["logistic"], abs=0.03)


def test_what_the_user_fixed_stays_fixed_and_the_rest_is_searched():
    models = {
        "q": QuantumSVC(C=3.0, entanglement="linear", scaling="log"),
        "b": QuantumSVC(bandwidth=0.3),
        "svc": SVC(C=7),
        "knn": KNeighborsClassifier(2),
        "as is": Contender("as is", SVC(), search=Grid()),
    }
    result = compare(X, y, [m if isinstance(m, Contender) else (n, m) for n, m in models.items()])

    def tried(name, setting):
        return {candidate.params.get(setting) for candidate in result.outcomes(name)[0].search}

    assert (tried("q", "C"), tried("q", "entanglement"), tried("b", "bandwidth")) == (
        {3},
        {None},
        {0.3},
    )
    assert (tried("svc", "C"), tried("knn", "n_neighbors"), tried("as is", "C")) == (
        {7},
        {None},
        {None},
    )
    assert {candidate.scaling for candidate in result.outcomes("q")[0].search} == {None}
    assert min(len(tried("q", "bandwidth")), len(tried("b", "C")), len(tried("svc", "gamma"))) > 2


def test_a_value_that_fails_with_feature_weights_is_named_too():
    class OnEqualScales(KNeighborsClassifier):
        def fit(self, X, y):
            if np.ptp(X.std(axis=0)) > 0.5:
                raise ValueError("uneven columns")
            return super().fit(X, y)

    class PerFeature(Grid):
        per_feature = True

    model = Contender("near", OnEqualScales(), search=PerFeature({"p": [2]}), scalings=["standard"])
    noisy = np.column_stack([X, np.random.default_rng(0).normal(size=(len(X), 3))])
    result = compare(noisy, y, [model], cv=3, n_jobs=1, timeout=None, refit=False)
    assert not any(c.per_feature for c in result.outcomes("near")[0].search)
    assert any("p=2 was skipped" in note for note in result.notes)


def test_a_failing_value_is_named_and_the_later_ones_are_tried():
    grid = Grid({"n_neighbors": [15, 5000, 1, 3]})
    result = compare(X, y, [Contender("near", KNeighborsClassifier(), search=grid)])
    assert {c.params["n_neighbors"] for c in result.outcomes("near")[0].search} == {15, 1, 3}
    assert any("n_neighbors=5000 was skipped" in note for note in result.notes)


def test_the_seed_reaches_the_quantum_models_unless_they_have_their_own():
    models = {
        "open": VariationalClassifier(max_iter=2),
        "fixed": VariationalClassifier(max_iter=2, random_state=0),
    }
    runs = [
        compare(X, y, {n: m}, random_state=s, refit=True) for n, m in models.items() for s in (1, 2)
    ]
    first, second, third, fourth = (run.best("quantum").model[-1].seed_ for run in runs)
    assert first != second
    assert third == fourth


def test_a_pipeline_is_diagnosed_controlled_and_saved(tmp_path):
    mine = make_pipeline(QuantumKernel(ZZ), SVC(kernel="precomputed"))
    result = compare(X, y, [("mine", mine), "rbf-svm"], refit=True, out=tmp_path)
    assert "predicts better than rbf-svm" in result.sentence
    assert any("Entanglement helped" in note for note in result.notes)
    assert result.diagnostics["model"] == "mine"
    assert (qverdict.load(tmp_path / "models/mine.qv").predict(X) == y).mean() > 0.95


def test_a_users_class_is_saved_with_the_way_to_open_it(tmp_path):
    result = compare(X, y, [Plain()], refit=True, out=tmp_path)
    assert any(f"trusted=['{__name__}.Plain']" in note for note in result.notes)
    assert result.best("classical", [f"{__name__}.Plain"]).predict_proba(X).shape == (150, 2)


def test_a_circuit_without_two_qubit_gates_gives_entanglement_no_credit(rng):
    rows, x, product = rng.uniform(-1, 1, (150, 6)), ParameterVector("x", 6), QuantumCircuit(6)
    for i in range(6):
        product.ry(x[i] * x[(i + 1) % 6] * x[(i + 2) % 6], i)
    result = compare(
        rows, rows[:, :3].prod(axis=1) > 0, [QuantumSVC(product), "unentangled-qsvm", "rbf-svm"]
    )
    assert result.summary.over_control is None
    assert any("no entangling gate" in note for note in result.notes)


def test_a_regression_has_its_control_too(rng):
    rows = rng.uniform(0, 2 * np.pi, (150, 3))
    target = QuantumKernel(ZZ)(rows, rows[:4]) @ [1, -1, 1, -1]
    result = compare(rows, target, [QuantumSVR(ZZ), "rbf-svr"])
    assert result.verdict == "quantum_better"
    assert result.summary.over_control.low > 0.3


def test_without_entanglement_the_zz_map_is_the_z_map(rng):
    wrapped = QuantumCircuit(3)
    wrapped.append(zz_feature_map(3).to_gate(), range(3))
    values = rng.normal(size=3)
    for circuit in (zz_feature_map(3), wrapped):
        plain = without_entanglement(ParametricCircuit(circuit)).circuit
        assert Operator(plain.assign_parameters(values)).equiv(
            z_feature_map(3).assign_parameters(values)
        )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("ansatz", ["reuploading", real_amplitudes(3)])
def test_a_variational_control_keeps_the_weights_and_no_two_qubit_gate(ansatz):
    model = VariationalClassifier("zz", ansatz, max_iter=1)
    whole, plain = (
        m.fit(X, y).circuit_ for m in (model, unentangled(Contender("m", model)).estimator)
    )
    assert len(plain.weights) == len(whole.weights)
    assert plain.circuit.num_nonlocal_gates() == 0 < whole.circuit.num_nonlocal_gates()
