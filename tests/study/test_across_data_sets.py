import numpy as np
import pytest
from qiskit import qasm3
from qiskit.circuit.library import zz_feature_map
from scipy import stats
from sklearn.naive_bayes import GaussianNB

from qverdict import run_study
from qverdict.datasets import load_builtin
from qverdict.errors import InputError
from qverdict.stats.ranks import friedman, signed_rank
from qverdict.study.run import design_of

PROTOCOL = {"folds": 3, "repeats": 1}


@pytest.mark.parametrize("n", [6, 12, 25])
def test_the_tests_equal_scipys_and_the_interval_inverts_wilcoxons(n, rng):
    leads, scores = rng.normal(0.5, 1, n), rng.integers(5, size=(n, 4))
    interval, p = signed_rank(leads)
    assert p == pytest.approx(stats.wilcoxon(leads, method="exact").pvalue)
    for end, outwards in ((interval.low, -1e-9), (interval.high, 1e-9)):
        outside, inside = (
            stats.wilcoxon(leads - end - s, method="exact").pvalue for s in (outwards, -outwards)
        )
        assert outside <= 0.05 < inside
    found = friedman(scores)
    assert found.p_value == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert found.critical_difference == pytest.approx(2.569 * np.sqrt(20 / (6 * n)), rel=1e-3)
    assert signed_rank(leads[:5]) is None


def test_many_small_leads_make_one_verdict(rng):
    def table():
        X = rng.normal(size=(45, 6))
        return X, X.sum(axis=1) + rng.normal(0, 0.5, 45) > 0

    data = {f"table {k}": table() for k in range(10)}
    models = [("narrow", lambda n: zz_feature_map(2)), "logistic", GaussianNB()]
    copy = {"again": data["table 0"]}
    result = run_study(data=data | copy, models=models, protocol=PROTOCOL, seeds=[0, 1], n_jobs=1)
    (overall,), (ranking,) = result.summary.overall, result.summary.rankings
    assert sum(cell.verdict == "inconclusive" for cell in result.summary.cells) > 15
    assert (overall.verdict, overall.data_sets) == ("classical_better", 10)
    assert result.sentence.startswith("Across 10 data sets, your model narrow predicts worse")
    assert "than the best of logistic and GaussianNB on the typical one" in result.sentence
    assert (overall.beaten, result.summary.shared_rows) == (["narrow"], [["table 0", "again"]])
    assert [ranking.models[k].name for k in (0, -1)] == ["logistic", "narrow"]
    assert "ranks-1" in result.figures


def study(tmp_path, models):
    (tmp_path / "map.qasm").write_text(qasm3.dumps(zz_feature_map(4)))
    (tmp_path / "wide.qasm").write_text(qasm3.dumps(zz_feature_map(5)))
    (tmp_path / "s.toml").write_text(f'data = ["iris"]\nmodels = [{models}]')
    return design_of(tmp_path / "s.toml").cells[0][1].contenders


def test_a_file_names_circuits_and_scikit_learns_estimators(tmp_path):
    forest = "{model = 'sklearn.ensemble.RandomForestClassifier', grid = {max_depth = [2, 4]}}"
    projected = "{circuit = 'map.qasm', name = 'p', circuit_as = 'projected'}"
    found = study(tmp_path, f"'map.qasm', 'GaussianNB', {forest}, {projected}")
    assert [c.family for c in found] == ["quantum", "classical", "classical", "quantum"]
    assert (list(found[2].search.varies), found[3].estimator.kernel) == (["max_depth"], "projected")


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ("'os.system'", "neither a built-in"),
        ("'mine.GaussianNB'", "neither a built-in"),
        ("'RandomForestRegressor'", "classifiers"),
        ("'wide.qasm'", "5 inputs"),
        ("{model = 'qsvm', params = {feature_map = 'wide.qasm'}}", "5 inputs"),
        ("{circuit = 'absent.qpy'}", "Cannot open"),
    ],
)
def test_a_dry_run_catches_a_bad_model(models, message, tmp_path):
    with pytest.raises(InputError, match=message):
        study(tmp_path, models)


@pytest.mark.parametrize(
    "name", ["linearly-separable", "hidden-manifold", "two-curves", "hyperplanes"]
)
def test_the_families_are_balanced_and_seeded(name):
    data, again, other = (load_builtin(name, features=7, seed=seed) for seed in (0, 0, 1))
    assert (data.X.shape, data.y.sum()) == ((300, 7), 0)
    assert data.X.equals(again.X)
    assert not data.X.equals(other.X)
    if name == "linearly-separable":
        assert (data.X.sum(axis=1) * data.y).min() > 0.02 * 7
    if name == "hyperplanes":
        assert np.linalg.matrix_rank(data.X) == 3


def test_advice_that_names_an_option_says_how_a_study_gives_it(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,c\n1.5,2.5,3.5\n4.5,5.5,6.5\n")
    with pytest.raises(InputError, match=r"`target`.*an option is a key of the entry"):
        run_study({"data": [str(path)], "models": ["logistic"]})
