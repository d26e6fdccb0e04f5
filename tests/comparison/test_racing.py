"""Settings that are behind are given up, and the best one is still found."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from qverdict import Contender, Grid, compare
from qverdict.execution.backlog import Backlog
from qverdict.models.classical.extra_trees import ExtraTreesSearch
from qverdict.models.search import RacingGrid, TuningSet
from qverdict.stats.sampling import Fold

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


def test_a_worker_keeps_to_one_split_until_none_is_untouched():
    def task(key):
        return type("Task", (), {"locality": key[0], "group": key[1]})

    given_up = set()
    backlog = Backlog(
        {split + model: task(split + model) for split in "12" for model in "abcd"}, given_up
    )
    assert [backlog.take(worker)[0] for worker in "xyx"] == ["1a", "2a", "1b"]
    given_up.add("c")
    assert [backlog.take("x")[0] for _ in range(3)] == ["1d", "2b", "2d"]
    assert backlog.take("y") is None


@pytest.mark.parametrize("n_classes", [0, 3])
def test_trees_grown_one_by_one_answer_as_a_forest_does(n_classes, rng):
    X = rng.normal(size=(300, 4))
    y = np.digitize(X[:, 0], [0, 1.2]) if n_classes else X[:, 0] * X[:, 1]
    forest = ExtraTreesClassifier(class_weight="balanced") if n_classes else ExtraTreesRegressor()
    fold, params = Fold(np.arange(200), np.arange(200, 300)), {"min_samples_leaf": 6}
    data = TuningSet(X, y, [fold], False, n_classes)
    ours = ExtraTreesSearch(()).held_out(forest.set_params(random_state=0), params, data, fold)
    forest.set_params(n_estimators=500, **params).fit(X[:200], y[:200])
    found = ours.probabilities if n_classes else ours.labels
    theirs = (forest.predict_proba if n_classes else forest.predict)(X[200:])
    assert np.std(found - theirs) < 0.3 * np.std(theirs)  # 50 trees leave a fifth
