"""What a model file may name beside qverdict's own classes, and how it names it."""

import re
from collections.abc import Collection, Mapping
from functools import reduce
from importlib import import_module
from itertools import takewhile
from typing import Any

import numpy as np
import scipy.special
import sklearn
from sklearn.base import BaseEstimator

from qverdict.errors import InputError

_NOT_MODELS = {"datasets", "experimental", "externals", "utils"}
_FUNCTION_HOMES = ("sklearn.feature_selection", "sklearn.metrics")
# These private classes are plain containers, which follow no index without checking it.
_SAFE_PRIVATE = {"_CalibratedClassifier", "_MultimetricScorer", "_PassthroughScorer", "_Scorer"}
_PLAIN_TYPES = {f"builtins.{kind.__name__}": kind for kind in (bool, int, float, str, object)}


def public_name(definition: Any) -> str:
    """Return the dotted name of a class or function, without scikit-learn's private modules.

    scikit-learn moves its private modules between versions.
    """
    for module in (np, scipy.special):
        if vars(module).get(last := definition.__name__) is definition:
            return f"{module.__name__}.{last}"
    name = f"{definition.__module__}.{definition.__qualname__}"
    if "<" in name:
        raise InputError(
            f"{name} is a lambda or is defined inside a function, so a model file cannot refer to "
            "it by name. Define it at the top level of a module."
        )
    short = without_private_modules(name)
    return short if _if_safe(short) is definition else name


def without_private_modules(name: str) -> str:
    *modules, last = name.split(".")
    return ".".join([*takewhile(lambda part: not part.startswith("_"), modules), last])


class Trust:
    """Looks up names, and collects the refused ones so that one message can list them all."""

    def __init__(
        self, trusted: Collection[str] | None, definitions: Mapping[str, Any] | None = None
    ) -> None:
        """`trusted` lists the names that the user allows. None allows every name.

        `definitions` are used in place of imports, since a worker cannot import a notebook's class.
        """
        self._definitions = definitions or {}
        self._trusted = [trusted] if isinstance(trusted, str) else trusted
        self.refused: dict[str, None] = {}

    def find(self, name: str) -> Any:
        """Return the object of this name, or None if it is refused. A refusal imports nothing."""
        return _if_safe(without_private_modules(name)) or _if_safe(name) or self.vouched(name)

    def vouched(self, name: str) -> Any:
        """Return the object of this name if the user trusts it. Otherwise record a refusal."""
        if self._trusted is not None and name not in self._trusted:
            self.refused[name] = None
            return None
        if name in self._definitions:
            return self._definitions[name]
        parts = name.split(".")
        for cut in range(len(parts) - 1, 0, -1):
            try:
                return reduce(getattr, parts[cut:], import_module(".".join(parts[:cut])))
            except (ImportError, AttributeError):
                continue
        raise InputError(f"The model needs {name}, which cannot be imported. Install or define it.")


def _if_safe(name: str) -> Any:
    """Return the number type, ufunc or part of scikit-learn that has this name, or None."""
    home, _, last = name.rpartition(".")
    if home in ("numpy", "scipy.special"):
        found = vars(import_module(home)).get(last)
        scalar = isinstance(found, type) and issubclass(found, np.generic)
        return found if scalar or isinstance(found, np.ufunc) else None
    package = re.fullmatch(r"sklearn\.([a-z_]+)(\.(?!tests)\w+)?", home)
    if not package or package[1] not in set(sklearn.__all__) - _NOT_MODELS:
        return _PLAIN_TYPES.get(name)
    try:
        found = vars(import_module(home)).get(last)
    except ImportError:
        return None
    if not isinstance(found, type):
        allowed = callable(found) and found.__module__.startswith(_FUNCTION_HOMES)
        return found if allowed and "._" not in name else None
    plain = "._" not in name or issubclass(found, BaseEstimator) or last in _SAFE_PRIVATE
    return found if plain and found.__module__.startswith("sklearn.") else None
