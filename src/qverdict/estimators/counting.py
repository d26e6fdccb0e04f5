"""Count the trained values of a fitted model. docs/verdict.md defines what is counted.

A model may state its count as `n_parameters_`, as qverdict's own do. For scikit-learn's estimators
the count follows from their fitted attributes. Anything else is unknown, and is never guessed.
"""

from collections.abc import Iterable
from functools import singledispatch
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import ensemble, gaussian_process, multiclass, neighbors, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import FeatureUnion, Pipeline

from qverdict.estimators.adapted import Adapted

_PREPARING = (
    *("sklearn.preprocessing", "sklearn.impute", "sklearn.feature_selection"),
    *("sklearn.feature_extraction", "sklearn.decomposition", "sklearn.kernel_approximation"),
    *("sklearn.random_projection", "qverdict."),
)
"""The modules whose transformers only prepare a table, which counts for no model."""
_KNOWN = ("sklearn.", "qverdict.", "imblearn.pipeline", "qiskit_machine_learning.")
"""A subclass from anywhere else may train further values."""
_INNER = ("best_estimator_", "estimator_")
_PARTS = {Pipeline: "steps", FeatureUnion: "transformer_list", ColumnTransformer: "transformers_"}


def count_parameters(model: Any) -> int | None:
    """Return the number of values that training set in a fitted model, or None if it is unknown."""
    if isinstance(stated := getattr(model, "n_parameters_", None), Integral):
        return int(stated)
    module = type(model).__module__
    if module.startswith("skorch."):
        return count_weights(model.module_)
    count = _count(model) if module.startswith(_KNOWN) else None
    return None if count is None else int(count)


def count_weights(module: Any) -> int:
    """Return the number of a PyTorch module's trainable values. Shared ones count once."""
    return sum(weight.numel() for weight in module.parameters() if weight.requires_grad)


def total(counts: Iterable[int | None]) -> int | None:
    """Return the sum of the counts, or None if any is unknown."""
    known = list(counts)
    return None if None in known else sum(filter(None, known))


def _of_each(models: Iterable[Any], more: int = 0) -> int | None:
    return total([*map(count_parameters, models), more])


def _of_step(step: Any) -> int | None:
    """Count a step before a pipeline's last."""
    if name := _PARTS.get(type(step)):
        return total(_of_step(each[1]) for each in getattr(step, name))
    if not isinstance(getattr(step, "n_parameters_", None), Integral):
        is_skipped = step is None or isinstance(step, str) or hasattr(step, "fit_resample")
        if is_skipped or type(step).__module__.startswith(_PREPARING):
            return 0
    return count_parameters(step)


@singledispatch
def _count(model: Any) -> int | None:
    """Count a linear model, or a wrapper that predicts by one fitted estimator."""
    module = type(model).__module__
    is_linear = module.startswith("sklearn.linear_model") or isinstance(
        model, svm.LinearSVC | svm.LinearSVR | LinearDiscriminantAnalysis
    )
    if is_linear and hasattr(model, "coef_"):
        has_intercept = getattr(model, "fit_intercept", True) and hasattr(model, "intercept_")
        return model.coef_.size + (np.size(model.intercept_) if has_intercept else 0)
    if module.startswith(("sklearn.model_selection", "sklearn.feature_selection", "qverdict.")):
        return next((count_parameters(vars(model)[n]) for n in _INNER if n in vars(model)), None)
    return None


@_count.register
def _pipeline(model: Pipeline) -> int | None:
    *before, last = (step for _, step in model.steps)
    return total([*map(_of_step, before), count_parameters(last)])


@_count.register
def _adapted(model: Adapted) -> int | None:
    return count_parameters(model.estimator)


@_count.register
def _transformed_target(model: TransformedTargetRegressor) -> int | None:
    return count_parameters(model.regressor_)


@_count.register
def _calibrated(model: CalibratedClassifierCV) -> int | None:
    if model.method != "sigmoid":
        return None
    fits = model.calibrated_classifiers_
    return _of_each((fit.estimator for fit in fits), 2 * sum(len(f.calibrators) for f in fits))


@_count.register(
    ensemble.ExtraTreesClassifier
    | ensemble.ExtraTreesRegressor
    | ensemble.RandomForestClassifier
    | ensemble.RandomForestRegressor
    | ensemble.BaggingClassifier
    | ensemble.BaggingRegressor
    | ensemble.VotingClassifier
    | ensemble.VotingRegressor
    | multiclass.OneVsOneClassifier
    | multiclass.OneVsRestClassifier
)
def _members(model: Any) -> int | None:
    return _of_each(model.estimators_)


@_count.register(ensemble.StackingClassifier | ensemble.StackingRegressor)
def _stack(model: Any) -> int | None:
    return _of_each([*model.estimators_, model.final_estimator_])


@_count.register(ensemble.AdaBoostClassifier | ensemble.AdaBoostRegressor)
def _weighted_members(model: Any) -> int | None:
    return _of_each(model.estimators_, len(model.estimators_))


@_count.register(ensemble.GradientBoostingClassifier | ensemble.GradientBoostingRegressor)
def _boosting(model: Any) -> int | None:
    if model.init is not None:
        return None
    return _of_each(model.estimators_.flat, model.n_trees_per_iteration_)


@_count.register(ensemble.HistGradientBoostingClassifier | ensemble.HistGradientBoostingRegressor)
def _histogram_boosting(model: Any) -> int:
    # scikit-learn gives these trees no public name.
    nodes = sum(len(each.nodes) for stage in vars(model)["_predictors"] for each in stage)
    return nodes + model.n_trees_per_iteration_


@_count.register(tree.DecisionTreeClassifier | tree.DecisionTreeRegressor)
def _tree(model: Any) -> int:
    nodes = model.tree_
    return nodes.node_count - nodes.n_leaves + nodes.n_leaves * nodes.value[0].size


@_count.register(svm.SVC | svm.NuSVC | svm.SVR | svm.NuSVR | svm.OneClassSVM)
def _svm(model: Any) -> int:
    return (model.dual_coef_ != 0).sum() + model.intercept_.size


@_count.register
def _kernel_ridge(model: KernelRidge) -> int:
    return model.dual_coef_.size


@_count.register
def _gaussian_process(model: gaussian_process.GaussianProcessRegressor) -> int:
    return model.alpha_.size + (model.kernel_.n_dims if model.optimizer else 0)


@_count.register
def _gaussian_classifier(model: gaussian_process.GaussianProcessClassifier) -> int:
    fits = getattr(model.base_estimator_, "estimators_", [model.base_estimator_])
    return sum(fit.pi_.size + (fit.kernel_.n_dims if model.optimizer else 0) for fit in fits)


@_count.register(neural_network.MLPClassifier | neural_network.MLPRegressor)
def _network(model: Any) -> int:
    return sum(weights.size for weights in (*model.coefs_, *model.intercepts_))


@_count.register
def _naive_bayes(model: GaussianNB) -> int:
    return (
        model.theta_.size + model.var_.size + (len(model.classes_) if model.priors is None else 0)
    )


@_count.register(
    neighbors.KNeighborsClassifier | neighbors.KNeighborsRegressor | neighbors.LocalOutlierFactor
)
def _neighbours(model: Any) -> int:
    return 0


@_count.register
def _class_shares(model: DummyClassifier) -> int:
    return 0 if model.strategy in ("uniform", "constant") else len(model.class_prior_)


@_count.register
def _constant(model: DummyRegressor) -> int:
    return 0 if model.strategy == "constant" else 1
