"""Take the arrays out of scikit-learn's fitted trees, forests and boosting.

A part may be the live object or the dictionary of its state, as a format 1 file holds it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn import ensemble, tree
from sklearn.base import is_classifier

from qverdict.errors import InputError
from qverdict.models.classical.boosting import BoostedTrees
from qverdict.persistence.scikit_learn import INPUT_ATTRIBUTES, parameter_defaults
from qverdict.persistence.tree_ensemble import TreeEnsemble, Trees

State = Mapping[str, Any]

_SINGLE = (
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.ExtraTreeRegressor,
)
_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (
    ensemble.HistGradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
    BoostedTrees,
)
_CONVERTED = (*_SINGLE, *_FORESTS, *_BOOSTING, *_HISTOGRAM)
_LINKS = {"log_loss": "logit", "exponential": "half-logit", "poisson": "log", "gamma": "log"}


def holds_trees(kind: Any, attributes: Mapping[str, Any]) -> bool:
    """Whether this is a fitted model that `as_ensemble` takes."""
    return kind in _CONVERTED and "n_features_in_" in attributes


def needs_real_trees(kind: Any) -> bool:
    """Whether its code reaches into its trees, so that a `TreeEnsemble` cannot stand for them."""
    others = ensemble.IsolationForest, ensemble.RandomTreesEmbedding
    return isinstance(kind, type) and issubclass(kind, (*_CONVERTED, *others))


def as_ensemble(kind: type, state: State) -> TreeEnsemble:
    settings = {name: state[name] for name in parameter_defaults(kind) if name in state}
    model = TreeEnsemble(kind(**settings))
    if is_classifier(model) and state.get("n_outputs_", 1) > 1:
        raise InputError(f"A {kind.__name__} with several targets cannot be kept in a model file.")
    if kind in _HISTOGRAM:
        model.trees_ = _histogram(state)
    elif kind in _BOOSTING:
        trees = [_nodes(part, state["learning_rate"]) for part in np.ravel(state["estimators_"])]
        link = _LINKS.get(state["loss"], "identity")
        model.trees_ = _joined(trees, _starting_scores(state, link), link, "float32")
    else:
        trees = [_nodes(part) for part in (state["estimators_"] if kind in _FORESTS else [state])]
        model.trees_ = _joined(trees, np.zeros(trees[0]["values"].shape[1]), "mean", "float32")
    model.__dict__.update({n: state[n] for n in ("classes_", *INPUT_ATTRIBUTES) if n in state})
    return model


def _state(part: Any) -> State:
    return part if isinstance(part, Mapping) else part.__getstate__()


def _nodes(estimator: Any, factor: float = 1.0) -> State:
    state = _state(_state(estimator)["tree_"])
    nodes = state["nodes"]
    return {
        "left": nodes["left_child"],
        "right": nodes["right_child"],
        "feature": nodes["feature"],
        "threshold": nodes["threshold"],
        "missing_left": nodes["missing_go_to_left"],
        "values": factor * state["values"].reshape(len(nodes), -1),
    }


def _starting_scores(state: State, link: str) -> np.ndarray:
    if state["init"] == "zero":
        return np.zeros(state["estimators_"].shape[1])
    if state["init"] is not None:
        raise InputError("Gradient boosting with an init of its own cannot be kept in a file.")
    start = _state(state["init_"])
    if link == "identity":
        return np.ravel(start["constant_"]).astype(float)
    shares = start["class_prior_"]
    if len(shares) > 2:
        return np.log(shares) - np.log(shares).mean()
    return logit(shares[1:]) / (2 if link == "half-logit" else 1)


def _histogram(state: State) -> Trees:
    if state["is_categorical_"] is not None:
        raise InputError(
            "Histogram boosting with categorical features cannot be kept in a model file. Encode "
            "them first, with OneHotEncoder or TargetEncoder."
        )
    trees = [
        {
            "left": np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
            "right": nodes["right"],
            "feature": nodes["feature_idx"],
            "threshold": nodes["num_threshold"],
            "missing_left": nodes["missing_go_to_left"],
            "values": nodes["value"][:, None],
        }
        for stage in state["_predictors"]
        for nodes in (_state(part)["nodes"] for part in stage)
    ]
    link = _LINKS.get(state["loss"], "identity")
    return _joined(trees, np.ravel(state["_baseline_prediction"]), link, "float64")


def _joined(trees: Sequence[State], baseline: np.ndarray, link: str, precision: str) -> Trees:
    columns = {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}
    sizes = [len(tree["left"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    leaf, offsets = columns["left"] < 0, np.repeat(roots, sizes)
    for side in ("left", "right"):
        columns[side] = np.where(leaf, -1, columns[side] + offsets).astype(np.int32)
    columns["values"] = np.where(leaf[:, None], columns["values"], 0.0)  # zeros compress well
    return Trees(roots, **columns, baseline=baseline, link=link, precision=precision)
