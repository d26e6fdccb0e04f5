"""Turn a table with gaps and text columns into a full matrix of numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from qverdict.limits import MAX_CELLS, MAX_INDICATED_COLUMNS
from qverdict.storable import storable

MOST_INDICATORS = 256
"""For one text column."""


@storable("table-encoder", "fills_", "categories_", "opposites_", "means_")
@dataclass(eq=False, repr=False)
class TableEncoder(TransformerMixin, BaseEstimator):
    """Fill number columns with their median, and give each category of text a 0/1 indicator.

    A missing or unseen category sets no indicator. A complete column of two categories gets a
    single one, which is 0.5 for a value that is neither. A number column of one value and gaps is
    a tick box, and is filled apart. A column with too many categories for indicators gets each
    one's mean target, as `TargetEncoder` does.

    Parameters
    ----------
    classes : bool, default True
        Whether the target holds classes.
    min_columns : int, default 0
        Columns of zeros are added up to this number. A circuit of fixed width then also runs on
        training rows that lack some of the table's categories.
    """

    classes: bool = True
    min_columns: int = 0

    def fit(self, X: pd.DataFrame, y: np.ndarray | None = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: np.ndarray | None = None) -> np.ndarray:
        """A row's mean target comes from other rows, so that it does not give its own away."""
        numbers = X.loc[:, X.dtypes == float]  # noqa: E721
        values = numbers.to_numpy()
        lowest, highest = (f.reduce(values, axis=0, initial=np.nan) for f in (np.fmin, np.fmax))
        fills = np.where(lowest < highest, _medians(values), highest == 0)
        self.fills_: dict[str, float] = dict(
            zip(numbers.columns.tolist(), fills.tolist(), strict=True)
        )
        self.categories_: dict[str, list[str]] = {}
        # For each column of two categories with a single indicator: the category that gives 0.
        self.opposites_: dict[str, str] = {}
        means, crossed, most = {}, [], _most_indicators(X)
        for name in [name for name in X.columns.tolist() if name not in self.fills_]:
            if (column := X[name]).nunique() <= most:
                self.categories_[name] = indicated = _indicated(column)
                if len(indicated) < column.nunique():
                    self.opposites_[name] = min(set(column))
            elif y is not None:
                means[name], values = self._target_means(column, y)
                crossed.append(values)
        # For each such column: its categories, and a row of means for each and, last, for others.
        self.means_: dict[str, tuple[list[str], np.ndarray]] = means
        return self._joined(X, crossed)

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        means = [table[_codes(X[name], known)] for name, (known, table) in self.means_.items()]
        return self._joined(X, means)

    def _joined(self, X: pd.DataFrame, means: list[np.ndarray]) -> np.ndarray:
        # Picking thousands of columns by name takes longer than all the rest.
        names = list(self.fills_)
        numbers = (X if X.columns.tolist() == names else X[names]).to_numpy(dtype=float)
        parts = [np.where(np.isnan(numbers), list(self.fills_.values()), numbers)]
        for name, values in self.categories_.items():
            if name in self.opposites_:
                codes = _codes(X[name], [self.opposites_[name], *values])
                parts.append(np.where(codes < 0, 0.5, codes)[:, None])
            else:
                parts.append(_codes(X[name], values)[:, None] == np.arange(len(values)))
        lacking = self.min_columns - sum(part.shape[1] for part in (*parts, *means))
        return np.hstack([*parts, *means, np.zeros((len(X), max(lacking, 0)))], dtype=float)

    def _target_means(self, column: pd.Series, y: np.ndarray) -> tuple[Any, np.ndarray]:
        known = sorted(set(column.dropna()))
        targets = np.eye(y.max() + 1)[y][:, int(y.max() == 1) :] if self.classes else y[:, None]
        codes = _codes(column, known) % (len(known) + 1)

        def table(rows: np.ndarray) -> np.ndarray:
            # Each category counts one more row, which has the overall mean.
            sums = np.tile(targets[rows].mean(axis=0), (len(known) + 1, 1))
            np.add.at(sums, codes[rows], targets[rows])
            return sums / (np.bincount(codes[rows], minlength=len(sums))[:, None] + 1)

        part, crossed = np.random.default_rng(0).permutation(len(y)) % 10, np.empty(targets.shape)
        for k in range(10):
            crossed[part == k] = table(part != k)[codes[part == k]]
        return (known, table(part >= 0)), crossed


def encoded_width(X: pd.DataFrame, n_outputs: int) -> int:
    """Count the columns that `TableEncoder` makes of `X`, for a target with so many means."""
    text, most = X.select_dtypes(exclude=float), _most_indicators(X)
    widths = [len(_indicated(c)) if c.nunique() <= most else n_outputs for _, c in text.items()]
    return X.shape[1] - text.shape[1] + sum(widths)


def _most_indicators(X: pd.DataFrame) -> int:
    """Return the most indicators for a column: down to 16, if the table would be too large."""
    n_text = X.select_dtypes(exclude=float).shape[1]
    room = min(MAX_INDICATED_COLUMNS, MAX_CELLS // max(len(X), 1)) - (X.shape[1] - n_text)
    return int(np.clip(room // max(n_text, 1), 16, MOST_INDICATORS))


def _medians(values: np.ndarray) -> np.ndarray:
    """Return each column's median without its gaps, which sort last. It is 5x as fast as pandas."""
    ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    return np.take_along_axis(ordered, np.array([(count - 1) // 2, count // 2]), 0).mean(axis=0)


def _codes(column: pd.Series, known: list[str]) -> np.ndarray:
    """Return each cell's position in `known`, or -1 for any other value."""
    return pd.Index(known, dtype=object).get_indexer(column.to_numpy(dtype=object))


def _indicated(column: pd.Series) -> list[str]:
    known = sorted(set(column.dropna()))
    return known[1:] if len(known) == 2 and column.notna().all() else known
