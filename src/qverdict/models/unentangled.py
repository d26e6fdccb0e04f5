"""A model's control: the same estimator and search, with the entangling gates taken out."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from qiskit import QuantumCircuit
from sklearn.base import clone

from qverdict.backends import resolve
from qverdict.circuits.feature_maps import FEATURE_MAPS
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.estimators.open_settings import parameter_name, parts_of, with_encodings
from qverdict.estimators.protocol import EncodingModel
from qverdict.models.contender import Contender
from qverdict.tuning.search import Grid

_GRIDS = ("param_grid", "param_distributions")
"""The parameters in which scikit-learn's own searches hold their values."""


def unentangled(model: Contender) -> Contender | None:
    """Return the model's control, or None if none of its parts can drop its entangling gates.

    Whether the circuit that a trial chose has such a form is known only from that trial.
    """
    if not any(isinstance(part, EncodingModel) for part in parts_of(model.estimator).values()):
        return None
    search = model.search
    if isinstance(search, Grid):
        search = replace(search, values=_plain_values(search.values))
    return replace(
        model,
        name=f"unentangled {model.name}",
        estimator=_plain(model.estimator),
        family="control",
        watched=False,
        search=search,
    )


def is_transpiled(model: Contender) -> bool:
    """Return True if one of the model's circuits was transpiled for a device.

    Its two-qubit gates then also route qubits, or stand between one-qubit gates that belong to
    them. What is left without them is no form of the circuit that the user wrote.
    """
    grid = model.search.values.values() if isinstance(model.search, Grid) else ()
    estimators = [model.estimator, *(value for values in grid for value in values)]
    return any(
        (isinstance(part, ParametricCircuit) and part.transpiled)
        or (isinstance(part, QuantumCircuit) and part.layout is not None)
        for estimator in estimators
        for part in parts_of(estimator).values()
    )


def _plain(estimator: Any) -> Any:
    grids = {
        path: _plain_values(values)
        for path, values in parts_of(estimator).items()
        if parameter_name(path) in _GRIDS
    }
    estimator = clone(estimator).set_params(**grids) if grids else estimator
    return with_encodings(estimator, _plain_params)


def _plain_params(part: Any) -> dict[str, Any]:
    """Switch the gates off. The cheaper circuit must not take more qubits than the model did."""
    plain, limits = copy(part).set_params(entanglement="none"), resolve(part.backend).limits
    own, wider = (each.resolved_params(None, limits).get("max_qubits") for each in (part, plain))
    return {"entanglement": "none"} | ({} if own == wider else {"max_qubits": own})


def _plain_values(grid: Any) -> Any:
    """Return a grid, or a list of grids, without the values that would entangle the control."""
    if not isinstance(grid, Mapping):
        return [_plain_values(each) for each in grid]
    plain = {}
    for path, values in grid.items():
        name = parameter_name(path)
        if name == "entanglement":
            continue
        if isinstance(values, list | tuple):
            values = [_plain(value) for value in values if not _is_inseparable(name, value)]
        if not (isinstance(values, list) and not values):
            plain[path] = values
    return plain


def _is_inseparable(name: str, value: object) -> bool:
    named = FEATURE_MAPS.get(value) if name == "feature_map" and isinstance(value, str) else None
    return bool(named and named.plain)
