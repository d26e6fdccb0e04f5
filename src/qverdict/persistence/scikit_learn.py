"""Put scikit-learn's estimators together again, whichever of its versions fitted them."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import sklearn
from sklearn import neighbors, svm
from sklearn.base import BaseEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV

from qverdict.errors import InputError
from qverdict.silence import silenced

INPUT_ATTRIBUTES = ("n_features_in_", "feature_names_in_")

_LIBSVM = (svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR, svm.OneClassSVM)
_NEIGHBOURS = (
    neighbors.KNeighborsClassifier,
    neighbors.KNeighborsRegressor,
    neighbors.RadiusNeighborsClassifier,
    neighbors.RadiusNeighborsRegressor,
    neighbors.NearestNeighbors,
    neighbors.LocalOutlierFactor,
)
_SEARCHES = (GridSearchCV, RandomizedSearchCV)


def is_kept(kind: type, attribute: str) -> bool:
    """Return False for an attribute that only training needs, or that `restored` rebuilds."""
    if not kind.__module__.startswith("sklearn."):
        return attribute != "_sklearn_version"
    rebuilt = "_tree" if kind in _NEIGHBOURS else "scorer_" if kind in _SEARCHES else None
    return attribute not in (rebuilt, "_optimizer", "_loss_function_", "_sklearn_version")


@cache
def parameter_defaults(kind: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(kind).parameters.items()}


def restored(kind: type, state: Mapping[str, Any]) -> Any:
    """Return a `kind` with this state, without running its constructor.

    A parameter that is newer than the file takes its default.
    """
    model: Any = object.__new__(kind)
    if issubclass(kind, BaseEstimator):
        defaults = parameter_defaults(kind).items()
        vars(model).update({n: v for n, v in defaults if v is not inspect.Parameter.empty})
    vars(model).update(state)
    if state.get("memory") is not None:
        model.memory = None  # fitting again would unpickle whatever that folder holds
    if kind in _LIBSVM and "support_" in state:
        _complete_svm(model)
    elif kind in _NEIGHBOURS and "_fit_X" in state:
        _rebuild_index(model)
    elif kind is IsotonicRegression:
        # This rebuilds the interpolating function, which is no part of the stored state.
        model.__setstate__({**state, "_sklearn_version": sklearn.__version__})
    elif kind in _SEARCHES and "cv_results_" in state:
        estimator, scoring = state.get("best_estimator_", model.estimator), model.scoring
        if state["multimetric_"] and not callable(scoring):
            names = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
            model.scorer_ = {key: check_scoring(estimator, name) for key, name in names.items()}
        else:
            model.scorer_ = check_scoring(estimator, scoring)
    return model


def _rebuild_index(model: Any) -> None:
    """Rebuild the neighbours' search tree by fitting, and then restore the other attributes.

    They need restoring because that fit sees the labels' codes, and not the labels.
    """
    state = dict(vars(model))
    model.fit(state["_fit_X"], state.get("_y"))
    vars(model).update({name: value for name, value in state.items() if name != "_fit_method"})


def _complete_svm(model: Any) -> None:
    """Add the flags that this scikit-learn sets in `fit`, and an older one did not.

    The flags are copied from a fit to ten points. libsvm trusts the arrays' sizes, so this also
    checks that they agree.
    """
    state, kind = vars(model), type(model)
    sample = kind(**({"probability": True} if len(state["_probA"]) else {}))
    with silenced():
        sample.fit(np.arange(10.0)[:, None], np.arange(10) % 2)
    for name in vars(sample).keys() - state.keys():
        if isinstance(flag := vars(sample)[name], np.ndarray):
            raise InputError(
                f"The installed scikit-learn stores an {kind.__name__} in a way that this version "
                "of qverdict does not know. Upgrade qverdict."
            )
        state[name] = flag
    n_support, counts = len(model.support_), state["_n_support"]
    pairs = len(counts) * (len(counts) - 1) // 2
    if callable(model.kernel) or model.kernel == "precomputed":
        inside = ((model.support_ >= 0) & (model.support_ < model.shape_fit_[0])).all()
    else:
        inside = model.support_vectors_.shape[0] == n_support
    consistent = (
        inside
        and state["_dual_coef_"].shape == (len(counts) - 1, n_support)
        and len(state["_intercept_"]) == pairs
        and len(state["_probA"]) == len(state["_probB"]) in (0, pairs)
        and (kind not in (svm.SVC, svm.NuSVC) or (counts.min() >= 0 and counts.sum() == n_support))
    )
    if not consistent:
        raise ValueError("an SVM's arrays do not fit together")
