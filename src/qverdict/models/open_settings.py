"""The settings that a user left open, which a comparison fills in. All others stay fixed."""

from typing import Any

from qverdict.models.capabilities import Capabilities

_OF_ANY_ESTIMATOR = ("class_weight", "random_state")


def is_open(value: object) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")


def settings_named(estimator: Any, name: str) -> dict[str, Any]:
    """Every parameter of this name, however deep, by the path that `set_params` takes."""
    params = {"": estimator, **estimator.get_params(deep=True)}
    return {
        path: value
        for path, value in params.items()
        for owner, _, last in [path.rpartition("__")]
        if last == name
        and (name in _OF_ANY_ESTIMATOR or isinstance(params.get(owner), Capabilities))
    }


def open_settings(estimator: Any, name: str) -> list[str]:
    return [path for path, value in settings_named(estimator, name).items() if is_open(value)]


def fill(estimator: Any, **values: Any) -> Any:
    """Set, in place, those that are open."""
    found = {
        path: value for name, value in values.items() for path in open_settings(estimator, name)
    }
    return estimator.set_params(**found) if found else estimator
