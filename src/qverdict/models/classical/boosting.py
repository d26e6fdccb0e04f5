"""Gradient-boosted trees, as a classical rival."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.validation import check_array

from qverdict.storable import storable
from qverdict.tuning.recipes import Recipe, Tunable, boosting_recipe


@storable("boosted-trees")
class BoostedTrees(Tunable, HistGradientBoostingClassifier):
    """scikit-learn's model, with each column first rounded to at most `max_bins` quantiles.

    The model bins its columns anyway. With class weights it does so by one weighted percentile
    at a time, which on a small table takes some twenty times as long as growing the trees.
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **validation: Any
    ) -> Self:
        rounded = check_array(X, dtype=float, copy=True, ensure_all_finite="allow-nan")
        ranks = np.linspace(0, len(rounded) - 1, self.max_bins).round().astype(int)
        for column, ordered in zip(rounded.T, np.sort(rounded.T), strict=True):
            if np.count_nonzero(np.diff(ordered)) >= self.max_bins:
                levels = ordered[ranks]
                column[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
        return super().fit(rounded, y, sample_weight=sample_weight, **validation)

    def tuning_recipe(self) -> Recipe:
        return boosting_recipe(self)
