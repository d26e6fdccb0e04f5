"""Weka's and OpenML's ARFF files."""

import re
from collections.abc import Iterator
from dataclasses import replace

import arff
import pandas as pd

from qverdict.datasets.tables.phrases import counted
from qverdict.datasets.tables.size import check_size
from qverdict.datasets.tables.table import Table, name_columns
from qverdict.datasets.tables.text import Text
from qverdict.errors import InputError

_DECLARATION = re.compile(
    r"""\s*(@attribute|@relation)\s+("[^"]*"|'[^']*'|[^\s{]+)\s*(.*?)\s*""", re.IGNORECASE
)


def is_arff(text: Text) -> bool:
    starts = (line.strip().lower() for line in text.lines)
    return next((line for line in starts if line and line[0] != "%"), "").startswith("@relation")


def read_arff(text: Text) -> Table:
    decoder, rows = arff.ArffDecoder(), []
    lines = _Counted(map(_as_the_library_reads_it, text.lines))
    try:
        found = decoder.decode(lines, return_type=arff.DENSE_GEN)
        names = [name for name, _ in found["attributes"]]
        check_size(text.name, columns=len(names))
        numbers = []
        for row in found["data"]:
            rows.append(row)
            numbers.append(lines.count)
            check_size(text.name, rows=len(rows), cells=len(rows) * len(names))
    except InputError:
        raise
    except (arff.ArffException, ValueError) as error:
        raise InputError(
            f"Line {lines.count} of {text.name} is not valid ARFF, or does not fit its @attribute "
            f"lines ({type(error).__name__}). Correct it."
        ) from error
    if not rows:
        raise InputError(f"{text.name} has no rows of data. Save the table again.")
    kinds = dict(zip(name_columns(names), (kind for _, kind in found["attributes"]), strict=True))
    frame = pd.DataFrame(rows, numbers, list(kinds))
    shape = f"{counted(len(rows), 'row')} and {counted(len(names), 'column')}"
    return replace(
        Table.from_frame(frame),
        unit="line",
        notes=(f"Read {shape} from {text.name} (ARFF).", *text.notes),
        categories=frozenset(name for name, kind in kinds.items() if isinstance(kind, list)),
    )


class _Counted:
    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self.count = lines, 0

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self.count += 1
            yield line


def _as_the_library_reads_it(line: str) -> str:
    """It knows no dates and no tab after a keyword, and would cut an integer 1.5 down to 1."""
    if not (parts := _DECLARATION.fullmatch(line)):
        return line
    keyword, name, kind = parts.groups()
    if keyword.lower() == "@relation":
        return "@relation table"
    kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
    return f"{keyword} {name} {re.sub(r'(?i)^date.*', 'string', kind)}"
