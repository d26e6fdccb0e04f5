"""Check series that are given as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from qverdict.datasets.form import Form
from qverdict.datasets.samples.arrays import stacked
from qverdict.errors import InputError, TooLargeError
from qverdict.limits import MAX_SERIES

MIXED_LENGTHS = "Cut, pad or resample the series to one length."


def recognises(X: Any) -> bool:
    """Return True for sktime's nested DataFrame, which has a pandas Series in every cell."""
    return isinstance(X, pd.DataFrame) and X.size > 0 and isinstance(X.iloc[0, 0], pd.Series)


def checked(X: Any, like: Form | None) -> np.ndarray:
    series = with_channels(X, like and like.shape)
    if like is not None:
        return series.reshape(len(series), *like.shape)
    if len(series) > MAX_SERIES:
        raise TooLargeError(
            f"There are {len(series):,} series, and the limit is {MAX_SERIES:,}, since each gets "
            "thousands of features. Take a random sample of them."
        )
    return series if series.shape[1] > 1 or np.ndim(X) == 3 else series[:, 0]


def with_channels(X: Any, like: Sequence[int] | None = None) -> np.ndarray:
    """Return the series with the shape (n_samples, n_channels, n_steps).

    `like` is the shape of one training series, if the series are new.
    """
    X = X.to_numpy().tolist() if recognises(X) else X
    if isinstance(X, list):
        X = [_joined(each) if _lists_channels(each) else each for each in X]
    series = stacked(X, "series", "Take fewer series, or resample them.", MIXED_LENGTHS)
    if series.ndim not in (2, 3) or not series.size:
        raise InputError(
            f"X has the shape {series.shape}. Give one series in each row, with the shape "
            "(n_samples, n_steps) or (n_samples, n_channels, n_steps). To predict how one series "
            "goes on, use forecast."
        )
    series = series.reshape(len(series), -1, series.shape[-1]).astype(float, copy=False)
    if like is not None and series.shape[1:] != (1, *like)[-2:]:
        raise InputError(
            f"The training series have {_size((1, *like)[-2:])}, and these have "
            f"{_size(series.shape[1:])}. Give series of the same size."
        )
    return series


def _lists_channels(series: Any) -> bool:
    return isinstance(series, list) and len(series) > 0 and hasattr(series[0], "__len__")


def _joined(channels: list) -> np.ndarray:
    if len(lengths := sorted(set(map(np.size, channels)))) > 1:
        raise InputError(
            f"One series has channels of {lengths[0]:,} and of {lengths[-1]:,} steps. "
            + MIXED_LENGTHS
        )
    return np.array(channels)


def _size(shape: Sequence[int]) -> str:
    steps = f"{shape[1]:,} steps"
    return steps if shape[0] == 1 else f"{shape[0]:,} channels of {steps}"
