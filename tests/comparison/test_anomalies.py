from functools import partial

import numpy as np
import pandas as pd
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KernelDensity, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, OneClassSVM

import qverdict
from qverdict import Contender, Grid
from qverdict.comparison.target import anomaly_class
from qverdict.errors import InputError
from qverdict.estimators.detector import Detector
from qverdict.models.anomaly import one_class_qsvm

compare = partial(qverdict.compare, task="anomaly", cv=2, n_jobs=1, timeout=None, refit=False)


def table(seed=0, n=100):
    rng = np.random.default_rng(seed)
    far = rng.normal(size=(n // 5, 3))
    X = np.vstack([rng.normal(size=(n, 3)), 5 * far / np.linalg.norm(far, axis=1, keepdims=True)])
    order = rng.permutation(len(X))
    return X[order], (order >= n).astype(int)


class HighIsAnomalous(BaseEstimator):
    """PyOD's convention."""

    def fit(self, X, y=None):
        assert y is None
        self.centre_ = np.mean(X, axis=0)
        self.limit_ = np.quantile(self.decision_function(X), 0.9)
        return self

    def decision_function(self, X):
        return np.linalg.norm(X - self.centre_, axis=1)

    def predict(self, X):
        return (self.decision_function(X) > self.limit_).astype(int)


def test_the_default_line_up_finds_anomalies_and_its_winners_are_saved(tmp_path):
    X, y = table()
    result = compare(X, np.where(y, "Fault", "fine"), refit=True, out=tmp_path)
    assert (result.summary.metric, result.summary.positive) == ("roc_auc", "Fault")
    assert (result.table["score"] > 0.9).all()
    assert "trained on the rows of class 'fine' alone" in " ".join(result.summary.departures)
    new, truth = table(1)
    for name in result.summary.saved.values():
        assert np.mean((qverdict.load(tmp_path / name).predict(new) == "Fault") == truth) > 0.8


@pytest.mark.parametrize("labels", [(0, 1), (1, -1)])
def test_scores_equal_a_detector_that_was_fitted_by_hand_on_normal_rows(labels):
    (X, y), train, test = table(), np.arange(80), np.arange(80, 120)
    X = X / np.where(y[:, None], 3, 1) * [1, 10, 100]
    own = Contender("own", OneClassSVM(), search=Grid(), scalings=("standard",))
    result = compare(X, np.take(labels, y), [own], cv=[(train, test)])
    by_hand = make_pipeline(StandardScaler(), OneClassSVM()).fit(X[train][y[train] == 0])
    expected = roc_auc_score(y[test], -by_hand.score_samples(X[test]))
    assert 0.55 < expected < 0.99
    assert result.table["score"][0] == pytest.approx(expected)


def test_the_quantum_detector_equals_one_on_qiskits_states():
    X, circuit = table(n=20)[0] / 4, zz_feature_map(3)
    states = np.array([Statevector(circuit.assign_parameters(row)).data for row in X])
    gram = abs(states.conj() @ states.T) ** 2
    expected = OneClassSVM(kernel="precomputed").fit(gram[:15, :15]).score_samples(gram[15:, :15])
    found = one_class_qsvm(circuit, bandwidth=1.0).fit(X[:15]).score_samples(X[15:])
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_users_detectors_of_every_convention_and_a_circuit():
    X, y = table()
    by_name = make_column_transformer((StandardScaler(), ["a", "b", "c"]))
    models = [
        HighIsAnomalous(),
        KernelDensity(),
        ("named", make_pipeline(by_name, LocalOutlierFactor())),
        ("mine", zz_feature_map(3, reps=1)),
    ]
    found = compare(pd.DataFrame(X, columns=[*"abc"]), y, models).table.set_index("name")
    assert (found["score"] > 0.85).all()
    assert found.loc["mine", "family"] == "quantum"


def test_the_threshold_holds_for_a_detector_that_memorises():
    (X, y), new = table(n=400), np.random.default_rng(5).normal(size=(2_000, 3))
    assert 0.01 < Detector(KernelDensity(bandwidth=0.05)).fit(X, y).predict(new).mean() < 0.12


@pytest.mark.parametrize("share", [1.0, 0.5])
def test_a_saved_isolation_forest_gives_the_same_scores(share, tmp_path):
    X = table()[0]
    model = IsolationForest(n_estimators=10, max_features=share, contamination=0.1).fit(X)
    qverdict.save(model, tmp_path / "forest.qv")
    loaded = qverdict.load(tmp_path / "forest.qv")
    for method in ("score_samples", "decision_function", "predict"):
        np.testing.assert_allclose(getattr(loaded, method)(2 * X), getattr(model, method)(2 * X))


@pytest.mark.parametrize(
    ("classes", "share", "expected"),
    [((-1, 1), 0.9, 0), ((0, 1), 0.1, 1), ((0, 1), 0.5, 1), (("attack", "x"), 0.3, 0)],
)
def test_which_class_holds_the_anomalies(classes, share, expected):
    assert anomaly_class(np.arange(100) < 100 * share, classes, None)[0] == expected


def test_a_detector_implies_the_task():
    assert compare(*table(), [LocalOutlierFactor()], task=None).summary.task == "anomaly"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": [SVC()]}, "'SVC' is no outlier detector"),
        ({"metric": "accuracy"}, "roc_auc, average_precision"),
        ({"select": 2}, "learn from labels"),
        ({"y": np.arange(120) % 3}, "needs two classes"),
        ({"y": np.array(["a", "b"] * 60)}, "equally common"),
    ],
)
def test_what_does_not_suit_the_task_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare(**dict(zip("Xy", table(), strict=True)) | options)


def test_a_density_of_zero_is_an_anomaly():
    X, y = table()
    assert Detector(KernelDensity(kernel="tophat")).fit(X, y).predict(X)[y == 1].all()


@pytest.mark.parametrize("step", ["select:1", "reduce"])
def test_a_study_refuses_preprocessing_by_the_labels(step):
    with pytest.raises(InputError, match="learn from labels"):
        qverdict.run_study(data=[{"source": table(), "task": "anomaly"}], preprocessing=[step])


def test_a_detector_that_no_file_can_hold_is_not_called_damaged(tmp_path):
    with pytest.raises(InputError, match="cannot be kept in a model file"):
        qverdict.save(KernelDensity().fit(table()[0]), tmp_path / "density.qv")
