"""Text files with a separator between the cells."""

import csv
import re
from itertools import islice

import clevercsv

from qverdict.datasets.tables.cells import Cell, tidy
from qverdict.datasets.tables.grid import Grid, Row
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.size import MARGIN, check_size
from qverdict.datasets.tables.text import Text
from qverdict.errors import InputError
from qverdict.phrases import listed

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


def read_delimited(text: Text) -> Grid:
    lines = list(text.lines)
    if lines and (declared := re.fullmatch(r'"?sep=([,;\t| ])"?[,;\s]*', lines[0], re.IGNORECASE)):
        separator, lines[0] = declared[1], "\n"
    else:
        sample = list(islice((line for line in lines if line.strip() and line[0] != "#"), 50))
        dialect = clevercsv.Detector().detect("".join(sample), delimiters=list(_SEPARATORS))
        separator = (dialect and dialect.delimiter) or ","
        if separator == "\t" and _is_aligned_by_blanks(sample):
            separator = " "
    if separator == " ":
        lines = [line.replace("\t", " ") for line in lines]

    # Unless it is strict, the reader lets an unclosed quote swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, wrapped, blank, number = [], [], [], 1
    last = max((k for k, line in enumerate(lines, 1) if line.strip(" \r\n")), default=0)
    try:
        for fields in reader:
            cells: list[Cell] = list(map(tidy, fields))
            if any(cells):
                rows.append(Row(number, cells))
                check_size(text.name, rows=len(rows) - MARGIN, columns=rows[-1].extent - MARGIN)
            elif number <= last:
                blank.append(number)
            if reader.line_num > number:
                wrapped.append(number)
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {number} of {text.name} cannot be split into cells ({error}). Look there for a "
            'quotation mark that is not closed; inside quoted text, write one as "".'
        ) from error
    source = f"{text.name} ({text.encoding} text separated by {_SEPARATORS[separator]})"
    notes = [f"Quoted text runs over several lines from line {listed(wrapped)}."] if wrapped else []
    return Grid(rows, source, "line", separator in ", ", (*text.notes, *notes), tuple(blank))


def _is_aligned_by_blanks(lines: list[str]) -> bool:
    """Return True if tabs are padding that lines up the columns, and not separators."""
    lines = [line.strip() for line in lines if "\t" in line.strip()]
    counts = {len(re.findall(r'"[^"]*"|\S+', line)) for line in lines}
    if len(counts) != 1:
        return False
    if len({line.count("\t") for line in lines}) > 1:
        return len(lines) >= 5

    def holds_several_numbers(cell: str) -> bool:
        parts = cell.split()
        return len(parts) > 1 and all(map(read_number, parts)) and not read_number(cell.strip())

    return 2 * sum(any(map(holds_several_numbers, x.split("\t"))) for x in lines) > len(lines)
