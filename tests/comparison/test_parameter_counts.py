"""Each count is checked against arithmetic, or against a walk through the model itself."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from qiskit.circuit.library import real_amplitudes, z_feature_map
from qiskit_machine_learning.algorithms import VQR
from qiskit_machine_learning.optimizers import COBYLA
from scipy.optimize import approx_fprime
from sklearn import ensemble, linear_model, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qverdict as q
from qverdict.estimators.counting import count_parameters
from qverdict.estimators.low_rank_svm import LowRankSVM
from qverdict.models.classical.gaussian_process import LengthScaleGPRegressor
from qverdict.models.classical.sized_network import (
    SizedClassifier,
    SizedRegressor,
    nearest_layers,
    size_of,
)
from qverdict.models.classical.splines import SplineRegressor
from qverdict.models.qiskit_ml import adopted
from qverdict.models.registry import CLASSIFIERS, REGRESSORS
from qverdict.records.findings import SameSize
from qverdict.report.wording.same_size import same_size_sentence
from qverdict.stats.intervals import Interval

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::qverdict.errors.ReductionWarning"
)
compare = partial(q.compare, cv=3, n_jobs=1, timeout=None, refit=False)
X, y = make_blobs(48, 3, centers=4, cluster_std=4, random_state=0)
X = StandardScaler().fit_transform(X)
LOGISTIC, CIRCUIT = linear_model.LogisticRegression(), z_feature_map(3, reps=1)
CIRCUIT = CIRCUIT.compose(real_amplitudes(3, reps=1))
STUMPS = {"max_depth": 1}


class Subclass(linear_model.LogisticRegression):
    """It might train more than its base does."""


class Stated(linear_model.LogisticRegression):
    n_parameters_ = 21


@pytest.mark.parametrize(
    ("model", "target", "expected"),
    [
        (LOGISTIC, y, 4 * 4),
        (LOGISTIC, y % 2, 4),
        (linear_model.Ridge(fit_intercept=False), y, 3),
        (svm.LinearSVC(), y, 4 * 4),
        (MLPClassifier((5, 2), max_iter=2), y, 4 * 5 + 6 * 2 + 3 * 4),
        (GaussianNB(), y, 4 * 7),
        (GaussianProcessClassifier(), y % 2, 48),
        (KNeighborsClassifier(), y, 0),
        (tree.DecisionTreeClassifier(**STUMPS), y, 1 + 2 * 4),
        (ensemble.RandomForestRegressor(5, **STUMPS), y, 5 * 3),
        (ensemble.GradientBoostingClassifier(n_estimators=2, **STUMPS), y, 2 * 4 * 3 + 4),
        (ensemble.HistGradientBoostingRegressor(max_iter=5, **STUMPS), y, 5 * 3 + 1),
        (make_pipeline(PCA(2), LOGISTIC), y, 3 * 4),
        (make_pipeline(make_column_transformer((PCA(1), [0, 1])), LOGISTIC), y, 2 * 4),
        (GridSearchCV(make_pipeline(PCA(), LOGISTIC), {"pca__n_components": [1]}, cv=2), y, 2 * 4),
        (OneVsOneClassifier(LOGISTIC), y, 6 * 4),
        (CalibratedClassifierCV(LOGISTIC, cv=2), y % 2, 2 * (4 + 2)),
        (ensemble.StackingClassifier([("a", LOGISTIC), ("b", GaussianNB())], cv=2), y % 2, 21),
        (make_pipeline(NeighborhoodComponentsAnalysis(max_iter=1), LOGISTIC), y, None),
        (ensemble.VotingClassifier([("a", LOGISTIC), ("b", Subclass())]), y, None),
        (Stated(), y, 21),
        (SplineRegressor(), y, 3 * 32 + 1),
        (LengthScaleGPRegressor(), y, 48 + 3 + 1),
        (q.VariationalClassifier(CIRCUIT, max_iter=1), y, 6 + 4 * 4),
        (q.VariationalClassifier(CIRCUIT, readout="parity", max_iter=1), y, 6),
        (q.VariationalRegressor(CIRCUIT, input_layer="tanh", max_iter=1), y, 12 + 6 + 4),
        (q.QuantumKitchenSinks(5), y % 2, 5 * 2 + 1),
        (q.QuantumKitchenSinks(5), y, 4 * (5 * 2 + 1)),
        (q.QBMLPRegressor((2,), max_iter=1), y, 2 * (3 + 2) + (2 + 2)),
        (q.LeastSquaresQSVM(solver="exact"), y, 6 * (6 + 3)),
        (q.LeastSquaresQSVM(2, solver="exact"), y % 2, 4 * 4 + 4),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_count_equals_the_arithmetic(model, target, expected):
    assert count_parameters(model.fit(X, target)) == expected


def test_an_svm_counts_each_pairs_support_vectors_and_intercept():
    def by_pairs(model):
        pairs = OneVsOneClassifier(svm.SVC(**model)).fit(X, y).estimators_
        return sum(len(pair.support_) + 1 for pair in pairs)

    assert count_parameters(svm.SVC(gamma=1).fit(X, y)) == by_pairs({"gamma": 1})
    fixed = {"scaling": None, "bandwidth": 0.3, "C": 1.0}
    quantum = q.QuantumSVC(**fixed).fit(X, y)
    assert quantum.n_parameters_ == by_pairs({"kernel": quantum.kernel_})
    aligned = q.QuantumSVC(CIRCUIT, **fixed).fit(X, y % 2)
    assert aligned.n_parameters_ == len(aligned.support_vectors_) + 1 + 6
    covariant = q.QuantumSVC("covariant", **fixed).fit(X[:, :2], y % 2)
    assert covariant.n_parameters_ == len(covariant.support_vectors_) + 1 + 1
    low_rank = LowRankSVM(svm.SVC()).fit(X, y)
    assert low_rank.n_parameters_ == 4 * (len(low_rank.landmarks_) + 1)


def test_a_photonic_network_counts_what_its_training_moves():
    for scaling, n_outputs in (("standard", 2), ("minmax", 0)):
        model = q.CVQNNRegressor(1, cutoff=12, scaling=scaling, max_iter=1).fit(X[:, :1], y)
        assert (
            model.n_parameters_
            == len(model.network_.initial_weights(np.random.default_rng(0))) + n_outputs
        )


def test_every_built_in_model_has_a_count():
    for contender in (*CLASSIFIERS, *REGRESSORS):
        kind = type(contender.estimator)
        assert (
            hasattr(kind, "n_parameters_")
            or kind.__module__.startswith("sklearn.")
            or (issubclass(kind, ensemble.HistGradientBoostingClassifier))
        )


def test_qiskits_variational_model_counts_its_weights():
    circuits = {"feature_map": z_feature_map(3), "ansatz": real_amplitudes(3, reps=1)}
    model = adopted(VQR(**circuits, optimizer=COBYLA(maxiter=8)))
    assert count_parameters(model.fit(X[:2], y[:2] / 4)) == 6


def test_a_summary_has_the_median_and_an_ensemble_the_sum():
    elsewhere = q.Precomputed("cluster", predictions=y % 2)
    models = ["logistic", "rbf-svm", "knn", Subclass(), elsewhere]
    result = compare(X, y % 2, models, cv=[(np.arange(k, 48), np.arange(k - 8, k)) for k in (8,)])
    counts = {model["name"]: model["n_parameters"] for model in result.to_dict()["models"]}
    assert [counts[name] for name in ("logistic", "knn", "Subclass", "cluster")] == [
        4,
        0,
        None,
        None,
    ]
    result = compare(*make_moons(90, noise=0.4, random_state=0), "logistic,rbf-svm,knn", cv=4)
    by_split = {n: [o.n_parameters for o in result.outcomes(n)] for n in result.table["name"]}
    assert len(set(by_split["rbf-svm"])) > 2
    assert result.table["n_parameters"].tolist() == [sorted(c)[1] for c in by_split.values()]
    for k, outcome in enumerate(result.outcomes("classical-ensemble")):
        members = [by_split[name][k] for name in outcome.members]
        assert outcome.n_parameters == sum(members) + (len(members) if members[1:] else 0)


def test_the_nearest_network_is_found(rng):
    for n, n_inputs, n_outputs in rng.integers(1, [400, 30, 6], (200, 3)).tolist():
        single = [(n_inputs + 1) * h + (h + 1) * n_outputs for h in range(1, 200)]
        least = min(abs(size - n) for size in [(n_inputs + 1) * n_outputs, *single])
        layers = nearest_layers(n, n_inputs, n_outputs)
        assert abs(size_of(layers) - n) <= least
        assert (layers[0], layers[-1]) == (n_inputs, n_outputs)


@pytest.mark.parametrize(
    ("kind", "target"), [(SizedClassifier, y), (SizedClassifier, y % 2), (SizedRegressor, y)]
)
def test_the_networks_gradient_equals_finite_differences(kind, target, rng):
    model = kind(50, max_iter=1).fit(X, target)
    model.layer_sizes_ = (3, 4, 2, model.layer_sizes_[-1])
    loss = model._objective(X, target, rng.random(48))
    point = rng.normal(size=size_of(model.layer_sizes_))
    expected = approx_fprime(point, lambda weights: loss(weights)[0])
    np.testing.assert_allclose(loss(point)[1](), expected, atol=1e-5)


def test_the_network_finds_the_minimum_that_scikit_learns_does():
    ours = SizedClassifier(12, alpha=3.0, tol=1e-9).fit(X, y % 2)
    theirs = MLPClassifier((2,), "tanh", solver="lbfgs", alpha=3.0, tol=1e-9, random_state=0)
    assert ours.layer_sizes_ == (3, 2, 1)
    np.testing.assert_allclose(
        ours.predict_proba(X), theirs.fit(X, y % 2).predict_proba(X), atol=1e-2
    )


def test_a_network_of_the_same_size_is_a_real_rival_and_leaves_the_verdict_alone(tmp_path):
    rows = np.random.default_rng(0).uniform(-1, 1, (240, 2))
    labels = (rows**2).sum(axis=1) > 0.6
    models = ["vqc", ("weak", q.VariationalClassifier(max_iter=1)), "logistic"]
    result = compare(rows, labels, models, cv=6, out=tmp_path)
    trained, weak = result.summary.same_size
    assert (trained.n_parameters, trained.network_parameters, trained.confidence) == (14, 13, 0.975)
    assert trained.network_score.low > result.table["score"][2]
    assert weak.verdict == "classical_better"
    assert weak.difference.estimate == pytest.approx(
        result.table["score"][1] - weak.network_score.estimate
    )
    assert result.summary.champions["classical"] == {"logistic": 6}
    assert any("weak (14 trained parameters) predicts worse" in note for note in result.notes)
    assert "13 (in layers of 2 x 3 x 1) against 14 for vqc" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    stored = (tmp_path / "trials.jsonl").read_bytes()
    assert compare(rows, labels, models, cv=6, out=tmp_path).to_dict() == result.to_dict()
    assert (tmp_path / "trials.jsonl").read_bytes() == stored
    assert q.load_results(tmp_path).summary.same_size == [trained, weak]


def test_the_network_gets_the_models_inputs_in_a_study(rng):
    wide = pd.DataFrame(rng.normal(size=(45, 20)))
    quick = partial(q.VariationalRegressor, max_iter=1, alpha=1)
    models = [
        ("reduced", quick(CIRCUIT)),
        ("piped", make_pipeline(PCA(2), quick())),
        ("tiny", quick("padded_amplitude", depth=1, readout="first")),
        q.Contender("unknown", Unknown(), "quantum"),
        "ridge",
    ]
    protocol = {"cv": 2, "timeout": None}
    result = q.run_study(
        data=[(wide, wide[0] + wide[1] ** 2)], models=models, protocol=protocol, n_jobs=1
    )
    (cell,) = result.summary.cells
    found = [(each.layer_sizes[:1], each.too_large) for each in cell.same_size]
    assert found == [([3], False), ([2], False), ([20], True), ([], False)]
    assert "No network on 20 inputs can be as small as tiny" in " ".join(cell.notes)
    assert "beside unknown, because its number" in " ".join(cell.notes)
    assert result.tables["scores"].set_index("name")["n_parameters"]["ridge"] == 21
    assert result.tables["same-size"]["n_parameters"][0] == 6 + 4


class Unknown(linear_model.Ridge):
    """A user's own quantum model."""


@pytest.mark.parametrize(
    ("verdict", "lead", "words"),
    [
        ("inconclusive", (0, -0.1, 0.1), "cannot tell"),
        ("inconclusive", (0.1, 0.05, 0.2), "not significantly better than guessing"),
        ("equivalent", (0, -0.01, 0.01), "no more than the margin"),
    ],
)
def test_no_difference_found_is_not_no_difference(verdict, lead, words):
    sizes = {"n_parameters": 9, "network_parameters": 8, "confidence": 0.95}
    found = SameSize(model="m", verdict=verdict, difference=Interval(*lead), **sizes)
    assert words in same_size_sentence(found)
