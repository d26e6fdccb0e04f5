"""One form for a cell, whichever format it came from, so that formats cannot disagree."""

import re
import unicodedata
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd

Cell = str | int | float
"""Tidied text, or a number that the source stored as one. An empty cell is ``""``."""

MISSING = frozenset(
    {"", "?", "n/a", "n.a", "nan", "null", "<na>", "nat", "\\n", "#n/a", "#nv"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
"""Words, as `fold` returns them, that mean a missing cell in any column."""

MAYBE_MISSING = frozenset({"na", "none", "nil", "missing", "-", "--", "\u2013", "\u2014", "."})
"""Words, as `fold` returns them, that mean a missing cell among numbers, but may be categories."""

_BLANKS = re.compile(r"[\s\x00-\x1f\u200b\ufeff]+")


def tidy(text: str) -> str:
    """Compose accents, and reduce blanks and control characters to single inner spaces."""
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return _BLANKS.sub(" ", unicodedata.normalize("NFC", text)).strip()


def to_cell(value: object) -> Cell:
    if isinstance(value, str):
        return tidy(value)
    if pd.isna(value) is True:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float | np.floating | Decimal):
        return float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    return tidy(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def spell(cell: Cell) -> str:
    """Write a cell as text. A spreadsheet stores 1 as 1.0, and shows it as 1."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def fold(cell: Cell) -> str:
    """Return a key shared by the spellings of one word: Yes, YES and yes. or 1 and 1.0."""
    text = unicodedata.normalize("NFKC", spell(cell)).casefold()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text).rstrip(".") or text[:1]
