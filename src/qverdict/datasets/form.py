"""The form of samples that are no rows of a table: images, series or quantum states.

A comparison holds every sample as one flat row of numbers, so splits, keys and stored results work
as they do for a table. A `Form` turns those rows back into samples.
"""

from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from qverdict.storable import storable


@storable("sample-form")
@dataclass(eq=False, repr=False)
class Form(TransformerMixin, BaseEstimator):
    """Turns flat rows into an array of samples. It needs no fitting.

    Attributes
    ----------
    kind : str
        "images", "series" or "states"; or "" for a file's array whose kind is not yet known.
    shape : tuple of int
        The shape of one sample.
    dtype : str
        The array's type. A complex value takes two columns, its real and its imaginary part.
    extent : tuple of float
        The least and the greatest value of the samples.
    """

    kind: str
    shape: tuple[int, ...]
    dtype: str = "float64"
    extent: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, kind: str, samples: np.ndarray) -> Self:
        extent = float(samples.real.min()), float(samples.real.max())
        return cls(kind, samples.shape[1:], samples.dtype.name, extent)

    @property
    def is_complex(self) -> bool:
        return np.dtype(self.dtype).kind == "c"

    @property
    def columns(self) -> list[str]:
        """The names that the flat columns have, unless a file gave them others."""
        return [f"x{k}" for k in range(prod(self.shape) * (2 if self.is_complex else 1))]

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        values = np.array(X, dtype=float, order="C")
        values = values.view(complex) if self.is_complex else values
        # New samples may have fractions where the training samples had whole numbers.
        fits = np.dtype(self.dtype).kind in "fc" or np.array_equal(values, self._cast(values))
        return (self._cast(values) if fits else values).reshape(len(values), *self.shape)

    def _cast(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return values.astype(self.dtype, copy=False)

    def __sklearn_is_fitted__(self) -> bool:
        return True


def flat_rows(samples: np.ndarray) -> np.ndarray:
    """Return one row of real numbers for each sample. `Form.transform` is the inverse."""
    rows = samples.reshape(len(samples), -1)
    if rows.dtype.kind == "c":
        return np.ascontiguousarray(rows, dtype=complex).view(float)
    return rows.astype(float, copy=False)
