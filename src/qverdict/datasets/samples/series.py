"""Check series that are given as arrays."""

from typing import Any

import numpy as np

from qverdict.datasets.form import Form
from qverdict.datasets.samples.arrays import stacked


def recognises(X: Any) -> bool:
    return False


def checked(X: Any, like: Form | None) -> np.ndarray:
    return stacked(X, "series", "Take fewer or smaller series.", "Bring them to one size.")
