"""How each kind of estimator is tuned.

qverdict's own estimators declare their recipe. scikit-learn's common ones have theirs here, whether
they are built in or the user's, and a parameter is searched only while it has its default.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sklearn import dummy, ensemble, linear_model, neighbors, neural_network, svm
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from qverdict.estimators.open_settings import parts_of
from qverdict.estimators.protocol import FeatureExtractor
from qverdict.preprocessing.scaling import SCALED, SCALINGS
from qverdict.solvers.svm import PENALTIES
from qverdict.tuning.kernels import KernelSearch, PolynomialKernels, RBFKernels
from qverdict.tuning.proposals import Params, TuningSet
from qverdict.tuning.search import Grid, RacingGrid, Search
from qverdict.tuning.trees import TUNING_TREES, BoostingSearch, ExtraTreesProposal

Scalings = tuple[str | None, ...] | None

_WRAPPERS = {
    TransformedTargetRegressor: "regressor",
    CalibratedClassifierCV: "estimator",
    OneVsRestClassifier: "estimator",
    OneVsOneClassifier: "estimator",
}
"""The estimators that wrap a single model, with the parameter that holds it."""
_MOST_COLUMNS_FOR_MANHATTAN = 500
_PIPELINE_MODULES = ("sklearn.pipeline", "imblearn.pipeline")


@dataclass(frozen=True)
class Recipe:
    search: Search = field(default_factory=Grid)
    scalings: Scalings = SCALINGS
    """The scalings to try on the encoded table. None passes the table itself instead."""
    as_given: bool = False
    """The table is also tried just as the user gave it, as scikit-learn would pass it."""
    centred: bool = False
    """A regressor is to see its target standardised."""
    prescaled: Mapping[str, Any] = field(default_factory=dict)
    """The parameters that turn off the estimator's own scaling, when the tuner has done it."""
    budget: int | None = None
    """The number of fits on an inner fold after which no further setting is started."""
    last_step: "Recipe | None" = None
    """For a pipeline, the recipe that its last step would have on its own."""
    variants: Sequence[Params] = ()
    """For a pipeline with a `FeatureExtractor`, the settings of that step to try."""


class Tunable:
    """The base of an estimator that declares how it is tuned."""

    def tuning_recipe(self) -> Recipe:
        raise NotImplementedError


def recipe_of(estimator: Any) -> Recipe:
    if isinstance(estimator, Tunable):
        return estimator.tuning_recipe()
    search = _inside_wrapper(estimator) if type(estimator) in _WRAPPERS else Grid()
    if any(isinstance(part, Pipeline) for part in parts_of(estimator).values()):
        return _of_pipeline(estimator, search)
    # A subclass may mean something else by the same parameters, so it gets no search.
    return _RECIPES.get(type(estimator), lambda _: Recipe(search, as_given=True))(estimator)


def _inside_wrapper(model: Any) -> Search:
    """Return a search for the one estimator inside a wrapper, where a quantum one tunes itself."""
    path = ""
    while type(model) in _WRAPPERS or isinstance(model, Pipeline):
        name = model.steps[-1][0] if isinstance(model, Pipeline) else _WRAPPERS[type(model)]
        path, model = f"{path}{name}__", model.get_params()[name]
    search = _RECIPES[type(model)](model).search if type(model) in _RECIPES else None
    values: Mapping[str, Sequence] = {}
    if isinstance(search, KernelSearch):
        values = open_values(model, C=PENALTIES, gamma=("scale", 0.02, 0.1, 0.5))
    elif isinstance(search, RacingGrid):
        values = search.values
    return RacingGrid({path + name: each for name, each in values.items()}) if values else Grid()


def _of_pipeline(model: Any, search: Search) -> Recipe:
    if (last := _of_last_step(model)) is None:
        return Recipe(search, scalings=None)
    steps = {name: step for name, step in model.steps if isinstance(step, FeatureExtractor)}
    if not steps:
        return Recipe(search, scalings=None, last_step=last)
    name, step = steps.popitem()
    if len(last.scalings or ()) > 1:
        last = replace(last, scalings=step.head_scalings)
    if isinstance(last.search, KernelSearch) and not step.head_per_feature:
        last = replace(last, search=replace(last.search, per_feature=False))
    variants = [{f"{name}__{key}": each[key] for key in each} for each in step.variants()]
    return Recipe(search, scalings=None, last_step=last, variants=variants)


def _of_last_step(model: Any) -> Recipe | None:
    # A subclass may do more than call its steps, and a precomputed kernel is no table to scale.
    if not (isinstance(model, Pipeline) and type(model).__module__ in _PIPELINE_MODULES):
        return None
    if not isinstance(last := model[-1], BaseEstimator) or get_tags(last).input_tags.pairwise:
        return None
    recipe = recipe_of(last)
    return None if recipe.scalings is None else recipe


def boosting_recipe(model: Any) -> Recipe:
    depths = (3, None) if _has_default(model, "max_depth") else (model.max_depth,)
    search: Search = Grid({"max_depth": depths} if len(depths) > 1 else {})
    if _has_default(model, "max_iter") and model.early_stopping is not True:
        search = BoostingSearch(depths, _has_default(model, "max_bins"))
    return Recipe(search, (None,), centred=True)


def _has_default(model: Any, name: str) -> bool:
    return repr(getattr(model, name)) == repr(getattr(type(model)(), name))


def open_values(model: Any, **values: Sequence) -> dict[str, Sequence]:
    """Return those of the `values` whose parameters still have their defaults."""
    return {name: each for name, each in values.items() if _has_default(model, name)}


def logistic_penalty(C: float) -> dict[str, float]:
    """Return the parameter that gives `LogisticRegression` this C. scikit-learn 1.10 renamed it."""
    return {"alpha": 1 / C} if hasattr(linear_model.LogisticRegression(), "alpha") else {"C": C}


def _linear(model: Any) -> Recipe:
    values = open_values(model, C=(1.0, 0.1, 10.0, 0.01, 100.0))
    if values and hasattr(model, "alpha"):
        values = open_values(model, alpha=tuple(1 / C for C in values["C"]))
    # This is liblinear's own default. It is enough to rank the settings.
    looser = (
        {"tol": 0.01} if isinstance(model, svm.LinearSVC) and _has_default(model, "tol") else {}
    )
    return Recipe(RacingGrid(values, looser))


def _ridge(model: Any) -> Recipe:
    return Recipe(RacingGrid(open_values(model, alpha=(1.0, 10.0, 0.1, 100.0, 0.001))))


def _svm(model: Any) -> Recipe:
    penalties = PENALTIES if _has_default(model, "C") else (model.C,)
    # A user's own kernel function may be slow, so it is not run four times over.
    named = isinstance(model.kernel, str)
    search: Search = Grid(open_values(model, C=PENALTIES) if named else {})
    if model.kernel == "rbf" and _has_default(model, "gamma"):
        search = KernelSearch(RBFKernels, penalties, per_feature=True)
    elif model.kernel == "poly" and _has_default(model, "gamma"):
        search = KernelSearch(PolynomialKernels, penalties)
    return Recipe(search, centred=True)


def _neighbours(model: Any) -> Recipe:
    values = open_values(model, n_neighbors=(9, 3, 27, 1), p=(2, 1))
    return Recipe(RacingGrid(values, suits=_suits_neighbours))


def _suits_neighbours(params: Params, data: TuningSet) -> bool:
    # Unlike Euclidean distances, Manhattan distances are no matrix product, and so are slow.
    is_slow = params.get("p") == 1 and data.X.shape[1] > _MOST_COLUMNS_FOR_MANHATTAN
    return params.get("n_neighbors", 0) <= data.fewest_rows and not is_slow


def _network(model: Any) -> Recipe:
    classifies = isinstance(model, neural_network.MLPClassifier)
    alphas = (1.0, 0.05) if classifies else (1.0, 0.1, 10.0)
    values, shortcuts = open_values(model, alpha=alphas), {}
    if values and model.solver == "lbfgs":
        shortcuts = {"max_iter": -(-model.max_iter // 2)}
    return Recipe(RacingGrid(values, shortcuts), SCALED, centred=True)


def _forest(model: Any) -> Recipe:
    class_weight = model.get_params().get("class_weight", False)
    if class_weight is False:  # a regressor has no such parameter
        values = open_values(model, max_features=(1.0, 0.5))
    else:
        values = open_values(model, min_samples_leaf=(1, 4))
    if model.bootstrap or class_weight == "balanced_subsample":
        fewer_trees = {"n_estimators": min(model.n_estimators, TUNING_TREES)}
        return Recipe(RacingGrid(values, fewer_trees), (None,))
    return Recipe(RacingGrid(values, proposal=ExtraTreesProposal), (None,))


def _baseline(model: Any) -> Recipe:
    return Recipe(scalings=(None,))


_RECIPES: dict[type, Callable[[Any], Recipe]] = {
    dummy.DummyClassifier: _baseline,
    dummy.DummyRegressor: _baseline,
    linear_model.LogisticRegression: _linear,
    svm.LinearSVC: _linear,
    linear_model.Ridge: _ridge,
    svm.SVC: _svm,
    svm.SVR: _svm,
    neighbors.KNeighborsClassifier: _neighbours,
    neighbors.KNeighborsRegressor: _neighbours,
    neural_network.MLPClassifier: _network,
    neural_network.MLPRegressor: _network,
    ensemble.ExtraTreesClassifier: _forest,
    ensemble.RandomForestClassifier: _forest,
    ensemble.ExtraTreesRegressor: _forest,
    ensemble.RandomForestRegressor: _forest,
    ensemble.HistGradientBoostingClassifier: boosting_recipe,
    ensemble.HistGradientBoostingRegressor: boosting_recipe,
}
