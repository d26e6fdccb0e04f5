"""Other people's estimators come back from a file with the values that they gave."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import qverdict as q
from qverdict.errors import InputError
from qverdict.persistence import trees

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, Y = make_classification(120, 5, n_informative=3, n_classes=3, random_state=0)
X = pd.DataFrame(X, columns=list("abcde"))

MODELS = [
    tree.DecisionTreeClassifier(),
    tree.ExtraTreeRegressor(),
    ensemble.RandomForestClassifier(5),
    ensemble.RandomForestRegressor(5),
    ensemble.ExtraTreesClassifier(5),
    ensemble.GradientBoostingClassifier(n_estimators=4),
    ensemble.GradientBoostingRegressor(n_estimators=4, loss="huber"),
    ensemble.HistGradientBoostingClassifier(max_iter=4),
    ensemble.HistGradientBoostingRegressor(max_iter=4, loss="poisson"),
    ensemble.AdaBoostClassifier(n_estimators=4),
    ensemble.BaggingClassifier(n_estimators=4),
    ensemble.VotingClassifier(
        [("a", GaussianNB()), ("b", tree.DecisionTreeClassifier())], voting="soft"
    ),
    ensemble.StackingClassifier([("a", svm.SVC()), ("b", ensemble.RandomForestClassifier(3))]),
    neighbors.KNeighborsClassifier(weights="distance"),
    neighbors.KNeighborsRegressor(algorithm="ball_tree"),
    neural_network.MLPClassifier((4,), max_iter=5),
    neural_network.MLPRegressor(hidden_layer_sizes=(4,), max_iter=5),
    linear_model.SGDClassifier(),
    linear_model.RidgeClassifierCV(),
    svm.NuSVR(),
    GaussianProcessClassifier(),
    GaussianProcessRegressor(),
    CalibratedClassifierCV(svm.SVC(), cv=2),
    make_pipeline(SelectFromModel(ensemble.RandomForestClassifier(3)), GaussianNB()),
    GridSearchCV(svm.SVC(), {"C": [1, 2]}, cv=KFold(2), scoring=["accuracy"], refit="accuracy"),
    make_pipeline(
        make_column_transformer(
            (SimpleImputer(), make_column_selector(dtype_include=np.number)),
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["a"]),
        ),
        FunctionTransformer(np.arcsinh),
        SelectKBest(k=4),
        StandardScaler().set_output(transform="pandas"),
        PCA(3),
        linear_model.LogisticRegression(),
    ),
]


def reloaded(model, folder, **trust):
    q.save(model, folder / "m.qv", **trust)
    return q.load(folder / "m.qv", **trust)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.filterwarnings("ignore:.*divide:RuntimeWarning")
def test_it_answers_as_before_and_can_be_fitted_again(model, n_classes, tmp_path):
    y = np.array(["x", "y", "z"])[Y % n_classes] if is_classifier(model) else Y + 0.5
    model = clone(model).fit(X[:80], y[:80])
    loaded = reloaded(model, tmp_path)
    assert (loaded.predict(X) == model.predict(X)).all()
    assert loaded.score(X, y) == model.score(X, y)
    for method in ("predict_proba", "decision_function"):
        assert hasattr(loaded, method) == hasattr(model, method)
        if hasattr(model, method):
            expected = getattr(model, method)(X)
            np.testing.assert_allclose(getattr(loaded, method)(X), expected, rtol=0, atol=1e-13)
    assert type(clone(loaded)) is type(model)
    assert len(loaded.fit(X.iloc[:, :4], y).predict(X.iloc[:, :4])) == len(y)


@pytest.mark.parametrize(
    "model", [ensemble.RandomForestRegressor(4), ensemble.HistGradientBoostingRegressor(max_iter=9)]
)
def test_trees_send_gaps_the_same_way(model, rng, tmp_path):
    holed = X.mask(rng.random(X.shape) < 0.2)
    model = clone(model).fit(holed, Y)
    assert (reloaded(model, tmp_path).predict(holed) == model.predict(holed)).all()


def test_a_model_that_needs_scikit_learns_own_trees_must_be_trusted(tmp_path):
    model = ensemble.RandomTreesEmbedding(3, sparse_output=False).fit(X)
    with pytest.raises(InputError, match=r"sklearn\.tree\._tree\.Tree"):
        q.save(model, tmp_path / "m.qv")
    loaded = reloaded(model, tmp_path, trusted=["sklearn.tree._tree.Tree"])
    assert (loaded.transform(X) == model.transform(X)).all()


def test_an_svm_whose_arrays_disagree_is_refused(tmp_path):
    model = svm.SVC().fit(X, Y)
    model.support_vectors_ = model.support_vectors_[:3]
    with pytest.raises(InputError, match="arrays do not fit together"):
        q.save(model, tmp_path / "m.qv")


class Forgetful(TransformerMixin, BaseEstimator):
    """Loses its fitted shift when it is stored."""

    shift_ = 0.0

    def fit(self, X, y=None):
        self.n_features_in_, self.shift_ = X.shape[1], 3.0
        return self

    def transform(self, X):
        return np.asarray(X) + self.shift_

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "shift_"}


@pytest.mark.parametrize("text", [False, True])
def test_a_model_that_would_answer_otherwise_replaces_no_file(text, tmp_path):
    first = OneHotEncoder(sparse_output=False) if text else StandardScaler()
    rows = (X > 0).replace({True: "high", False: "low"}) if text else X
    model = make_pipeline(first, Forgetful(), GaussianNB()).fit(rows, Y)
    (path := tmp_path / "m.qv").write_text("the last model")
    with pytest.raises(InputError, match=r"Pipeline\.predict.* gives other values"):
        q.save(model, path, trusted=[f"{__name__}.Forgetful"])
    assert path.read_text() == "the last model"


def test_a_comparison_saves_no_winner_that_would_answer_otherwise():
    models = [("mine", make_pipeline(Forgetful(), GaussianNB()))]
    result = q.compare(X, Y, models, repeats=1, n_jobs=1, timeout=None)
    assert not result.summary.saved
    assert any("gives other values" in note for note in result.notes)


def test_trees_that_are_converted_wrongly_are_kept_as_they_are(monkeypatch, tmp_path):
    nodes = trees._nodes
    monkeypatch.setattr(trees, "_nodes", lambda *part: (n := nodes(*part)) | {"left": n["right"]})
    model = tree.DecisionTreeRegressor().fit(X * 1e6 + 1e9, Y)
    loaded = reloaded(model, tmp_path, trusted=["sklearn.tree._tree.Tree"])
    assert (loaded.predict(X * 1e6 + 1e9) == Y).all()


@pytest.mark.parametrize(
    "kind",
    [
        tree.DecisionTreeClassifier,
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesClassifier,
        ensemble.HistGradientBoostingClassifier,
    ],
)
def test_trees_that_split_on_categories_are_refused(kind, tmp_path):
    if "categorical_features" not in kind().get_params():
        pytest.skip("needs scikit-learn 1.10")
    codes = (np.arange(120) % 6)[:, None]
    model = kind(categorical_features=[0]).fit(codes, codes[:, 0] % 2)
    with pytest.raises(InputError, match="categorical features"):
        q.save(model, tmp_path / "m.qv")


def test_isotonic_calibration_is_kept(rng, tmp_path):
    rows = rng.normal(size=(90, 2))
    model = CalibratedClassifierCV(method="isotonic").fit(rows, rows[:, 0] > rng.normal(size=90))
    q.save(model, tmp_path / "m.qv")
    found = q.load(tmp_path / "m.qv").predict_proba(2 * rows)
    np.testing.assert_array_equal(found, model.predict_proba(2 * rows))


@pytest.mark.parametrize(
    "model",
    [
        ensemble.GradientBoostingClassifier(n_estimators=3),
        ensemble.GradientBoostingRegressor(n_estimators=3),
        ensemble.HistGradientBoostingClassifier(max_iter=3),
        ensemble.RandomForestClassifier(3),
        ensemble.RandomForestRegressor(3, criterion="absolute_error"),
        ensemble.RandomForestRegressor(3, monotonic_cst=[1, 0]),
        ensemble.ExtraTreesClassifier(3),
    ],
    ids=repr,
)
def test_loaded_trees_refuse_the_rows_that_the_original_refuses(model, rng, tmp_path):
    def answer(model, rows):
        try:
            return model.predict(rows).round(9).tolist()
        except (ValueError, TypeError):
            return "refused"

    rows = rng.normal(size=(60, 2))
    q.save(model.fit(rows, (rows[:, 0] > 0).astype(int)), tmp_path / "m.qv")
    loaded = q.load(tmp_path / "m.qv")
    for value in (1.0, np.nan, np.inf):
        for form in (np.array, csr_matrix):
            assert answer(loaded, form([[value, 0]])) == answer(model, form([[value, 0]])), value
