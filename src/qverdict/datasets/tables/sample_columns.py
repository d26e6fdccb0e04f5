"""The columns of a file that hold images, series or quantum states."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from qverdict.datasets.dataset import Dataset, Notation
from qverdict.datasets.form import Form
from qverdict.datasets.samples import as_kind, as_rows, kind_of
from qverdict.datasets.tables.matching import Columns, Matched, match_columns
from qverdict.datasets.tables.remedies import offering
from qverdict.datasets.tables.screening import Screened, is_identifier, select_features
from qverdict.datasets.tables.series_files import named_by_position
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, option
from qverdict.silence import silenced

_ENDS = 3
"""A row number or a name stands among so many of the first or last columns."""


def kind_in(table: Table, asked: str | None) -> str:
    """Return the kind of data that was asked for, or else the one that the file must hold."""
    if (form := table.form) is None:
        return asked or "table"
    if asked == "table" and form.is_complex:
        raise InputError(
            "The file holds complex numbers. Save their real and imaginary parts as columns, or "
            f"leave out {option('kind')} if they are the amplitudes of quantum states."
        )
    return kind_of(form.transform(table.cells[form.columns]), asked or form.kind or None)


def select_values(table: Table, names: Sequence[str], keep: Collection[str] = ()) -> Screened:
    """Return the samples' values as features, even those that never vary, and the identifiers."""
    if table.form is None:
        aside = {name for name in names if is_identifier(name, table.cells[name])}
        aside = (aside | _counters(table, names)) - set(keep)
        values = [name for name in names if name not in aside]
        numbers = [name for name in values if table.cells[name].dtype == float]
    else:
        values = numbers = table.form.columns
    others = set(names) - set(numbers)
    found = select_features(table, [n for n in names if n in others], keep=values, text=())
    typed = found.features.set_axis(table.cells.index)
    features = pd.concat([table.cells[numbers], typed], axis=1)[values]
    # The other columns of a folder, such as the files' names, are not the user's own.
    return replace(found, features=features, notes=[] if table.unit == "image" else found.notes)


def _counters(table: Table, names: Sequence[str]) -> set[str]:
    """Return the columns beside the values that only number or name the rows, as in a table."""
    ends = [n for n in {*names[:_ENDS], *names[-_ENDS:]} if table.cells[n].nunique() > 1]
    dropped = set(ends) - set(select_features(table, ends, keep=(), text=()).features)
    return dropped if len(dropped) < len(ends) else set()  # or else they are windows of a ramp


def frame_as_kind(frame: pd.DataFrame, y: pd.Series, kind: str, keep: Sequence[str]) -> Dataset:
    """Read a DataFrame with a column for each value as a file of such columns is read."""
    numbers = {name: float for name, dtype in frame.dtypes.items() if dtype.kind in "biu"}
    table = Table.from_frame(frame.astype(numbers) if numbers else frame)
    with offering(in_pandas=True):
        found = select_values(table, list(table.cells), [table.find(n, "keep") for n in keep])
    return as_kind(found.dataset("X", y), kind)


def match_samples(
    table: Table, columns: Columns, notation: Notation, like: Form, classes: Sequence[Any] | None
) -> Matched:
    """Return a file's samples as flat rows, checked against the training samples' form.

    `classes` are as for `named_by_position`.
    """
    n_notes = len(table.notes)
    if table.form is None:
        table = named_by_position(table, columns, classes) if like.kind == "series" else table
        # Real amplitudes have half as many columns as the complex ones that a model knows.
        is_real = like.is_complex and list(columns)[-1] not in table.cells
        form = Form(like.kind, like.shape) if is_real else like
        names = dict.fromkeys(form.columns) if is_real else columns
        found = match_columns(table, names, notation, {})
        samples = form.transform(found.features)
    else:
        found = Matched(table.cells, [], [], pd.DataFrame())
        samples = table.form.transform(table.cells[table.form.columns])
    with silenced() as caught:
        rows = as_rows(samples, like.kind, like)[0].set_axis(list(columns), axis=1)
    said = [str(warning) for _, warning in caught if warning]
    return Matched(
        rows, [*table.notes[n_notes:], *found.notes, *said], [*found.warnings, *said], found.gaps
    )
