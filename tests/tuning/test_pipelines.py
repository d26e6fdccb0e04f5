"""The last step of a pipeline is scaled and tuned as it would be alone."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import load_diabetes, load_wine, make_friedman1
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import qverdict
from qverdict import Contender, Grid, QuantumSVC

compare = partial(qverdict.compare, n_jobs=1, timeout=None, refit=False, repeats=1)
WINE = load_wine(return_X_y=True)


def scores(result):
    return {model.name: model.score for model in result.summary.models}


def test_twin_pipelines_give_no_quantum_win():
    twins = [(type(m).__name__, make_pipeline(SelectKBest(k=6), m)) for m in (QuantumSVC(), SVC())]
    result = compare(*WINE, twins)
    assert result.verdict != "quantum_better"
    assert min(scores(result).values()) > 0.95


@pytest.mark.parametrize(
    ("data", "last"),
    [(WINE, SVC()), (WINE, NearestCentroid()), (load_diabetes(return_X_y=True), SVR())],
)
def test_a_last_step_scores_as_it_does_alone(data, last, tmp_path):
    keep_all = SelectKBest(f_regression, k="all")
    piped = compare(*data, [("piped", make_pipeline(keep_all, last))], refit=True, out=tmp_path)
    alone = compare(*data, [("alone", last)])
    assert scores(piped)["piped"] == pytest.approx(scores(alone)["alone"], abs=0.02)
    saved = qverdict.load(tmp_path / "models/piped.qv")
    assert np.corrcoef(saved.predict(data[0]), data[1])[0, 1] > 0.65


def test_the_earlier_steps_see_no_row_of_an_inner_test_fold():
    X, y = np.random.default_rng(0).normal(size=(120, 1500)), np.arange(120) % 2
    result = compare(X, y, [("mine", make_pipeline(SelectKBest(k=20), SVC()))], time=False)
    # With the columns selected on all training rows, the inner score would be about 0.9.
    assert np.mean([outcome.chosen.score for outcome in result.outcomes("mine")]) < 0.7


@pytest.mark.parametrize("as_written", [{"search": Grid()}, {"scalings": None}])
def test_a_contender_can_keep_its_pipeline_as_written(as_written):
    model, folds = make_pipeline(SelectKBest(k=6), SVC()), KFold(3, shuffle=True, random_state=0)
    result = compare(*WINE, [Contender("mine", model, **as_written)], cv=folds, metric="accuracy")
    assert scores(result)["mine"] == pytest.approx(cross_val_score(model, *WINE, cv=folds).mean())


def test_a_users_grid_is_searched_with_the_last_step_scaled():
    model, grid = make_pipeline(SelectKBest(), SVC()), Grid({"selectkbest__k": [1, 8]})
    result = compare(*WINE, [Contender("mine", model, search=grid)])
    assert scores(result)["mine"] > 0.95
    assert result.outcomes("mine")[0].chosen.params == {"selectkbest__k": 8}


def test_a_sparse_encoding_before_the_last_step_is_scaled_too():
    r = np.random.default_rng(0)
    X = pd.DataFrame({"town": r.choice(list("abcdefghijkl"), 300), "income": r.normal(0, 1e4, 300)})
    encode = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    result = compare(X, X.town < "g", [("mine", make_pipeline(encode, SVC()))], keep=["town"])
    assert scores(result)["mine"] > 0.95


def test_a_sampler_adds_rows_to_inner_training_folds_only():
    imblearn = pytest.importorskip("imblearn")
    X, y = (
        np.random.default_rng(0).normal(size=(300, 8)),
        np.where(np.arange(300) % 10, "no", "yes"),
    )
    model = imblearn.pipeline.make_pipeline(imblearn.over_sampling.SMOTE(), SVC())
    outcomes = compare(X, y, [("mine", model)]).outcomes("mine")
    assert any(candidate.pipeline_input for candidate in outcomes[0].search)
    assert np.mean([outcome.chosen.score for outcome in outcomes]) < 0.7


def test_a_sampler_that_only_cleans_does_not_cost_the_class_weights():
    imblearn = pytest.importorskip("imblearn")
    y = np.arange(400) % 8 == 0
    X = np.random.default_rng(0).normal(size=(400, 4)) + 0.6 * y[:, None]
    model = imblearn.pipeline.make_pipeline(
        imblearn.under_sampling.TomekLinks(), LogisticRegression()
    )
    found = scores(compare(X, y, [("mine", model), "logistic"]))
    assert found["mine"] > found["logistic"] - 0.04


def test_an_svm_inside_a_wrapper_is_tuned():
    X, y = make_friedman1(200, 5, noise=0.1, random_state=0)
    inner = make_pipeline(StandardScaler(), SVR())
    model = TransformedTargetRegressor(inner, transformer=StandardScaler())
    found = scores(compare(X, y, [("tuned", model), Contender("as written", model, search=Grid())]))
    assert found["tuned"] > found["as written"] + 0.04
