"""Check that a model which was read back from its file answers as the one in memory does."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from qverdict.backends import Backend, metered, resolve
from qverdict.estimators.protocol import NativeModel
from qverdict.persistence.probes import probes
from qverdict.silence import silenced

_METHODS = ("predict", "predict_proba", "decision_function", "transform")
_ROWS, _ROWS_IF_SAMPLED = 64, 4
_MOST_ESTIMATORS = 50


def difference(model: Any, loaded: Any, rows: pd.DataFrame | None = None) -> str | None:
    """Return a phrase that says how `loaded` answers differently from `model`, or None.

    The two are compared on a sample of `rows`. Without rows, they and the estimators inside them
    are compared on probes, since a probe that is made for a whole pipeline may tell little about
    its last step. An estimator that would run on a paid device is not run.
    """
    pairs = [(model, loaded)] if rows is not None else _estimator_pairs(model, loaded)
    with silenced(), metered(alone=True), np.errstate(all="ignore"):
        for original, copy in islice(pairs, _MOST_ESTIMATORS):
            backends = _backends(original)
            if any(backend.is_device for backend in backends):
                continue
            count = _ROWS if all(backend.is_exact for backend in backends) else _ROWS_IF_SAMPLED
            tables: Iterable[Any]
            if rows is None:
                # One table is enough for circuits, which take long and have no special values.
                tables = islice(probes(original, _parts(copy), count), 1 if backends else None)
            else:
                tables = [rows.sample(min(count, len(rows)), random_state=0)]
            for table in tables:
                for method in _METHODS:
                    if found := _difference_in(method, original, copy, table):
                        return f"{type(original).__name__}.{method} {found}"
    return None


def _difference_in(method: str, original: Any, copy: Any, table: Any) -> str | None:
    try:
        expected = getattr(original, method)(table.copy())
    except Exception:
        return None  # The model lacks this method, or takes no such rows.
    try:
        if _are_equal(expected, getattr(copy, method)(table.copy())):
            return None
    except Exception as error:
        return f"fails with {type(error).__name__}"
    # A model that draws random numbers differs from itself too.
    repeatable = _are_equal(expected, getattr(original, method)(table.copy()))
    return "gives other values" if repeatable else None


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(_are_equal, first, second))
    a, b = (x.toarray() if sparse.issparse(x) else np.asarray(x) for x in (first, second))
    if a.shape != b.shape:
        return False
    if a.dtype.kind != "f":
        return bool(((a == b) | (pd.isna(a) & pd.isna(b))).all())
    rounding = 1_000 * np.finfo(a.dtype).eps * np.abs(a[np.isfinite(a)]).max(initial=0)
    return np.allclose(b, a, rtol=1e-9, atol=rounding, equal_nan=True)


def _children(value: Any) -> Mapping[Any, Any]:
    """Return the items of a container, or the attributes of an estimator, by their keys."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return dict(enumerate(value.flat))
    has_parts = hasattr(value, "get_params") or is_dataclass(value)
    return getattr(value, "__dict__", {}) if has_parts and not isinstance(value, type) else {}


def _parts(model: Any) -> Iterator[Any]:
    """Yield the model and every value that it holds, however deep."""
    waiting, seen = [model], set()
    while waiting:
        if id(part := waiting.pop()) not in seen:
            seen.add(id(part))
            yield part
            waiting += () if isinstance(part, Backend) else _children(part).values()


def _backends(model: Any) -> list[Backend]:
    native = (part for part in _parts(model) if isinstance(part, NativeModel))
    return [resolve(part.backend) for part in native if hasattr(part, "backend")]


def _estimator_pairs(original: Any, copy: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each estimator in `original`, itself first, with its counterpart in `copy`."""
    if hasattr(original, "get_params") and not isinstance(original, type):
        yield original, copy
    if type(original) is type(copy) and not isinstance(original, NativeModel):
        theirs = _children(copy)
        for key, child in _children(original).items():
            if key in theirs:
                yield from _estimator_pairs(child, theirs[key])
