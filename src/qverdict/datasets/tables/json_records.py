"""JSON Lines, or a JSON array: an object for each row, whose keys are the columns."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from qverdict.datasets.tables.size import check_size
from qverdict.datasets.tables.table import Table
from qverdict.datasets.tables.text import Text
from qverdict.errors import InputError
from qverdict.phrases import counted

_ADVICE = 'Write one object on each line, as to_json(orient="records", lines=True) does.'
# Between objects may stand an array's punctuation, comments, and a code fence copied with them.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff]|(?://|#|```).*)*+")
_OBJECT = re.compile(_BETWEEN.pattern + r'\{\s*["}]')
# Rows that are lists, in an array or one on each line, would otherwise pass for a CSV file.
_LISTS = re.compile(r'\ufeff?\s*(?:\[\s*\[\s*[-\d"tfn]|\[[^][,\n]*,[^][\n]*\]\s*\n\[)')
_EXACT_DIGITS = 15


def is_json(start: str) -> bool:
    return bool(_OBJECT.match(start) or _LISTS.match(start))


def read_json(text: Text) -> Table:
    """Return the file as a table. A nested key is the column "a.b", and a list's item is "a.0"."""
    rows, lines = [], []
    names: dict[str, Any] = {}
    for line, row in _records(text):
        rows.append(row)
        lines.append(line)
        names |= row
        check_size(text.name, rows=len(rows), columns=len(names), cells=len(rows) * len(names))
    if not names:
        raise InputError(f"{text.name} has no rows of data. Save the table again.")
    by_line = len(set(lines)) == len(lines)
    frame = pd.DataFrame(rows, lines if by_line else range(1, len(rows) + 1), list(names))
    shape = f"{counted(len(rows), 'row')} and {counted(len(names), 'column')}"
    notes = (f"Read {shape} from {text.name} (JSON).", *text.notes)
    return replace(Table.from_frame(frame), unit="line" if by_line else "row", notes=notes)


def _records(text: Text) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object's line and cells. One object is decoded at a time, to bound the memory."""
    content = "".join(text.lines)
    decoder = json.JSONDecoder(parse_int=_whole_number, object_pairs_hook=_by_key)
    line, last, end = 1, 0, 0
    while (start := _skip(content, end)) < len(content):
        is_first = end == 0
        line += content.count("\n", last, start)
        try:
            record, end = decoder.raw_decode(content, start)
            if not isinstance(record, dict):
                raise ValueError("it is not in braces")
            cells = _by_key(_flattened(record))
        except KeyError as error:
            raise InputError(
                f"Line {line} of {text.name} has two values for {error}. Rename one of the keys."
            ) from error
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(
                f"Line {line} of {text.name} is not a JSON object ({cause}). {_ADVICE}"
            ) from error
        only = is_first and _skip(content, end) == len(content)
        if only and record and all(isinstance(value, dict | list) for value in record.values()):
            raise InputError(f"{text.name} is one object, not an object for each row. {_ADVICE}")
        yield line, cells
        last = start


def _by_key(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as a dict. Raise `KeyError` for a repeated key, which would lose a value."""
    found = {}
    for key, value in pairs:
        if key in found:
            raise KeyError(key)
        found[key] = value
    return found


def _skip(content: str, position: int) -> int:
    found = _BETWEEN.match(content, position)
    return found.end() if found else position


def _whole_number(digits: str) -> int | str:
    """Return a long number as text, since a float would merge neighbouring identifiers."""
    return int(digits) if len(digits) <= _EXACT_DIGITS else digits


def _flattened(value: dict | list, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _flattened(item, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", item
