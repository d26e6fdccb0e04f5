"""A table of named columns whose cells are not yet typed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import pandas as pd

from qverdict.datasets.form import Form
from qverdict.datasets.tables.cells import MAYBE_MISSING, Cell, fold, spell, tidy, to_cell
from qverdict.datasets.tables.numbers import marks_shown, read_number
from qverdict.errors import InputError, option
from qverdict.phrases import listed


@dataclass(frozen=True)
class Table:
    """Cells under distinct column names.

    Attributes
    ----------
    cells : DataFrame
        A column is float64 or holds `Cell` objects. The index is what the user calls each row.
    unit : str
        ``"line"`` in a text file and ``"row"`` elsewhere.
    point_is_decimal : bool
        Whether the source makes 1.234 a fraction when no other cell shows the decimal mark.
    notes : tuple of str
        What was read and skipped.
    day_first : bool, optional
        How to read 01/02/2024, if the user has said.
    missing : sequence of str
        Further words or numbers that the user says mean a missing cell.
    decimal : "." or ",", optional
        The decimal mark, if the user has said.
    categories : set of str
        The columns that the source declares to hold categories.
    sparse : bool
        Whether the source leaves out a numbered column, such as x7, that is 0 in every row.
    skipped_rows : tuple of int
        The rows below the header that are not in `cells`, such as blank ones.
    stores_types : bool
        Whether the source tells the text "1.10" from the number 1.10, as JSON does and CSV cannot.
    form : Form, optional
        If the source holds samples such as images, their form. Its columns hold their values.
    """

    cells: pd.DataFrame
    unit: str = "row"
    point_is_decimal: bool = True
    notes: tuple[str, ...] = ()
    day_first: bool | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    categories: frozenset[str] = frozenset()
    sparse: bool = False
    skipped_rows: tuple[int, ...] = ()
    stores_types: bool = False
    form: Form | None = None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Table":
        """Take a DataFrame of any dtypes and column names."""
        named = frame.set_axis(name_columns(frame.columns), axis=1).reset_index(drop=True)
        is_float = [dtype.kind == "f" for dtype in named.dtypes]
        floats = named.loc[:, is_float]  # in one block, since there may be tens of thousands
        floats = pd.DataFrame(floats.to_numpy(float, na_value=float("nan")), columns=floats.columns)
        others = {
            name: pd.Series(map(to_cell, column.astype(object)), dtype=object)
            for name, column in named.drop(columns=floats.columns).items()
        }
        cells = pd.concat([floats, pd.DataFrame(others, named.index)], axis=1)
        cells = cells[named.columns].set_axis(frame.index)
        return cls(cells, stores_types=True)

    def find(self, wanted: str, flag: str) -> str:
        """Return the column that `wanted` names, or numbers from 1. Errors quote `flag`."""
        wanted = tidy(str(wanted))
        if wanted in self.cells and flag != option("target"):
            return wanted
        names: list[str] = list(self.cells.columns)
        found = [wanted] if wanted in names else [n for n in names if fold(n) == fold(wanted)]
        if len(found) > 1 or (found and flag == option("target") and f"{found[0]} (2)" in names):
            raise InputError(
                f"{flag} {wanted!r} fits more than one column. Rename one of them, or give the "
                f"position: the first is column {names.index(found[0]) + 1}."
            )
        if found:
            return found[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        folded = {fold(name): name for name in names}
        close = [folded[key] for key in get_close_matches(fold(wanted), folded)]
        raise InputError(
            f"{flag} {wanted!r} is not a column. "
            + (f"Did you mean {' or '.join(map(repr, close))}? " if close else "")
            + self.describe_columns()
        )

    def describe_columns(self) -> str:
        return (
            f"The columns are {listed(self.cells.columns, 40)}; a position from 1 to "
            f"{self.cells.shape[1]} also works. If these are not the names, give "
            f"{option('header_row')}."
        )

    def locate(self, name: str, cell: Cell) -> str:
        """Return the opening of a message that says where `cell` first occurs in a column."""
        row = self.cells.index[self.cells[name].tolist().index(cell)]
        return f"Column {name!r} has {spell(cell)!r} in {self.unit} {row}"

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that the number columns show beyond doubt."""
        return marks_shown(read_number(text) for text in self._text_among_numbers)

    @cached_property
    def gap_words(self) -> set[str]:
        """The words such as NA that the number columns use for a missing cell."""
        return {text for text in self._text_among_numbers if fold(text) in MAYBE_MISSING}

    @cached_property
    def _text_among_numbers(self) -> set[str]:
        found: set[str] = set()
        for _, column in self.cells.select_dtypes(object).items():
            cells = set(column) - {""}
            if 2 * sum(read_number(cell) is not None for cell in cells) > len(cells):
                found.update(cell for cell in cells if isinstance(cell, str))
        return found


def name_columns(header: Iterable[object]) -> list[str]:
    """Return a distinct text name for each header cell. A repeated "a" becomes "a (2)"."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        # pandas and R leave the corner above their row labels blank.
        name = stem = spell(to_cell(cell)) or ("index" if position == 1 else f"column {position}")
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = None
    return list(names)
