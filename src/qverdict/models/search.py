"""How a model's settings are tried on the inner folds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid

from qverdict.metrics import Predictions, Response
from qverdict.models.decisions import for_all_classes
from qverdict.models.foreign import capabilities
from qverdict.stats.sampling import Fold

Params = dict[str, Any]
Tried = Iterator[tuple[Params, list[Predictions]]]
"""Each setting, likeliest first, with its predictions for the rows that each fold holds out."""


@dataclass(frozen=True)
class TuningSet:
    X: Any
    y: np.ndarray
    folds: Sequence[Fold]
    scaled: bool
    n_classes: int = 0
    response: Response = "labels"

    def rows(self, positions: np.ndarray) -> Any:
        return self.X[positions] if isinstance(self.X, np.ndarray) else self.X.iloc[positions]

    def fitted(self, model: Any, fold: Fold) -> Any:
        model.fit(self.rows(fold.train), self.y[fold.train])
        return model

    def held_out(self, model: Any, fold: Fold) -> Predictions:
        return self.completed(
            capabilities(model).respond(self.rows(fold.test), self.response), fold
        )

    def completed(self, found: Predictions, fold: Fold) -> Predictions:
        if self.response == "labels":
            return found
        return for_all_classes(found, np.unique(self.y[fold.train]), self.n_classes)


class Search(Protocol):
    @property
    def varies(self) -> Collection[str]:
        """The parameters that it sets."""

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried: ...


@dataclass(frozen=True)
class Grid:
    """Refit the estimator for every combination of `values`, as `GridSearchCV` does.

    Parameters
    ----------
    values : dict, optional
        For each parameter, the values to try. The first of equally good ones is chosen.
    shortcuts : dict, optional
        Cheaper settings that hold while a candidate is fitted, and not while it predicts.

    Examples
    --------
    >>> list(Grid({"n_neighbors": [3, 9, 27]}).varies)
    ['n_neighbors']
    """

    values: Mapping[str, Sequence] = field(default_factory=dict)
    shortcuts: Mapping[str, Any] = field(default_factory=dict)

    @property
    def varies(self) -> Collection[str]:
        return self.values.keys()

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        proper = {name: getattr(estimator, name) for name in self.shortcuts}
        for params in ParameterGrid(dict(self.values)):
            found = []
            for fold in data.folds:
                model = data.fitted(clone(estimator).set_params(**params, **self.shortcuts), fold)
                found.append(data.held_out(model.set_params(**proper), fold))
            yield params, found
