"""A model as a JSON document, with its arrays and circuits as members of the archive.

Numbers, text and lists stand as they are. Anything else is an object with a "type", so no key of
a user's dictionary, such as a column's name, is ever taken for a word of the format.
"""

import io
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd
from qiskit import QuantumCircuit
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch

from qverdict.backends import IBM
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError
from qverdict.persistence.objects import circuit_bytes, own_state
from qverdict.persistence.scikit_learn import is_kept
from qverdict.persistence.tree_ensemble import ensemble_of
from qverdict.persistence.trees import holds_trees, needs_real_trees
from qverdict.persistence.trust import public_name
from qverdict.storable import STORABLE

Node = dict[str, Any]


class Writer:
    def __init__(self, convert_trees: bool = True) -> None:
        self._convert_trees = convert_trees
        # The classes and functions that the document names.
        self.definitions: dict[str, Any] = {}
        self.members: dict[str, bytes] = {}
        self._counts: Counter[str] = Counter()
        self._own = {storable.kind: storable for storable in STORABLE.values()}

    def write(self, value: Any, real_trees: bool = False) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is list:
            return [self.write(item, real_trees) for item in value]
        if kind in (tuple, set, frozenset):
            return self._container(kind.__name__, value, real_trees)
        if kind in (dict, OrderedDict, defaultdict, Bunch):
            return self._container("bunch" if kind is Bunch else "dict", map(list, value.items()))
        if kind in (slice, range):
            return self._container(kind.__name__, [value.start, value.stop, value.step])
        if isinstance(value, MethodType):
            name = f"{public_name(type(value.__self__))}.{value.__name__}"
            self.definitions[name] = value.__func__
            return {"type": "method", "name": name, "owner": self.write(value.__self__)}
        if kind is bytes:
            return self._member("bytes", "bin", value)
        if isinstance(value, type | np.ufunc | FunctionType | BuiltinFunctionType):
            return {"type": "definition", "name": self._name(value)}
        return (
            self._numerical(value, real_trees)
            or self._quantum(value)
            or self._object(value, real_trees)
        )

    def _name(self, definition: Any) -> str:
        self.definitions[name := public_name(definition)] = definition
        return name

    def _numerical(self, value: Any, real_trees: bool) -> Node | None:
        content = io.BytesIO()
        if isinstance(value, np.ma.MaskedArray):
            return self._container("masked", [value.data, np.ma.getmaskarray(value)])
        if isinstance(value, pd.Index):
            return self.write(value.to_numpy())
        if isinstance(value, np.ndarray) and value.dtype == object:
            items = self.write(list(value.flat), real_trees)
            return {"type": "object-array", "shape": value.shape, "items": items}
        if isinstance(value, np.ndarray | np.generic):
            np.save(content, value, allow_pickle=False)
            form = "array" if isinstance(value, np.ndarray) else "scalar"
            return self._member(form, "npy", content.getvalue())
        if sparse.issparse(value):
            sparse.save_npz(content, value, compressed=False)
            return self._member("sparse", "npz", content.getvalue())
        if isinstance(value, np.dtype):
            return self._container("dtype", [np.empty(0, value)])
        if isinstance(value, np.random.RandomState):
            return self._container("random-state", [value.get_state(legacy=False)])
        if isinstance(value, np.random.Generator):
            return self._container("generator", [value.bit_generator.state])
        return None

    def _quantum(self, value: Any) -> Node | None:
        if isinstance(value, QuantumCircuit):
            return self._member("circuit", "qpy", circuit_bytes(value))
        if isinstance(value, ParametricCircuit):
            roles = [[p.name for p in role] for role in (value.inputs, value.weights)]
            read = {"measured": list(value.measured), "observables": self.write(value.observables)}
            return {**self.write(value.circuit), "roles": roles, **read}
        if isinstance(value, IBM):
            # No sampler, service or budget: they can hold a token, or spend money.
            return {"type": "device", "name": value.name, "max_qubits": value.max_qubits}
        return None

    def _object(self, value: Any, real_trees: bool) -> Node:
        kind = type(value)
        convert = self._convert_trees and not real_trees and isinstance(value, BaseEstimator)
        if convert and holds_trees(kind, vars(value)):
            return self.write(ensemble_of(value))
        if storable := self._own.get(kind):
            state = self._attributes(value, own_state(storable, value))
            return {"type": "qverdict", "name": storable.name, "state": state}
        node: Node = {"type": "object", "name": self._name(kind)}
        real_trees = real_trees or needs_real_trees(kind)
        try:
            reduced: Any = value.__reduce_ex__(2)
        except TypeError as error:
            raise InputError(f"A {node['name']} cannot be kept in a model file.") from error
        make, arguments, state, *rest = [*list(reduced), None]
        if make is kind:
            node["arguments"] = self.write(list(arguments), real_trees)
        if any(rest) or not (make is kind or arguments == (kind,)):
            raise InputError(f"A {node['name']} cannot be kept in a model file.")
        if isinstance(state, dict):
            kept = {name: part for name, part in state.items() if is_kept(kind, name)}
            return node | {"state": self._attributes(value, kept, real_trees)}
        return node | {"raw_state": self.write(state, real_trees)}

    def _attributes(self, owner: Any, state: dict[str, Any], real_trees: bool = False) -> Node:
        if isinstance(owner, BaseEstimator) and callable(state.get("callback")):
            state = state | {"callback": None}
        return {name: self.write(part, real_trees) for name, part in state.items()}

    def _container(self, form: str, items: Iterable[Any], real_trees: bool = False) -> Node:
        return {"type": form, "items": self.write(list(items), real_trees)}

    def _member(self, form: str, suffix: str, content: bytes) -> Node:
        folder = "circuits" if form == "circuit" else "arrays"
        name = f"{folder}/{self._counts[folder]}.{suffix}"
        self._counts[folder] += 1
        self.members[name] = content
        return {"type": form, "file": name}
