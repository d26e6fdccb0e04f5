"""Gradient-boosted trees, as a classical rival."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingClassifier

from qverdict.storable import storable


@storable("boosted-trees")
class BoostedTrees(HistGradientBoostingClassifier):
    """scikit-learn's model, with each column first rounded to at most `max_bins` quantiles.

    The model bins its columns anyway. With class weights it does so by one weighted percentile
    at a time, which on a small table takes some twenty times as long as growing the trees.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rounded = np.array(X, dtype=float)
        for column in rounded.T:
            if len(np.unique(column)) > self.max_bins:
                levels = np.quantile(column, np.linspace(0, 1, self.max_bins), method="nearest")
                column[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
        return super().fit(rounded, y, sample_weight=sample_weight)
