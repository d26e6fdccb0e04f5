"""Choosing the columns that can serve as features, from their names and values alone.

An identifier must go: in a file sorted by class, the row number alone predicts the label.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from qverdict.arrays import as_pandas
from qverdict.datasets.dataset import Dataset
from qverdict.datasets.tables.array_layout import OWN_SPLIT
from qverdict.datasets.tables.calendar import read_dates
from qverdict.datasets.tables.columns import summarise, type_column
from qverdict.datasets.tables.dates import as_days
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.remedies import offering
from qverdict.datasets.tables.table import Table, name_columns
from qverdict.errors import InputError, option
from qverdict.phrases import listed

_IDENTIFIER = re.compile(
    r"(.+ )?(id|uid|uuid|guid|identifier)( \d+)?|id .+|index|idx|unnamed 0( \d+)?|level 0"
    r"|index level \d+|(row|user|patient|customer|subject|sample|record|case)id"
)
# Such names also fit measurements (atomic number, fault code), so the values are checked too.
_PERHAPS_IDENTIFIER = re.compile(
    r"(.+ )?(no|nr|key|code)|(.+ )?#|rownames?|number|(account|customer|order|phone|.*code) number"
    r"|(row|serial|sample|patient|subject|record|case)( ?num(ber)?)?"
)
_SUBJECT = re.compile(
    r"(patient|subject|subj|participant|person|individual|user|customer|client|speaker|donor|animal"
    r"|mouse|specimen|student|respondent) ?(id|no|nr|num|number|code|name|#)?|pid|mrn"
)
_ROW_NUMBER = re.compile(r"index|idx|unnamed 0( \d+)?|level 0|column 1|row ?(id|no|names?|number)?")
_DATE = re.compile(r"(.+ )?(date|datetime|timestamp)|ds|period|time|day|week|month|quarter|year")
_BIRTH = re.compile(r"birth|\bborn\b|\bdob\b")
_FEWEST_SUBJECTS, _FEWEST_DATES = 10, 20


@dataclass(frozen=True)
class Screened:
    """The features, and the identifier and date columns in which a comparison looks for leaks."""

    features: pd.DataFrame
    notes: list[str]
    identifiers: pd.DataFrame
    dates: pd.DataFrame
    kept: tuple[str, ...]
    written_as: dict[str, str]

    def dataset(self, name: str, y: pd.Series) -> Dataset:
        return Dataset(
            name,
            self.features,
            y,
            notes=tuple(self.notes),
            identifiers=self.identifiers,
            dates=self.dates,
            kept=self.kept,
            written_as=self.written_as,
        )


def screen_features(
    frame: pd.DataFrame, keep: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Type the columns of a DataFrame, and drop those that cannot serve as features.

    Parameters
    ----------
    frame : DataFrame
        Any dtypes and column names. A column of dtype category stays one, whatever it holds.
    keep : sequence of str
        Columns to use even if they look like identifiers or free text, or do not vary.

    Returns
    -------
    features : DataFrame
        The same rows and index. Columns are float64, or category with text values.
    notes : list of str
        What was changed and dropped.
    """
    found = screen_frame(as_pandas(frame), keep)
    return found.features, found.notes


def screen_frame(frame: pd.DataFrame, keep: Sequence[str]) -> Screened:
    """Screen as `screen_features` does, also collecting identifiers and dates, index included."""
    table = Table.from_frame(frame)
    dtypes = zip(name_columns(frame.columns), frame.dtypes, strict=True)
    text = {name for name, dtype in dtypes if isinstance(dtype, pd.CategoricalDtype)}
    kept = {table.find(name, option("keep")) for name in keep}
    with offering(in_pandas=True):
        found = select_features(table, list(table.cells.columns), keep=kept, text=text)
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        values = values.to_timestamp() if isinstance(values, pd.PeriodIndex) else values
        if isinstance(values, pd.DatetimeIndex):
            days = as_days(pd.Series(values.tz_localize(None)))
            found.dates[name or "the index"] = days.to_numpy()
        elif name and (names_a_subject(str(name)) or _IDENTIFIER.fullmatch(_words(str(name)))):
            found.identifiers[name] = values.astype(str)
    return found


def names_a_subject(name: str) -> bool:
    """Return True for the name of a column of subjects, such as patient or speaker_id."""
    return bool(_SUBJECT.fullmatch(_words(name)))


def names_a_row_number(name: str) -> bool:
    """Return True for the name that a saved index gets, such as "Unnamed: 0"."""
    return bool(_ROW_NUMBER.fullmatch(_words(name)))


def select_features(
    table: Table, names: Sequence[str], *, keep: Collection[str], text: Collection[str]
) -> Screened:
    """Type and screen the named columns of a table."""
    # Identifiers are dropped before typing, so that a C17 among numeric IDs is not taken as a typo.
    named = [n for n in names if n not in keep and is_identifier(n, table.cells[n])]
    rest = [name for name in names if name not in named and name != OWN_SPLIT]
    typed = {name: type_column(table, name, as_text=name in text, find_codes=True) for name in rest}
    frame = pd.DataFrame({name: typed[name].values.array for name in rest}, table.cells.index)
    notes = summarise(typed.values())

    dates = list(frame.select_dtypes("datetime"))
    for name in dates:
        frame[name] = as_days(frame[name])
    dropped = defaultdict(list, {"identifiers": named})
    for name in rest:
        if name not in keep and (reason := _reason_to_drop(name, frame[name])):
            dropped[reason].append(name)
    times = {}
    for name in (name for name in rest if not _BIRTH.search(_words(name))):
        column = frame[name] if name in dates else _as_times(table, name, frame[name])
        if column is not None and column.notna().any():
            times[name] = column.to_numpy()
    frame = frame.drop(columns=list(chain(*dropped.values())), errors="ignore")

    if dates := [name for name in dates if name in frame]:
        notes.append(f"Read dates as a count of days in {listed(dates)}.")
    if categories := list(frame.select_dtypes("category")):
        notes.append(f"Read as categories: {listed(categories)}.")
    notes += [
        f"Left out as {reason} ({option('keep')} overrides): {listed(found)}."
        for reason, found in dropped.items()
        if found
    ]
    written = {name: how for name in frame if (how := typed[name].written_as)}
    time_columns = pd.DataFrame(times, range(len(frame)))
    return Screened(frame, notes, _identifiers(table, dropped), time_columns, tuple(keep), written)


def _identifiers(table: Table, dropped: Mapping[str, list[str]]) -> pd.DataFrame:
    """Return the dropped columns that may identify a subject.

    Free text counts if the column's name ends in "name", or if no value repeats, since a prefix of
    the values may.
    """
    found = {}
    for name in (*dropped["identifiers"], *dropped.get("names or free text", ())):
        column = type_column(table, name, as_text=True, spellings="merge").values
        if name in dropped["identifiers"] or column.is_unique or _words(name).endswith("name"):
            found[name] = column.array
    return pd.DataFrame(found, range(len(table.cells)))


def _as_times(table: Table, name: str, column: pd.Series) -> pd.Series | None:
    """Return a column that is named like a date as numbers, or None if it does not hold times."""
    if not _DATE.fullmatch(words := _words(name)) or column.nunique() < _FEWEST_DATES:
        return None
    if column.dtype == float:
        # A column named "time" or "day" may hold durations, which are not in order.
        monotonic = column.is_monotonic_increasing or column.is_monotonic_decreasing
        in_order = monotonic and column.is_unique
        return column if in_order or words in ("date", "datetime", "timestamp") else None
    with suppress(InputError):
        return as_days(read_dates(table, name))
    return None


def _words(name: str) -> str:
    """Return a column name as lower-case words: "patient id" for PatientID or patient_id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def is_identifier(name: str, cells: pd.Series) -> bool:
    if not _IDENTIFIER.fullmatch(_words(name)):
        return False
    # With fractions in it, ID is an inner diameter or a drain current.
    numbers = filter(None, map(read_number, cells.dropna()))
    return not any(all(v is None or v % 1 for v in number[:2]) for number in numbers)


def _has_varying_fractions(values: np.ndarray) -> bool:
    """Most columns are such measurements, which NumPy tells far more quickly than pandas."""
    return bool((values % 1 > 0).any() and np.nanmin(values) < np.nanmax(values))


def _reason_to_drop(name: str, column: pd.Series) -> str | None:
    """Return why a column cannot be a feature, such as "constant", or None if it can."""
    if column.dtype == float and _has_varying_fractions(column.to_numpy()):
        return None
    filled = column.dropna()
    count, distinct = len(filled), filled.nunique()
    if count == 0:
        return "empty"
    # A column with one value and some empty cells is a tick box, and does vary.
    if distinct == 1:
        return "constant" if count == len(column) else None
    if names_a_subject(name) and distinct >= _FEWEST_SUBJECTS:
        return "identifiers"
    if column.dtype != float:
        if _IDENTIFIER.fullmatch(_words(name)):
            return "identifiers"
        return "names or free text" if distinct == count or distinct > max(20, count / 2) else None
    values = filled.to_numpy()
    if _PERHAPS_IDENTIFIER.fullmatch(_words(name)) and distinct >= 0.9 * count:
        return "identifiers"
    # A measurement packed this tightly would repeat a value; a shuffled or filtered counter won't.
    packed = distinct == count >= 20 and np.ptp(values) < 1.5 * count
    counting = count == len(column) >= 5 and np.all(np.diff(values) == 1)
    return "row counters" if packed or counting else None
