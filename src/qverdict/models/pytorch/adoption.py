"""Recognise a PyTorch module, and make an estimator of it. Only a module imports PyTorch."""

import sys
from copy import copy
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags


def is_module(model: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


def as_estimator(model: Any) -> Any:
    """Wrap a module, alone or as a pipeline's last step. `for_task` completes the result."""
    if not is_module(_last(model)):
        return model
    from qverdict.models.pytorch.estimators import TorchModel

    return _with_last(model, TorchModel(_last(model)))


def trains_module(estimator: Any) -> bool:
    """Return True for a `TorchClassifier`, a `TorchRegressor` or what `as_estimator` made."""
    return type(_last(estimator)).__module__ == "qverdict.models.pytorch.estimators"


def is_undecided(estimator: Any) -> bool:
    return trains_module(estimator) and get_tags(_last(estimator)).estimator_type is None


def for_task(estimator: Any, regression: bool) -> Any:
    """Return what `as_estimator` made as a classifier or a regressor, and others as they are."""
    if not is_undecided(estimator):
        return estimator
    from qverdict.models.pytorch.estimators import TorchClassifier, TorchRegressor

    kind = TorchRegressor if regression else TorchClassifier
    return _with_last(estimator, kind(**_last(estimator).get_params(deep=False)))


def _last(model: Any) -> Any:
    return model.steps[-1][1] if isinstance(model, Pipeline) else model


def _with_last(model: Any, last: Any) -> Any:
    if not isinstance(model, Pipeline):
        return last
    model = copy(model)
    model.steps = [*model.steps[:-1], (model.steps[-1][0], last)]
    return model
