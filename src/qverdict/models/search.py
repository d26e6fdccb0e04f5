"""How a model's settings are tried on the inner folds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid

from qverdict.metrics import Predictions, Response
from qverdict.models.capabilities import respond_by_methods
from qverdict.models.decisions import for_all_classes
from qverdict.stats.sampling import Fold

Params = dict[str, Any]
Tried = Iterator[tuple[Params, list[Predictions] | Exception]]
"""Each setting, likeliest first, with its predictions for each fold's test rows or its failure."""


@dataclass(frozen=True)
class TuningSet:
    X: Any
    y: np.ndarray
    folds: Sequence[Fold]
    scaled: bool
    n_classes: int = 0
    response: Response = "labels"
    fit: Callable[[Any, Any, np.ndarray], Any] = lambda model, X, y: model.fit(X, y)
    """Returns the fitted model, which may be another form of the one given."""
    respond: Callable[[Any, Any, Response], Predictions] = respond_by_methods
    lag: Callable[[Sequence[Predictions]], float] = lambda found: 0.0
    """How far answers on the first folds are behind the best setting's. Above 1 is clearly so."""

    def rows(self, positions: np.ndarray) -> Any:
        return self.X[positions] if isinstance(self.X, np.ndarray) else self.X.iloc[positions]

    def fitted(self, model: Any, fold: Fold) -> Any:
        return self.fit(model, self.rows(fold.train), self.y[fold.train])

    def held_out(self, model: Any, fold: Fold) -> Predictions:
        return self.completed(self.respond(model, self.rows(fold.test), self.response), fold)

    def completed(self, found: Predictions, fold: Fold) -> Predictions:
        if self.response == "labels":
            return found
        return for_all_classes(found, np.unique(self.y[fold.train]), self.n_classes)


class Search(ABC):
    per_feature = False
    """It chooses a kernel's width, so the model is also offered a width for each feature."""

    @property
    @abstractmethod
    def varies(self) -> Collection[str]:
        """The parameters that it sets."""

    @abstractmethod
    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried: ...

    def only(self, *settings: Params) -> "Search":
        return Shortlist(settings, races=True)

    def narrowed(self, best: Sequence[Params], most: int) -> "Search":
        """What to try on other inputs, given the settings that did best so far, in order."""
        return self

    def on_more_rows(self, best: Sequence[Params]) -> "Search":
        """What to try on all rows, given the settings that did best on a sample, in order."""
        return self.only(best[0])


@dataclass(frozen=True)
class Shortlist(Search):
    """Refit the estimator for each of a list of settings. One that fails does not stop the rest."""

    settings: tuple[Params, ...]
    shortcuts: Mapping[str, Any] = field(default_factory=dict)
    races: bool = False
    """A setting is given up at the first fold after which it is behind."""

    @property
    def varies(self) -> Collection[str]:
        return {name for params in self.settings for name in params}

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        for params in self.settings:
            found: list[Predictions] = []
            try:
                for fold in data.folds:
                    if self.races and found and data.lag(found) > 0:
                        break
                    found.append(self.held_out(estimator, params, data, fold))
            except Exception as error:
                yield params, error
            if len(found) == len(data.folds):
                yield params, found

    def held_out(
        self, estimator: BaseEstimator, params: Params, data: TuningSet, fold: Fold
    ) -> Predictions:
        model = data.fitted(clone(estimator).set_params(**params, **self.shortcuts), fold)
        if self.shortcuts:
            model.set_params(**{name: getattr(estimator, name) for name in self.shortcuts})
        return data.held_out(model, fold)


@dataclass(frozen=True)
class Grid(Search):
    """Refit the estimator for every combination of `values`, as `GridSearchCV` does.

    A value that fails is passed over, and a note names it.

    Parameters
    ----------
    values : dict, optional
        For each parameter, the values to try. The first of equally good ones is chosen.
    shortcuts : dict, optional
        Cheaper settings that hold while a candidate is fitted, and not while it predicts.

    Examples
    --------
    >>> from qverdict import Grid
    >>> list(Grid({"n_neighbors": [3, 9, 27]}).varies)
    ['n_neighbors']
    """

    values: Mapping[str, Sequence] = field(default_factory=dict)
    shortcuts: Mapping[str, Any] = field(default_factory=dict)

    @property
    def varies(self) -> Collection[str]:
        return self.values.keys()

    def __call__(self, estimator: BaseEstimator, data: TuningSet) -> Tried:
        return self.only(*ParameterGrid(dict(self.values)))(estimator, data)

    def only(self, *settings: Params) -> Search:
        return Shortlist(settings, self.shortcuts, races=not self.values)

    def on_more_rows(self, best: Sequence[Params]) -> Search:
        return Shortlist(tuple(best[:2]), self.shortcuts, races=True)


@dataclass(frozen=True)
class RacingGrid(Grid):
    """Gives up a setting once it is behind, and tries other scalings with the best setting only."""

    def only(self, *settings: Params) -> Search:
        return Shortlist(settings, self.shortcuts, races=True)

    def on_more_rows(self, best: Sequence[Params]) -> Search:
        return self.only(best[0])

    def narrowed(self, best: Sequence[Params], most: int) -> Search:
        return self.only(best[0])
