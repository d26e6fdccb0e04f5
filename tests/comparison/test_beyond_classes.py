"""Regression, several back ends, a device, large tables, and the models that a comparison keeps."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from mock_service import MockService
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import qverdict
from qverdict.backends import IBM
from qverdict.comparison import splits
from qverdict.comparison.target import read_target
from qverdict.errors import BudgetError, InputError, NewRowsWarning

compare = partial(qverdict.compare, n_jobs=1, timeout=None, folds=3, repeats=1)


@pytest.mark.parametrize(
    ("values", "is_continuous"),
    [
        (np.arange(100) / 7, True),
        (np.random.default_rng(0).poisson(30, 500), True),
        (np.arange(260) % 26, False),
        (np.arange(100) % 3 + 0.5, False),
        (np.arange(14) * 1.7, True),
    ],
)
def test_a_continuous_target_is_told_from_classes(values, is_continuous):
    assert (read_target(pd.Series(values, name="y"), None)[1] == ()) == is_continuous


def test_a_regression_runs_every_regressor_in_the_targets_units(rng):
    X = rng.uniform(-1, 1, (120, 2))
    y = 5_000 + 900 * X[:, 0] + 300 * X[:, 1] ** 2 + rng.normal(0, 20, 120)
    result = compare(X, y)
    scores = result.table.set_index("name")["score"]
    assert result.to_dict()["metric"] == "r2"
    assert (scores.drop("mean") > 0.85).all()
    first = result.outcomes("rbf-svr")[0]
    assert result.fold_scores["rbf-svr"].iloc[0] == pytest.approx(
        r2_score(y[first.rows], first.predictions)
    )
    for side in ("quantum", "classical"):
        assert r2_score(y, result.best(side).predict(X)) > 0.95


@pytest.mark.parametrize("models", [["qbmlp", "ridge"], "QBMLP, Ridge"])
def test_naming_only_regressors_makes_few_values_continuous(models):
    result = compare(*load_iris(return_X_y=True), models=models, refit=False)
    assert result.to_dict()["task"] == "regression"
    assert any("runs no circuit" in note for note in result.notes)


def test_back_ends_stand_side_by_side_and_the_first_decides():
    X, y = load_iris(return_X_y=True)
    run = partial(compare, X[50:, 2:], y[50:], ["qsvm", "logistic"], refit=False)
    result = run(backend="exact,shots:2,shots:200,noisy:yorktown")
    assert result.difference == run().difference
    cost = result.tables["cost"].set_index("name")
    assert cost["backend"].tolist() == ["exact", "shots:2", "shots:200", "noisy:yorktown"]
    assert cost.loc["qsvm@shots:200", "shots"] == 200 * cost.loc["qsvm@shots:200", "circuits"]
    assert cost.loc["qsvm@shots:2", "score"] < cost.loc["qsvm@shots:200", "score"]
    assert "shots" in result.figures


def test_a_device_gets_only_the_chosen_model_within_its_budget_and_once(tmp_path):
    X, y = make_blobs(12, centers=[[0, 0], [4, 4]], cluster_std=0.5, random_state=0)
    service = MockService(tmp_path)

    def run(budget):
        device = IBM(
            "ibm_mock",
            200,
            budget=budget,
            service=service,
            sampler=service,
            folder=tmp_path / "jobs",
        )
        return compare(X, y, ["qsvm", "logistic"], folds=2, backend=device, out=tmp_path / "out")

    with pytest.raises(BudgetError, match="none of this was sent"):
        run(1_000)
    assert service.sent == []
    summary = run(10**5).to_dict()
    measured = summary["models"][0]
    assert summary["champions"]["quantum"] == {"qsvm@ibm:ibm_mock:200": 2}
    assert measured["score"] == 1
    assert measured["cost"]["shots"] == sum(job["shots"] for job in service.sent)
    assert any("tuned on a simulator" in note for note in summary["notes"])
    assert run(0).to_dict() == summary
    assert len(service.sent) == 4


def test_a_model_with_no_low_rank_form_takes_a_sample_that_the_result_names(monkeypatch):
    monkeypatch.setattr(splits, "EXACT_KERNEL_ROWS", 60)
    X, y = make_blobs(300, centers=2, random_state=1)
    mine = make_pipeline(qverdict.QuantumKernel(bandwidth=0.1), SVC(kernel="precomputed"))
    result = compare(X, y, [("mine", mine), "rbf-svm"])
    said = "mine cannot use landmarks, and trained on one stratified sample of 60"
    assert any(said in note for note in result.notes)
    assert result.outcomes("mine")[0].cost.circuits <= 60 * 61 / 2 + 60 * 100


def test_the_kept_model_reads_columns_by_name(rng):
    X = pd.DataFrame(
        {"Size": rng.normal(size=90), "colour": rng.choice(["Red", "Blue", "Tan"], 90)}
    )
    y = np.where((X["Size"] > 0) & (X["colour"] == "Red"), "hot", "cold")
    model = compare(X, y, ["qsvm", "boosting"]).best("classical")
    new = pd.DataFrame({"x": 0, "COLOUR": ["red ", "mauve", None, "Red"], "size": [2, 2, None, -2]})
    with pytest.warns(NewRowsWarning, match="mauve|missing in row 2|gaps in"):
        assert model.predict(new).tolist() == ["hot", "cold", "cold", "cold"]
    with pytest.raises(InputError, match="needs 'Size'"):
        model.predict(new.drop(columns="size"))


def test_a_model_file_that_another_run_replaced_is_made_again(tmp_path):
    X, y = load_iris(return_X_y=True)
    for labels in (y, 2 - y, y):
        result = compare(X, labels, ["logistic"], out=tmp_path)
        assert np.mean(qverdict.load(tmp_path / "models/logistic.qv").predict(X) == labels) > 0.9
    assert result.verdict == "inconclusive"
