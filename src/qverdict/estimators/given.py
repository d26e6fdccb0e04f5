"""The form in which the user gave the table and its target, which other libraries' models get back.

A comparison works on typed columns and on classes that are numbered from 0. A user's pipeline was
written for the original: its column names, dtypes, labels and width.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from qverdict.datasets.form import Form
from qverdict.datasets.tables.cells import spell
from qverdict.datasets.tables.dates import EPOCH
from qverdict.datasets.tables.table import name_columns
from qverdict.errors import InputError
from qverdict.storable import storable

_PLAIN = (str, int, float)
"""The types of cell that a model file can hold."""
_NOTATIONS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "number": lambda values: values.map(spell),
    "per cent": lambda values: (100 * values).round(10).map(spell) + "%",
    "date": lambda days: _moments(days).dt.strftime("%Y-%m-%d"),
    "date and time": lambda days: _moments(days).dt.strftime("%Y-%m-%d %H:%M:%S"),
}
"""The ways of writing numbers as text that also serve for values that no training row had."""


@storable("given-column")
@dataclass(frozen=True)
class GivenColumn:
    """How to turn one typed column back into the user's."""

    name: Any
    source: str | None
    """The name of the typed column. None if the comparison left the column out."""
    dtype: str | None = None
    """None leaves the typed column as it is."""
    cells: dict[Any, Any] = field(default_factory=dict)
    """The user's cell for each category, or for each number that was written as text."""
    categories: list[Any] | None = None
    ordered: bool = False
    blank: Any = 0.0
    """What every row holds if the column was left out, so that no model can learn from it."""
    notation: str | None = None
    """For numbers that were written as text, the one of `_NOTATIONS` that stands in for `cells`."""

    @classmethod
    def of(cls, name: Any, source: str, given: pd.Series, typed: pd.Series | None) -> Self:
        dtype = str(given.dtype)
        if typed is None:
            if given.dtype.kind in "biufM":
                constant = given.dtype.kind != "M" and given.nunique() == 1
                return cls(name, None, dtype, blank=float(given.max()) if constant else 0.0)
            first = given.dropna().tolist()[:1] if given.nunique() == 1 else []
            return cls(name, None, blank=first[0] if first and _are_plain(first) else "")
        is_text = pd.api.types.infer_dtype(given, skipna=True) == "string"
        if typed.dtype == float and not is_text:
            return cls(name, source, dtype if given.dtype.kind in "biufMO" else None)
        firsts = np.flatnonzero((typed.notna() & ~typed.duplicated()).to_numpy())
        cells = dict(zip(typed.iloc[firsts], given.iloc[firsts].tolist(), strict=True))
        if typed.dtype == float and (notation := _notation_of(cells)):
            return cls(name, source, dtype, notation=notation)
        categorical = isinstance(given.dtype, pd.CategoricalDtype)
        categories = given.cat.categories.tolist() if categorical else None
        if not _are_plain([*cells.values(), *(categories or ())]):
            return cls(name, source)
        return cls(name, source, dtype, cells, categories, categorical and given.cat.ordered)

    def restored(self, X: pd.DataFrame) -> pd.Series:
        column = pd.Series(self.blank, X.index) if self.source is None else X[self.source]
        if self.dtype is None:
            return column
        if self.notation:
            column = _NOTATIONS[self.notation](column).where(column.notna())
        elif self.cells:
            if column.dtype == float and not column.dropna().isin(list(self.cells)).all():
                raise InputError(
                    f"This model was trained on {self.name!r} as text, and cannot write a new "
                    "value in that form. Convert the column to numbers, and compare again."
                )
            column = column.astype(object).map(self.cells)
        if self.categories is not None:
            return column.astype(pd.CategoricalDtype(self.categories, self.ordered))
        dtype = pd.api.types.pandas_dtype(self.dtype)
        if dtype.kind == "M":
            moments = _moments(column)
            zone = getattr(dtype, "tz", None)
            return moments.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else moments
        # New rows may have gaps or fractions in a column of whole numbers.
        present = column if isinstance(dtype, np.dtype) else column.dropna()
        fits = dtype.kind not in "biu" or (present % 1 == 0).all()
        return column.astype(dtype) if fits else column


@storable("given-columns")
@dataclass(eq=False, repr=False)
class GivenColumns(TransformerMixin, BaseEstimator):
    """Turns typed columns back into the user's DataFrame or array. It needs no fitting."""

    columns: Sequence[GivenColumn]
    as_array: bool = False

    @classmethod
    def of(cls, X: Any, features: pd.DataFrame) -> Self:
        """`X` is the user's table, and `features` what a comparison made of it."""
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
        named = zip(column_names(X), frame.items(), strict=True)
        columns = [
            GivenColumn.of(name, source, given, features.get(source))
            for source, (name, given) in named
        ]
        return cls(columns, frame is not X)

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: pd.DataFrame) -> Any:
        rows = X.reset_index(drop=True)
        if all(c.source is not None and c.dtype == "float64" for c in self.columns):
            table = rows[[column.source for column in self.columns]].copy()
        else:
            table = pd.DataFrame({k: c.restored(rows) for k, c in enumerate(self.columns)})
        if self.as_array:
            return table.to_numpy(copy=True)
        return table.set_axis([column.name for column in self.columns], axis=1).set_axis(X.index)

    def __sklearn_is_fitted__(self) -> bool:
        return True


@dataclass(frozen=True)
class Given:
    """The form of the user's table and target."""

    table: GivenColumns | Form
    names: Sequence[str]
    """The comparison's name for each of the table's columns, those that it left out too."""
    classes: Sequence[Any]
    """The labels, or none in a regression."""
    dtype: str | None = None
    """The target's dtype, if it is one of NumPy's for numbers."""
    series: str | None = None
    """The target's name, if it was a Series."""
    is_column: bool = False
    """The target had the shape (n_rows, 1)."""

    @classmethod
    def of(cls, X: Any, y: Any, features: pd.DataFrame, classes: Sequence[Any]) -> Self:
        """`X` is the user's table, or the form of the user's samples."""
        values = np.asarray(y)
        one_hot = values.ndim == 2 and values.shape[1] > 1
        return cls(
            X if isinstance(X, Form) else GivenColumns.of(X, features),
            [] if isinstance(X, Form) else column_names(X),
            classes,
            values.dtype.name if values.dtype.kind in "biuf" and not one_hot else None,
            str(y.name) if isinstance(y, pd.Series) else None,
            values.shape[1:] == (1,),
        )

    @property
    def left_out(self) -> list[str]:
        if isinstance(self.table, Form):
            return []
        pairs = zip(self.names, self.table.columns, strict=True)
        return [name for name, column in pairs if column.source is None]

    @property
    def is_single(self) -> bool:
        """The table's numbers had single precision, as PyTorch models expect."""
        if isinstance(self.table, Form):
            return self.table.dtype == "float32"
        return {c.dtype for c in self.table.columns} & {"float32", "float64"} == {"float32"}

    def target(self, y: np.ndarray, X: Any) -> Any:
        """Return the user's target for the rows `X`, from its codes or values `y`."""
        values = pd.Series(self.classes).to_numpy()[y] if self.classes else y
        values = values.astype(self.dtype) if self.dtype else values
        if self.series is not None and isinstance(X, pd.DataFrame):
            return pd.Series(values, X.index, name=self.series)
        return values[:, None] if self.is_column else values


def column_names(X: Any) -> list[str]:
    """Return the names that a comparison gives to the columns of a DataFrame or an array."""
    if isinstance(X, pd.DataFrame):
        return name_columns(X.columns)
    return [f"x{k}" for k in range(np.shape(X)[1])]


def _moments(days: pd.Series) -> pd.Series:
    return (EPOCH + pd.to_timedelta(days, "D")).dt.round("ms")


def _notation_of(cells: dict[float, str]) -> str | None:
    values, texts = pd.Series(list(cells)), list(cells.values())
    for name, write in _NOTATIONS.items():
        with suppress(ValueError, OverflowError):  # a number too large for a date
            if write(values[:1]).tolist() == texts[:1] and write(values).tolist() == texts:
                return name
    return None


def _are_plain(values: Sequence[Any]) -> bool:
    return all(isinstance(value, _PLAIN) for value in values)
