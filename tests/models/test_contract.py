"""What every estimator owes to scikit-learn's users. A new registry entry joins by itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import qverdict as q
from qverdict.estimators.inspection import tags_of
from qverdict.estimators.low_rank_svm import LowRankSVM
from qverdict.models.registry import CLASSIFIERS, REGRESSORS


def ours(contenders):
    """One of each class that qverdict defines, classical ones too."""
    kinds = dict.fromkeys(type(c.estimator) for c in contenders)
    return [kind() for kind in kinds if kind.__module__.startswith("qverdict.")]


def on_raw_columns(contenders):
    """A classical model leaves its scaling to the comparison."""
    return [
        make_pipeline(StandardScaler(), model) if tags_of(model).family == "classical" else model
        for model in ours(contenders)
    ]


pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::qverdict.errors.ReductionWarning",
    "ignore::qverdict.errors.ConcentrationWarning",
)
OTHERS = [
    q.QuantumKernel(),
    q.ProjectedKernel(),
    q.QuantumSVC(probability=True, C=1.0),
    q.LeastSquaresQSVM(2),
    q.ModularRandomiser(),
    LowRankSVM(SVC()),
    LowRankSVM(SVR()),
]


@parametrize_with_checks([*ours(CLASSIFIERS), *ours(REGRESSORS), *OTHERS])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", on_raw_columns(CLASSIFIERS), ids=repr)
class TestClassifiers:
    @pytest.mark.parametrize("loader", [load_iris, load_wine, load_breast_cancer])
    def test_defaults_do_well_on_raw_columns(self, model, loader):
        assert cross_val_score(model, *loader(return_X_y=True), cv=3).mean() > 0.9

    def test_every_one_of_three_blobs_is_predicted(self, model):
        X, y = make_blobs(90, centers=[[0, 0], [4, 0], [0, 4]], cluster_std=0.3, random_state=0)
        labels = pd.Series(np.array(["a", "b", "c"])[y])
        assert clone(model).fit(X, labels).score(X, labels) == 1

    def test_names_of_labels_do_not_matter(self, model):
        X, y = (part[50:] for part in load_iris(return_X_y=True))
        words = np.array(["", "no", "yes"])
        by_number, by_word = (clone(model).fit(X, labels).predict(X) for labels in (y, words[y]))
        assert words[by_number].tolist() == by_word.tolist()

    def test_a_rare_but_separable_class_is_found(self, model):
        X, y = make_blobs([180, 20], centers=[[0, 0], [5, 5]], random_state=0)
        assert clone(model).fit(X, y).predict(X[y == 1]).mean() > 0.9


@pytest.mark.parametrize("model", on_raw_columns(REGRESSORS), ids=repr)
def test_regressors_predict_in_the_units_of_the_target(model, rng):
    X = rng.uniform(0, [1_000, 0.01], (160, 2))
    y = 100 + 0.03 * X[:, 0] + 20 * (X[:, 1] / 0.01) ** 2
    assert clone(model).fit(X[:120], y[:120]).score(X[120:], y[120:]) > 0.95


def test_the_reduction_leaves_test_rows_alone():
    X, y = make_blobs(200, centers=[[0, 0], [3, 0]], random_state=0)
    model = q.NearBoundary(LogisticRegression(), share=0.3).fit(X, y)
    assert len(model.kept_) == 60
    assert abs(X[model.kept_, 0] - 1.5).max() < 1.3
    assert model.score(X, y) > 0.9


def test_the_randomiser_is_exact_and_can_be_undone():
    a, m = 2**40 + 1, 2**50 - 27
    X = np.array([[0, 1], [2**49 + 3, 12_345]])
    step = q.ModularRandomiser(a, 5, m).fit(X)
    assert step.transform(X).tolist() == [[1 + (a * int(x) + 5) % m for x in row] for row in X]
    assert (step.inverse_transform(step.transform(X)) == X).all()
    with pytest.raises(ValueError, match="whole numbers"):
        step.fit([[0.25, 1]]).inverse_transform([[3, 4]])
