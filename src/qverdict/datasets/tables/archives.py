"""A table inside a gzip, bzip2, xz or zip file."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from qverdict.datasets.tables.size import check_bytes
from qverdict.datasets.tables.text import MAX_BYTES
from qverdict.errors import InputError
from qverdict.phrases import listed

_STREAMS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_NOT_A_TABLE = re.compile(
    r"\..*|index|(readme|licen[cs]e|metadata)(\W.*|_.*)?|.*\.(names|md|pdf|html?|docx?|png|jpe?g)",
    re.IGNORECASE,
)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, RuntimeError)


def is_archive(path: Path, start: bytes) -> bool:
    """Return True for a compressed file. A workbook is a zip file too, but does not count."""
    if start.startswith(b"PK") and is_zipfile(path):
        with _damage_as_input_error(path), ZipFile(path) as archive:
            return _WORKBOOK_PARTS.isdisjoint(archive.namelist())
    return start.startswith(tuple(_STREAMS))


@contextmanager
def unpacked(path: Path, start: bytes) -> Iterator[Path]:
    """Yield the unpacked table as a temporary file, so that the usual size limits apply to it."""
    with TemporaryDirectory() as folder:
        inner = Path(folder, path.name)
        with _damage_as_input_error(path), ExitStack() as stack, inner.open("wb") as target:
            if start.startswith(b"PK"):
                archive = stack.enter_context(ZipFile(path))
                member = archive.getinfo(_only_table(path, archive.namelist()))
                check_bytes(path.name, member.file_size, MAX_BYTES)
                source = stack.enter_context(archive.open(member))
            else:
                opener = next(_STREAMS[magic] for magic in _STREAMS if start.startswith(magic))
                source = stack.enter_context(opener(path))
            while chunk := source.read(2**20):
                target.write(chunk)
                check_bytes(path.name, target.tell(), MAX_BYTES)
        yield inner


def _only_table(path: Path, names: list[str]) -> str:
    files = [name for name in names if not name.endswith("/")]
    tables = [name for name in files if not _NOT_A_TABLE.fullmatch(PurePosixPath(name).name)]
    if len(tables) != 1:
        held = listed(tables or files) if files else "nothing"
        raise InputError(f"{path.name} holds {held}, not one table. Unpack it, and name the file.")
    return tables[0]


@contextmanager
def _damage_as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} cannot be unpacked ({error}). Download it again; if it has a password, "
            "unpack it yourself."
        ) from error
