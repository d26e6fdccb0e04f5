"""From a path to a table, in whichever format the file's first bytes show."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

from qverdict.datasets.tables.delimited import read_delimited
from qverdict.datasets.tables.layout import find_table
from qverdict.datasets.tables.parquet import read_parquet
from qverdict.datasets.tables.table import Table
from qverdict.datasets.tables.workbook import read_workbook
from qverdict.errors import InputError

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COMPRESSED = (b"\x1f\x8b", b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd")


def load_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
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
        with path.open("rb") as file:
            start = file.read(4)
        if start in _WORKBOOK:
            return read_workbook(path, sheet, header_row, expect)
        if sheet is not None:
            raise InputError(f"{path.name} is not a workbook, so it has no sheets. Omit --sheet.")
        if start == b"PAR1":
            return read_parquet(path)
        if start.startswith(_COMPRESSED):
            raise InputError(f"{path.name} is compressed. Unpack it first.")
        return find_table(read_delimited(path, encoding), header_row)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check the name and the folder.") from error
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Check its permissions, and close any "
            "program that has it open."
        ) from error
