"""Stack samples into one array, within the limits on size."""

from math import prod
from typing import Any

import numpy as np

from qverdict.arrays import as_pandas
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import LARGEST_VALUE, MAX_CELLS, MAX_COLUMNS, MAX_ROWS


def stacked(X: Any, noun: str, too_large: str, mixed: str, kinds: str = "biuf") -> np.ndarray:
    """Return `X` as an array of finite numbers, with one sample in each row.

    `noun` names one sample. `too_large` and `mixed` are the remedies for samples that are past
    the limits, and for samples of different sizes. `kinds` are the allowed kinds of dtype.
    """
    X = as_pandas(X)
    X = X.to_numpy() if hasattr(X, "iloc") else X
    if not (hasattr(X, "__len__") and not isinstance(X, str) and len(X)):
        raise InputError(f"X must hold at least one {noun}, and it is {X!r}.")
    shape = np.shape(X[0])
    check_size(len(X), prod(shape), noun, too_large)
    if not hasattr(X, "shape") or X.dtype == object:
        for k, sample in enumerate(X):
            if np.shape(sample) != shape:
                raise InputError(
                    f"Every {noun} must have the same size, but the first has the shape {shape} "
                    f"and the one at index {k} has {np.shape(sample)}. {mixed}"
                )
        X = [np.asarray(each).tolist() if np.asarray(each).dtype == object else each for each in X]
    array = np.asarray(X)
    if array.dtype.kind not in kinds:
        raise InputError(f"Each {noun} must hold only real numbers, and X has {array.dtype}.")
    if array.dtype.kind in "fc":
        usable = abs(array.reshape(len(array), -1)).max(axis=1, initial=0).astype(float)
        if len(wrong := np.flatnonzero(~(usable < LARGEST_VALUE))):
            raise InputError(
                f"The {noun} at index {wrong[0]} has a missing or infinite value. Fill in the "
                f"gaps, or leave out the {len(wrong):,} that have one."
            )
    return array


def check_size(n_samples: int, n_values: int, noun: str, remedy: str) -> None:
    """Refuse samples that are past the limits of a table, with `n_values` numbers in each."""
    if n_samples > MAX_ROWS or n_values > MAX_COLUMNS or n_samples * n_values > MAX_CELLS:
        raise TooLargeError(
            f"There are {n_samples:,} samples, and each {noun} has {n_values:,} values. The limits "
            f"are {MAX_ROWS:,} samples, {MAX_COLUMNS:,} values in each, and {MAX_CELLS:,} values "
            f"in all. {remedy}"
        )
