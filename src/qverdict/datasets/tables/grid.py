"""The rows of a text file or a sheet, before the table among them has been found."""

from dataclasses import dataclass

from qverdict.datasets.tables.cells import Cell


@dataclass(frozen=True)
class Row:
    """A row that is not empty, with its number as an editor or a spreadsheet shows it."""

    number: int
    cells: list[Cell]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]

    @property
    def extent(self) -> int:
        """The number of cells up to the last filled one."""
        return next(i for i in range(len(self.cells), 0, -1) if self.cells[i - 1] != "")


@dataclass(frozen=True)
class Grid:
    """Raw rows. `source` names the file and format in notes; other fields are as in `Table`."""

    rows: list[Row]
    source: str
    unit: str
    point_is_decimal: bool
    notes: tuple[str, ...] = ()
    blank_rows: tuple[int, ...] = ()
    """The numbers of the rows with no filled cell. Empty lines that end a file are not rows."""
