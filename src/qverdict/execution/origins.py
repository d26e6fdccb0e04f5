"""Where code comes from: qverdict, an installed library, or the user."""

import hashlib
import os
import sys
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from qverdict._version import IMPORTED_AT

_PACKAGE = Path(__file__).parents[1]
_PRESENTATION = ("cli", "report", "export")
_STANDARD_LIBRARY = Path(os.__file__).parent
_LIBRARIES = {"scikit-learn": "sklearn", "qiskit": "qiskit", "numpy": "numpy", "scipy": "scipy"}

Stamps = tuple[tuple[str, int, float], ...]


@cache
def versions() -> dict[str, str]:
    """Return the versions of the libraries on which every result depends."""
    return {name: version(name) for name in ("qverdict", *_LIBRARIES)}


def implementation() -> str:
    """Return a hash of `versions` and of all qverdict's source that can change a result."""
    return _implementation(tuple(sorted(_stamps(_PACKAGE, _PRESENTATION))))


@lru_cache(maxsize=1)
def _implementation(stamps: Stamps) -> str:
    content = hashlib.sha256(repr(versions()).encode())
    for path, _, modified in stamps:
        content.update(Path(path).read_bytes())
        if IMPORTED_AT < modified <= time.time():
            # The file was edited after the import, so the code in memory is unknown.
            content.update(os.urandom(16))
    return content.hexdigest()


@cache
def is_user_file(path: str | None) -> bool:
    """Return whether a module's file is the user's own, which may be edited at any time."""
    if path is None:
        return False
    file = Path(path)
    installed = {"site-packages", "dist-packages"}.intersection(file.parts)
    return not (installed or {_STANDARD_LIBRARY, _PACKAGE} & {file, *file.parents})


def is_user_module(name: str) -> bool:
    """Return whether a module is the user's script, notebook or package, without importing it."""
    top = name.partition(".")[0]
    if top == "__main__" or is_user_file(getattr(sys.modules.get(name), "__file__", None)):
        return True
    places = _places(top)
    if places is None:
        return True
    built_in = top in sys.stdlib_module_names or top in sys.builtin_module_names
    return any(map(is_user_file, places)) if places else not built_in


def library_stamp(name: str) -> str:
    """Return a hash that changes when an installed package is upgraded, reinstalled or edited."""
    top = name.partition(".")[0]
    known = top in ("qverdict", *_LIBRARIES.values(), *sys.stdlib_module_names)
    stamps = [] if known else sorted(s for p in _places(top) or () for s in _stamps(Path(p)))
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def _places(top: str) -> list[str] | None:
    """Return a package's folders or a module's file, or None if it cannot be imported."""
    if (module := sys.modules.get(top)) is not None:
        folders, file = vars(module).get("__path__"), vars(module).get("__file__")
    elif top and (spec := find_spec(top)):
        folders, file = spec.submodule_search_locations, spec.has_location and spec.origin
    else:
        return None
    return list(folders or ([file] if file else []))


def _stamps(place: Path, skipped: tuple[str, ...] = ()) -> Iterator[tuple[str, int, float]]:
    files = [place] if place.is_file() else []
    for folder, inner, names in os.walk(place):
        inner[:] = [name for name in inner if name not in ("__pycache__", *skipped)]
        files += [Path(folder, name) for name in names if name.endswith((".py", ".so", ".pyd"))]
    return ((str(file), (status := file.stat()).st_size, status.st_mtime) for file in files)
