"""A hash of objects, and of all the user's code that they can reach.

Code counts twice: as it is in memory, which is what runs, and as it is on disk, which a worker
imports before it takes over the caller's state. After an edit without a reload the two differ, and
that state has a key of its own.
"""

import hashlib
import inspect
import io
import os
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from qverdict.execution.configuration import Configuration
from qverdict.execution.origins import is_user_module, library_stamp
from qverdict.execution.reach import closure, members, module_name, patches, uses


class Fingerprint:
    """Hashes objects with `of`, and then describes with `code` the code that they refer to."""

    def __init__(self) -> None:
        self._definitions: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._modules: set[str] = set()
        self._unsure = False

    def of(self, value: Any) -> str:
        """Hash the value's state. A class, function or module in it is only given a number."""
        content = io.BytesIO()
        try:
            _Pickler(content, self).dump(value)
        except Exception:  # Pickling runs the object's own code, which may raise anything.
            self._unsure = True
        return hashlib.sha256(content.getvalue()).hexdigest()

    def code(self) -> list[Any]:
        """Describe the numbered code. If it is uncertain what would run, add a random value."""
        # The list grows as its members are described.
        found: list[Any] = [[*map(self.of, self._parts(each))] for each in self._definitions]
        libraries = {name.partition(".")[0] for name in self._modules if not is_user_module(name)}
        found += [(name, library_stamp(name)) for name in sorted(libraries)]
        found += [_on_disk(name) for name in sorted(self._modules) if is_user_module(name)]
        if self._definitions:
            found.append(Configuration.now())
        return [*found, os.urandom(16)] if self._unsure else found

    def reference(self, value: Any) -> Any:
        """Return the persistent ID that replaces `value` in a pickle, or None to pickle it."""
        if isinstance(value, set | frozenset):
            return repr(sorted(map(self.of, value)))
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_argcount, value.co_flags
            parts = value.co_code, value.co_exceptiontable, repr(names), *value.co_consts
            return repr([*map(self.of, parts)])
        if isinstance(value, type | ModuleType | cached_property) or _is_function(value):
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self._definitions)
                self._definitions.append(value)
            return self._numbers[id(value)]
        return None

    def _parts(self, definition: Any) -> Iterator[Any]:
        if isinstance(definition, cached_property):
            yield definition.func
            return
        module = module_name(definition)
        self._modules.add(module)
        yield f"{module}:{getattr(definition, '__qualname__', '')}"
        own = is_user_module(module)
        if isinstance(definition, FunctionType):
            yield from self._function(definition, own)
        elif isinstance(definition, type | ModuleType):
            if own:
                yield getattr(definition, "__bases__", ())
                yield from chain.from_iterable(members(definition).items())
            else:
                for each in getattr(definition, "__mro__", [definition]):
                    yield from chain.from_iterable(patches(each).items())
        else:
            yield getattr(definition, "__wrapped__", None)

    def _function(self, function: FunctionType, own: bool) -> Iterator[Any]:
        # A library's decorator or factory holds the user's function or values in its closure.
        if own or "<locals>" in function.__code__.co_qualname:
            yield from chain.from_iterable(closure(function).items())
        if not own:
            yield function.__code__.co_firstlineno
            return
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        yield vars(function)
        found = uses(function.__code__)
        self._unsure |= found.is_dynamic
        yield from map(function.__globals__.get, found.global_names)
        for statement in found.imports:
            try:
                self._modules.add(statement.absolute(function))
                yield from statement.user_modules(function)
            except Exception:  # An import runs the module's code, which may raise anything.
                self._unsure = True


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, fingerprint: Fingerprint) -> None:
        self.persistent_id = fingerprint.reference
        super().__init__(file)


def _is_function(value: Any) -> bool:
    """Return True for a function, or a wrapper such as `njit`'s, which is pickled by name."""
    if inspect.isbuiltin(value):
        return isinstance(value.__self__, ModuleType | None)
    wraps = callable(value) and "__wrapped__" in getattr(value, "__dict__", ())
    return isinstance(value, FunctionType) or (wraps and not inspect.ismethod(value))


def _on_disk(name: str) -> str | None:
    """Hash a module's file, unless it is a script or notebook, whose code is sent to workers."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if name == "__main__" or not (file and Path(file).is_file()):
        return None
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
