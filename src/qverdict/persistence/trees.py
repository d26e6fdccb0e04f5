"""scikit-learn's fitted trees, forests and boosting as plain arrays, which predict without it.

A part may be the live object or the dictionary of its state, as a format 1 file holds it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn import ensemble, tree

from qverdict.errors import InputError
from qverdict.models.classical.boosting import BoostedTrees
from qverdict.storable import storable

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
_CONVERTED = (*_SINGLE, *_FORESTS, *_BOOSTING, *_HISTOGRAM, ensemble.IsolationForest)
_LINKS = {"log_loss": "logit", "exponential": "half-logit", "poisson": "log", "gamma": "log"}


@storable("trees")
@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. A child comes after its parent, and a leaf has none."""

    roots: np.ndarray
    left: np.ndarray
    """The index of each node's left child, or -1 at a leaf."""
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    """A value up to this goes left."""
    missing_left: np.ndarray
    values: np.ndarray
    """Shape (n_nodes, n_outputs); or (n_nodes, 1), if the trees serve the outputs in turn."""
    baseline: np.ndarray
    """Shape (n_outputs,)."""
    link: str
    """Either "mean", or the link of the trees' sum: "identity", "log", "logit" or "half-logit"."""
    precision: str
    """The type to which rows were rounded when the thresholds were chosen."""

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.left >= 0)
        children = np.array([self.left[inner], self.right[inner]])
        if not ((children > inner) & (children < len(self.left))).all():
            raise ValueError("a tree's nodes point outside it")

    def sums(self, rows: np.ndarray) -> np.ndarray:
        total, width = np.tile(self.baseline, (len(rows), 1)), self.values.shape[1]
        for number, root in enumerate(self.roots):
            first = number * width % total.shape[1]
            total[:, first : first + width] += self.values[self._leaves(rows, root)]
        return total / len(self.roots) if self.link == "mean" else total

    def _leaves(self, rows: np.ndarray, root: int) -> np.ndarray:
        nodes, moving = np.full(len(rows), root), np.arange(len(rows))
        while len(moving := moving[self.left[nodes[moving]] >= 0]):
            at = nodes[moving]
            value = rows[moving, self.feature[at]]
            left = np.where(np.isnan(value), self.missing_left[at], value <= self.threshold[at])
            nodes[moving] = np.where(left, self.left[at], self.right[at])
        return nodes


def holds_trees(kind: Any, attributes: Mapping[str, Any]) -> bool:
    """Return True for a fitted model that `extract_trees` can convert."""
    return kind in _CONVERTED and "n_features_in_" in attributes


def needs_real_trees(kind: Any) -> bool:
    """Return True for a class that reads its trees' internals, which a `TreeEnsemble` lacks."""
    return isinstance(kind, type) and issubclass(kind, (*_CONVERTED, ensemble.RandomTreesEmbedding))


def extract_trees(kind: type, state: State) -> Trees:
    if state.get("is_categorical_") is not None:
        raise InputError(
            f"A {kind.__name__} with categorical features cannot be kept in a model file. Encode "
            "them first, with OneHotEncoder or TargetEncoder."
        )
    if kind in _HISTOGRAM:
        return _histogram(state)
    if kind is ensemble.IsolationForest:
        return _isolation(state)
    if kind in _BOOSTING:
        trees = [_nodes(part, state["learning_rate"]) for part in np.ravel(state["estimators_"])]
        link = _LINKS.get(state["loss"], "identity")
        return _joined(trees, _starting_scores(state, link), link, "float32")
    trees = [_nodes(part) for part in (state["estimators_"] if kind in _FORESTS else [state])]
    return _joined(trees, np.zeros(trees[0]["values"].shape[1]), "mean", "float32")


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
        raise InputError("Gradient boosting with a custom init estimator cannot be kept in a file.")
    start = _state(state["init_"])
    if link == "identity":
        return np.ravel(start["constant_"]).astype(float)
    shares = start["class_prior_"]
    if len(shares) > 2:
        return np.log(shares) - np.log(shares).mean()
    return logit(shares[1:]) / (2 if link == "half-logit" else 1)


def _isolation(state: State) -> Trees:
    """A leaf holds its path length, in units of the usual one (Liu, Ting and Zhou, 2008)."""
    trees, usual = [], _usual_path(np.array(state["max_samples_"])) or 1.0
    for part, columns in zip(state["estimators_"], state["estimators_features_"], strict=True):
        nodes, sizes = dict(_nodes(part)), _state(_state(part)["tree_"])["nodes"]["n_node_samples"]
        depths = np.zeros(len(sizes))
        for node in np.flatnonzero(nodes["left"] >= 0):
            depths[[nodes["left"][node], nodes["right"][node]]] = depths[node] + 1
        if len(columns) < state["n_features_in_"]:
            nodes["feature"] = columns[nodes["feature"].clip(0)]
        trees.append(nodes | {"values": (depths + _usual_path(sizes))[:, None] / usual})
    return _joined(trees, np.zeros(1), "mean", "float32")


def _usual_path(n: np.ndarray) -> np.ndarray:
    """Return the mean depth of a leaf in a random binary tree on `n` rows."""
    return np.where(n > 2, 2 * (np.log((n - 1).clip(1)) + np.euler_gamma - 1 + 1 / n), n - 1)


def _histogram(state: State) -> Trees:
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
