"""Numbers as people write them: 1,234.5 and 1.234,5 and (12) and 45% and $3."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from qverdict.datasets.tables.cells import Cell

_PLAIN = re.compile(r"[-+]?(?:\d+|(?:0|\d{4,})\.\d+|\d+\.(?:\d{1,2}|\d{4,}))(?:[eE][-+]?\d+)?")
_NOT_PLAIN = re.compile(r"[^-+0-9.eE\n]")
_CERTAIN_POINT = re.compile(r"\d\.(?:\d\d?|\d{4,})$", re.MULTILINE)
_INFINITE = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_UNIT = re.compile(r"%$|(?:US|R|A|C)?\$|[€£¥₹₩₽₺₪]|\b(?:USD|EUR|GBP|CHF|kr|zł|Kč)\b")
_SIGNED = re.compile(r"\( ?(?P<bracketed>.+?) ?\)|(?P<before>[-+]?) ?(?P<digits>.+?)(?P<after>-?)")
_UNSIGNED = {
    mark: re.compile(
        # Groups of two before the last are the Indian lakh and crore.
        rf"(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:,\d\d)+{lakh})"
        rf"(?:[{mark}](\d*))?(?:[eE]([-+]?\d{{1,4}}))?"
    )
    for mark, group, lakh in [(".", ",", r",\d{3}"), (",", ".", "(?!)")]
}
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {
    0x2212: ord("-"),
    0x2013: ord("-"),
    0x2019: ord("'"),
}


class Number(NamedTuple):
    """A cell's value under each decimal mark, or None where that mark is impossible."""

    point: float | None
    comma: float | None
    unit: str = ""

    def value(self, mark: str) -> float | None:
        return self.point if mark == "." else self.comma


def read_number(cell: Cell) -> Number | None:
    """Return the readings of a cell, or None if it is not a number."""
    if not isinstance(cell, str):
        return Number(float(cell), float(cell))
    if _PLAIN.fullmatch(cell):
        return Number(float(cell), None if "." in cell else float(cell))
    if _INFINITE.fullmatch(cell):
        return Number(float("inf"), float("inf"))
    text = cell.translate(_TO_ASCII)
    unit = found[0] if (found := _UNIT.search(text)) else ""
    bare = text.replace(unit, " ", 1) if unit else text
    if not (parts := _SIGNED.fullmatch(bare.strip())):
        return None
    sign = "-" if parts["bracketed"] else parts["before"] + parts["after"]
    digits = parts["bracketed"] or parts["digits"]
    point, comma = (_to_float(sign, digits, mark, unit) for mark in ".,")
    return None if point is None and comma is None else Number(point, comma, unit)


def plain_fractions(cells: list[Cell]) -> np.ndarray | None:
    """Read a whole column at once, if it holds only numbers such as -0.25 with a certain point."""
    text = "\n".join([cell if isinstance(cell, str) else "?" for cell in cells])
    if _NOT_PLAIN.search(text) or not _CERTAIN_POINT.search(text):
        return None
    try:
        values = np.array(cells, dtype=float)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def marks_shown(numbers: Iterable[Number | None]) -> set[str]:
    """Return the decimal marks of the numbers that can be read in one way only."""
    return {
        "." if number.comma is None else ","
        for number in numbers
        if number is not None and (number.point is None or number.comma is None)
    }


def _to_float(sign: str, digits: str, mark: str, unit: str) -> float | None:
    if len(sign) > 1 or not (parts := _UNSIGNED[mark].fullmatch(digits)):
        return None
    whole, fraction, exponent = parts.groups("")
    if exponent and whole and not whole.isdecimal():
        return None
    # Moving the exponent rounds once, so 7% is the same float as 0.07; dividing rounds twice.
    power = int(exponent or 0) - (2 if unit == "%" else 0)
    whole = "".join(filter(str.isdecimal, whole))
    return float(f"{sign}{whole}.{fraction}e{power}")
