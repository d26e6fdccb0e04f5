"""The side of someone else's estimator, from the objects that it holds and the code that it runs.

Names in its source never decide a side. An estimator that is built from known libraries alone has
the side of its parts. One with other code in it is watched while it runs.
"""

import dis
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from types import CodeType, FrameType, ModuleType
from typing import Any

from joblib.memory import MemorizedFunc

from qverdict.backends import metered
from qverdict.circuits.parametric import ParametricCircuit
from qverdict.errors import InputError
from qverdict.estimators.protocol import NativeModel

QUANTUM_LIBRARIES = (
    *("qiskit", "qiskit_aer", "qiskit_ibm_runtime", "qiskit_machine_learning", "pennylane"),
    *("squlearn", "cirq", "qulacs", "qulacs_core", "braket", "pyquil", "pytket", "qibo"),
    *("strawberryfields", "tensorcircuit", "torchquantum"),
)

_NO_CIRCUITS = (
    *("pennylane.numpy", "pennylane.math", "pennylane.optimize"),
    *("qiskit_machine_learning.optimizers", "qiskit_machine_learning.utils"),
)
_CLASSICAL = (
    *("builtins", "collections", "functools", "numpy", "pandas", "qverdict", "scipy", "sklearn"),
    "torch",
)
"""The code of these libraries runs no circuit, unless one of their objects holds it."""
_RUNS_A_CIRCUIT = frozenset(
    (
        *("execute", "run", "run_sweep", "simulate", "simulate_sweep", "evolve"),
        *("from_instruction", "_init_instruction", "final_state_vector", "update_quantum_state"),
    )
)
"""What those libraries call the functions that simulate a circuit, or send it to a device."""
_MOST_DEPTH, _MOST_ITEMS = 12, 200


def held_family(estimator: Any) -> str | None:
    """Return the family of the first quantum object that the estimator holds, however deep."""
    for part in _held(estimator):
        if family := _family_of(part):
            return family
    return None


def has_unknown_code(estimator: Any) -> bool:
    """Return True if the estimator holds a class or function from outside the known libraries."""
    known = (*_CLASSICAL, *QUANTUM_LIBRARIES)
    return any(_modules(part)[0].partition(".")[0] not in known for part in _held(estimator))


@dataclass
class Watch:
    """What the code inside a `watched` block did."""

    ran: bool = False
    """The code ran a circuit."""
    touched: bool = False
    """The code called a quantum library."""

    def family(self, fitted: Any) -> str:
        """Return the side of the model that was fitted, or raise `InputError` if it is unclear."""
        held = held_family(fitted)
        if self.ran:
            return "quantum"
        if held == "quantum" or self.touched:
            sign = "holds a quantum part" if held else "calls a quantum library"
        elif _may_remember_circuits(fitted):
            sign = "may take the results of circuits from a cache"
        else:
            return held or "classical"
        raise InputError(
            f"Its side is unclear: it {sign}, but no circuit was seen to run. Give it as "
            "Contender(name, model, family='quantum'), or with family='classical'."
        )


@contextmanager
def watched() -> Iterator[Watch]:
    """Watch the function calls of this thread, and of those that it starts, for a circuit's run."""
    watch, before = Watch(), (sys.getprofile(), threading.getprofile())

    def on_call(frame: FrameType, event: str, function: Any) -> None:
        if event == "call":
            module, name = frame.f_globals.get("__name__"), frame.f_code.co_name
        elif event == "c_call":
            module, name = function.__module__, function.__name__
        else:
            return
        if _is_quantum(module):
            watch.touched = True
            if name in _RUNS_A_CIRCUIT or (module, name) == ("qverdict.torch", "forward"):
                watch.ran = True
                sys.setprofile(None)  # Watching halves the speed of Python code.

    with metered() as meter:
        threading.setprofile(on_call)
        sys.setprofile(on_call)
        try:
            yield watch
        finally:
            sys.setprofile(before[0] if callable(before[0]) else None)
            threading.setprofile(before[1])
            watch.ran = watch.ran or bool(meter.counts.circuits)


def _family_of(part: Any) -> str | None:
    if isinstance(part, NativeModel):
        return part.model_tags.family if part.model_tags.family != "classical" else None
    is_quantum = isinstance(part, ParametricCircuit) or any(map(_is_quantum, _modules(part)))
    return "quantum" if is_quantum else None


def _may_remember_circuits(estimator: Any) -> bool:
    """Return True if the user's code reaches both a quantum part and a store of earlier results."""
    reached = list(_held(estimator, _inside_or_used))
    used = [name for part in reached for name in _used_by(part)]
    caches = any(hasattr(type(p), "cache_info") or isinstance(p, MemorizedFunc) for p in reached)
    caches = caches or any(isinstance(part, dict) and part for part in used)
    return caches and any(map(_family_of, reached))


def _inside_or_used(part: Any) -> Iterator[Any]:
    yield from _used_by(part)
    yield from _inside(part)


def _used_by(part: Any) -> Iterator[Any]:
    """Yield the globals of a user's function, or the attributes of an object's class."""
    if not _is_users(_modules(part)[0]) or isinstance(part, ModuleType):
        return
    if not inspect.isfunction(part):
        bases = (part if isinstance(part, type) else type(part)).__mro__
        own = (vars(base) for base in bases if _is_users(base.__module__))
        yield from (v for names in own for name, v in names.items() if not name.startswith("__"))
        return
    codes = [part.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
        for value in map(part.__globals__.get, names):
            yield value
            if isinstance(value, ModuleType) and _is_users(value.__name__):
                yield from map(vars(value).get, code.co_names)


@cache
def _is_users(module: str) -> bool:
    """Return True for the module of a script, a notebook or a project, and not of a library."""
    if module.partition(".")[0] in (*sys.stdlib_module_names, *_CLASSICAL):
        return False
    return "site-packages" not in str(getattr(sys.modules.get(module), "__file__", ""))


@cache
def _is_quantum(module: str | None) -> bool:
    name = str(module)
    if name.startswith(("qverdict.torch", "qverdict.fock")):
        return True
    return name.partition(".")[0] in QUANTUM_LIBRARIES and not name.startswith(_NO_CIRCUITS)


def _modules(part: Any) -> list[str]:
    """Return where a function was defined; or else the object's class, and then its bases."""
    if isinstance(part, ModuleType):
        return [part.__name__]
    if inspect.isroutine(part):
        return [str(getattr(part, "__module__", None) or "builtins")]
    return [base.__module__ for base in (part if isinstance(part, type) else type(part)).__mro__]


def _held(estimator: Any, inside: Callable[[Any], Iterator[Any]] | None = None) -> Iterator[Any]:
    """Yield the estimator and the objects in its attributes, the nearest first."""
    seen: dict[int, Any] = {}
    level, inside = [estimator], inside or _inside
    for _ in range(_MOST_DEPTH):
        new = {id(part): part for part in level if id(part) not in seen}
        seen |= new
        yield from new.values()
        level = [inner for part in new.values() for inner in islice(inside(part), _MOST_ITEMS)]


def _inside(part: Any) -> Iterator[Any]:
    if isinstance(part, dict):
        yield from part.values()
    elif type(part) in (list, tuple):
        yield from part
    elif isinstance(part, partial):
        yield from (part.func, part.args, part.keywords)
    elif inspect.ismethod(part):
        yield part.__self__
    elif inspect.isfunction(part):
        for cell in part.__closure__ or ():
            with suppress(ValueError):  # not yet assigned
                yield cell.cell_contents
    elif not (isinstance(part, ModuleType | type | NativeModel) or _is_quantum(_modules(part)[0])):
        yield from getattr(part, "__dict__", {}).values()
