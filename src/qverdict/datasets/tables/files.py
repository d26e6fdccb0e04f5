"""Load a table from a path, detecting the format from the file's first bytes."""

import re
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path

from qverdict.datasets.tables.archives import is_archive, unpacked
from qverdict.datasets.tables.arff import is_arff, read_arff
from qverdict.datasets.tables.array_files import is_npz, read_mat, read_npy, read_npz
from qverdict.datasets.tables.delimited import read_delimited
from qverdict.datasets.tables.image_folder import is_image, read_images
from qverdict.datasets.tables.json_records import is_json, read_json
from qverdict.datasets.tables.layout import Finder, find_table
from qverdict.datasets.tables.libsvm import is_libsvm, read_libsvm
from qverdict.datasets.tables.parquet import read_parquet
from qverdict.datasets.tables.series_files import find_series, is_ts, read_ts
from qverdict.datasets.tables.table import Table
from qverdict.datasets.tables.text import read_text
from qverdict.datasets.tables.transposed import find_transposed, grid_of
from qverdict.datasets.tables.workbook import read_workbook
from qverdict.errors import InputError, option

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ZSTANDARD, _TAR = b"\x28\xb5\x2f\xfd", b"ustar"
_UNREAD = {
    rb"\x89HDF": "is an HDF5 file, as .h5 and AnnData's .h5ad are, which cannot be read. Save the "
    "table as Parquet or CSV; for AnnData, use adata.to_df().join(adata.obs['label']).",
    rb"MATLAB 7\.3": "is a MATLAB v7.3 file, which is HDF5 and cannot be read. Save it again with "
    "save('data.mat', 'X', 'y', '-v7').",
    rb"\x80[\x02-\x05]": "is a pickle, and opening one could run code. Save the table as CSV.",
}
"""For the first bytes of each format that is not read, the end of its message."""


def load_table(
    path: str | PathLike[str],
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
    expect: Collection[str] = (),
    transpose: bool | None = False,
    kind: str | None = None,
    image_size: int | None = None,
) -> Table:
    """Find the table in a file, without typing its columns.

    The options are those of `read_table`. Among several sheets with a table, the one with a
    column named in `expect` is read.
    """
    path = Path(path).expanduser()
    try:
        if path.is_dir() or (kind == "images" and is_image(path)):
            return read_images(path, image_size)
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the table to a file first.")
        start = _first_bytes(path)
        packed = is_archive(path, start) and not is_npz(path)
        with unpacked(path, start) if packed else nullcontext(path) as plain:
            by_rows = find_series if kind == "series" else find_table
            find = find_transposed if transpose else by_rows
            table = _read_by_format(plain, sheet, header_row, encoding, expect, find)
        if transpose and table.unit != "column":
            table = find_transposed(grid_of(table, path.name))
        return replace(table, day_first=day_first)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check the name and the folder.") from error
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Check its permissions, and close any "
            "program that has it open."
        ) from error


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(262)


def _read_by_format(
    path: Path,
    sheet: str | None,
    header_row: int | None,
    encoding: str | None,
    expect: Collection[str],
    find: Finder,
) -> Table:
    start = _first_bytes(path)
    for signature, message in _UNREAD.items():
        if re.match(signature, start):
            raise InputError(f"{path.name} {message}")
    if start.startswith(b"PK") and is_npz(path):
        return read_npz(path, sheet)
    if start.startswith(b"MATLAB 5.0"):
        return read_mat(path, sheet)
    if is_archive(path, start) or start.startswith(_ZSTANDARD) or start[257:] == _TAR:
        raise InputError(
            f"{path.name} is a tar or Zstandard file, or an archive in an archive. Unpack it first."
        )
    if start.startswith(_WORKBOOK):
        return read_workbook(path, sheet, header_row, expect, find)
    if sheet is not None:
        raise InputError(f"{path.name} has no sheets. Omit {option('sheet')}.")
    if start.startswith(b"\x93NUMPY"):
        return read_npy(path)
    if start.startswith(b"PAR1"):
        return read_parquet(path)
    text = read_text(path, encoding, lines_are_rows=not is_json(start.decode(errors="replace")))
    if is_ts(text):
        return read_ts(text)
    if is_arff(text):
        return read_arff(text)
    if is_json("".join(text.lines[:50])):
        return read_json(text)
    if is_libsvm(text):
        return read_libsvm(text)
    return find(read_delimited(text), header_row)
