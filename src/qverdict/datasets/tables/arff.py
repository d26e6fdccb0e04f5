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
    line_number = 0

    def lines() -> Iterator[str]:
        nonlocal line_number
        for line in text.lines:
            line_number += 1
            yield _normalised_declaration(line)

    rows = {}
    try:
        found = arff.ArffDecoder().decode(lines(), return_type=arff.DENSE_GEN)
        names = [name for name, _ in found["attributes"]]
        check_size(text.name, columns=len(names))
        for row in found["data"]:
            rows[line_number] = row
            check_size(text.name, rows=len(rows), cells=len(rows) * len(names))
    except InputError:
        raise
    except (arff.ArffException, ValueError) as error:
        raise InputError(
            f"Line {line_number} of {text.name} is not valid ARFF, or does not fit its @attribute "
            f"lines ({type(error).__name__}). Correct it."
        ) from error
    if not rows:
        raise InputError(f"{text.name} has no rows of data. Save the table again.")
    kinds = dict(zip(name_columns(names), (kind for _, kind in found["attributes"]), strict=True))
    frame = pd.DataFrame(list(rows.values()), list(rows), list(kinds))
    shape = f"{counted(len(rows), 'row')} and {counted(len(names), 'column')}"
    return replace(
        Table.from_frame(frame),
        unit="line",
        notes=(f"Read {shape} from {text.name} (ARFF).", *text.notes),
        categories=frozenset(name for name, kind in kinds.items() if isinstance(kind, list)),
    )


def _normalised_declaration(line: str) -> str:
    """Return an @attribute or @relation line in a form that liac-arff reads correctly.

    The library knows no dates and no tab after a keyword, and would cut an integer 1.5 down to 1.
    """
    if not (parts := _DECLARATION.fullmatch(line)):
        return line
    keyword, name, kind = parts.groups()
    if keyword.lower() == "@relation":
        return "@relation table"
    kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
    return f"{keyword} {name} {re.sub(r'(?i)^date.*', 'string', kind)}"
