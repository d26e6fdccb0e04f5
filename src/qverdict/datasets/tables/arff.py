"""Weka's and OpenML's ARFF files, split into tokens as Weka's own reader splits them.

SciPy's reader knows neither strings nor sparse rows, and scikit-learn's is private.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from qverdict.datasets.tables.size import check_size
from qverdict.datasets.tables.table import Table, name_columns
from qverdict.datasets.tables.text import Text
from qverdict.errors import InputError
from qverdict.phrases import counted, listed

# To Weka, a comma is a blank. A token keeps its quotes, since '?' and '{' are ordinary values.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}'"]|[^\x00- ,{}%'"]+""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_DATE_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
_DATE_CODES = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | {
    letter: f"%{code}" for letter, code in zip("yMdDEHhmsSaZXz", "YmdjaHIMSfpzzz", strict=True)
}
"""Java's date fields as `strptime` writes them. A single letter stands for any other count."""
_SKIPPED = ("@relation", "@input", "@inputs", "@output", "@outputs")
"""KEEL's files also list their inputs and outputs, sometimes as a comment."""


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    """One of "numeric", "nominal", "string" and "date"."""
    values: dict[str, None] | None = None
    """A nominal attribute's values, in their declared order."""
    date_format: str | None = None

    def read(self, token: str) -> float | str | None:
        if token == "?":
            return None
        value = _unquoted(token)
        if self.kind == "numeric":
            try:
                return float(value)
            except ValueError:
                raise ValueError(f"{self.name!r} is numeric, but has {value!r}") from None
        if self.values is not None and value not in self.values:
            raise ValueError(f"{self.name!r} has {value!r}, but declares {listed(self.values)}")
        return value

    @property
    def omitted(self) -> float | str | None:
        """The value in a sparse row that does not list the attribute."""
        return 0.0 if self.kind == "numeric" else next(iter(self.values or ()), None)


def is_arff(text: Text) -> bool:
    starts = (line.strip().lower() for line in text.lines)
    return next((line for line in starts if line and line[0] != "%"), "").startswith("@relation")


def read_arff(text: Text) -> Table:
    attributes: list[_Attribute] = []
    rows: dict[int, list[Any]] = {}
    omitted: list[Any] | None = None  # None until the line @data
    weighted = False
    for number, tokens in _tokenised(text):
        check_size(
            text.name, rows=len(rows), columns=len(attributes), cells=len(rows) * len(attributes)
        )
        try:
            if omitted is not None:
                if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
                    weighted |= float(tokens[-2]) != 1
                    del tokens[-3:]
                rows[number] = _row(tokens, attributes, omitted)
            elif tokens[0].lower() == "@attribute":
                attributes.append(_attribute(tokens[1:]))
            elif tokens[0].lower() == "@data":
                omitted = [attribute.omitted for attribute in attributes]
            elif tokens[0].lower().lstrip("#") not in _SKIPPED:
                raise ValueError("@attribute or @data should come here")
        except ValueError as error:
            raise _invalid(text, number, str(error)) from error
    if not rows:
        raise InputError(f"{text.name} has no rows of data. Save the table again.")
    check_size(text.name, rows=len(rows), cells=len(rows) * len(attributes))
    named = dict(zip(name_columns(a.name for a in attributes), attributes, strict=True))
    frame = pd.DataFrame(list(rows.values()), list(rows), list(named))
    for name, attribute in named.items():
        if attribute.date_format is not None:
            frame[name] = _dates(text, frame[name], attribute.date_format)
    shape = f"{counted(len(rows), 'row')} and {counted(len(named), 'column')}"
    notes = [f"Read {shape} from {text.name} (ARFF).", *text.notes]
    if weighted:
        notes.append("Did not use the weights in braces after the rows: every row counts once.")
    categories = frozenset(name for name, a in named.items() if a.kind in ("nominal", "string"))
    return replace(Table.from_frame(frame), unit="line", notes=tuple(notes), categories=categories)


def _invalid(text: Text, number: int, cause: str) -> InputError:
    return InputError(f"Line {number} of {text.name} is not valid ARFF: {cause}. Correct it.")


def _tokenised(text: Text) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the tokens of each line that is not blank or only a comment."""
    for number, line in enumerate(text.lines, start=1):
        tokens = _TOKEN.findall(line)
        if tokens and tokens[-1][0] == "%":
            tokens.pop()
        if tokens:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"{}":
        return token
    if len(token) == 1:
        raise ValueError(f"the {token} is not closed, or is in a value that needs quotes")
    return _ESCAPE.sub(
        lambda m: chr(int(m[1], 8)) if m[1][0] in "01234567" else _CONTROLS.get(m[1], m[1]),
        token[1:-1],
    )


def _attribute(tokens: list[str]) -> _Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type")
    name, kind, rest = _unquoted(tokens[0]), tokens[1].lower(), tokens[2:]
    if kind == "{" and rest[-1:] == ["}"]:
        return _Attribute(name, "nominal", dict.fromkeys(map(_unquoted, rest[:-1])))
    if kind.partition("[")[0] in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if kind == "date" and rest:
        pattern = " ".join(map(_unquoted, rest))
        return _Attribute(name, kind, date_format=_DATE_FIELD.sub(_strptime_code, pattern))
    if kind in ("string", "date"):
        return _Attribute(name, kind)
    raise ValueError(
        f"{name!r} has the type {tokens[1]!r}, and only numeric, string, date and a list in braces "
        "can be read; a name with a space needs quotes"
    )


def _strptime_code(field: re.Match[str]) -> str:
    if field[2] is None:
        literal = field[0] if field[1] is None else field[1] or "'"
        return literal.replace("%", "%%")
    if code := _DATE_CODES.get(field[0][:4], _DATE_CODES.get(field[2])):
        return code
    raise ValueError(f"the date field {field[0]!r} cannot be read; write dates as yyyy-MM-dd")


def _row(tokens: list[str], attributes: list[_Attribute], omitted: list[Any]) -> list[Any]:
    if tokens[0] != "{":
        if len(tokens) != len(attributes):
            raise ValueError(
                f"it has {counted(len(tokens), 'value')} for {len(attributes)} attributes; a gap "
                "is written ?, and a value with a space, a % or an apostrophe needs quotes"
            )
        return list(map(_Attribute.read, attributes, tokens))
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ValueError("a sparse row is written {index value, index value}")
    row, last = list(omitted), -1
    for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not (index.isdecimal() and last < int(index) < len(row)):
            raise ValueError(f"indices must rise from 0 to {len(row) - 1}, and one is {index!r}")
        last = int(index)
        row[last] = attributes[last].read(token)
    return row


def _dates(text: Text, cells: pd.Series, date_format: str) -> pd.Series:
    written = cells
    if "%z" in date_format:  # Java also reads UTC and GMT+01:00 as offsets.
        written = cells.replace({r"(UTC|GMT)(?=[-+])": "", r"UTC|GMT": "+0000"}, regex=True)
    try:
        dates = pd.to_datetime(written, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(
            f"The date format of {cells.name!r} cannot be read ({error}). Write the dates as "
            "yyyy-MM-dd."
        ) from error
    if len(bad := cells[dates.isna() & cells.notna()]):
        cause = f"{bad.iloc[0]!r} does not fit the date format that {cells.name!r} declares"
        raise _invalid(text, bad.index[0], cause)
    return dates.dt.tz_localize(None)
