"""Choosing the columns that can serve as features, without looking at the labels.

An identifier must go: in a file sorted by class, the row number alone predicts the label.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from qverdict.datasets.tables.columns import type_columns
from qverdict.datasets.tables.dates import as_days
from qverdict.datasets.tables.numbers import read_number
from qverdict.datasets.tables.phrases import listed
from qverdict.datasets.tables.table import Table, name_columns

_IDENTIFIER = re.compile(
    r"(.+ )?(id|uid|uuid|guid|identifier)( \d+)?|id .+|index|idx|unnamed 0( \d+)?|level 0"
    r"|index level \d+|(row|user|patient|customer|subject|sample|record|case)id"
)
# These also name measurements (atomic number, fault code), so the values have to agree.
_PERHAPS_IDENTIFIER = re.compile(
    r"(.+ )?(no|nr|key|code)|(.+ )?#|rownames?|number|(account|customer|order|phone|.*code) number"
    r"|(row|serial|sample|patient|subject|record|case)( ?num(ber)?)?"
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
    table = Table.from_frame(frame)
    dtypes = zip(name_columns(frame.columns), frame.dtypes, strict=True)
    text = {name for name, dtype in dtypes if isinstance(dtype, pd.CategoricalDtype)}
    kept = {table.find(name, "--keep") for name in keep}
    return select_features(table, list(table.cells.columns), keep=kept, text=text)


def select_features(
    table: Table,
    names: Sequence[str],
    *,
    keep: Collection[str],
    text: Collection[str],
    missing: Sequence[str] = (),
    decimal: str | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Type and screen the named columns of a table."""
    # These go before typing, so that the C17 among an ID's numbers is not refused as a slip.
    named = [n for n in names if n not in keep and _named_as_identifier(n, table.cells[n])]
    rest = [name for name in names if name not in named]
    frame, notes = type_columns(table, rest, text=text, missing=missing, decimal=decimal)

    dates = list(frame.select_dtypes("datetime"))
    for name in dates:
        frame[name] = as_days(frame[name])
    dropped = defaultdict(list, {"identifiers": named})
    for name in rest:
        if name not in keep and (reason := _fault(name, frame[name])):
            dropped[reason].append(name)
    frame = frame.drop(
        columns=[name for found in dropped.values() for name in found], errors="ignore"
    )

    if dates := [name for name in dates if name in frame]:
        notes.append(f"Read dates as a count of days in {listed(dates)}.")
    if categories := list(frame.select_dtypes("category")):
        notes.append(f"Read as categories: {listed(categories)}.")
    notes += [
        f"Left out as {reason} (--keep overrides): {listed(found)}."
        for reason, found in dropped.items()
        if found
    ]
    return frame, notes


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def _named_as_identifier(name: str, cells: pd.Series) -> bool:
    if not _IDENTIFIER.fullmatch(_words(name)):
        return False
    # With fractions in it, ID is an inner diameter or a drain current.
    numbers = filter(None, map(read_number, cells.dropna()))
    return not any(all(v is None or v % 1 for v in number[:2]) for number in numbers)


def _fault(name: str, column: pd.Series) -> str | None:
    filled = column.dropna()
    count, distinct = len(filled), filled.nunique()
    if count == 0:
        return "empty"
    # One value with gaps is a tick box, and does vary.
    if distinct == 1:
        return "constant" if count == len(column) else None
    if column.dtype != float:
        if _IDENTIFIER.fullmatch(_words(name)):
            return "identifiers"
        return "names or free text" if distinct == count or distinct > max(20, count / 2) else None
    values = filled.to_numpy()
    if np.any(values % 1):
        return None
    if _PERHAPS_IDENTIFIER.fullmatch(_words(name)) and distinct >= 0.9 * count:
        return "identifiers"
    # A measurement packed this tightly would repeat a value; a shuffled or filtered counter won't.
    packed = distinct == count >= 20 and np.ptp(values) < 1.5 * count
    counting = count == len(column) >= 5 and np.all(np.diff(values) == 1)
    return "row counters" if packed or counting else None
