"""Recognise a PyTorch module, and make an estimator of it. Only a module imports PyTorch."""

import sys
from typing import Any

from sklearn.utils import get_tags


def is_module(model: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


def as_estimator(module: Any) -> Any:
    """Return an estimator that a line-up will turn into a classifier or a regressor."""
    from qverdict.models.pytorch.estimators import TorchModel

    return TorchModel(module)


def trains_module(estimator: Any) -> bool:
    """Return True for a `TorchClassifier`, a `TorchRegressor` or what `as_estimator` made."""
    return type(estimator).__module__ == "qverdict.models.pytorch.estimators"


def is_undecided(estimator: Any) -> bool:
    return trains_module(estimator) and get_tags(estimator).estimator_type is None


def for_task(estimator: Any, regression: bool) -> Any:
    """Return what `as_estimator` made as a classifier or a regressor, and others as they are."""
    if not is_undecided(estimator):
        return estimator
    from qverdict.models.pytorch.estimators import TorchClassifier, TorchRegressor

    return (TorchRegressor if regression else TorchClassifier)(**estimator.get_params(deep=False))
