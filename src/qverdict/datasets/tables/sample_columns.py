"""The columns of a file that hold images, series or quantum states."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from qverdict.datasets.dataset import Notation
from qverdict.datasets.form import Form
from qverdict.datasets.samples import as_rows, kind_of
from qverdict.datasets.tables.matching import Columns, Matched, match_columns
from qverdict.datasets.tables.screening import Screened, is_identifier, select_features
from qverdict.datasets.tables.series_files import named_by_position
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError, option
from qverdict.silence import silenced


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


def select_values(table: Table, names: Sequence[str]) -> Screened:
    """Return the samples' values as features, even those that never vary, and the identifiers."""
    if table.form is None:
        values = [name for name in names if not is_identifier(name, table.cells[name])]
        numbers = [name for name in values if table.cells[name].dtype == float]
    else:
        values = numbers = table.form.columns
    others = set(names) - set(numbers)
    found = select_features(table, [n for n in names if n in others], keep=values, text=())
    typed = found.features.set_axis(table.cells.index)
    features = pd.concat([table.cells[numbers], typed], axis=1)[values]
    # The other columns of a folder, such as the files' names, are not the user's own.
    return replace(found, features=features, notes=[] if table.unit == "image" else found.notes)


def match_samples(table: Table, columns: Columns, notation: Notation, like: Form) -> Matched:
    """Return a file's samples as flat rows, checked against the training samples' form."""
    if table.form is None:
        table = named_by_position(table, columns) if like.kind == "series" else table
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
    return Matched(rows, [*found.notes, *said], [*found.warnings, *said], found.gaps)
