"""Find the table among a file's named arrays: X and y, train and test, a matrix or columns."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from math import prod

import numpy as np
import pandas as pd

from qverdict.arrays import from_one_hot
from qverdict.datasets.form import Form, flat_rows
from qverdict.datasets.tables.size import check_size
from qverdict.datasets.tables.table import Table, name_columns
from qverdict.errors import InputError, option
from qverdict.phrases import counted, joined, listed

Shapes = dict[str, tuple[int, ...]]
Load = Callable[[str], np.ndarray]

OWN_SPLIT = "train_or_test"
"""The column that says which of a file's arrays each row came from. It is never a feature."""

_ROLES = {
    "features": "x|data|features?|fea|inputs?|images?|samples|",
    "label": "y|labels?|targets?|gnd|class",
    "group_id": "groups?|subjects?|patients?",
}
_PARTS = {
    "train": "train(ing)?|trn?",
    "validation": "val(id(ation)?)?",
    "test": "test(ing)?|tst|te",
}
_COLUMN_NAMES = ("feature_names", "columns")


def table_of_arrays(source: str, kind: str, shapes: Shapes, load: Load, sheet: str | None) -> Table:
    """Return the table in a file. Arrays are chosen and sized by `shapes` before any is loaded."""
    folders = {name.rpartition("/")[0] for name, shape in shapes.items() if prod(shape) > 1}
    if sheet is None and len(folders) == 1:
        sheet = folders.pop() or None
    form = None
    if used := _column_vectors(shapes, sheet):
        n_rows = prod(shapes[used[0]])
        check_size(source, rows=n_rows, columns=len(used), cells=n_rows * len(used))
        frame = pd.DataFrame({name: _real(name, load).ravel() for name in used})
        frame.columns = pd.Index(map(_last_part, used))
    else:
        frame, used, form = _joined_parts(source, shapes, load, sheet)
    size = f"{counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}"
    notes = [f"Read {size} from {source} ({kind}: {_described(shapes, used)})."]
    if unused := [name for name in shapes if name not in used]:
        notes.append(f"Did not read the other arrays: {listed(unused)}.")
    table = Table.from_frame(frame.set_axis(range(1, len(frame) + 1)))
    return replace(table, notes=tuple(notes), form=form)


def _last_part(name: str) -> str:
    return name.rpartition("/")[2]


def _column_vectors(shapes: Shapes, sheet: str | None) -> list[str]:
    """Return the arrays' names if each array is one column of the table, and otherwise []."""
    names = [name.strip() for name in (sheet or "").split(",")]
    if len(names) < 3:
        prefix = "" if sheet is None else f"{sheet}/"
        names = [n for n, shape in shapes.items() if prod(shape) > 1 and n.startswith(prefix)]
    if len(names) < 2 or not all(name in shapes for name in names):
        return []
    lengths = {size(shapes[name] or (1,)) for name in names for size in (max, prod)}
    # Vectors with one role each, such as x and y, are a single feature and its labels.
    roles = {_part_and_role(_last_part(name)) for name in names} - {None}
    return names if len(lengths) == 1 and len(roles) < len(names) else []


def _joined_parts(
    source: str, shapes: Shapes, load: Load, sheet: str | None
) -> tuple[pd.DataFrame, list[str], Form | None]:
    """Return all parts as one frame, the arrays that were read, and the form of the samples."""
    parts = _choose(source, shapes, sheet)
    axes = {part: _row_axis(source, shapes, roles) for part, roles in parts.items()}
    features = {part: shapes[roles["features"]] for part, roles in parts.items()}
    n_rows = sum(features[part][axis] for part, axis in axes.items())
    widths = {prod(features[part]) // features[part][axis] for part, axis in axes.items()}
    check_size(source, rows=n_rows, columns=max(widths), cells=n_rows * max(widths))
    if len(widths) > 1 or len({frozenset(roles) for roles in parts.values()}) > 1:
        raise _unclear(source, shapes, "whose training and test arrays do not match")

    frames, forms = zip(*(_frame(parts[part], axes[part], load) for part in parts), strict=True)
    if len({form and (form.shape, form.is_complex) for form in forms}) > 1:
        raise _unclear(source, shapes, "whose training and test arrays do not match")
    frame = pd.concat(frames, ignore_index=True)
    used = [name for roles in parts.values() for name in roles.values()]
    width = widths.pop()
    folder = used[0].removesuffix(_last_part(used[0]))
    for name in (folder + n for n in _COLUMN_NAMES if prod(shapes.get(folder + n, (0,))) == width):
        if forms[0] is None:
            frame.columns = name_columns([*load(name).ravel(), *frame.columns[width:]])
            used.append(name)
    if len(parts) > 1:
        frame[OWN_SPLIT] = np.repeat(list(parts), list(map(len, frames)))
    return frame, used, forms[0]


def _choose(source: str, shapes: Shapes, sheet: str | None) -> dict[str, dict[str, str]]:
    """Return {part: {role: array's name}}. The only part of a file without a split is ""."""
    if sheet is not None:
        asked = [name.strip() for name in sheet.split(",")]
        if len(asked) <= 2 and all(prod(shapes.get(name, (0,))) > 1 for name in asked):
            return {"": dict(zip(_ROLES, asked, strict=False))}
    prefix = "" if sheet is None else f"{sheet}/"
    arrays = [name for name, shape in shapes.items() if prod(shape) > 1 and name.startswith(prefix)]
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    for name in arrays:
        if found := _part_and_role(name.removeprefix(prefix)):
            if found[1] in parts[found[0]]:
                raise _unclear(source, shapes, "of which several could be the same part of a table")
            parts[found[0]][found[1]] = name
    parts = {p: parts[p] for p in ("", *_PARTS) if "features" in parts[p]}
    # Rows without labels, such as a competition's test rows, cannot join those that have them.
    parts = {part: roles for part, roles in parts.items() if "label" in roles} or parts
    if "" not in parts and parts:
        return parts
    if list(parts) == [""] and "label" in parts[""]:
        return parts

    arrays = [name for name in arrays if _last_part(name) not in _COLUMN_NAMES]
    matrices = [name for name in arrays if max(shapes[name]) < prod(shapes[name])] or arrays
    if len(matrices) == 1:
        ends = shapes[matrices[0]][0], shapes[matrices[0]][-1]
        vectors = [name for name in arrays if name not in matrices and prod(shapes[name]) in ends]
        if len(vectors) <= 1:
            return {"": dict(zip(_ROLES, [*matrices, *vectors], strict=False))}
    cause = (
        "which do not make one table"
        if sheet is None
        else f"and {sheet!r} names no table among them"
    )
    raise _unclear(source, shapes, cause)


def _part_and_role(name: str) -> tuple[str, str] | None:
    """Return ("train", "label") for a name such as y_train, trainLabels or Ytr; or else None."""
    letters = re.sub(r"[\W_]", "", name.lower())
    for part, part_words in {"": "", **_PARTS}.items():
        for role, role_words in _ROLES.items():
            either_order = f"({role_words})({part_words})|({part_words})({role_words})"
            if re.fullmatch(either_order, letters):
                return part, role
    return None


def _row_axis(source: str, shapes: Shapes, roles: dict[str, str]) -> int:
    """Return the features' axis that runs over samples: the first, or the last as in MATLAB."""
    shape = shapes[roles["features"]]
    others = [shapes[name] for role, name in roles.items() if role != "features"]
    for axis in (0, -1):
        n = shape[axis]
        # Labels are a vector, or a one-hot matrix with fewer classes than samples.
        if all(prod(s) == n or (len(s) == 2 and s[axis] == n == max(s)) for s in others):
            check_size(source, cells=max(map(prod, others), default=0))
            return axis
    raise _unclear(source, shapes, f"and {listed(roles.values())} differ in their numbers of rows")


def _frame(roles: dict[str, str], axis: int, load: Load) -> tuple[pd.DataFrame, Form | None]:
    """Return one part's rows as x0, x1 and so on, with their form if they are no plain vectors."""
    X, form = load(roles["features"]), None
    if X.dtype.names:
        frame = pd.DataFrame(_native(X).ravel())
    else:
        X = np.moveaxis(X, axis, 0)
        if X.dtype.kind == "c" or (X.ndim > 2 and X.dtype.kind in "biuf"):
            form = Form("", X.shape[1:], X.dtype.name)
        rows = flat_rows(X) if form else _native(X).reshape(len(X), -1)
        frame = pd.DataFrame(rows).add_prefix("x")
    columns = {}
    for role in (role for role in _ROLES if role in roles and role != "features"):
        values = _real(roles[role], load)
        flat = values.size == len(frame)
        columns[role] = values.ravel() if flat else from_one_hot(np.moveaxis(values, axis, 0))
    return pd.concat([frame, pd.DataFrame(columns, frame.index)], axis=1), form


def _real(name: str, load: Load) -> np.ndarray:
    array = load(name)
    if array.dtype.kind == "c":
        raise InputError(
            f"{name!r} holds complex numbers. Save their real and imaginary parts as columns."
        )
    return _native(array)


def _native(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _described(shapes: Shapes, names: list[str], most: int = 6) -> str:
    return joined((f"{n!r} ({' x '.join(map(str, shapes[n])) or 1})" for n in names), most)


def _unclear(source: str, shapes: Shapes, cause: str) -> InputError:
    folders = sorted({name.rpartition("/")[0] for name in shapes} - {""})
    example = option("sheet", folders[0] if len(folders) > 1 else "FEATURES,LABELS")
    return InputError(
        f"{source} holds {_described(shapes, list(shapes), 12) or 'no arrays'}, {cause}. Choose "
        f"with {example}, or save the features as X and the labels as y."
    )
