"""Convert users' rows and labels to pandas or NumPy, and check the size of their values."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from qverdict.errors import InputError
from qverdict.limits import LARGEST_VALUE


def as_pandas(values: Any) -> Any:
    """Return a polars or Arrow table or column as pandas, and anything else unchanged."""
    return values.to_pandas() if hasattr(type(values), "to_pandas") else values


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


def check_magnitude(values: np.ndarray, what: str) -> None:
    """Raise `InputError` if squares would overflow or underflow, making every score NaN."""
    largest = float(np.abs(values).max(initial=0))
    if largest > LARGEST_VALUE or 0 < largest < 1 / LARGEST_VALUE:
        raise InputError(
            f"{what} reaches {largest:.3g}, and must lie within {1 / LARGEST_VALUE:g} to "
            f"{LARGEST_VALUE:g} in size. Change its unit; or, if that number marks a gap, give it "
            "to --missing."
        )
