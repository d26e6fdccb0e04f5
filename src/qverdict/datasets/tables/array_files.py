"""NumPy's .npy and .npz files and MATLAB's .mat files. Nothing in them is unpickled."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from scipy import sparse
from scipy.io import matlab

from qverdict.datasets.tables.array_layout import Shapes, table_of_arrays
from qverdict.datasets.tables.size import check_bytes
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError

MAX_BYTES = 400_000_000
"""The limit on an array's unpacked size, which allows the largest table at 20 bytes a cell."""

_DAMAGE = (
    ValueError,
    TypeError,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    TokenError,
    BadZipFile,
    zlib.error,
    struct.error,
    matlab.MatReadError,
)
_MAT_HEADER, _MAT_COMPRESSED = 128, 15


def read_npy(path: Path) -> Table:
    with _damage_as_input_error(path), path.open("rb") as file:
        shapes = {"array": _header(file)[0]}
        return table_of_arrays(path.name, "NumPy", shapes, lambda _: _array(file, path.name), None)


def is_npz(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return {Path(name).suffix for name in archive.namelist()} == {".npy"}
    except (BadZipFile, NotImplementedError):
        return False


def read_npz(path: Path, sheet: str | None) -> Table:
    with _damage_as_input_error(path), ZipFile(path) as archive:
        shapes: Shapes = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                shapes[member.removesuffix(".npy")] = _header(file)[0]

        def load(name: str) -> np.ndarray:
            with archive.open(f"{name}.npy") as file:
                return _array(file, f"{name!r} in {path.name}")

        return table_of_arrays(path.name, "NumPy", shapes, load, sheet)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Return an array's shape, in which the fields of records count as columns, and its dtype."""
    old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
    return (*shape, len(dtype.names)) if dtype.names else shape, dtype


def _array(file: IO[bytes], source: str) -> np.ndarray:
    file.seek(0)
    shape, dtype = _header(file)
    if dtype.hasobject:
        raise InputError(
            f"{source} holds pickled objects, and opening those could run code. Save it again "
            "after astype(float) or astype(str), or save the table as CSV."
        )
    items = np.prod(shape[:-1] if dtype.names else shape, dtype=float)
    check_bytes(source, int(items) * dtype.itemsize, MAX_BYTES)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def read_mat(path: Path, sheet: str | None) -> Table:
    with _damage_as_input_error(path), path.open("rb") as file:
        _check_unpacked_size(file, path.name)
        found = matlab.whosmat(file)
        shapes = {name: shape for name, shape, _ in found if not name.startswith("__")}

        def variable(name: str) -> Any:
            return matlab.loadmat(file, variable_names=[name], spmatrix=False)[name]

        fields: dict[str, Any] = {}
        for name in (name for name, _, kind in found if kind == "struct"):
            del shapes[name]
            fields.update(_fields(name, variable(name)))
        shapes |= {name: np.shape(value) for name, value in fields.items()}

        def load(name: str) -> np.ndarray:
            return _plain(fields[name] if name in fields else variable(name), name, path)

        return table_of_arrays(path.name, "MATLAB", shapes, load, sheet)


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a struct's fields under names such as data/X, and any other value under its own."""
    if np.shape(value) == (1, 1) and value.dtype.names:
        for field in value.dtype.names:
            yield from _fields(f"{name}/{field}", value[field][0, 0])
    else:
        yield name, value


def _check_unpacked_size(file: IO[bytes], source: str) -> None:
    """Refuse a .mat file that unpacks to too much, since a cell array's shape hides its size."""
    order = "<" if file.read(_MAT_HEADER).endswith(b"IM") else ">"
    size = 0
    while len(tag := file.read(8)) == 8:
        kind, length = struct.unpack(f"{order}II", tag)
        end = file.tell() + length
        if kind == _MAT_COMPRESSED:
            # Each variable starts with its own length, and SciPy unpacks the variable as it reads.
            inner = zlib.decompressobj().decompress(file.read(min(length, 2**12)), 8)
            length = struct.unpack(f"{order}II", inner)[1]
        check_bytes(source, size := size + length, MAX_BYTES)
        file.seek(end)


def _plain(array: Any, name: str, path: Path) -> np.ndarray:
    """Return a MATLAB variable as a dense array, with the one word or number in each cell."""
    if sparse.issparse(array):
        return array.toarray()
    if array.dtype.names or (array.dtype == object and any(c.size > 1 for c in array.flat)):
        raise InputError(
            f"{name!r} in {path.name} is an array of structs, or holds arrays in its cells. Save "
            "the matrices as variables called X and y, or use writetable."
        )
    if array.dtype != object:
        return array
    cells = [cell.item() if cell.size else None for cell in array.flat]
    return np.fromiter(cells, object).reshape(array.shape)


@contextmanager
def _damage_as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} is damaged, or holds more than plain arrays ({error}). Save it again "
            "with arrays called X and y, or save the table as CSV."
        ) from error
