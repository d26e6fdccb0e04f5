"""Settings that are behind are given up, and the best one is still found."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_predict, cross_val_score

from qverdict import Contender, Grid, QuantumSVC, QuantumSVR, compare
from qverdict.datasets import load_builtin
from qverdict.metrics import METRICS, Scorer
from qverdict.models.registry import CLASSIFIERS
from qverdict.silence import silenced
from qverdict.stats.sampling import Fold
from qverdict.tuning.folds import shuffled_inner_folds
from qverdict.tuning.proposals import TuningSet
from qverdict.tuning.search import RacingGrid
from qverdict.tuning.trees import ExtraTreesProposal
from qverdict.tuning.tuner import Tuner

FITS = []


class Column(ClassifierMixin, BaseEstimator):
    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        FITS.append(self.column)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X[:, self.column] > 0).astype(int)


@pytest.mark.parametrize(("kind", "fits_of_a_loser"), [(Grid, 2 * 3), (RacingGrid, 1)])
def test_only_a_racing_grid_gives_up(kind, fits_of_a_loser, rng):
    X = rng.normal(size=(300, 3))
    model = Contender("m", Column(), None, kind({"column": [0, 1, 2]}), ("standard", None))
    FITS.clear()
    split = [(np.arange(200), np.arange(200, 300))]
    result = compare(X, X[:, 1] > 0, [model], cv=split, refit=False, n_jobs=1, timeout=None)
    assert result.outcomes("m")[0].chosen.params == {"column": 1}
    assert FITS.count(2) == fits_of_a_loser


@pytest.mark.parametrize("n_classes", [0, 3])
def test_trees_grown_one_by_one_answer_as_a_forest_does(n_classes, rng):
    X = rng.normal(size=(300, 4))
    y = np.digitize(X[:, 0], [0, 1.2]) if n_classes else X[:, 0] * X[:, 1]
    forest = ExtraTreesClassifier(class_weight="balanced") if n_classes else ExtraTreesRegressor()
    fold, params = Fold(np.arange(200), np.arange(200, 300)), {"min_samples_leaf": 6}
    data = TuningSet(X, y, Scorer(METRICS["accuracy" if n_classes else "r2"], n_classes))
    ours = ExtraTreesProposal(forest.set_params(random_state=0), params).run(data, fold)
    forest.set_params(n_estimators=500, **params).fit(X[:200], y[:200])
    found = ours.probabilities if n_classes else ours.labels
    theirs = (forest.predict_proba if n_classes else forest.predict)(X[200:])
    assert np.std(found - theirs) < 0.3 * np.std(theirs)  # 50 trees leave a fifth


def race(contender, X, y, metric="accuracy"):
    scorer = Scorer(METRICS[metric], len(set(y)))
    folds = shuffled_inner_folds(y, True, np.random.default_rng(0))
    tuner = Tuner(contender.estimator, contender.recipe, scorer, X, y, seed=0)
    return tuner.search(folds), folds


@pytest.mark.parametrize("name", ["qsvm", "projected-qsvm", "rbf-svm", "poly-svm", "boosting"])
def test_the_kept_predictions_are_those_of_scikit_learns_cross_validation(name):
    X, y = make_classification(90, 4, n_informative=3, n_redundant=0, n_classes=3, random_state=1)
    contender = replace(next(c for c in CLASSIFIERS if c.name == name), scalings=(None,))
    racer, folds = race(contender, X, y)
    estimator = clone(contender.estimator).set_params(random_state=0, **contender.recipe.prescaled)
    for candidate, held_out in list(zip(racer.candidates, racer.held_out, strict=True))[::5]:
        model = clone(estimator).set_params(**candidate.params)
        with silenced():
            expected = cross_val_predict(model, X, y, cv=folds.of_all)[held_out.rows]
        assert np.mean(held_out.predictions.labels == expected) > 0.97
        labels = held_out.predictions.labels
        assert candidate.score == pytest.approx(accuracy_score(y[held_out.rows], labels))


def test_a_large_tables_winner_is_confirmed_on_rows_outside_the_sample(rng):
    X = rng.normal(size=(2_000, 3))
    racer, folds = race(
        Contender("m", Column(), search=Grid({"column": [0, 1]})), X, 1 * (X[:, 1] > 0)
    )
    chosen, held_out = racer.winner
    assert (chosen.confirmed, chosen.params) == (True, {"column": 1})
    assert set(held_out.rows) - set(folds.sample)


def test_a_budget_stops_the_search_and_a_note_says_so(rng):
    X = rng.normal(size=(120, 5))
    grid = Grid({"column": [0, 1, 2, 3, 4]})
    model = Contender("m", Column(), search=grid, scalings=(None,), budget=6)
    result = compare(X, X[:, 4] > 0, [model], cv=2, refit=False, n_jobs=1, timeout=None)
    assert [c.params["column"] for c in result.outcomes("m")[0].search] == [0, 1]
    assert any("budget of 6 fits" in note for note in result.notes)


def test_quantum_svc_alone_finds_what_qsvm_finds_in_a_comparison():
    """These labels need the columns as given, at bandwidth 1."""
    data = load_builtin("engineered")
    X, y = data.X[:200], data.y[:200]
    inside = compare(X, y, ["qsvm"], cv=3, refit=False, n_jobs=1, timeout=None).outcomes("qsvm")[0]
    alone = QuantumSVC().fit(X, y)
    assert (alone.scaler_.scaling, alone.bandwidth_) == (None, 1.0)
    assert (inside.chosen.scaling, inside.chosen.params["bandwidth"]) == (None, 1.0)
    assert cross_val_score(QuantumSVC(), X, y, cv=3).mean() > 0.9


def test_a_kernel_alone_gets_a_width_for_each_feature(rng):
    X = rng.normal(size=(300, 8))
    y = X[:, 0] * X[:, 1]
    model = QuantumSVR().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.9
    assert model.scaler_.scale_[:2].max() < model.scaler_.scale_[2:].min() / 5


def test_a_fixed_gamma_stays_fixed_on_a_large_table(rng):
    X = rng.normal(size=(1_600, 2))
    model = QuantumSVC("angle", kernel="projected", gamma=0.01, C=1.0)
    assert model.fit(X, np.sin(4 * X[:, 0]) > 0).kernel_.gamma == 0.01


@pytest.mark.parametrize(("n_rows", "n_inputs"), [(2_000, 1), (4_100, 2)])
def test_on_a_large_table_a_kernel_is_confirmed_without_its_weights_too(n_rows, n_inputs, rng):
    X = rng.normal(size=(n_rows, 6))
    y = 1 * (np.sin(2 * X[:, 0]) + rng.normal(0, 0.5, n_rows) > 0)
    rbf = next(model for model in CLASSIFIERS if model.name == "rbf-svm")
    tried = []

    class Watched(type(rbf.recipe.search)):
        def confirm(self, estimator, data, leaders):
            tried.append(data)
            return super().confirm(estimator, data, leaders)

    search = Watched(rbf.recipe.search.family, per_feature=True)
    assert race(replace(rbf, search=search), X, y)[0].winner[0].per_feature
    assert len(tried) == n_inputs
