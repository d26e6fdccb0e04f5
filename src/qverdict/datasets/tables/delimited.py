"""Text files with a separator between the cells."""

import csv
import io
import re
from functools import partial
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv

from qverdict.datasets.tables.cells import Cell, tidy
from qverdict.datasets.tables.grid import Grid, Row
from qverdict.datasets.tables.phrases import listed
from qverdict.datasets.tables.size import MARGIN, check_bytes, check_size
from qverdict.errors import InputError

MAX_BYTES = 600_000_000
"""The largest table at 30 characters a cell."""

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": "Windows-1252"}


def read_delimited(path: Path, encoding: str | None) -> Grid:
    _refuse_oversized(path)
    text, encoding = _decode(path, encoding)
    lines = io.StringIO(text.replace("\0", ""), newline=None).readlines()
    if lines and (declared := re.fullmatch(r'"?sep=([,;\t| ])"?[,;\s]*', lines[0], re.IGNORECASE)):
        separator, lines[0] = declared[1], "\n"
    else:
        sample = "".join(islice((line for line in lines if line.strip() and line[0] != "#"), 50))
        dialect = clevercsv.Detector().detect(sample, delimiters=list(_SEPARATORS))
        separator = (dialect and dialect.delimiter) or ","

    # Unless it is strict, the reader lets an unclosed quote swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, wrapped, number = [], [], 1
    try:
        for fields in reader:
            cells: list[Cell] = list(map(tidy, fields))
            if any(cells):
                rows.append(Row(number, cells))
                check_size(path.name, rows=len(rows) - MARGIN, columns=rows[-1].extent - MARGIN)
            if reader.line_num > number:
                wrapped.append(number)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {number} of {path.name} cannot be split into cells ({error}). Look there for a "
            'quotation mark that is not closed; inside quoted text, write one as "".'
        ) from error
    source = f"{path.name} ({encoding} text separated by {_SEPARATORS[separator]})"
    notes = [f"Quoted text runs over several lines from line {listed(wrapped)}."] if wrapped else []
    return Grid(rows, source, "line", separator in ", ", tuple(notes))


def _refuse_oversized(path: Path) -> None:
    """Count rows and columns from below, a line at a time, so that refusal takes no memory."""
    rows, cells, size, quoted = 0, 0, 0, False
    # Latin-1 accepts any byte, and leaves separators, quotes and digits where they are.
    with path.open(encoding="latin-1") as file:
        for line in iter(partial(file.readline, 2**20), ""):
            quoted ^= line.count('"') % 2 == 1
            bare = "" if quoted else re.sub(r'"[^"]+"', "x", line).rstrip('\0\n\t ,;|"')
            rows += bool(bare)
            columns = max(map(bare.count, ",;\t|"))
            # Halved, since decimal commas and other columns' text can pass for separators.
            cells += columns
            check_size(path.name, rows=rows - MARGIN, columns=columns - MARGIN, cells=cells // 2)
            check_bytes(path.name, size := size + len(line), MAX_BYTES)


def _decode(path: Path, encoding: str | None) -> tuple[str, str]:
    raw = path.read_bytes()
    unreadable = InputError(
        f"{path.name} is damaged, is not a CSV, Excel or Parquet file, or is in another encoding. "
        "Save it again as UTF-8 CSV, or give its --encoding, such as cp1251 or utf-16-le."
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
        raise InputError(f"--encoding {encoding!r} is unknown. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise unreadable from error
    if text.count("\0") > len(text) / 10:
        raise unreadable
    return text, _ENCODINGS.get(encoding, encoding)
