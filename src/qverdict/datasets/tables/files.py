"""Load a table from a path, detecting the format from the file's first bytes."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path

from qverdict.datasets.tables.archives import is_archive, unpacked
from qverdict.datasets.tables.arff import is_arff, read_arff
from qverdict.datasets.tables.delimited import read_delimited
from qverdict.datasets.tables.layout import find_table
from qverdict.datasets.tables.libsvm import is_libsvm, read_libsvm
from qverdict.datasets.tables.parquet import read_parquet
from qverdict.datasets.tables.table import Table
from qverdict.datasets.tables.text import read_text
from qverdict.datasets.tables.workbook import read_workbook
from qverdict.errors import InputError

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ZSTANDARD, _TAR = b"\x28\xb5\x2f\xfd", b"ustar"


def load_table(
    path: str | PathLike[str],
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
    expect: Collection[str] = (),
) -> Table:
    """Find the table in a file, without typing its columns.

    The options are those of `read_table`. Among several sheets with a table, the one with a
    column named in `expect` is read.
    """
    path = Path(path).expanduser()
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the path of a table file in it.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the table to a file first.")
        start = _first_bytes(path)
        with unpacked(path, start) if is_archive(path, start) else nullcontext(path) as plain:
            table = _read_by_format(plain, sheet, header_row, encoding, expect)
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
) -> Table:
    start = _first_bytes(path)
    if is_archive(path, start) or start.startswith(_ZSTANDARD) or start[257:] == _TAR:
        raise InputError(
            f"{path.name} is a tar or Zstandard file, or an archive in an archive. Unpack it first."
        )
    if start.startswith(_WORKBOOK):
        return read_workbook(path, sheet, header_row, expect)
    if sheet is not None:
        raise InputError(f"{path.name} is not a workbook, so it has no sheets. Omit --sheet.")
    if start.startswith(b"PAR1"):
        return read_parquet(path)
    text = read_text(path, encoding)
    if is_arff(text):
        return read_arff(text)
    if is_libsvm(text):
        return read_libsvm(text)
    return find_table(read_delimited(text), header_row)
