"""Text files with a whole series in each row: the UCR archive's, and sktime's and aeon's .ts."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.form import Form
from qverdict.datasets.samples.series import MIXED_LENGTHS
from qverdict.datasets.tables.cells import Cell, fold
from qverdict.datasets.tables.grid import Grid, Row
from qverdict.datasets.tables.layout import find_table
from qverdict.datasets.tables.matching import matcher
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.size import check_size
from qverdict.datasets.tables.table import Table
from qverdict.datasets.tables.text import Text
from qverdict.errors import InputError
from qverdict.limits import MOST_NUMERIC_CLASSES
from qverdict.phrases import counted

_ROWS_CHECKED = 20
_UNNAMED = re.compile(r"column \d+")
_TS_TAG = re.compile(r"@(problemname|timestamps|univariate|classlabel|targetlabel)\s+(\S+)")


def find_series(grid: Grid, header_row: int | None = None) -> Table:
    """Return the table in a grid of series. Without a header, the first column is the label.

    The last column is the label instead, if only that one looks like classes.
    """
    rows = [row for row in grid.rows if len(row.filled) > 2]
    if rows and not header_row and _is_series(rows[0]):
        lengths = {row.number: _n_values(row) for row in rows if _is_series(row)}
        _check_lengths(lengths, grid.source, "cell")
    table = find_table(grid, header_row)
    if not _is_unnamed(names := table.cells.columns):
        return table
    first, last = (_holds_classes(table.cells[name]) for name in names[[0, -1]])
    label = names[-1 if last and not first else 0]
    return replace(table, cells=table.cells.rename(columns={label: "label"}))


def named_by_position(table: Table, names: Collection[str], classes: Sequence[Any] | None) -> Table:
    """Return a table without a header with the training columns' `names`.

    `classes` is None for a file that must have labels. Any other file may lack them, so its label
    column is checked against `classes`, which are empty in a regression.
    """
    if not _is_unnamed(own := table.cells.columns):
        return table
    has_label = "label" in own and len(own) == len(names) + 1
    if classes is None:
        has_label = "label" in own
    elif classes and "label" in own:
        find = matcher(classes)
        head = table.cells.head(_ROWS_CHECKED)
        numbers = head.apply(pd.to_numeric, errors="coerce")
        known = (head.map(find).notna() | numbers.map(find).notna()).all()
        # A series of zeros and ones may hold nothing but the names of classes.
        has_label = known["label"] and (has_label or not known.drop("label").any())
    if has_label:
        own = pd.Index(names) if set(names) < set(own) else own.drop("label")
    if len(own) != len(names):
        raise InputError(
            f"The training series have {len(names):,} values, and these have {len(own):,}"
            f"{' beside the label' if has_label else ''}. Give series of the same length."
        )
    notes = table.notes
    if has_label and classes is not None:
        notes += ("Skipped the column of each line's label, and read the others as its series.",)
    return replace(table, cells=table.cells[own].set_axis(list(names), axis=1), notes=notes)


def is_ts(text: Text) -> bool:
    content = (line.strip().lower() for line in text.lines if not _is_comment(line))
    return any(map(_TS_TAG.match, takewhile(lambda line: line.startswith("@"), content)))


def read_ts(text: Text) -> Table:
    """Return a .ts file as a table. A line has its channels and then its label, between colons."""
    lines = {k: line.strip() for k, line in enumerate(text.lines, 1) if not _is_comment(line)}
    rows = {k: line.split(":") for k, line in lines.items() if line[0] != "@"}
    found = (_TS_TAG.match(line.lower()) for line in lines.values() if line[0] == "@")
    tags = {tag[1] for tag in found if tag and tag[2] == "true"}
    if "timestamps" in tags:
        raise InputError(f"{text.name} has time stamps. Resample its series to even steps first.")
    if not rows:
        raise InputError(f"{text.name} has no series after its @data line. Save it again.")
    has_labels = bool(tags & {"classlabel", "targetlabel"})
    labels = [parts.pop().strip() for parts in rows.values()] if has_labels else None
    n_channels = _check_lengths({k: len(parts) for k, parts in rows.items()}, text.name, "channel")
    if not n_channels:
        raise InputError(f"The lines of {text.name} must end in a colon and a label. Add those.")
    steps = [{k: row[c].count(",") + 1 for k, row in rows.items()} for c in range(n_channels)]
    n_steps, *others = {_check_lengths(each, text.name, "step") for each in steps}
    if others:
        raise InputError(f"The channels in {text.name} differ in length. {MIXED_LENGTHS}")
    width = n_channels * n_steps
    check_size(text.name, rows=len(rows), columns=width, cells=len(rows) * width)
    form = Form("series", (n_channels, n_steps) if n_channels > 1 else (n_steps,))
    values = [_values(",".join(parts), f"Line {k} of {text.name}") for k, parts in rows.items()]
    cells = pd.DataFrame(np.array(values), list(rows), form.columns)
    if labels:
        cells["label"] = pd.Series(labels, cells.index, dtype=object)
    size = f"{counted(n_channels, 'channel')} and {counted(n_steps, 'step')}"
    notes = (f"Read {len(rows):,} series of {size} from {text.name}.", *text.notes)
    classes = frozenset(["label"] if "classlabel" in tags else [])
    return Table(cells, "line", notes=notes, categories=classes, form=form)


def _is_comment(line: str) -> bool:
    return line.strip()[:1] in ("", "#", "%")


def _is_unnamed(names: pd.Index) -> bool:
    return len(names) > 1 and all(name == "label" or _UNNAMED.fullmatch(name) for name in names)


def _holds_classes(column: pd.Series) -> bool:
    return column.nunique() <= min(MOST_NUMERIC_CLASSES, len(column) / 2)


def _is_series(row: Row) -> bool:
    return all(map(read_number, row.cells[1:3]))


def _n_values(row: Row) -> int:
    """Count a row's cells, without the NaN with which the UCR archive pads its shorter series."""

    def is_padding(cell: Cell) -> bool:
        return fold(cell) in ("", "nan")

    return len(row.cells) - len(list(takewhile(is_padding, reversed(row.cells))))


def _check_lengths(lengths: Mapping[int, int], source: str, unit: str) -> int:
    """Return the length that all lines have, or refuse the first that has another."""
    usual = mode(lengths.values() or [0])
    for number, length in lengths.items():
        if length != usual:
            raise InputError(
                f"Line {number} of {source} has {counted(length, unit)}, where most lines have "
                f"{usual:,}. Every series must have the same size. {MIXED_LENGTHS}"
            )
    return usual


def _values(listed: str, place: str) -> np.ndarray:
    cells = listed.split(",")
    values = pd.to_numeric(np.array(cells, object), errors="coerce").astype(float)
    if len(wrong := np.flatnonzero(~np.isfinite(values))):
        raise InputError(
            f"{place} has {cells[wrong[0]].strip()[:40]!r} in place of a number. Fill in the gaps, "
            "or leave that series out."
        )
    return values
