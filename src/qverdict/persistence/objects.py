"""From a class and its state to an object, for the readers of every format."""

import dataclasses
import io
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from qiskit import QuantumCircuit, qpy
from qiskit.circuit import Parameter

from qverdict.backends.spec import runnable_here
from qverdict.circuits.files import SAFE_QPY, read_qpy
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.engine.observables import Observables
from qverdict.errors import InputError
from qverdict.estimators.protocol import EncodingModel
from qverdict.persistence.migrations import migrated
from qverdict.persistence.scikit_learn import INPUT_ATTRIBUTES, parameter_defaults, restored
from qverdict.storable import STORABLE, Storable

# These declare every class that a file can hold. The quickest to import come first.
_DECLARING = (
    "models.predictor",
    "preprocessing.table_encoder",
    "preprocessing.scaling",
    "preprocessing.feature_weights",
    "estimators.adapted",
    "estimators.given",
    "estimators.ensemble",
    "estimators.detector",
    "models.kernel.svc",
    "models.kernel.svr",
    "persistence.tree_ensemble",
    "models.registry",
    "preprocessing.steps",
    "kinds",
)
_BOOKKEEPING = (*INPUT_ATTRIBUTES, "_sklearn_output_config")


def storable_named(name: str) -> Storable:
    modules = iter(_DECLARING)
    while name not in STORABLE:
        if (module := next(modules, None)) is None:
            raise InputError(
                f"The model contains a {name!r}, which this version of qverdict does not know. "
                "Upgrade qverdict."
            )
        import_module(f"qverdict.{module}")
    return STORABLE[name]


def own_state(storable: Storable, value: Any) -> dict[str, Any]:
    """Return what a file keeps of one of qverdict's objects."""
    if dataclasses.is_dataclass(value) and not hasattr(value, "get_params"):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    names = [*parameter_defaults(storable.kind), *storable.attributes, *_BOOKKEEPING]
    state = {name: vars(value)[name] for name in names if name in vars(value)}
    return state | value.stored_params() if isinstance(value, EncodingModel) else state


def own_object(name: str, state: Mapping[str, Any]) -> Any:
    """Build one of qverdict's objects from what a file of any format kept of it."""
    name, state = migrated(name, state)
    if "backend" in state:
        state["backend"] = runnable_here(state["backend"])
    storable = storable_named(name)
    arguments = state.keys() & parameter_defaults(storable.kind).keys()
    if unknown := state.keys() - {*arguments, *storable.attributes, *_BOOKKEEPING}:
        raise ValueError(f"{storable.name} has no {sorted(unknown)}")
    built = storable.kind(**{name: state[name] for name in arguments})
    vars(built).update({name: state[name] for name in state.keys() - arguments})
    return built


def foreign_object(kind: type, state: Any, arguments: Sequence[Any] | None = None) -> Any:
    """Build another library's object. A constructor runs only if the user trusts it by name."""
    if arguments is None and kind.__module__.startswith("sklearn."):
        return restored(kind, state or {})
    built = kind.__new__(kind) if arguments is None else kind(*arguments)  # type: ignore[call-overload]
    if state and hasattr(built, "__setstate__"):
        built.__setstate__(state)
    elif state:
        vars(built).update(state)
    return built


def circuit_bytes(circuit: QuantumCircuit) -> bytes:
    content = io.BytesIO()
    qpy.dump(circuit, content, version=max(SAFE_QPY, qpy.QPY_COMPATIBILITY_VERSION))
    return content.getvalue()


def read_circuit(
    content: bytes,
    roles: Sequence[Sequence[str]] | None,
    measured: Sequence[int] | None = None,
    observables: Observables | None = None,
) -> QuantumCircuit | ParametricCircuit:
    """Read a stored circuit. `roles` are the names of its inputs and of its weights."""
    circuit = read_qpy(content, "A circuit in the model")
    if roles is None:
        return circuit
    inputs, weights = ([circuit.get_parameter(n, Parameter(n)) for n in r] for r in roles)
    return ParametricCircuit.verbatim(circuit, inputs, weights, measured, observables)
