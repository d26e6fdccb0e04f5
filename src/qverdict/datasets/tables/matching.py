"""Find in a new table the columns that a model was trained on, and type them as they were."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.dataset import Notation
from qverdict.datasets.tables.cells import MAYBE_MISSING, MISSING, Cell, fold, spell, to_cell
from qverdict.datasets.tables.columns import summarise
from qverdict.datasets.tables.dates import EPOCH, as_days
from qverdict.datasets.tables.notation import (
    Range,
    in_training_unit,
    is_outside,
    type_as_trained,
    unit_of,
    with_notation,
)
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.remedies import CellError, give, offering
from qverdict.datasets.tables.table import Table
from qverdict.errors import InputError
from qverdict.phrases import counted, listed

Columns = dict[str, list[str] | None]
"""The categories of each feature by its name, or None for a numeric feature."""

_MOST_DESCRIBED = 5
"""The most columns whose distant values get a sentence of their own."""

_NAN_IN_PANDAS = frozenset(
    {"None", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "null", "NULL", "NaN", "nan"}
    | {"-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
"""The words that `pandas.read_csv` reads as a gap by default."""


@dataclass(frozen=True)
class Matched:
    features: pd.DataFrame
    """The columns in the model's order. An unseen category is NaN."""
    notes: list[str]
    """How the table was read. The warnings are among them."""
    warnings: list[str]
    """What the training rows were not like: another unit, unseen categories, distant values."""
    gaps: pd.DataFrame
    """A mask of the features' cells that had no value. An unseen category is no gap."""


def columns_of(X: pd.DataFrame) -> Columns:
    return {
        str(name): None if column.dtype == float else sorted(set(column.dropna()))
        for name, column in X.items()
    }


def ranges_of(X: pd.DataFrame) -> dict[str, Range]:
    """Return the least and the greatest value of each numeric column that has a value."""
    numbers = X.select_dtypes("number")
    ends = zip(numbers, numbers.min().tolist(), numbers.max().tolist(), strict=True)
    return {str(name): (low, high) for name, low, high in ends if not np.isnan(low)}


def complete_columns(X: pd.DataFrame) -> list[str]:
    """Return the names of the columns that have no gap."""
    return [str(name) for name in X.columns[X.notna().all()]]


@offering("missing", "decimal", "day_first")
def match_columns(
    table: Table, columns: Columns, notation: Notation, ranges: Mapping[str, Range]
) -> Matched:
    """Read a new table as the training table was read, and check it against the training rows."""
    table = with_notation(_with_columns(table, columns), notation)
    features, typed, notes, warnings = {}, [], [], []
    distant: dict[str, str] = {}
    gaps: dict[str, np.ndarray] = {}
    ordinary = _ordinary_numbers(table, columns, notation, ranges)
    for name, known in columns.items():
        if name in ordinary:
            continue
        source = table.find(name, "The model's column")
        if f"{source} (2)" in table.cells and f"{name} (2)" not in columns:
            raise InputError(f"The table has two columns called {source!r}. Remove one.")
        if known is not None:
            features[name], gaps[name], unseen = _categories(table, source, known)
            if unseen:
                warnings.append(
                    f"The model was not trained on these values of {name!r}, and takes them as "
                    f"none of the known categories: {listed(unseen)}."
                )
            continue
        typed.append(column := type_as_trained(table, source, name, notation))
        values, cells = as_numbers(table, source, column.values).to_numpy(), table.cells[source]
        gaps[name] = np.isnan(values)
        if count := int(gaps[name].sum()):
            notes.append(f"{counted(count, 'cell')} of {name!r} had no value.")
        if name in ranges:
            unit = unit_of(cells, column.written_as)
            trained = notation.units.get(name, unit)
            values, converted = in_training_unit(cells, values, unit, trained, ranges[name])
            warnings += filter(None, [converted])
            if far := _far_values(table, source, values, trained, ranges[name]):
                distant[name] = far
        features[name] = values
    warnings += list(distant.values())[:_MOST_DESCRIBED]
    if rest := list(distant)[_MOST_DESCRIBED:]:
        warnings.append(f"Values lie far outside the training range in {listed(rest, 20)} too.")
    notes = [*summarise(typed), *notes, *warnings]
    found, mask = (
        pd.concat([block, pd.DataFrame(others, ordinary.index)], axis=1)[list(columns)]
        for block, others in ((ordinary, features), (ordinary.isna(), gaps))
    )
    return Matched(found, notes, warnings, mask.set_axis(table.cells.index))


def _ordinary_numbers(
    table: Table, columns: Columns, notation: Notation, ranges: Mapping[str, Range]
) -> pd.DataFrame:
    """Return the columns that need no conversion and no note. They are checked all at once."""
    floats = set() if table.missing else set(table.cells.select_dtypes(float))
    names = [
        name
        for name in columns
        if name in floats and name in ranges and columns[name] is None
        if not notation.units.get(name) and f"{name} (2)" not in table.cells
    ]
    values, ends = (
        table.cells[names].to_numpy(float),
        np.reshape([ranges[n] for n in names], (-1, 2)),
    )
    usual = (np.isfinite(values) & ~is_outside(values, ends.T)).all(axis=0)
    return pd.DataFrame(values[:, usual], columns=list(compress(names, usual)))


def gap_warnings(gaps: pd.DataFrame, complete: Collection[str], unit: str) -> list[str]:
    """Return sentences on rows without any value, and on other gaps in the `complete` columns."""
    blank, sentences = gaps.all(axis=1).to_numpy(), []
    if blank.any():
        sentences.append(
            f"Every feature is missing in {unit} {listed(gaps.index[blank].tolist())}, so the "
            "prediction there rests on no data."
        )
    if names := [name for name in gaps.columns[gaps[~blank].any()] if name in complete]:
        sentences.append(
            f"There are gaps in {listed(names, 20)}, where the training rows had none. A missing "
            "number is filled in, and a missing category is taken as none of the known ones."
        )
    return sentences


def read_frame(
    frame: pd.DataFrame, columns: Columns, complete: Collection[str]
) -> tuple[Table, list[str]]:
    """Return a DataFrame as a table, with the categories that pandas read as NaN, and warnings.

    NaN is taken for a category such as "None" if the column is one of the `complete` ones, and has
    only one such category. If the column still holds that word, its NaN is a real gap.
    """
    table, warnings = _with_columns(Table.from_frame(frame), columns), []
    for name, known in columns.items():
        if not (words := sorted(_NAN_IN_PANDAS.intersection(known or ()))):
            continue
        cells = table.cells[source := table.find(name, "The model's column")]
        lost = frame.iloc[:, list(table.cells).index(source)].isna().to_numpy()
        if not lost.any() or cells.isin(words).any():
            continue
        if name in complete and len(words) == 1:
            table.cells[source] = cells.astype(object).mask(lost, words[0])
            reading = f"as the category {words[0]!r}, which pandas reads as NaN"
        else:
            reading = f"as a gap, but pandas also reads its category {listed(words)} as NaN"
        warnings.append(
            f"Took NaN in {counted(int(lost.sum()), 'row')} of {name!r} {reading}. To tell the two "
            "apart, give pandas keep_default_na=False when it reads the file."
        )
    return table, warnings


def _with_columns(table: Table, columns: Columns) -> Table:
    """Add the columns of zeros that a sparse file omits. Raise `InputError` if others lack."""
    if table.sparse:
        zeros = [n for n in columns if n not in table.cells and re.fullmatch(r"x\d+", n)]
        cells = table.cells.reindex(columns=[*table.cells, *zeros], fill_value=0.0)
        table = replace(table, cells=cells)
    renamed = [name for name in columns if name not in table.cells]
    folded = {fold(name) for name in table.cells} if renamed else set()
    if absent := [name for name in renamed if fold(name) not in folded]:
        raise InputError(
            f"The model needs {listed(absent, 12)}, which the table lacks. Add or rename "
            f"{'that column' if len(absent) == 1 else 'those columns'}. The table has "
            f"{listed(table.cells, 20)}."
        )
    return table


def matcher(known: Iterable[Any]) -> Callable[[Any], Any]:
    """Return a function that finds a value among `known`, or returns None.

    The exact spelling comes first. Letter case, and then leading zeros, are ignored only if that
    leaves a single candidate.
    """

    def keys(value: Any) -> list[tuple[int, str]]:
        folded = fold(cell := to_cell(value))
        return [*enumerate([spell(cell), folded, re.sub(r"^0+(?=\d+$)", "", folded)])]

    candidates = defaultdict(list)
    for each in known:
        for key in keys(each):
            candidates[key].append(each)

    def find(value: Any) -> Any:
        found = next((candidates[key] for key in keys(value) if key in candidates), [])
        return found[0] if len(found) == 1 else None

    return find


def _categories(
    table: Table, name: str, known: list[str]
) -> tuple[pd.Categorical, np.ndarray, list[str]]:
    """Return a column as the `known` categories, a mask of its gaps, and its other values."""
    cells = table.cells[name].astype(object).where(table.cells[name].notna(), "").tolist()
    declared, find = {"", *(fold(to_cell(word)) for word in table.missing)}, matcher(known)
    found = {cell: find(cell) for cell in set(cells) if fold(cell) not in declared}
    filled = {cell for cell in found if found[cell] is not None or fold(cell) not in MISSING}
    unseen = sorted({spell(cell) for cell in filled if found[cell] is None})
    words = [word for word in unseen if fold(word) not in MAYBE_MISSING]
    if words and not any(found.values()):
        coded = all(map(_is_code, words)) and not any(map(read_number, known))
        if coded or len(words) == len(known) > 1:
            raise InputError(
                f"Column {name!r} has {listed(words)}, and the model was trained on "
                f"{listed(known)}. Write its categories as in the training table."
            )
    gaps = np.array([cell not in filled for cell in cells], dtype=bool)
    return pd.Categorical([found.get(cell) for cell in cells], categories=known), gaps, unseen


def _is_code(cell: Cell) -> bool:
    return read_number(cell) is not None or fold(cell) in ("true", "false")


def _far_values(table: Table, name: str, values: np.ndarray, unit: str, ends: Range) -> str | None:
    """Return a sentence on the values that lie beyond the training range by more than its width."""
    if not (far := is_outside(values, ends)).any():
        return None

    def written(value: float) -> str:
        if unit == "date":
            return str(np.datetime64(EPOCH, "D") + int(value // 1))
        return f"{100 * value:.6g}%" if unit == "%" else f"{value:.10g}"

    return (
        f"Column {name!r} has {counted(int(far.sum()), 'value')} far outside the training range, "
        f"{written(ends[0])} to {written(ends[1])}, such as {written(values[far][0])} in "
        f"{table.unit} {table.cells.index[far][0]}. Check the unit, and whether such a "
        "value marks a missing cell."
    )


def as_numbers(table: Table, name: str, values: pd.Series) -> pd.Series:
    """Return typed values as floats, with dates as days. Raise `InputError` for text."""
    if values.dtype.kind == "M":
        return as_days(values)
    if values.dtype != float:
        words = values[pd.to_numeric(values.astype(object), errors="coerce").isna()].dropna()
        raise CellError(
            f"Column {name!r} has {words.iloc[0]!r} in {table.unit} {words.index[0]}, where a "
            "number is needed. Correct it",
            {"missing": f"{give('missing', words.iloc[0])} if it marks a missing value"},
        )
    return values
