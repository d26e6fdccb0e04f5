"""Typing a column: numbers, booleans, dates or categories."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import isinf

import numpy as np
import pandas as pd

from qverdict.datasets.tables.cells import MAYBE_MISSING, MISSING, Cell, fold, spell, to_cell
from qverdict.datasets.tables.dates import Date, read_date
from qverdict.datasets.tables.numbers import Number, marks_shown, plain_fractions, read_number
from qverdict.datasets.tables.remedies import CellError, date_orders, give
from qverdict.datasets.tables.spellings import Spellings, categories_of
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, option
from qverdict.limits import MOST_NUMERIC_CLASSES
from qverdict.phrases import joined

_BOOLEANS = {"false": 0.0, "true": 1.0}
_PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d{0,14}")
_PADDED_QUANTITY = re.compile(r"(?i)(.*[\W_])?(age|year|month|week|day|hour|minute|second|time)s?")
"""Names of quantities that are often written with a leading zero."""


@dataclass(frozen=True)
class Column:
    """A column's typed values (float64, datetime64 or category), and the changes made to them.

    Each change is the opening of a note and an item, such as ("Dropped the currency sign in",
    "'price'"), so that several columns can share one note.
    """

    values: pd.Series
    changes: tuple[tuple[str, str], ...] = ()
    written_as: str | None = None
    """How numbers were written, if not plainly: "percent", "boolean" or "date"."""


def type_column(
    table: Table,
    name: str,
    as_text: bool = False,
    as_labels: bool = False,
    *,
    find_codes: bool = False,
    spellings: Spellings = "judge",
) -> Column:
    """Return a column as numbers, booleans, dates or categories, whichever its cells hold.

    `as_text` forces categories. With `as_labels`, the column is numeric only if every cell is a
    number, and is never read as booleans or dates. With `find_codes`, digits with leading zeros,
    such as 02134, are categories, and so are a few stored texts of which two, such as "1.1" and
    "1.10", are one number. `spellings` is as for `categories_of`; categories that the file declares
    are always kept.
    """
    if table.decimal not in (None, ".", ","):
        raise InputError(f"{option('decimal')} is {table.decimal!r}. Give a point or a comma.")
    cells = table.cells[name]
    if cells.dtype == float and not (as_text or table.missing or np.isinf(cells.to_numpy()).any()):
        return Column(cells)
    as_written = not (as_text or as_labels or table.missing or table.decimal or table.stores_types)
    if as_written and (fractions := plain_fractions(cells.tolist())) is not None:
        return Column(pd.Series(fractions, cells.index, name=cells.name))
    if cells.dtype == float:
        cells = cells.astype(object).where(cells.notna(), "")
    counts: Counter[Cell] = Counter(cells.tolist())
    marks = [table.missing] if isinstance(table.missing, str) else table.missing
    declared = {""} | {fold(to_cell(word)) for word in marks}
    absent: set[Cell] = {c for c in counts if fold(c) in declared} if table.missing else {""}
    if name in table.categories:
        spellings = "keep"
        # As numbers, the classes 1.1 and 1.10 would be one.
        as_text |= as_labels and not all(
            _PLAIN_INTEGER.fullmatch(spell(c)) for c in {*counts} - absent
        )
    if as_text:
        return _categorical_column(cells, counts, absent, spellings)

    numbers = {c: n for c in counts if c not in absent and (n := read_number(c))}
    folded = {c: fold(c) for c in counts if c not in absent and c not in numbers}
    absent |= {cell for cell, key in folded.items() if key in MISSING}
    doubtful = [cell for cell, key in folded.items() if key in MAYBE_MISSING]
    gaps = absent.union(doubtful)
    words = [cell for cell in folded if cell not in gaps]

    if find_codes and not words and _are_codes(name, numbers):
        return _categorical_column(cells, counts, gaps, spellings)
    if not words and (numbers or not as_labels):
        units = {number.unit for number in numbers.values()}
        changes = [("Read per cent as fractions of 1 in", repr(name))] if "%" in units else []
        changes += [("Dropped the currency sign in", repr(name))] if units - {"", "%"} else []
        values = _settle_numbers(table, name, numbers)
        if find_codes and table.stores_types and (twins := _texts_of_one_number(values)):
            if len(values) <= MOST_NUMERIC_CLASSES and any(fold(a) != fold(b) for a, b in twins):
                return _categorical_column(cells, counts, gaps, spellings)
            first, second = twins[0]
            changes.append(("Read as the same number:", f"{first!r} and {second!r} in {name!r}"))
        column = _converted(cells, values, float, gaps, changes)
        return replace(column, written_as="percent" if "%" in units else None)
    if not numbers and words and all(folded[word] in _BOOLEANS for word in words):
        if as_labels:
            return _converted(cells, {word: folded[word] for word in words}, "category", gaps, [])
        truths = {word: _BOOLEANS[folded[word]] for word in words}
        changes = [("Read true as 1 and false as 0 in", repr(name))]
        return replace(_converted(cells, truths, float, gaps, changes), written_as="boolean")
    if not as_labels:
        dates = {word: date for word in words if (date := read_date(word))}
        others = [*numbers, *(word for word in words if word not in dates)]
        if not others:
            column = _converted(cells, settle_dates(table, name, dates), "datetime64[us]", gaps, [])
            return replace(column, written_as="date")
        _refuse_stray_cells(table, name, "numbers", numbers, words, counts)
        _refuse_stray_cells(table, name, "dates", dates, others, counts)

    # A word such as NA that marks missing cells in numeric columns marks them in text columns too.
    shared = [cell for cell in doubtful if cell in table.gap_words]
    if shared and as_labels:
        raise InputError(
            f"{table.locate(name, shared[0])}, which could be a class, but marks a missing cell in "
            f"other columns. To drop those rows, {give('missing', spell(shared[0]))}. To keep "
            f"them as a class, {give('text', name)}."
        )
    return _categorical_column(cells, counts, absent.union(shared), spellings)


def _are_codes(name: str, numbers: Collection[Cell]) -> bool:
    """Return True if all cells are digits and some have a leading zero, as postal codes do."""
    digits = all(spell(cell).isdecimal() for cell in numbers)
    padded = digits and any(isinstance(c, str) and re.match("0+[1-9]", c) for c in numbers)
    return padded and not _PADDED_QUANTITY.fullmatch(name)


def _texts_of_one_number(values: Mapping[Cell, float]) -> list[tuple[str, str]]:
    """Return pairs of texts with one value. Zero is exempt, since rounding writes it as -0.0."""
    texts = {cell: value for cell, value in values.items() if isinstance(cell, str) and value}
    first = {value: cell for cell, value in reversed(texts.items())}
    return [(first[value], cell) for cell, value in texts.items() if first[value] != cell]


def summarise(columns: Iterable[Column]) -> list[str]:
    """Return one note for each kind of change, however many columns it was made in."""
    items: dict[str, dict[str, None]] = defaultdict(dict)
    for column in columns:
        for opening, item in column.changes:
            items[opening][item] = None
    return [f"{opening} {joined(found)}." for opening, found in items.items()]


def _converted(
    cells: pd.Series,
    values: Mapping[Cell, object],
    dtype: type | str,
    gaps: set[Cell],
    changes: list[tuple[str, str]],
) -> Column:
    """Return the cells mapped through `values`, noting which words were read as missing."""
    typed = pd.Series(map(values.get, cells.tolist()), cells.index, dtype, cells.name)
    marks = sorted(spell(gap) for gap in gaps if gap != "")
    return Column(typed, (*changes, *(("Read as a missing cell:", repr(mark)) for mark in marks)))


def _categorical_column(
    cells: pd.Series, counts: Counter[Cell], gaps: set[Cell], spellings: Spellings
) -> Column:
    filled = {cell: count for cell, count in counts.items() if cell not in gaps}
    values = categories_of(filled, spellings)
    changes = []
    first_of_word: dict[str, str] = {}
    for cell, category in values.items():
        if category != spell(cell):
            changes.append(("Merged spellings:", f"{spell(cell)!r} as {category!r}"))
        word = fold(cell)
        if (other := first_of_word.setdefault(word, category)) != category and spellings != "keep":
            changes.append(("Kept apart, as letter case matters:", f"{other!r} and {category!r}"))
        if word in MAYBE_MISSING:
            opening = f"Kept as a category (give {option('missing')} if it marks a missing cell):"
            changes.append((opening, f"{category!r} in {cells.name!r}"))
    return _converted(cells, values, "category", gaps, changes)


def _refuse_stray_cells(
    table: Table,
    name: str,
    kind: str,
    values: Collection[Cell],
    others: Sequence[Cell],
    counts: Counter[Cell],
) -> None:
    """Raise `InputError` for a few typos among numbers or dates. Codes such as 1, 2, 3+ pass."""
    n_values, n_others = (sum(counts[cell] for cell in part) for part in (values, others))
    rare = n_others < n_values and n_others <= max(2, n_values / 9)
    if rare or (len(values) > 10 and len(others) <= 5):
        remedies = {
            "missing": f"{give('missing', spell(others[0]))} if it marks a missing value",
            "text": f"{give('text', name)} if the column holds categories",
            "drop": give("drop", name),
        }
        raise CellError(
            f"{table.locate(name, others[0])}, among {kind}. Correct the cell", remedies
        )


def _settle_numbers(table: Table, name: str, numbers: dict[Cell, Number]) -> dict[Cell, float]:
    """Return the value of each distinct cell, using one decimal mark for the whole column."""
    _refuse_mixed_units(table, name, numbers)
    mark = table.decimal or _decimal_mark(table, name, numbers)
    values = {}
    for cell, number in numbers.items():
        if (value := number.value(mark)) is None:
            given = f" or {option('decimal')}" if table.decimal else ""
            raise CellError(
                f"{table.locate(name, cell)}, but the column's decimal mark is {mark!r}. Correct "
                f"the cell{given}",
                {"text": give("text", name)},
            )
        if isinf(value):
            raise CellError(
                f"{table.locate(name, cell)}, which is infinite. Correct the cell",
                {"missing": f"{give('missing', spell(cell))} to treat it as missing"},
            )
        values[cell] = value
    return values


def _decimal_mark(table: Table, name: str, numbers: dict[Cell, Number]) -> str:
    """Return the decimal mark shown by the column, or else the table, or else the file format."""
    if marks := marks_shown(numbers.values()):
        return min(sorted(marks), key=lambda m: sum(n.value(m) is None for n in numbers.values()))
    unclear = [cell for cell, number in numbers.items() if number.point != number.comma]
    if not unclear:
        return "."
    if len(table.decimal_marks) == 1:
        return min(table.decimal_marks)
    if table.point_is_decimal and not any("," in spell(cell) for cell in unclear):
        return "."
    point, comma, _ = numbers[unclear[0]]
    first, second = (option("decimal", mark) for mark in ".,")
    raise CellError(
        f"{table.locate(name, unclear[0])}, which could be {point:.15g} or {comma:.15g}, and "
        "no other cell shows which. Write it without a thousands mark",
        {"decimal": f"give {first} for the first or {second} for the second"},
    )


def _refuse_mixed_units(table: Table, name: str, numbers: dict[Cell, Number]) -> None:
    first = {n.unit: cell for cell, n in reversed(numbers.items()) if isinstance(cell, str)}
    # A bare 15 beside $12 is in dollars, but beside 12% it could be 0.15 or 15.
    bare = [c for c, n in numbers.items() if "%" in first and not n.unit and (n.point or n.comma)]
    clash = [cell for unit, cell in first.items() if unit] + [c for c in bare if isinstance(c, str)]
    if len(clash) > 1:
        raise CellError(
            f"{table.locate(name, clash[1])}, and also {clash[0]!r}. Write the column in one unit",
            {"drop": give("drop", name)},
        )


def settle_dates(table: Table, name: str, dates: dict[Cell, Date]) -> dict[Cell, datetime | None]:
    """Return the datetime of each distinct cell, using one order of day and month for all."""
    if table.day_first is not None:
        chosen = {c: d.day_first if table.day_first else d.month_first for c, d in dates.items()}
        if bad := [cell for cell, moment in chosen.items() if moment is None]:
            order = "day" if table.day_first else "month"
            raise InputError(
                f"{table.locate(name, bad[0])}, where the {order} cannot come first. Correct the "
                "cell, or choose the other order of day and month."
            )
        return chosen
    readings = dict.fromkeys(zip(*dates.values(), strict=True))
    possible = [reading for reading in readings if all(reading)]
    if len(possible) == 1:
        return dict(zip(dates, possible[0], strict=True))
    cell = next(cell for cell, date in dates.items() if date.day_first != date.month_first)
    cause = (
        "nothing in the column shows whether the day or the month comes first"
        if possible
        else "the column has the day first in some cells and the month first in others"
    )
    remedies = {"day_first": date_orders()} if possible else {}
    raise CellError(
        f"{table.locate(name, cell)}, and {cause}. Write the dates as 2024-01-31",
        remedies | {"drop": give("drop", name)},
    )
