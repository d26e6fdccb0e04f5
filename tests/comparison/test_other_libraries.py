"""Other people's estimators run as they do in scikit-learn, whose scores are the reference."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import z_feature_map
from qiskit.quantum_info import SparsePauliOp
from qiskit_machine_learning.algorithms import NeuralNetworkClassifier, PegasosQSVC
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from qiskit_machine_learning.neural_networks import EstimatorQNN
from qiskit_machine_learning.optimizers import COBYLA
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC

import qverdict
from qverdict import Contender, Grid, QuantumSVC

CV = StratifiedKFold(3, shuffle=True, random_state=0)
compare = partial(qverdict.compare, cv=CV, n_jobs=1, timeout=None, refit=False)
X = np.random.default_rng(0).normal(size=(150, 3))
RARE = X[:, 0] + np.random.default_rng(1).normal(0, 0.5, 150) > 0.8
WORDS = np.where(RARE, "ill", "fine")


def held_out(result, name="mine"):
    """Return each row's held-out label."""
    outcomes = result.outcomes(name)
    codes = np.concatenate([outcome.predictions for outcome in outcomes])
    order = np.argsort(np.concatenate([outcome.rows for outcome in outcomes]))
    return np.array(result.summary.classes)[codes[order]]


def score(X, y, model, **options):
    row = compare(X, y, [("mine", model)], **options).summary.models[0]
    return row.score


def assert_as_in_scikit_learn(X, y, model, metric="accuracy"):
    result = compare(X, y, [Contender("mine", model, search=Grid())], metric=metric)
    np.testing.assert_array_equal(held_out(result), cross_val_predict(model, X, y, cv=CV))


def test_a_sampler_balances_the_classes_as_its_owner_set_it():
    imblearn = pytest.importorskip("imblearn", exc_type=ImportError)
    smote = imblearn.over_sampling.SMOTE(sampling_strategy={"ill": 40}, random_state=0)
    model = imblearn.pipeline.make_pipeline(StandardScaler(), smote, LogisticRegression())
    assert_as_in_scikit_learn(X, WORDS, model)
    model.set_params(smote__sampling_strategy="auto")
    assert_as_in_scikit_learn(X, WORDS, model, "balanced_accuracy")


def test_lightgbm_gets_the_frames_own_categories_and_label_weights(rng):
    lightgbm = pytest.importorskip("lightgbm")
    frame = pd.DataFrame({"a": X[:, 0], "ward": pd.Categorical(rng.choice([30, 4, 200], 150))})
    booster = lightgbm.LGBMClassifier(
        n_estimators=10, class_weight={"ill": 3}, random_state=0, verbose=-1, n_jobs=1
    )
    assert_as_in_scikit_learn(frame, pd.Series(WORDS), make_pipeline(booster))


def test_a_lightgbm_winner_is_saved(tmp_path):
    booster = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1)
    compare(
        X, WORDS, [("mine", make_pipeline(booster))], metric="accuracy", refit=True, out=tmp_path
    )
    trusted = ["lightgbm.sklearn.LGBMClassifier", "lightgbm.basic.Booster"]
    saved = qverdict.load(tmp_path / "models/mine.qv", trusted)
    np.testing.assert_array_equal(saved.predict(X), booster.fit(X, WORDS).predict(X))


def test_xgboost_gets_codes_for_labels_that_it_refuses():
    xgboost = pytest.importorskip("xgboost")
    model = make_pipeline(xgboost.XGBClassifier(n_estimators=10, random_state=0, n_jobs=1))
    found = held_out(compare(X, WORDS, [("mine", model)], metric="accuracy"))
    np.testing.assert_array_equal(found == "ill", cross_val_predict(model, X, RARE * 1, cv=CV))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_skorch_gets_single_precision(task):
    skorch, torch = pytest.importorskip("skorch"), pytest.importorskip("torch")
    settings = {"max_epochs": 15, "lr": 0.3, "train_split": None, "verbose": 0}
    layer = {"module": torch.nn.Linear, "module__in_features": 3}
    if task == "regression":
        y = (X[:, :1] + X[:, 1:2]).astype(np.float32)
        net = skorch.NeuralNetRegressor(**layer, module__out_features=1, **settings)
    else:
        y, loss = (X[:, 0] > 0) * 1, torch.nn.CrossEntropyLoss
        net = skorch.NeuralNetClassifier(
            **layer, module__out_features=2, criterion=loss, **settings
        )
    result = compare(X.astype(np.float32), y, [("mine", net)], cv=3)
    assert result.summary.models[0].score > 0.85
    assert not any("skipped" in note for note in result.notes)


def test_stacking_runs_and_its_last_stage_weighs_the_classes():
    stack = StackingClassifier([("a", SVC()), ("b", LogisticRegression())])
    assert score(X, WORDS, stack) > score(X, WORDS, LogisticRegression()) - 0.03


def test_pegasos_decision_values_are_turned_to_agree_with_its_labels():
    rows = np.random.default_rng(0).uniform(0, 1, (45, 2))
    kernel = FidelityStatevectorKernel(feature_map=z_feature_map(2, reps=1))
    model = PegasosQSVC(kernel, C=100, num_steps=40, seed=0)
    mine = Contender("mine", model, scalings=None)
    for labels in (rows[:, 0] > 0.5, rows[:, 0] < 0.5):
        assert compare(rows, labels, [mine], metric="roc_auc").summary.models[0].score > 0.9


def test_a_network_of_qiskits_gets_minus_one_and_one():
    rows = np.random.default_rng(0).choice([0.1, 0.2, 0.8, 0.9], (36, 1))
    rows += np.random.default_rng(0).uniform(0, 0.01, rows.shape)
    x, w, circuit = ParameterVector("x", 1), ParameterVector("w", 1), QuantumCircuit(1)
    circuit.ry(3 * x[0] + w[0], 0)
    network = EstimatorQNN(
        circuit=circuit, input_params=x, weight_params=w, observables=SparsePauliOp("Z")
    )
    model = NeuralNetworkClassifier(network, optimizer=COBYLA(maxiter=12), initial_point=[2.0])
    mine = Contender("mine", model, scalings=None)
    assert compare(rows, np.sign(rows[:, 0] - 0.5), [mine]).summary.models[0].score > 0.9


class Nearest(ClassifierMixin, BaseEstimator):
    """Its classes stand in reverse order, and its decision values may be distances."""

    def __init__(self, sign=-1):
        self.sign = sign

    def fit(self, X, y):
        X, y = np.asarray(X), np.asarray(y)
        self.classes_ = np.unique(y)[::-1]
        self.means_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def decision_function(self, X):
        return self.sign * np.linalg.norm(np.asarray(X)[:, None] - self.means_, axis=2)

    def predict(self, X):
        return self.classes_[(self.sign * self.decision_function(X)).argmin(axis=1)]


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("edges", [[0], [-0.5, 0.5]])
def test_scores_follow_the_models_own_classes_when_saved_too(sign, edges, tmp_path):
    y = np.array(["p", "q", "r"])[np.digitize(X[:, 0], edges)]
    options = {"metric": "roc_auc", "refit": True, "out": tmp_path}
    result = compare(X, y, [("mine", Nearest(sign))], **options)
    assert result.summary.models[0].score > 0.93
    saved = qverdict.load(tmp_path / "models/mine.qv", [f"{__name__}.Nearest"])
    assert (saved.classes_[saved.predict_proba(X).argmax(axis=1)] == y).mean() > 0.8
    assert (saved.predict(X) == y).mean() > 0.8


@pytest.mark.parametrize("threshold", [0.02, 0.9, 0.99999])
def test_a_threshold_of_the_users_does_not_turn_the_scores(threshold):
    model = FixedThresholdClassifier(LogisticRegression(), threshold=threshold, pos_label="ill")
    assert score(X, WORDS, model, metric="roc_auc") > 0.9


@pytest.mark.parametrize("kind", [LogisticRegression, SVC, ExtraTreesClassifier, QuantumSVC])
def test_class_weights_name_the_users_labels(kind):
    def predicted(labels):
        model = kind(class_weight={labels[0]: 1, labels[1]: 30})
        result = compare(X, np.array(labels)[RARE * 1], [("mine", model)], metric="accuracy")
        return held_out(result) == labels[1]

    np.testing.assert_array_equal(predicted([1, 2]), predicted([0, 1]))


def test_a_grid_and_a_constant_name_the_users_labels():
    grid = Grid({"class_weight": [{"ill": 1e4}]})
    models = [
        Contender("mine", LogisticRegression(), search=grid),
        ("constant", DummyClassifier(strategy="constant", constant="ill")),
    ]
    result = compare(X, WORDS, models)
    assert (held_out(result) == "ill").mean() > 0.5
    assert set(held_out(result, "constant")) == {"ill"}


class LooksUp(ClassifierMixin, BaseEstimator):
    """Takes its features from elsewhere, by the rows' index."""

    def fit(self, frame, y):
        assert y.index.equals(frame.index)
        self.model_ = LogisticRegression().fit(X[frame.index], y)
        return self

    def predict(self, frame):
        return self.model_.predict(X[frame.index])


@pytest.mark.parametrize("model", [LooksUp(), make_pipeline(LooksUp())], ids=["bare", "pipeline"])
def test_the_index_is_passed_on(model, rng):
    frame = pd.DataFrame({"noise": rng.normal(size=150)}).sample(frac=1, random_state=0)
    y = pd.Series(WORDS)[frame.index]
    result = compare(frame, y, [("mine", model)], metric="accuracy", refit=True)
    np.testing.assert_array_equal(held_out(result), cross_val_predict(model, frame, y, cv=CV))
    assert (result.best("classical", [f"{__name__}.LooksUp"]).predict(frame) == y).mean() > 0.8


def test_another_index_reuses_no_trial(rng, tmp_path):
    frame, y = pd.DataFrame({"noise": rng.normal(size=150)}), pd.Series(WORDS)
    right = score(frame, y, LooksUp(), metric="accuracy", out=tmp_path)
    moved = [part.set_axis(np.roll(frame.index, 1)) for part in (frame, y)]
    assert score(*moved, LooksUp(), metric="accuracy", out=tmp_path) < right - 0.05


def test_a_pipeline_gets_every_column_with_its_dtype(rng):
    frame = pd.DataFrame(
        {
            "patient_id": np.arange(150),
            "dose": X[:, 0].astype(np.float32),
            "unit": "mg",
            "count": rng.integers(0, 5, 150),
            "smokes": rng.random(150) < 0.5,
            "born": pd.Timestamp("1960", tz="CET") + pd.to_timedelta(rng.permutation(150), "h"),
            "grade": pd.Categorical(rng.choice([3, 20, 100], 150), [100, 20, 3], ordered=True),
            "visits": pd.array(rng.choice([1, 2, None], 150), dtype="Int64"),
            "ward": rng.choice(["1", "2", "30"], 150),
            "rate": [f"{k}%" for k in rng.integers(1, 60, 150)],
            "price": [f"${k}.50" for k in rng.integers(1, 60, 150)],
            "seen": [f"2020-03-{k}" for k in rng.integers(10, 29, 150)],
            "town": rng.choice(["Ely", "Bath", None], 150),
        }
    )
    seen = []

    def look(rows):
        seen.append(rows)
        return rows[["dose"]].to_numpy()

    compare(frame, WORDS, [make_pipeline(FunctionTransformer(look), LogisticRegression())])
    expected = frame.loc[seen[-1].index].assign(patient_id=0)
    pd.testing.assert_frame_equal(seen[-1], expected, check_dtype=False)
    assert [d.kind for d in seen[-1].dtypes] == [d.kind for d in frame.dtypes]
    assert seen[-1]["dose"].dtype == np.float32


def test_a_pipeline_with_named_columns_is_saved_and_reads_text(tmp_path, rng):
    frame = pd.DataFrame({"id": range(150), "a": X[:, 0], "size": rng.choice([1, 2, 10], 150)})
    frame["size"] = frame["size"].astype("category")
    columns = make_column_transformer(
        ("drop", ["id"]),
        (OrdinalEncoder(categories=[[1, 2, 10]]), ["size"]),
        remainder="passthrough",
    )
    model = make_pipeline(columns, LogisticRegression())
    assert_as_in_scikit_learn(frame, WORDS, model)
    compare(frame, WORDS, [("mine", model)], metric="accuracy", refit=True, out=tmp_path)
    saved = qverdict.load(tmp_path / "models/mine.qv")
    expected = model.fit(frame, WORDS).predict(frame)
    np.testing.assert_array_equal(saved.predict(frame.drop(columns="id").astype(str)), expected)
    np.testing.assert_allclose(saved.model[-1].coef_, model[-1].coef_)


def test_an_array_stays_an_array_of_its_full_width():
    wide = np.c_[X[:, :2], np.ones(150), X[:, 2]]
    model = make_pipeline(FunctionTransformer(lambda rows: rows[:, [0, 2, 3]]), SVC())
    assert_as_in_scikit_learn(wide, WORDS, model)
    best = compare(wide, WORDS, ["logistic"], refit=True).best("classical")
    np.testing.assert_array_equal(best.predict(wide), best.predict(X))


def test_a_column_that_was_left_out_is_named(rng):
    frame = pd.DataFrame({"a": X[:, 0], "text": [f"note {k} {w}" for k, w in enumerate(WORDS)]})
    model = make_pipeline(make_column_transformer((CountVectorizer(), "text")), SVC())
    result = compare(frame, WORDS, [("mine", model), "logistic"])
    assert "give them to `keep`: text" in result.summary.models[0].failure
    assert "Left out as names or free text" in str(result)


def test_a_precomputed_matrix_is_refused_with_the_remedy():
    result = compare(X @ X.T, WORDS, [SVC(kernel="precomputed"), "logistic"])
    assert "kernel as a function" in result.summary.models[0].failure


def test_a_winner_that_no_file_can_hold_is_still_returned():
    model = make_pipeline(FunctionTransformer(lambda rows: rows[:, :1]), LogisticRegression())
    result = compare(X, WORDS, [model], metric="accuracy", refit=True)
    assert not result.summary.saved
    found = result.best("classical").predict(X)
    np.testing.assert_array_equal(found, model.fit(X, WORDS).predict(X))
