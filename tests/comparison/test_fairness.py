"""Neither side is a straw man, and a win is a win."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_iris, make_blobs, make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR, LinearSVC, LinearSVR

import qverdict
from qverdict import QuantumSVR
from qverdict.datasets import read_table
from qverdict.models.classical.gaussian_process import LengthScaleGPRegressor
from qverdict.solvers.low_rank import LowRankGram
from qverdict.stats.length_scales import negative_log_likelihood

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False, repeats=1)
CASES = Path(__file__).parents[1] / "cases"


def test_full_entanglement_solves_the_ad_hoc_data():
    result = compare(read_table(CASES / "adhoc3.csv"), models="qsvm,rbf-svm")
    assert result.verdict == "quantum_better"
    assert result.table["score"][0] > 0.9
    assert result.outcomes("qsvm")[0].chosen.params["entanglement"] == "full"


def test_both_sides_get_a_width_for_each_feature(rng):
    X = rng.normal(size=(200, 8))
    result = compare(
        X, np.sin(2 * X[:, 0]) + 0.1 * X[:, 1], "qsvr,rbf-svr,gaussian-process", folds=2
    )
    assert (result.table["score"] > 0.9).all()
    assert all(result.outcomes(name)[0].chosen.per_feature for name in ("qsvr", "rbf-svr"))


def test_those_widths_do_not_flatter_the_inner_score(rng):
    outcomes = compare(rng.normal(size=(120, 40)), np.arange(120) % 2, "rbf-svm").outcomes(
        "rbf-svm"
    )
    assert np.mean([c.score for o in outcomes for c in o.search if c.per_feature]) < 0.58


def test_boosting_grows_as_many_trees_as_the_data_rewards(rng):
    X, y = make_friedman1(900, 5, random_state=0)
    clean, noise = (
        compare(X, target, "boosting", folds=2).outcomes("boosting")[0].chosen.params["max_iter"]
        for target in (y, rng.permutation(y))
    )
    assert clean > 100 > 30 > noise


def test_on_a_large_table_every_row_trains_and_the_choice_is_made_at_that_size(rng):
    """A thousand rows cannot resolve this target."""
    X = rng.uniform(-1, 1, (5_700, 2))
    y = np.sin(14 * X[:, 0]) * np.sin(14 * X[:, 1]) > 0
    cv = [(np.arange(5_100), np.arange(5_100, 5_700))]
    result = compare(X, y, "projected-qsvm,rbf-svm,knn", cv=cv, refit=True)
    assert any("landmark rows" in note for note in result.notes)
    assert result.outcomes("projected-qsvm")[0].cost.circuits > 3 * 5_100
    for name, score in result.table.set_index("name")["score"].items():
        assert result.outcomes(name)[0].chosen.score == pytest.approx(score, abs=0.06)
    assert result.table["score"].min() > 0.9
    assert (result.best("quantum").predict(X) == y).mean() > 0.75


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_low_rank_solver_finds_what_liblinear_does_on_its_features(n_classes, rng):
    X, y = make_blobs(300, centers=n_classes or 3, cluster_std=3, random_state=0)
    kernel, weights = partial(rbf_kernel, gamma=0.05), rng.uniform(0.5, 2, 300)
    gram = LowRankGram.of(kernel, X, np.arange(80))
    np.testing.assert_allclose(gram.features @ gram.features.T, kernel(X), atol=0.3)
    exact = {"C": 2, "dual": False, "intercept_scaling": 100, "tol": 1e-10}
    if n_classes:
        values = LinearSVC(**exact).fit(gram.features, y, weights).decision_function(gram.features)
        expected = values if n_classes == 2 else (values[:, 1] - values[:, 0]) / 2
    else:
        theirs = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", **exact)
        expected = theirs.fit(gram.features, y, weights).predict(gram.features)
    ours = gram.solve(y, weights, 2, None if n_classes else 0.1)
    np.testing.assert_allclose(
        ours.margins(kernel(X, X[gram.landmarks]))[:, 0], expected, atol=0.02
    )


def test_the_gaussian_process_equals_scikit_learns_at_the_same_length_scales():
    X, y = make_friedman1(80, 5, noise=0.5, random_state=0)
    ours = LengthScaleGPRegressor().fit(X[:60], y[:60])
    kernel = RBF(1 / (np.sqrt(2) * ours.weights_))
    theirs = GaussianProcessRegressor(kernel, alpha=ours.noise_, optimizer=None, normalize_y=True)
    np.testing.assert_allclose(ours.predict(X), theirs.fit(X[:60], y[:60]).predict(X), atol=1e-6)


@pytest.mark.parametrize("n", [30, 151])
def test_the_likelihoods_gradient_equals_finite_differences(n, rng):
    X, targets, point = rng.normal(size=(n, 3)), rng.normal(size=(n, 2)), rng.normal(-1, 0.5, 4)
    numeric = approx_fprime(point, lambda at: negative_log_likelihood(at, X, targets)[0], 1e-6)
    np.testing.assert_allclose(negative_log_likelihood(point, X, targets)[1], numeric, atol=1e-3)


def test_a_side_at_chance_cannot_win(rng):
    assert not compare(
        read_table(CASES / "copies-once.csv"), models="qsvm,logistic", folds=3
    ).verdict.endswith("better")
    X = rng.normal(size=(400, 2))
    y = np.where(np.arange(400) < 200, X[:, 0] > 0, X[:, 0] < 0)
    blind = qverdict.Contender("blind", DummyClassifier(), "quantum")
    result = compare(X, y, [blind, "logistic"], cv=[(np.arange(200), np.arange(200, 400))])
    assert (result.verdict, result.difference.low > 0.3) == ("inconclusive", True)
    assert "not significantly better than chance" in result.sentence


def test_a_model_that_learns_classically_decides_only_alone():
    X, y = load_iris(return_X_y=True)
    weak = qverdict.QuantumSVC(bandwidth=50.0)
    beside = compare(X, y, ["ls-qsvm", ("weak", weak), "majority"])
    assert beside.summary.champions["quantum"] == {"weak": 5}
    alone = compare(X, y, "ls-qsvm,majority")
    assert "better than majority" in alone.sentence
    assert "ls-qsvm, which learns classically" in alone.sentence


def test_a_study_gives_every_back_end_the_same_qubits(tmp_path):
    (path := tmp_path / "s.toml").write_text(
        'data = ["wine"]\nmodels = [{model = "qsvm", params = {entanglement = "linear"}}]\n'
        'backends = ["exact", "noisy:yorktown"]\nprotocol = {folds = 2, repeats = 1}'
    )
    for cell in qverdict.run_study(path, n_jobs=1).summary.cells:
        assert any("reduced to 4 principal components" in note for note in cell.notes)


@pytest.mark.parametrize(
    ("rare", "metric", "repeats"), [(50, None, 3), (500, None, 1), (50, "accuracy", 1)]
)
def test_a_large_table_keeps_its_repeats_if_a_rare_class_limits_the_score(
    rare, metric, repeats, rng
):
    X, y = rng.normal(size=(5_100, 2)), rng.permutation(5_100) < rare
    assert compare(X, y, "majority", metric=metric, repeats=None).summary.repeats == repeats


def test_the_default_epsilon_does_not_decide_a_regression_with_little_noise(rng):
    X = rng.uniform(-2, 2, (200, 2))
    y = np.sin(X[:, 0]) + np.cos(X[:, 1]) + rng.normal(0, 0.001, 200)
    mine = "mine", QuantumSVR("angle", kernel="projected", epsilon=0.001)
    fixed = "fixed", SVR(epsilon=0.2)
    models = [mine, "projected-qsvr", "rbf-svr", fixed]
    result = compare(X, y, models, repeats=1, refit=False, n_jobs=1, timeout=None)
    assert result.verdict != "quantum_better"
    errors = 1 - result.fold_scores.mean()
    assert errors[["projected-qsvr", "rbf-svr"]].max() < 1e-4 < 5e-3 < errors["fixed"]
