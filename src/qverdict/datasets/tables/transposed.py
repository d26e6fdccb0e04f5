"""Tables whose samples are in columns, as in a matrix of gene expression."""

from dataclasses import replace
from itertools import zip_longest

from qverdict.datasets.tables.cells import Cell, to_cell
from qverdict.datasets.tables.grid import Grid, Row
from qverdict.datasets.tables.layout import are_row_names, find_table
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.table import Table

SAMPLE_ID = "sample id"


def find_transposed(grid: Grid, header_row: int | None = None) -> Table:
    """Return the table with a row for each column of the grid. `header_row` names the samples."""
    width = max((len(row.filled) for row in grid.rows), default=0)
    # A title has far fewer cells than the table.
    first = next((row.number for row in grid.rows if 2 * len(row.filled) > width), 0)
    lines = [row.cells for row in grid.rows if row.number >= (header_row or first)]
    if len(lines) > 1 and len(lines[0]) == len(lines[1]) - 1:
        lines[0] = ["", *lines[0]]  # R writes no name above its row names.
    columns: list[list[Cell]] = [list(cells) for cells in zip_longest(*lines, fillvalue="")]
    columns = [cells for cells in columns if any(cell != "" for cell in cells)]
    if columns and not _are_names(columns[0][1:]):
        columns.insert(0, [f"row {number}" for number in range(1, len(lines) + 1)])
    if header_row != 0 and are_row_names([cells[0] for cells in columns[1:]]):
        columns[0][0] = SAMPLE_ID
    rows = [Row(number, cells) for number, cells in enumerate(columns, start=1)]
    turned = replace(
        grid, rows=rows, unit="column", blank_rows=(), source=f"{grid.source}, transposed"
    )
    return find_table(turned, 1)


def _are_names(cells: list[Cell]) -> bool:
    """Return True for mostly words, which may repeat as gene symbols do, or for distinct codes."""
    n_words = sum(cell != "" and read_number(cell) is None for cell in cells)
    return 2 * n_words > len(cells) or are_row_names(cells)


def grid_of(table: Table, source: str) -> Grid:
    """Return a table from a format without a grid as one, with its names as the first row."""
    lines = [list(table.cells.columns), *table.cells.to_numpy(object).tolist()]
    rows = [Row(number, [*map(to_cell, cells)]) for number, cells in enumerate(lines, start=1)]
    return Grid(rows, source, table.unit, table.point_is_decimal)
