"""The parameters that a user left open, which a comparison fills in. All others stay fixed."""

from collections.abc import Callable, Mapping
from typing import Any

from sklearn.base import clone

from qverdict.estimators.protocol import EncodingModel, NativeModel

_OF_ANY_ESTIMATOR = ("class_weight", "random_state")


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def is_open(value: object) -> bool:
    return value is None or is_auto(value)


def parts_of(estimator: Any) -> dict[str, Any]:
    """Return the estimator under "", and every parameter, however deep, under its path."""
    deep = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    return {"": estimator, **deep}


def parameter_name(path: str) -> str:
    """Return the last part of a parameter's path: C for svc__C."""
    return path.rpartition("__")[2]


def settings_named(estimator: Any, name: str) -> dict[str, Any]:
    """Return every parameter of this name, however deep, by the path that `set_params` takes.

    Another library's `backend`, for one, means something else, so most names count only on
    qverdict's own estimators.
    """
    parts = parts_of(estimator)
    return {
        path: value
        for path, value in parts.items()
        for owner, _, last in [path.rpartition("__")]
        if last == name and (name in _OF_ANY_ESTIMATOR or isinstance(parts.get(owner), NativeModel))
    }


def open_settings(estimator: Any, name: str) -> list[str]:
    return [path for path, value in settings_named(estimator, name).items() if is_open(value)]


def fill(estimator: Any, **values: Any) -> Any:
    """Set each of these parameters wherever it is open, in place, and return the estimator."""
    found = {
        path: value for name, value in values.items() for path in open_settings(estimator, name)
    }
    return estimator.set_params(**found) if found else estimator


def with_encodings(estimator: Any, change: Callable[[Any], Mapping[str, Any]]) -> Any:
    """Return a copy in which each `EncodingModel`, however deep, has the parameters of `change`.

    If `change` gives no parameters at all, the estimator itself is returned.
    """
    params = {
        f"{path}__{name}".removeprefix("__"): value
        for path, part in parts_of(estimator).items()
        if isinstance(part, EncodingModel)
        for name, value in change(part).items()
    }
    return clone(estimator).set_params(**params) if params else estimator
