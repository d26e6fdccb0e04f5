import numpy as np
import pandas as pd
import pytest
from qiskit.circuit.library import zz_feature_map
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_iris, make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from qverdict import Contender, Grid, compare, load, run_study
from qverdict.errors import InputError
from qverdict.tuning import preprocess

HERE = {"n_jobs": 1, "timeout": None, "refit": False}
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
X, y = make_classification(90, 40, weights=[0.7], random_state=0)
AS_IS = Contender("bayes", GaussianNB(), search=Grid(), scalings=(None,))


@pytest.mark.parametrize("metric", ["accuracy", "f1", "recall"])
def test_scores_are_those_of_a_scikit_learn_pipeline(metric):
    model = Contender(
        "plain", LogisticRegression(class_weight={0: 1, 1: 2}), search=Grid(), scalings=(None,)
    )
    steps = [SelectKBest(k=6), PCA(2)]
    result = compare(
        X, y, [model], preprocess=make_pipeline(*steps), cv=FOLDS, metric=metric, **HERE
    )
    expected = cross_val_score(
        make_pipeline(*steps, model.estimator), X, y, cv=FOLDS, scoring=metric
    )
    np.testing.assert_allclose(result.fold_scores["plain"], expected)
    assert "SelectKBest(k=6), then PCA(n_components=2)" in result.to_html()


def test_a_sampler_sees_training_rows_only():
    imblearn = pytest.importorskip("imblearn")
    sampler = imblearn.over_sampling.SMOTE(random_state=0)
    result = compare(X, y, [AS_IS], preprocess=sampler, cv=FOLDS, metric="accuracy", **HERE)
    expected = cross_val_score(
        imblearn.pipeline.make_pipeline(sampler, GaussianNB()), X, y, cv=FOLDS
    )
    np.testing.assert_allclose(result.fold_scores["bayes"], expected)


def test_selection_from_noise_is_at_chance_on_outer_and_inner_folds(rng):
    noise, labels = rng.normal(size=(80, 2_500)), np.arange(80) % 2
    result = compare(noise, labels, "qsvm,logistic", select=8, repeats=1, **HERE)
    assert result.verdict == "inconclusive"
    for name in ("qsvm", "logistic"):
        assert result.fold_scores[name].mean() < 0.65
        assert np.mean([outcome.chosen.score for outcome in result.outcomes(name)]) < 0.7


def test_models_share_each_fit_of_the_steps():
    counts = []
    for models in ("logistic", "logistic,knn,qsvm"):
        preprocess._fitted.cache_clear()
        compare(X, y, models, select=3, cv=FOLDS, **HERE)
        counts.append(preprocess._fitted.cache_info().misses)
    assert counts[0] == counts[1] > 3 * 4


def test_a_circuit_gets_the_selected_width_and_its_saved_model_takes_whole_rows(tmp_path):
    table = pd.DataFrame(X).add_prefix("g").assign(site=np.resize(["a", "b", None], 90))
    table.iloc[::7, 0] = np.nan
    options = HERE | {"refit": True, "out": tmp_path}
    result = compare(table, y, [("mine", zz_feature_map(3)), "logistic"], select=3, cv=3, **options)
    assert not any("reduced" in note for note in result.summary.notes)
    assert result.diagnostics["model"] == "mine"
    for side in ("quantum", "classical"):
        model = load(tmp_path / result.summary.saved[side])
        assert (model.predict(table.iloc[:, ::-1]) == y).mean() > 0.8


def test_a_study_sweeps_the_number_of_columns():
    data = make_regression(60, 30, n_informative=3, random_state=0)
    keys = {"models": ["ridge"], "protocol": {"cv": 3, "timeout": None}, "n_jobs": 1}
    study = run_study(data=[data], preprocessing=["select:1", "select:8"], **keys)
    one, eight = (cell.models[0].score for cell in study.summary.cells)
    assert one < 0.9 < eight
    assert eight == compare(*data, "ridge", select=8, cv=3, **HERE).summary.models[0].score


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (y, {"preprocess": SelectKBest}, "instances of scikit-learn transformers"),
        (y, {"preprocess": TSNE()}, "able to `transform` new rows"),
        (y, {"preprocess": PCA(70)}, r"step PCA\(n_components=70\) failed on"),
        (X[:, 0] ** 2, {"preprocess": SelectKBest()}, "score_func=f_regression"),
        (load_iris().target[::-1][:90] + (y > 0) * 3, {"metric": "f1"}, "f1 is for two classes"),
    ],
)
def test_what_cannot_work_is_refused(target, options, message):
    with pytest.raises(InputError, match=message):
        compare(X, target, "knn", **options, **HERE)


def test_recall_is_not_won_by_calling_every_row_positive():
    result = compare(X, y, "majority,logistic", metric="recall", positive=0, cv=FOLDS, **HERE)
    assert result.summary.champions["classical"] == {"logistic": 3}


@pytest.mark.parametrize("columns", [[2, 6], ["c1", "c5"]])
def test_a_column_transformer_picks_the_users_own_columns(columns):
    table = pd.DataFrame(X).add_prefix("c")
    table.insert(0, "id", np.arange(len(y)))
    picked = ColumnTransformer([("kept", "passthrough", columns)])
    result = compare(table, y, [AS_IS], preprocess=picked, cv=FOLDS, metric="accuracy", **HERE)
    expected = cross_val_score(GaussianNB(), X[:, [1, 5]], y, cv=FOLDS)
    np.testing.assert_allclose(result.fold_scores["bayes"], expected)
