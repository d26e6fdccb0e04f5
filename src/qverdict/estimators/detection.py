"""Whether someone else's estimator runs quantum circuits anywhere inside."""

import dis
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from types import CodeType
from typing import Any

from qverdict.estimators.protocol import NativeModel

QUANTUM_LIBRARIES = ("qiskit", "qiskit_machine_learning", "pennylane", "squlearn", "cirq", "qulacs")

_NO_CIRCUITS = ("pennylane.numpy", "qiskit_machine_learning.optimizers")
# The code of these libraries holds no circuits, although their objects may.
_CLASSICAL = ("builtins", "functools", "numpy", "pandas", "qverdict", "scipy", "sklearn", "torch")
_MOST_DEPTH, _MOST_ITEMS = 8, 200


def quantum_family(estimator: Any) -> str | None:
    """Look for a quantum part in the estimator's attributes, and in what its own code names."""
    seen: dict[int, Any] = {}
    level = [estimator]
    for _ in range(_MOST_DEPTH):
        level = [part for part in level if id(part) not in seen]
        seen |= {id(part): part for part in level}
        for part in level:
            kind = part if isinstance(part, type) else type(part)
            if issubclass(kind, NativeModel) and kind.model_tags.family != "classical":
                return kind.model_tags.family
            if any(map(_is_quantum, _modules(part, kind))):
                return "quantum"
        level = [inner for part in level for inner in islice(_inside(part), _MOST_ITEMS)]
    return None


def _modules(part: Any, kind: type) -> list[str]:
    if inspect.ismodule(part):
        return [part.__name__]
    if isinstance(part, dis.Instruction):  # an import inside a function
        return [part.argval]
    own = [part.__module__ or ""] if inspect.isfunction(part) else []
    return own + [base.__module__ for base in kind.__mro__]


def _is_quantum(module: str) -> bool:
    return module.partition(".")[0] in QUANTUM_LIBRARIES and not module.startswith(_NO_CIRCUITS)


def _is_users(definition: Any) -> bool:
    return str(definition.__module__).partition(".")[0] not in _CLASSICAL


def _inside(part: Any) -> Iterator[Any]:
    if isinstance(part, dict):
        yield from part.values()
    elif type(part) in (list, tuple):
        yield from part
    elif isinstance(part, partial):
        yield from (part.func, part.args, part.keywords)
    elif inspect.ismethod(part):
        yield from (part.__self__, part.__func__)
    elif inspect.isfunction(part):
        yield from _referred_to(part) if _is_users(part) else ()
    elif isinstance(part, type):
        yield from (
            item for base in filter(_is_users, part.__mro__) for item in vars(base).values()
        )
    elif not inspect.ismodule(part) and hasattr(part, "__dict__"):
        yield from (type(part), *vars(part).values())


def _referred_to(function: Any) -> Iterator[Any]:
    codes, qverdict = [function.__code__], sys.modules["qverdict"]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        steps = list(dis.get_instructions(code))
        imports = [step for step in steps if step.opname == "IMPORT_NAME"]
        used = [
            function.__globals__.get(step.argval) for step in steps if step.opname == "LOAD_GLOBAL"
        ]
        yield from (*imports, *used)
        if any(part is qverdict for part in used) or "qverdict" in code.co_names:
            yield from (
                getattr(qverdict, name) for name in code.co_names if name in qverdict.__all__
            )
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not yet assigned
            yield cell.cell_contents
