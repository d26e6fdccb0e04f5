"""Turn a table with gaps and text columns into a full matrix of numbers."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from qverdict.storable import storable

MAX_CATEGORIES = 16
"""A text column gets an indicator for at most this many values, the commonest."""


@storable("table-encoder", "fills_", "categories_")
class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill number columns with their median, and give text columns 0/1 indicators.

    A rare, missing or unseen category sets no indicator. A complete column of two categories
    gets a single one. A number column of one value and gaps is a tick box, and is filled apart.
    """

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        self.fills_: dict[str, float] = {}
        self.categories_: dict[str, list[str]] = {}
        for name, column in X.items():
            if column.dtype != float:
                self.categories_[name] = _indicated(column)
            elif column.nunique() > 1:
                self.fills_[name] = float(column.median())
            else:
                self.fills_[name] = float(column.max() == 0)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        numbers = X[list(self.fills_)].to_numpy(dtype=float)
        parts = [np.where(np.isnan(numbers), list(self.fills_.values()), numbers)]
        for name, values in self.categories_.items():
            parts.append(X[name].to_numpy(dtype=object)[:, None] == np.array(values, dtype=object))
        return np.hstack(parts, dtype=float)


def encoded_width(X: pd.DataFrame) -> int:
    """How many columns `TableEncoder` makes of `X`."""
    return sum(1 if column.dtype == float else len(_indicated(column)) for _, column in X.items())


def _indicated(column: pd.Series) -> list[str]:
    counts = column.astype(object).value_counts().sort_index()
    commonest = sorted(counts.sort_values(ascending=False, kind="stable").index[:MAX_CATEGORIES])
    return commonest[1:] if len(commonest) == 2 and column.notna().all() else commonest
