"""Decode a text file into lines, detecting its encoding."""

import io
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import charset_normalizer

from qverdict.datasets.tables.size import MARGIN, check_bytes, check_size
from qverdict.errors import InputError, option

MAX_BYTES = 600_000_000
"""The limit on a text file's size, which allows the largest table at 30 characters a cell."""

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": "Windows-1252"}


@dataclass(frozen=True)
class Text:
    name: str
    lines: list[str]
    encoding: str
    notes: tuple[str, ...]


def read_text(path: Path, encoding: str | None, lines_are_rows: bool = True) -> Text:
    check_bytes(path.name, path.stat().st_size, MAX_BYTES)
    if lines_are_rows:
        _refuse_oversized(path)
    text, found = _decode(path, encoding)
    lines = io.StringIO(text.replace("\0", ""), newline=None).readlines()
    notes = []
    # Almost any bytes are valid Windows-1252, so only the user can tell whether it was meant.
    if encoding is None and found == "Windows-1252" and not text.isascii():
        cells = re.split(r'[ \t\n,;|"]', next(line for line in lines if not line.isascii()))
        word = next(cell for cell in cells if not cell.isascii())[:40]
        notes.append(
            f"Took the text as Windows-1252, which gives {word!r}. If that is misspelt, give "
            f"{option('encoding')}, such as cp1250 or cp1251."
        )
    return Text(path.name, lines, found, tuple(notes))


def _refuse_oversized(path: Path) -> None:
    """Refuse a file by a lower bound on its size, counted line by line to take no memory."""
    rows, cells, quoted = 0, 0, False
    # Latin-1 accepts any byte, and leaves separators, quotes and digits where they are.
    with path.open(encoding="latin-1") as file:
        for line in iter(partial(file.readline, 2**20), ""):
            quoted ^= line.count('"') % 2 == 1
            bare = "" if quoted else re.sub(r'"[^"]+"', "x", line).rstrip('\0\n\t ,;|"')
            rows += bool(bare)
            columns = max(map(bare.count, ",;\t|"))
            cells += columns
            # The cells are halved, since decimal commas and text can pass for separators.
            check_size(path.name, rows=rows - MARGIN, columns=columns - MARGIN, cells=cells // 2)


def _decode(path: Path, encoding: str | None) -> tuple[str, str]:
    """Return the file's text, and the name of its encoding."""
    raw = path.read_bytes()
    unreadable = InputError(
        f"{path.name} is damaged, is in a format that cannot be read, or is in another encoding. "
        f"Save it again as UTF-8 CSV, or give its {option('encoding')}, such as cp1251 or "
        "utf-16-le."
    )
    if encoding is None:
        # With a sample of one character, valid UTF-8 always wins. Scored as prose, a table with
        # a euro or a minus sign in it can look more like Windows-1252.
        match = charset_normalizer.from_bytes(
            raw, steps=1, chunk_size=1, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False
        ).best()
        if match is None:
            raise unreadable
        encoding = match.encoding
    try:
        text = raw.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(
            f"{option('encoding', encoding)} is unknown. Try utf-8 or cp1252."
        ) from error
    except UnicodeError as error:
        raise unreadable from error
    if text.count("\0") > len(text) / 10:
        raise unreadable
    return text, _ENCODINGS.get(encoding, encoding)
