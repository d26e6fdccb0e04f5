"""What a user's function, class or module refers to. Keys hash it, and workers are sent it."""

import dis
import sys
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from importlib.util import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from qverdict.execution.origins import is_user_file, is_user_module

_DYNAMIC_GLOBALS = {"exec", "eval", "__import__", "globals", "modules"}
_DYNAMIC_IMPORTS = {"import_module", "exec_module", "run_path", "run_module"}


class Import(NamedTuple):
    """An import statement inside a function. The name of a relative one starts with dots."""

    name: str
    members: tuple[str, ...]

    def absolute(self, function: FunctionType) -> str:
        return resolve_name(self.name, function.__globals__.get("__package__"))

    def user_modules(self, function: FunctionType) -> list[ModuleType]:
        """Import and return the user's modules that the statement loads, but never a library."""
        if not is_user_module(name := self.absolute(function)):
            return []
        __import__(name, fromlist=self.members)
        return [import_module(name), import_module(name.partition(".")[0])]


class Uses(NamedTuple):
    global_names: tuple[str, ...]
    imports: tuple[Import, ...]
    is_dynamic: bool
    """Whether the code may reach more than this, for example through `eval`."""


@lru_cache(maxsize=1024)
def uses(outer: CodeType) -> Uses:
    """Return what a function's code, and the code nested in it, looks up when it runs."""
    names, imports, is_dynamic = [], [], False
    for code in _nested(outer):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for k, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.append(step.argval)
            elif step.opname == "IMPORT_NAME":
                name = "." * steps[k - 2].argval + step.argval
                imports.append(Import(name, steps[k - 1].argval or ()))
        is_dynamic |= not _DYNAMIC_IMPORTS.isdisjoint(code.co_names)
        is_dynamic |= {"sys", "modules"} <= {*code.co_names}
    return Uses(tuple(names), tuple(imports), is_dynamic or not _DYNAMIC_GLOBALS.isdisjoint(names))


def members(owner: type | ModuleType) -> dict[str, Any]:
    """Return the attributes of a class or module, without the interpreter's own records."""
    return {
        name: value
        for name, value in sorted(vars(owner).items())
        if callable(value) or not (name.startswith("__") or name == "_abc_impl")
    }


def patches(owner: type | ModuleType) -> dict[str, Any]:
    """Return the user's functions that have been assigned to a library's class or module.

    The standard library is left out, since what users assign there, such as `warnings.warn` or
    `sys.excepthook`, changes no result.
    """
    if module_name(owner).partition(".")[0] in sys.stdlib_module_names:
        return {}
    return {
        name: value
        for name, value in list(vars(owner).items())
        if type(value) is FunctionType and _is_written_by_user(value)
    }


def module_name(definition: Any) -> str:
    """Name the defining module. Wrappers copy `__module__`, so a function's globals decide."""
    if isinstance(definition, FunctionType):
        return definition.__globals__.get("__name__") or "__main__"
    if isinstance(definition, ModuleType):
        return definition.__name__
    return getattr(definition, "__module__", None) or "builtins"


def closure(function: FunctionType) -> dict[int, Any]:
    """Return the values in a function's closure by position, omitting those not yet assigned."""
    values = {}
    for position, cell in enumerate(function.__closure__ or ()):
        try:
            values[position] = cell.cell_contents
        except ValueError:
            continue
    return values


def _is_written_by_user(function: FunctionType) -> bool:
    namespace = function.__globals__
    return namespace.get("__name__") == "__main__" or is_user_file(namespace.get("__file__"))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
