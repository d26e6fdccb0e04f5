"""Check images that are given as arrays."""

from typing import Any

import numpy as np

from qverdict.datasets.form import Form
from qverdict.datasets.samples.arrays import stacked


def recognises(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.ndim > 2 and X.dtype == np.uint8


def checked(X: Any, like: Form | None) -> np.ndarray:
    return stacked(X, "image", "Take fewer or smaller images.", "Bring them to one size.")
