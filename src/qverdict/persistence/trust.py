"""The types that a model file may name, beyond those that skops trusts."""

from importlib import import_module
from typing import Any

import numpy as np
from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor

_OURS = {
    "backends.cost": "Cost",
    "backends.exact": "Exact",
    "backends.noise": "Noise",
    "backends.noisy": "Noisy",
    "backends.shots": "Shots",
    "comparison.predictor": "TablePredictor",
    "fock.network": "Network",
    "models.amplitudes": "Amplitudes",
    "models.boosting": "BoostedTrees",
    "models.calibration": "Calibration",
    "models.heads": "LinearHead ParityHead",
    "models.prototypes": "PrototypeRule",
    "models.scaling": "Scaler",
    "models.six_numbers": "SixNumbers",
    "models.steps": "ModularRandomiser NearBoundary",
    "models.svm": "Machine",
    "models.table_encoder": "TableEncoder",
}
_SCIKIT_LEARN = {
    "_loss._loss": "CyHalfBinomialLoss CyHalfMultinomialLoss CyHalfSquaredError",
    "_loss.link": "IdentityLink Interval LogitLink MultinomialLogit",
    "_loss.loss": "HalfBinomialLoss HalfMultinomialLoss HalfSquaredError",
    "ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "metrics._scorer": "_PassthroughScorer",
    "model_selection._split": "KFold StratifiedKFold",
}
_LISTED = {
    f"{package}.{module}.{name}"
    for package, modules in (("qverdict", _OURS), ("sklearn", _SCIKIT_LEARN))
    for module, names in modules.items()
    for name in names.split()
} | {"numpy.dtype"}


def is_trusted(name: str) -> bool:
    """A listed type, or one of qverdict's estimators. None of them acts on what it holds."""
    module, _, kind = name.rpartition(".")
    if name in _LISTED:
        return True
    if module.rpartition(".")[0] != "qverdict.models":
        return False
    found = getattr(import_module(module), kind, None)
    return isinstance(found, type) and hasattr(found, "qverdict_family")


def check_trees(value: Any) -> None:
    """scikit-learn follows a tree's indices unchecked, so a bad one would read stray memory."""
    for tree in (t for stage in getattr(value, "_predictors", []) for t in stage):
        assert isinstance(tree, TreePredictor)
        nodes = tree.nodes
        inner = np.flatnonzero(~nodes["is_leaf"].astype(bool))
        children = np.array([nodes["left"][inner], nodes["right"][inner]])
        features = nodes["feature_idx"][inner]
        sound = (
            len(nodes) > 0
            and ((children > inner) & (children < len(nodes))).all()
            and ((features >= 0) & (features < value.n_features_in_)).all()
            and not nodes["is_categorical"].any()
        )
        if not sound:
            raise ValueError("a tree's nodes point outside it")
