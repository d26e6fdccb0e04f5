"""How scikit-learn's common estimators are tuned, be they built in or the user's.

A parameter is searched only while it has scikit-learn's default.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn import ensemble, linear_model, neighbors, neural_network, svm
from sklearn.base import BaseEstimator
from sklearn.model_selection import ParameterGrid

from qverdict.models.classical.boosting import BoostedTrees, BoostingSearch
from qverdict.models.classical.extra_trees import TUNING_TREES, ExtraTreesSearch
from qverdict.models.classical.svm import PolynomialSearch, RBFSearch
from qverdict.models.search import Grid, RacingGrid, Search, Tried, TuningSet
from qverdict.preprocessing.scaling import SCALED, SCALINGS
from qverdict.solvers.svm import PENALTIES


@dataclass(frozen=True)
class Recipe:
    search: Callable[[Any], Search]
    scalings: tuple[str | None, ...] = SCALINGS
    centred: bool = False


@dataclass(frozen=True)
class _NeighbourGrid(RacingGrid):
    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        fewest, values = min(len(fold.train) for fold in data.folds), dict(self.values)
        if "n_neighbors" in values:
            values["n_neighbors"] = [k for k in values["n_neighbors"] if k <= fewest]
        return RacingGrid(values)(estimator, data)


def _has_default(estimator: Any, name: str) -> bool:
    return repr(getattr(estimator, name)) == repr(getattr(type(estimator)(), name))


def _grid(kind: type[Grid] = RacingGrid, **values: Sequence) -> Callable[[Any], Grid]:
    return lambda model: kind({n: v for n, v in values.items() if _has_default(model, n)})


def _svm(model: Any) -> Search:
    penalties = PENALTIES if _has_default(model, "C") else (model.C,)
    gamma = None if _has_default(model, "gamma") else model.gamma
    if model.kernel == "rbf" and gamma is None:
        return RBFSearch(penalties, per_feature=True)
    if model.kernel == "poly" and gamma is None:
        return PolynomialSearch(
            penalties, degrees=(2, 3) if _has_default(model, "degree") else (model.degree,)
        )
    # A user's own kernel function may be slow, so it is not run four times over.
    return Grid({"C": penalties} if len(penalties) > 1 and isinstance(model.kernel, str) else {})


def _boosting(model: Any) -> Search:
    depths = (3, None) if _has_default(model, "max_depth") else (model.max_depth,)
    if _has_default(model, "max_iter") and model.early_stopping is not True:
        return BoostingSearch(depths)
    return Grid({"max_depth": depths} if len(depths) > 1 else {})


def _forest(**values: Sequence) -> Callable[[Any], Search]:
    def search(model: Any) -> Search:
        grid = _grid(RacingGrid, **values)(model).values
        if model.bootstrap or getattr(model, "class_weight", None) == "balanced_subsample":
            return RacingGrid(grid, {"n_estimators": min(model.n_estimators, TUNING_TREES)})
        return ExtraTreesSearch(tuple(ParameterGrid(dict(grid))))

    return search


_LINEAR = Recipe(_grid(C=(1.0, 0.1, 10.0, 0.01, 100.0)))
_NEIGHBOURS = Recipe(_grid(_NeighbourGrid, n_neighbors=(9, 3, 27, 1), p=(2, 1)), SCALED)
_SVM = Recipe(_svm, centred=True)
_BOOSTING = Recipe(_boosting, (None,), centred=True)
_FOREST_OF_CLASSES = Recipe(_forest(min_samples_leaf=(1, 4)), (None,))
_FOREST = Recipe(_forest(max_features=(1.0, 0.5)), (None,))

RECIPES: dict[type, Recipe] = {
    linear_model.LogisticRegression: _LINEAR,
    svm.LinearSVC: _LINEAR,
    linear_model.Ridge: Recipe(_grid(alpha=(1.0, 10.0, 0.1, 100.0, 0.001))),
    svm.SVC: _SVM,
    svm.SVR: _SVM,
    neighbors.KNeighborsClassifier: _NEIGHBOURS,
    neighbors.KNeighborsRegressor: _NEIGHBOURS,
    neural_network.MLPClassifier: Recipe(_grid(alpha=(1.0, 0.05)), SCALED),
    neural_network.MLPRegressor: Recipe(_grid(alpha=(1.0, 0.1, 10.0)), SCALED, centred=True),
    ensemble.ExtraTreesClassifier: _FOREST_OF_CLASSES,
    ensemble.RandomForestClassifier: _FOREST_OF_CLASSES,
    ensemble.ExtraTreesRegressor: _FOREST,
    ensemble.RandomForestRegressor: _FOREST,
    ensemble.HistGradientBoostingClassifier: _BOOSTING,
    ensemble.HistGradientBoostingRegressor: _BOOSTING,
    BoostedTrees: _BOOSTING,
}
