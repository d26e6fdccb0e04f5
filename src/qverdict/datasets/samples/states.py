"""Check states that are given as arrays."""

from typing import Any

import numpy as np

from qverdict.datasets.form import Form
from qverdict.datasets.samples.arrays import stacked


def recognises(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind == "c"


def checked(X: Any, like: Form | None) -> np.ndarray:
    return stacked(X, "state", "Take fewer or smaller states.", "Bring them to one size.", "biufc")
