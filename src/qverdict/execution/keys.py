"""Content hashes. A stored trial is reused only if everything that could change it is equal."""

import dataclasses
import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from sklearn.base import BaseEstimator

from qverdict.backends import Backend
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.execution.fingerprint import Fingerprint


def content_key(*values: Any) -> str:
    """Hash values and the user's code that they reach. Add `implementation()` for qverdict's."""
    fingerprint = Fingerprint()
    described = _described(values, fingerprint), fingerprint.code()
    return hashlib.sha256(repr(described).encode()).hexdigest()[:32]


def _described(value: Any, fingerprint: Fingerprint) -> Any:
    """Return plain data that is equal in every process where `value` means the same."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, list | tuple):
        return [_described(item, fingerprint) for item in value]
    if isinstance(value, Mapping):
        return [(repr(key), _described(value[key], fingerprint)) for key in sorted(value, key=repr)]
    # Two builds of one circuit differ in their bytes, but lower to the same program.
    if isinstance(value, QuantumCircuit):
        names = [parameter.name for parameter in value.parameters]  # Names set the roles.
        starts = value.layout and value.layout.initial_index_layout()
        return _described(ParametricCircuit(value), fingerprint), names, starts
    if isinstance(value, ParametricCircuit):
        return value.program.digest, value.measured, value.numberings, repr(value.observables)
    if isinstance(value, type):
        return fingerprint.of(value)
    if isinstance(value, Backend) and value.is_device:
        return value.name, value.max_qubits  # A connection or a budget changes no result.
    if hasattr(type(value), "deciding_params"):
        return fingerprint.of(type(value)), _described(value.deciding_params(), fingerprint)
    if _is_cloned_from_params(value):
        return fingerprint.of(type(value)), _described(value.get_params(deep=False), fingerprint)
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return fingerprint.of(type(value)), _described(fields, fingerprint)
    return fingerprint.of(value)


def _is_cloned_from_params(value: Any) -> bool:
    """Return whether `clone` keeps only the parameters. A `FrozenEstimator` keeps its fit too."""
    usual = BaseEstimator.__sklearn_clone__
    return (
        hasattr(value, "get_params") and getattr(type(value), "__sklearn_clone__", usual) is usual
    )
