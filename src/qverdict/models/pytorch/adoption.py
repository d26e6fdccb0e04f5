"""Recognise a PyTorch module, and make an estimator of it. Only a module imports PyTorch."""

import sys
from copy import copy
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from qverdict.estimators.open_settings import parts_of


def is_module(model: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module)


def as_estimator(model: Any) -> Any:
    """Wrap a module, alone or as a pipeline's last step. `for_task` completes the result."""
    model = _without_trained_weights(model)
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


def _without_trained_weights(model: Any) -> Any:
    """Give each fitted skorch network new weights, in a copy.

    skorch trains a module instance in place, so even a clone would know the rows that it saw.
    """
    fitted = [
        path
        for path, part in ({} if isinstance(model, type) else parts_of(model)).items()
        if getattr(part, "initialized_", False) and is_module(getattr(part, "module", None))
    ]
    if not fitted:
        return model
    from qverdict.models.pytorch.fresh import fresh_copy, seeded

    parts = parts_of(model := clone(model))
    with seeded(0):
        for module in (parts[path].module for path in fitted):
            module.load_state_dict(fresh_copy(module).state_dict())
    return model


def _last(model: Any) -> Any:
    return model.steps[-1][1] if isinstance(model, Pipeline) else model


def _with_last(model: Any, last: Any) -> Any:
    if not isinstance(model, Pipeline):
        return last
    model = copy(model)
    model.steps = [*model.steps[:-1], (model.steps[-1][0], last)]
    return model
