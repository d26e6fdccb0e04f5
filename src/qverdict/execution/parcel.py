"""Pickle a task together with the present state of the user's modules that it reaches.

A worker imports those modules from disk, so that classes keep their real names and compiled
extensions load. It then overwrites their globals, class attributes and functions with the
caller's, which may have changed since the import. cloudpickle itself sends a script's or a
notebook's code. Its `register_pickle_by_value` would not do for modules: the copies are not in
`sys.modules`, so a saved model could not name them, and a late import would miss their state.
"""

import io
import pickle
import sys
import threading
from contextlib import suppress
from importlib import import_module
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle

from qverdict.execution.origins import is_user_module
from qverdict.execution.reach import closure, members, module_name, patches, uses

_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}
_FUNCTION_ATTRIBUTES = ("name", "qualname", "module", "doc", "defaults", "kwdefaults", "dict")


class _Update(NamedTuple):
    """Attributes to set on a class or module in the worker."""

    owner: Any
    values: dict[str, Any]
    is_complete: bool = False
    """Whether the owner's other attributes must be deleted."""
    bases: tuple[type, ...] = ()

    def apply(self) -> None:
        owner = self.owner
        if self.is_complete and getattr(owner, "__bases__", ()) != self.bases:
            raise TypeError(f"{owner.__name__} has other base classes in its file")
        for name, value in members(owner).items() if self.is_complete else ():
            if name not in self.values and not isinstance(value, ModuleType):
                delattr(owner, name)
        for name, value in self.values.items():
            if name not in vars(owner) or vars(owner)[name] is not value:
                setattr(owner, name, value)


def pack(value: Any) -> bytes:
    """Pickle `value`, followed by the updates that it needs."""
    content = io.BytesIO()
    pickler = _Pickler(content)
    pickler.dump(value)
    for each in pickler.later:  # The list grows as its members are pickled.
        pickler.dump(each)
    return content.getvalue()


def unpack(parcel: bytes) -> Any:
    """Return the packed value, after giving this process's modules the sender's state."""
    content = io.BytesIO(parcel)
    unpickler, loaded = pickle.Unpickler(content), []
    while content.tell() < len(parcel):
        loaded.append(unpickler.load())
    for each in loaded:
        if isinstance(each, _Update):
            each.apply()
    return loaded[0]


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.later: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        """Note what `value` reaches. Pickle's memo ensures one call for each object."""
        if type(value) in _LOCKS:
            return _LOCKS[type(value)], ()
        if type(value) in (WeakKeyDictionary, WeakValueDictionary):  # `singledispatch` has one.
            return type(value), (dict(value),)
        if isinstance(value, type | ModuleType):
            self._note_attributes(value)
            if isinstance(value, ModuleType) and _imported(value.__name__) is value:
                return _module, (value.__name__,)
        elif isinstance(value, FunctionType):
            if reduced := self._function(value):
                return reduced
        elif _wraps_users_function(value):
            self.later.append(value.__wrapped__)
        return super().reducer_override(value)

    def _note_attributes(self, owner: type | ModuleType) -> None:
        name = module_name(owner)
        if _is_found_by_name(owner, _imported(name)):
            self.later.append(_Update(owner, members(owner), True, getattr(owner, "__bases__", ())))
        elif not is_user_module(name):
            for each in getattr(owner, "__mro__", [owner]):
                if patched := patches(each):
                    raise TypeError(f"{each.__name__}.{min(patched)} is patched in this process")

    def _function(self, function: FunctionType) -> tuple | None:
        """Send a function of the user's module by value, bound to the worker's own module."""
        code, namespace = function.__code__, function.__globals__
        home = module_name(function)
        in_module = getattr(sys.modules.get(home), "__dict__", None) is namespace
        is_own, used = is_user_module(home), {}
        if is_own:
            self._note_imports(function)
            used = {name: namespace[name] for name in uses(code).global_names if name in namespace}
        if in_module and (module := _imported(home)):
            self.later.append(_Update(_ByName(module), used))
            used = {}
        elif not _imported(function.__module__):
            return None
        elif is_own or not in_module:  # A script's wrapper has taken the name of what it wraps.
            home, used = "", used if is_own else namespace
        owner = _imported(function.__module__)
        if owner and vars(owner).get(function.__qualname__) is function:
            self.later.append(_Update(_ByName(owner), {function.__qualname__: function}))
        attributes = {f"__{key}__": getattr(function, f"__{key}__") for key in _FUNCTION_ATTRIBUTES}
        state = attributes, closure(function), used
        return _empty_function, (code, home), state, None, None, _fill_function

    def _note_imports(self, function: FunctionType) -> None:
        found = uses(function.__code__)
        for statement in found.imports:
            with suppress(ImportError):  # The function may never run that import.
                self.later += statement.user_modules(function)
        if found.is_dynamic:
            self.later += filter(None, map(_imported, list(sys.modules)))


class _ByName:
    """Stands for a module in a pickle, without sending all of its attributes."""

    def __init__(self, module: ModuleType) -> None:
        self.name = module.__name__

    def __reduce__(self) -> tuple:
        return _module, (self.name,)


def _imported(name: str | None) -> ModuleType | None:
    """Return the module of that name if it is the user's own, and a worker would import it."""
    module = sys.modules.get(name or "")
    if name is None or module is None or module is sys.modules.get("__main__"):
        return None
    by_value = cloudpickle.list_registry_pickle_by_value()
    if any(f"{name}.".startswith(f"{package}.") for package in by_value):
        return None
    # The top package decides, since `torch.ops` has a made-up file name outside the library.
    return module if is_user_module(name.partition(".")[0]) else None


def _wraps_users_function(value: Any) -> bool:
    """Return True for a wrapper such as `lru_cache`'s, whose pickle names it and hides its code."""
    wraps = callable(value) and callable(getattr(value, "__dict__", {}).get("__wrapped__"))
    return wraps and _imported(getattr(value, "__module__", None)) is not None


def _is_found_by_name(definition: Any, module: ModuleType | None) -> bool:
    found: Any = module
    if not isinstance(definition, ModuleType):
        for name in definition.__qualname__.split("."):
            found = getattr(found, name, None)
    return module is not None and found is definition


def _module(name: str) -> ModuleType:
    """Import a module in the worker. If its file is not there, the updates fill an empty one."""
    try:
        return import_module(name)
    except ModuleNotFoundError:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = f"{name}.py"  # Marks it as the user's, so this worker is not reused.
        module.__package__ = name.rpartition(".")[0]
        return module


def _empty_function(code: CodeType, home: str) -> FunctionType:
    namespace = vars(_module(home)) if home else {"__name__": "__main__"}
    return FunctionType(code, namespace, closure=tuple(CellType() for _ in code.co_freevars))


def _fill_function(function: Any, state: tuple[dict, dict, dict]) -> None:
    attributes, cells, own_globals = state
    for name, value in attributes.items():
        setattr(function, name, value)
    for position, value in cells.items():
        function.__closure__[position].cell_contents = value
    function.__globals__.update(own_globals)
