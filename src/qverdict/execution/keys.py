"""Content hashes. A stored trial is reused only if everything that could change it is equal."""

import dataclasses
import hashlib
import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from qiskit import QuantumCircuit

from qverdict.backends import Backend
from qverdict.circuits.parametric import ParametricCircuit


@cache
def versions() -> dict[str, str]:
    """The libraries on which a result depends."""
    return {
        name: version(name) for name in ("qverdict", "scikit-learn", "qiskit", "numpy", "scipy")
    }


def content_key(*values: Any) -> str:
    return hashlib.sha256(repr(_described(values)).encode()).hexdigest()[:32]


def _described(value: Any) -> Any:
    """Plain data that is equal in every process where `value` means the same."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, list | tuple):
        return [_described(item) for item in value]
    if isinstance(value, Mapping):
        return sorted((repr(key), _described(item)) for key, item in value.items())
    # Two builds of one circuit differ in their bytes, but lower to the same program.
    if isinstance(value, QuantumCircuit):
        value = ParametricCircuit(value)
    if isinstance(value, ParametricCircuit):
        return value.program.digest
    if isinstance(value, Backend) and value.is_device:
        return value.name, value.max_qubits  # a connection or a budget changes no result
    if isinstance(value, type) or inspect.isfunction(value):
        return _code(value)
    if hasattr(value, "get_params"):
        return _code(type(value)), _described(value.get_params(deep=False))
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _code(type(value)), _described(fields)
    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()


def _code(definition: Any) -> str:
    """Changes when a user edits their class or function, wherever they wrote it.

    cloudpickle holds the code of what was defined in a script or notebook, but only the name of
    what can be imported. For that, the module's file stands in.
    """
    content = cloudpickle.dumps(definition)
    package = sys.modules.get(definition.__module__.partition(".")[0])
    if definition.__module__ != "__main__":
        content += str(getattr(package, "__version__", "")).encode()
        with suppress(TypeError, OSError):  # built in, or with no file
            content += Path(inspect.getfile(definition)).read_bytes()
    return hashlib.sha256(content).hexdigest()
