"""An outlier detector that scores a row by its distance to the nearest training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors

from qverdict.estimators.protocol import NativeModel
from qverdict.storable import storable


@storable("neighbour-distance", "index_")
@dataclass(eq=False, repr=False)
class NeighbourDistance(NativeModel, BaseEstimator):
    n_neighbors: int = 5

    n_parameters_ = 0

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self.index_ = NearestNeighbors().fit(X)
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Return minus the mean distance to the neighbours, so that an outlier scores low."""
        count = min(self.n_neighbors, self.index_.n_samples_fit_)
        return -self.index_.kneighbors(X, count)[0].mean(axis=1)
