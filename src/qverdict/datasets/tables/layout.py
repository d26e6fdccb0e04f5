"""Finding the table in a grid: its header, and the titles, units and totals around it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest
from statistics import median, mode

import pandas as pd

from qverdict.datasets.tables.cells import MAYBE_MISSING, MISSING, Cell, fold, spell
from qverdict.datasets.tables.dates import read_date
from qverdict.datasets.tables.grid import Grid, Row
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.size import check_size
from qverdict.datasets.tables.table import Table, name_columns
from qverdict.errors import InputError, option
from qverdict.phrases import counted, listed

_TOTAL = re.compile(
    r"(grand |sub-?)?totals?( ?\(.*\))?|sum|mean|average|avg|median|count"
    r"|summe|gesamt|mittelwert|somme|moyenne|totale|totaal|suma|итого|合计|合計"
)
# These words mark a footer only beside a total, since Max may be a person and SD a state.
_SPREAD = re.compile(r"std|sd|min|max")
_SAMPLED_CELLS = 200_000

Finder = Callable[[Grid, int | None], Table]
"""Finds the table in a grid, given the number of its header's row if that is known."""


def find_table(grid: Grid, header_row: int | None = None) -> Table:
    """Return the table in a grid. Every row left out of it is named in the notes."""
    if not grid.rows:
        raise InputError(f"{grid.source} is empty. Save the table again.")
    profile = _Profile.of(grid.rows)
    header = profile.find_header(grid.rows) if header_row is None else _row_at(grid, header_row)
    if header is None:
        above = list(takewhile(profile.is_remark, grid.rows))
    else:
        above = [row for row in grid.rows if row.number < header.number]
    body = grid.rows[len(above) + (header is not None) :]

    skipped = {"a title": above}
    if header is not None:
        skipped["a repeat of the header"] = [row for row in body if row.cells == header.cells]
        body = [row for row in body if row.cells != header.cells]
        skipped["units"] = [body.pop(0)] if body and profile.is_units(body[0]) else []
    skipped["a footer or totals"] = footer = profile.find_footer(body)
    if not (body := body[: len(body) - len(footer)]):
        raise InputError(f"{grid.source} has no rows of data. Save the table again.")

    cells = _rectangle(grid, header, body)
    check_size(grid.source, rows=len(cells), columns=cells.shape[1], cells=cells.size)
    notes = [
        f"Read {counted(len(cells), 'row')} and {counted(cells.shape[1], 'column')} from "
        f"{grid.source}, with "
        + (f"the header in {grid.unit} {header.number}." if header else "no header."),
        *(
            f"Skipped {grid.unit} {listed(row.number for row in rows)} as {what}, "
            f"starting {spell(rows[0].filled[0])[:40]!r}."
            for what, rows in skipped.items()
            if rows
        ),
    ]
    start = header.number if header else body[0].number
    stop = footer[0].number if footer else float("inf")
    others = {*grid.blank_rows, *(row.number for rows in skipped.values() for row in rows)}
    inside = tuple(sorted(number for number in others if start < number < stop))
    notes += grid.notes
    return Table(cells, grid.unit, grid.point_is_decimal, tuple(notes), skipped_rows=inside)


def _row_at(grid: Grid, number: int) -> Row | None:
    row = next((row for row in grid.rows if row.number == number), None)
    if row is None and number != 0:
        raise InputError(
            f"{option('header_row')} is {number}, but no {grid.unit} of that number in "
            f"{grid.source} has anything in it. Count from 1, or give 0 if there is no header."
        )
    return row


def _rectangle(grid: Grid, header: Row | None, body: list[Row]) -> pd.DataFrame:
    """Return the rows under their column names, refusing a row whose cells may be misaligned."""
    usual = mode(len(row.cells) for row in body)
    extent = max(row.extent for row in body if len(row.cells) == usual)
    names: list[Cell] = list(header.cells) if header else [""] * usual
    needed = header.extent if header else extent
    if extent == len(names) + 1 and are_row_names([row.cells[0] for row in body]):
        names, needed = ["", *names], needed + 1  # R writes no name above its row names.
    for row in body:
        if len(row.cells) < needed or (len(row.cells) > len(names) and row.extent > needed):
            raise InputError(
                f"Line {row.number} of {grid.source} has {counted(len(row.cells), 'cell')}, where "
                + (f"the header in line {header.number} has" if header else "most lines have")
                + f" {needed}. Correct the line, and put quotes around any cell that holds the "
                f"separator. If the header is elsewhere, give {option('header_row')}."
            )
    lines = [names, *(row.cells for row in body)]
    start = next(i for i in range(needed) if any(cells[i] != "" for cells in lines))
    stop = max(needed, *(row.extent for row in body))
    return pd.DataFrame(
        [row.cells[start:stop] + [""] * (stop - len(row.cells)) for row in body],
        index=[row.number for row in body],
        columns=name_columns(names[start:stop])
        if header
        else [f"column {i + 1}" for i in range(stop - start)],
        dtype=object,
    )


def _is_comment(row: Row) -> bool:
    return spell(row.cells[0]).startswith("# ")


def are_row_names(cells: list[Cell]) -> bool:
    fractions = (re.fullmatch(r"-?\d*[.,]\d+", spell(cell)) for cell in cells)
    return len(set(cells)) == len(cells) > 1 and not any(fractions)


def _is_value(cell: Cell) -> bool:
    return read_number(cell) is not None or read_date(cell) is not None


def _is_missing(cell: Cell) -> bool:
    return fold(cell) in MISSING or fold(cell) in MAYBE_MISSING


@dataclass(frozen=True)
class _Profile:
    """A summary of a grid's typical row, used to tell data from titles, headers and footers.

    Attributes
    ----------
    width : float
        The usual number of filled cells in a row.
    measured : set of int
        The columns that mostly hold numbers or dates.
    words : dict
        For each other column, how often each cell occurs in it.
    sample : list of Row
        Up to 100 rows, evenly spaced through the grid.
    """

    width: float
    measured: set[int]
    words: dict[int, Counter[Cell]]
    sample: list[Row]

    @classmethod
    def of(cls, rows: list[Row]) -> "_Profile":
        # A very wide table gets fewer rows in its sample, down to ten.
        size = min(100, max(10, _SAMPLED_CELLS // len(rows[-1].cells)))
        sample = rows[:: len(rows) // size + 1]
        measured, words = set(), {}
        for i, column in enumerate(zip_longest(*(row.cells for row in sample), fillvalue="")):
            values = [_is_value(cell) for cell in column if not _is_missing(cell)]
            if 2 * sum(values) >= len(values) > 0:
                measured.add(i)
            else:
                words[i] = Counter(c for row in rows for c in row.cells[i : i + 1] if c != "")
        return cls(median(len(row.filled) for row in sample), measured, words, sample)

    def find_header(self, rows: list[Row]) -> Row | None:
        """Return the fullest row of names above the data. On a tie, the first: units follow it."""
        above = list(takewhile(lambda row: not self._is_data(row), rows[:200]))
        for candidates in above, rows[len(above) : len(above) + 1]:
            if named := [row for row in candidates if self._has_names(row)]:
                # NumPy writes its header as a comment, so the last comment can be one.
                named = [row for row in named if row is named[-1] or not _is_comment(row)]
                return max(named, key=lambda row: len({c for c in row.cells if not _is_missing(c)}))
        return None

    def find_footer(self, rows: list[Row]) -> list[Row]:
        """Return the remarks and the rows of summary statistics at the end."""

        def opens(row: Row, *patterns: re.Pattern[str]) -> bool:
            word = fold(row.filled[0]).rstrip(" :")
            return any(p.fullmatch(word) for p in patterns) and not self._repeated_words(row)

        tail = list(takewhile(lambda r: self.is_remark(r) or opens(r, _TOTAL, _SPREAD), rows[::-1]))
        if not any(opens(row, _TOTAL) for row in tail):
            tail = list(takewhile(self.is_remark, tail))
        return tail[::-1]

    def is_remark(self, row: Row) -> bool:
        """Return True if a row is a few words found nowhere else, as a title or footnote is."""
        sparse = len(row.filled) <= max(1, self.width / 2) or _is_comment(row)
        return (
            self.width > 1
            and sparse
            and not (any(map(_is_value, row.filled)) or self._repeated_words(row))
        )

    def is_units(self, row: Row) -> bool:
        """Return True for a row of units, such as (kg): no numbers, and no possible label."""
        others = [cell for i, cell in enumerate(row.cells) if i not in self.measured]
        return (
            bool(self.measured)
            and self._count_values_and_words(row)[0] == 0
            and all(_is_missing(cell) or spell(cell)[0] in "([" for cell in others)
            and not self._repeated_words(row)
        )

    def _count_values_and_words(self, row: Row) -> tuple[int, int]:
        """Count a row's numbers or dates, and its words, in the measured columns."""
        cells = [c for i, c in enumerate(row.cells) if i in self.measured and not _is_missing(c)]
        values = sum(map(_is_value, cells))
        return values, len(cells) - values

    def _repeated_words(self, row: Row) -> int:
        """Count the words of a row that other rows have too. A data row's class is such a word."""
        return sum(self.words[i][cell] > 1 for i, cell in enumerate(row.cells) if i in self.words)

    def _is_data(self, row: Row) -> bool:
        values, words = self._count_values_and_words(row)
        return len(row.filled) >= 0.75 * self.width and (values > words or not self.measured)

    def _has_names(self, row: Row) -> bool:
        # pandas and R leave the cell above the row names empty.
        n_names = len(row.filled) + (self.width == len(row.cells) == 2 and row.cells[0] == "")
        if n_names <= self.width / 2 or n_names == 1 < self.width:
            return False
        values, words = self._count_values_and_words(row)
        if words > values:
            return True
        spelt = [spell(cell) for cell in row.filled]
        if len(spelt) > 2 and spelt == [str(i) for i in range(len(spelt))]:
            return True  # pandas' default names
        if self._is_numeric_header(row):
            return True
        # Numbers that name columns (years, wavelengths) are in order. Beside them stands a word
        # that occurs only once, in a column whose other words repeat.
        numbers = [n.point or n.comma or 0 for n in map(read_number, row.filled) if n]
        novel = words + sum(
            counts[cell] == 1 and (not values or 2 * len(counts) <= counts.total() + 1)
            for i, cell in enumerate(row.cells)
            if (counts := self.words.get(i))
        )
        return _are_monotonic(numbers) and novel > self._repeated_words(row)

    def _is_numeric_header(self, row: Row) -> bool:
        """Return True if a row holds ordered years or evenly spaced numbers, unlike other rows."""
        own = self._numbers(row)
        others = [self._numbers(other) for other in self.sample if other is not row]
        if _are_years([*own.values()]):
            return 2 * sum(_are_years([*other.values()]) for other in others) < len(others)
        steps = {round(b - a, 9) for a, b in pairwise(own.values())}
        if len(own) < 4 or len(steps) > 1 or 0 in steps or len(others) < 5:
            return False
        columns = {i: [other[i] for other in others if i in other] for i in own}
        return all(c and not min(c) <= own[i] <= max(c) for i, c in columns.items())

    def _numbers(self, row: Row) -> dict[int, float]:
        found = {i: read_number(cell) for i, cell in enumerate(row.cells) if i in self.measured}
        return {i: n.point or n.comma or 0.0 for i, n in found.items() if n}


def _are_years(numbers: list[float]) -> bool:
    in_range = all(n % 1 == 0 and 1700 <= n <= 2200 for n in numbers)
    return len(numbers) > 1 and in_range and _are_monotonic(numbers)


def _are_monotonic(numbers: list[float]) -> bool:
    return sorted(set(numbers)) in (numbers, numbers[::-1])
