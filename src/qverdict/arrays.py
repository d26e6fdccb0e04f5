"""Convert users' rows and labels to pandas or NumPy, and check the size of their values."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from qverdict.errors import COMMAND_LINE, InputError
from qverdict.limits import LARGEST_VALUE


def as_pandas(values: Any) -> Any:
    """Return a polars or Arrow table or column as pandas, and anything else unchanged."""
    return values.to_pandas() if hasattr(type(values), "to_pandas") else values


def row_index(*inputs: Any) -> pd.Index | None:
    """Return the index of the first input that is a pandas object, or None if none is."""
    return next((v.index for v in inputs if isinstance(v, pd.Series | pd.DataFrame)), None)


def aligned(values: Any, name: str, index: pd.Index | None) -> Any:
    """Return pandas `values` in the row order of `index`, and anything else unchanged.

    An index of 0, 1, 2 and so on may label the rows, or may only count them, as it does after
    `reset_index`. Beside such an index, rows match by position if they cannot match by label, and
    are refused if they could match either way, or if the other index is a shuffled count from 1.
    """
    own = row_index(values)
    if own is None or index is None or own.equals(index):
        return values
    own, index = own.to_flat_index(), index.to_flat_index()
    counts_rows = any(map(_counts_rows, (own, index)))
    shared = index.isin(own).all() or own.isin(index).all()
    by_label = f"pass {name}.loc[X.index] to match rows by label"
    if name != "y":
        by_label += " (if X is an array, use the index of the first pandas input, such as y)"
    by_position = f"{name}.to_numpy() if it is already in the order of X's rows"
    if len(own) != len(index):
        raise InputError(
            f"{name} must hold one value for each of the {len(index):,} rows of X, but it has "
            f"{len(own):,}. If X has kept its index through a filter, {by_label}."
        )
    if counts_rows and not shared and any(map(_is_shuffled_count, (own, index))):
        cause = (
            "one of them is 0, 1, 2 and so on, while the other is row numbers that have been "
            "shuffled. Restore their order with sort_index(), or pass"
        )
    elif counts_rows and (not shared or _is_stacked(own) or _is_stacked(index)):
        return values
    elif not shared:
        stray = index[~index.isin(own)].tolist()[0]
        cause = f"it lacks the label {stray!r}. Take both from the same rows, or pass"
    elif not (own.is_unique and index.is_unique):
        cause = "labels repeat, so they cannot pair the rows. Give each row its own label, or pass"
    elif counts_rows:
        cause = (
            "one of them is 0, 1, 2 and so on, which may be labels or may have been reset after a "
            f"shuffle. Either {by_label}, or"
        )
    else:
        return values.iloc[own.get_indexer(index)]
    raise InputError(
        f"The index of {name} differs from the other inputs', and {cause} {by_position}."
    )


def pairing_notes(inputs: dict[str, Any], index: pd.Index | None) -> list[str]:
    """Return a note for each input that `aligned` pairs by position, though one side is shuffled.

    That is right for a frame from `train_test_split` beside `pd.Series(labels)`, and wrong if the
    labels were left in their first order. The indexes cannot tell the two apart.
    """
    return [
        f"Paired {name} with the rows of X by position, although one index is shuffled and the "
        "other is 0, 1, 2 and so on. Check that both are in the same order."
        for name, values in inputs.items()
        if index is not None
        and (own := row_index(values)) is not None
        and any(map(_counts_rows, (own, index)))
        and any(map(_is_shuffled, (own, index)))
    ]


def _counts_rows(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def _is_shuffled(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and index.is_unique and not index.is_monotonic_increasing


def _is_shuffled_count(index: pd.Index) -> bool:
    """Return True for consecutive numbers out of order. A sample of the rows would have gaps."""
    return _is_shuffled(index) and int(index.max()) - int(index.min()) + 1 == len(index)


def _is_stacked(index: pd.Index) -> bool:
    """Return True for 0, 1, 2, 0, 1 and the like, which `pd.concat` makes of row counts."""
    if index.is_unique or index.dtype.kind not in "iu":
        return False
    labels = index.to_numpy()
    return bool(np.all((labels == 0) | (np.diff(labels, prepend=-1) == 1)))


def from_one_hot(y: Any) -> Any:
    """Return one-hot `y` as labels (column names, or else positions), and other `y` as it is."""
    y = as_pandas(y)
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    if len(shape) != 2 or shape[1] < 2:
        return y
    rows = y.toarray() if sparse.issparse(y) else np.asarray(y)
    ones = rows == 1
    if len(bad := np.flatnonzero((ones.sum(axis=1) != 1) | ~(ones | (rows == 0)).all(axis=1))):
        raise InputError(
            f"y has {shape[1]} columns, and is not one-hot: row {bad[0]} does not have a single 1 "
            "among zeros. Give one label or number for each row."
        )
    codes = ones.argmax(axis=1)
    return pd.Series(y.columns[codes], y.index) if isinstance(y, pd.DataFrame) else codes


def as_missing() -> str:
    """Return the advice for a value that marks a gap, where the rows may not come from a file."""
    if COMMAND_LINE.get():
        return "give it to --missing"
    return "replace it with NaN, or give it to `missing` when reading a file"


def check_magnitude(values: np.ndarray, what: str) -> None:
    """Raise `InputError` if squares would overflow or underflow, making every score NaN."""
    largest = float(np.abs(values).max(initial=0))
    if largest > LARGEST_VALUE or 0 < largest < 1 / LARGEST_VALUE:
        raise InputError(
            f"{what} reaches {largest:.3g}, and must lie within {1 / LARGEST_VALUE:g} to "
            f"{LARGEST_VALUE:g} in size. Change its unit; or, if that number marks a gap, "
            f"{as_missing()}."
        )


def take_rows(X: Any, rows: np.ndarray) -> Any:
    return X[rows] if isinstance(X, np.ndarray) else X.iloc[rows]
