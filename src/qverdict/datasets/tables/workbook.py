"""Excel and OpenDocument workbooks."""

import re
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from qverdict.datasets.tables.cells import fold, to_cell
from qverdict.datasets.tables.grid import Grid, Row
from qverdict.datasets.tables.layout import Finder
from qverdict.datasets.tables.size import MARGIN, check_bytes, check_size
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, TooLargeError, option
from qverdict.phrases import listed

MAX_BYTES = 400_000_000
"""The limit on a workbook's unpacked size, which allows about ten million cells."""

_DAMAGE = (
    CalamineError,
    BadZipFile,
    EOFError,
    NotImplementedError,
    zlib.error,
    ElementTree.ParseError,
)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?:\w+:)?[vif]')


def read_workbook(
    path: Path, sheet: str | None, header_row: int | None, expect: Collection[str], find: Finder
) -> Table:
    """Read the given sheet, or the only one with a table, or with a column named in `expect`."""
    try:
        check_bytes(path.name, _unpacked_size(path), MAX_BYTES)
        # From a stream the format is told by content; from a path, by the extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = _sheets_to_read(path, book, sheet)
            try:
                grids = {name: _read_sheet(path, book, name) for name in names}
            except TooLargeError as error:
                if len(names) == 1:
                    raise
                raise TooLargeError(
                    f"{error} Or choose another sheet with {option('sheet')}."
                ) from None
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). If it is an archive, unpack "
            "it; if it is damaged or has a password, save it again without one."
        ) from error
    if len(grids) == 1:
        return find(grids.popitem()[1], header_row)

    # A sheet with a single column holds notes.
    names = [name for name, grid in grids.items() if any(len(row.filled) > 1 for row in grid.rows)]
    if len(names) > 1:
        names = [name for name in names if _has_column(grids[name], header_row, expect, find)]
    if len(names) != 1:
        raise InputError(
            f"{path.name} has the sheets {listed(grids, 20)}. Choose one with {option('sheet')}."
        )
    table = find(grids.pop(names[0]), header_row)
    note = f"Did not read the other sheets ({option('sheet')} chooses one): {listed(grids)}."
    return replace(table, notes=(*table.notes, note))


def _has_column(grid: Grid, header_row: int | None, expect: Collection[str], find: Finder) -> bool:
    with suppress(InputError):
        return not set(map(fold, expect)).isdisjoint(map(fold, find(grid, header_row).cells))
    return False


def _sheets_to_read(path: Path, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if found := [name for name in names if name.strip().casefold() == wanted.strip().casefold()]:
        return found[:1]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise InputError(
        f"{option('sheet', wanted)} is not in {path.name}, which has {listed(names, 20)}."
    )


def _read_sheet(path: Path, book: CalamineWorkbook, name: str) -> Grid:
    source = f"{path.name} (workbook, sheet {name!r})"
    _check_filled_extent(path, name, source)
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    check_size(source, rows=sheet.height - MARGIN, columns=sheet.width - MARGIN)
    top, left = sheet.start or (0, 0)
    cells = {n: list(map(to_cell, row)) for n, row in enumerate(sheet.to_python(), top)}
    # A class merged down its block of rows is stored in the first of them alone.
    for (first, column), (last, last_column) in merged:
        if column == last_column and first in cells and 0 <= column - left < sheet.width:
            for n in range(first + 1, min(last + 1, top + sheet.height)):
                cells[n][column - left] = cells[first][column - left]
    rows = [Row(n + 1, row) for n, row in cells.items()]
    blank = tuple(row.number for row in rows if not row.filled)
    return Grid(
        [row for row in rows if row.filled], source, "row", point_is_decimal=False, blank_rows=blank
    )


def _unpacked_size(path: Path) -> int:
    if not is_zipfile(path):
        return path.stat().st_size
    with ZipFile(path) as archive:
        return sum(part.file_size for part in archive.infolist())


def _check_filled_extent(path: Path, name: str, source: str) -> None:
    """Raise `TooLargeError` if a sheet's filled cells span too many rows or columns.

    Calamine fills the rectangle around a sheet's cells, so one stray cell can take gigabytes. The
    size that a sheet declares is no guide, as it counts cells that only have a format.
    """
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        if (part := _sheet_part(archive, name)) is None:
            return
        with archive.open(part) as stream:
            tail = b""
            while chunk := stream.read(2**20):
                if cells := _FILLED_CELL.findall(tail + chunk):
                    # Cells are stored row by row, and a longer name is a later column.
                    row = int(cells[-1][1])
                    letters = max({cell[0] for cell in cells}, key=lambda s: (len(s), s))
                    column = sum(26**i * (code - 64) for i, code in enumerate(letters[::-1]))
                    reach = f"{source}, which is filled to row {row} and column {letters.decode()},"
                    spanned = row * column // 2  # halved, for titles and gaps
                    check_size(reach, rows=row - MARGIN, columns=column - MARGIN, cells=spanned)
                tail = chunk[-256:]


def _sheet_part(archive: ZipFile, name: str) -> str | None:
    """Return the member of an .xlsx archive that holds a sheet; None in another format."""
    with suppress(KeyError, StopIteration):
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
        key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        return archive.getinfo(target[1:] if target.startswith("/") else f"xl/{target}").filename
    return None
