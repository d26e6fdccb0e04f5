"""Turn what `forecast` was given into a table: a file, a built-in name, pandas or plain numbers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from qverdict.arrays import as_pandas
from qverdict.datasets.builtin import BUILT_IN, load_builtin
from qverdict.datasets.sources import builtin_name
from qverdict.datasets.tables import Table, load_table
from qverdict.datasets.timeline import step_numbers
from qverdict.datasets.undated import FEWEST_VALUES, looks_like_dates
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_CELLS, MAX_ROWS

DateColumn = str | Literal[False] | None
"""A column's name; None to look for it; or False to take the rows in their order."""


@dataclass(frozen=True)
class Source:
    name: str
    table: Table
    targets: Sequence[str]
    """The columns to forecast, if the user or the data has named them."""
    files: tuple[Path, ...] = ()
    first: int = 1
    """The position of the first row, if there are no dates."""
    positions: pd.Series | None = None
    """The numbers in a pandas index, by row of the table."""


def load_source(
    data: Any, targets: Sequence[str], date: DateColumn, reading: Mapping[str, Any]
) -> Source:
    data = as_pandas(data)
    if isinstance(data, str) and (known := builtin_name(data)):
        if not BUILT_IN[known].dated:
            raise InputError(f"'{known}' is no time series. Use: qverdict compare {known}")
        dataset = load_builtin(known)
        source = _from_frame(dataset.X.join(dataset.y), targets or [str(dataset.y.name)], date)
        return replace(source, name=known, table=replace(source.table, notes=dataset.notes))
    if isinstance(data, str | os.PathLike):
        table = load_table(data, expect=targets or [""], **reading)
        return Source(Path(data).name, _upright(table), targets, (Path(data).expanduser(),))
    if isinstance(data, pd.Series):
        targets = targets[:1] or [str(data.name or "value")]
        data = data.to_frame(targets[0])
    elif not isinstance(data, pd.DataFrame):
        data = _from_numbers(data)
        targets = targets or list(data.columns)
    return _from_frame(data, targets, date)


def _from_numbers(data: Any) -> pd.DataFrame:
    advice = (
        "Give a file, a DataFrame, a Series, or numbers of shape (n_values,) or (n_values, "
        "n_series). Series of different lengths go in a DataFrame with a column that names them."
    )
    try:
        values: np.ndarray = np.ma.asarray(data)
        if values.dtype.kind not in "biufO" or values.ndim not in (1, 2) or not values.size:
            raise ValueError(f"it has the type {values.dtype} and the shape {values.shape}")
        values = np.ma.filled(values.astype(float), np.nan).reshape(len(values), -1)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data is no series of numbers ({error}). {advice}") from error
    if len(values) < FEWEST_VALUES <= values.shape[1]:
        raise InputError(
            f"The data has the shape {values.shape}, but time must run down its first axis. "
            "Transpose it."
        )
    names = [f"series {k + 1}" for k in range(values.shape[1])]
    return pd.DataFrame(values, columns=names if len(names) > 1 else ["value"])


def _from_frame(frame: pd.DataFrame, targets: Sequence[str], date: DateColumn) -> Source:
    if len(frame) > MAX_ROWS or frame.size > MAX_CELLS:
        raise TooLargeError(
            f"The data has {len(frame):,} rows and {frame.size:,} cells, and the limits are "
            f"{MAX_ROWS:,} and {MAX_CELLS:,}. Keep the most recent values."
        )
    if isinstance(frame.index, pd.PeriodIndex):
        frame = frame.to_timestamp()
    index, positions = frame.index, None
    if isinstance(index, pd.MultiIndex):
        levels = enumerate(zip(index.names, index.levels, strict=True))
        names = [n or ("date" if _holds_dates(v) else f"level {k}") for k, (n, v) in levels]
        frame = frame.drop(columns=names, errors="ignore").reset_index(names=names)
    elif _holds_dates(index) or (index.name and index.dtype.kind == "O"):
        label = index.name or "date"
        frame = frame if label in frame else frame.reset_index(names=label)
    elif date is None and index.dtype.kind in "iufm":
        numbers = index.total_seconds() if isinstance(index, pd.TimedeltaIndex) else index
        positions = pd.Series(numbers.to_numpy(float, na_value=np.nan))
    table = Table.from_frame(frame.reset_index(drop=True))
    return Source("the data", table, targets, first=0, positions=positions)


def index_positions(positions: pd.Series) -> pd.Series | None:
    """Return the numbers of a pandas index if they are a series' own, or None to count the rows."""
    if not (positions.is_monotonic_increasing and positions.is_unique):
        raise InputError(
            "The data has no dates, and its index is not in rising order. Call sort_index() if "
            "the index gives the order in time, or reset_index(drop=True) if the rows are in order."
        )
    # An index that a filter has thinned out says nothing about time. One with some gaps does.
    steps = step_numbers(positions.to_numpy())
    return positions if steps is not None and np.mean(np.diff(steps) == 1) >= 0.8 else None


def _holds_dates(index: pd.Index) -> bool:
    return index.dtype.kind == "M" or (index.dtype.kind == "O" and looks_like_dates(index))


def _upright(table: Table) -> Table:
    """Return a file that has one line of numbers, and no header, as a column."""
    cells = table.cells
    if len(cells) > 1 or list(cells.columns[1:2]) != ["column 2"]:
        return table
    column = cells.T.set_axis(["value"], axis=1).set_axis(range(1, cells.shape[1] + 1))
    return replace(table, cells=column, unit="column", skipped_rows=())
