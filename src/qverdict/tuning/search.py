"""Searches, which say what settings to try. They never see a fold or a score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from sklearn.model_selection import ParameterGrid

from qverdict.records.trial import Candidate, Screened
from qverdict.tuning.proposals import BEHIND, NEVER, Params, Proposal, TuningSet


class Search(ABC):
    """Proposes settings, the likeliest first, at each of the three stages of tuning.

    `leaders` are the settings that have been scored so far, the best first.
    """

    per_feature = False
    """The search chooses a kernel's width, so a width for each feature is offered too."""
    tunes_on_sample: ClassVar[bool] = True
    """On a large table, a sample of the rows is a guide to the best setting."""
    finalists: ClassVar[int | None] = None
    """If given, all proposals run on the first fold, and only so many go on."""

    @property
    @abstractmethod
    def varies(self) -> Collection[str]:
        """The names of the parameters that the search sets."""

    @abstractmethod
    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal | Screened]:
        """Propose settings for the first scaling, and name any that were only screened."""

    def check_suits(self, estimator: Any) -> None:  # noqa: B027
        """Raise `InputError` if the search cannot tune this estimator."""

    def refine(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], most: int
    ) -> Iterable[Proposal | Screened]:
        """Propose settings for other inputs, such as logarithms: up to `most` of the leaders."""
        return self.explore(estimator, data)

    def start_afresh(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal | Screened]:
        """Propose a few settings for inputs that are unlike those so far, such as unscaled ones."""
        return self.refine(estimator, data, leaders, 2)

    def confirm(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal | Screened]:
        """Propose settings for all the rows of a large table, after a search on a sample."""
        return self.explore(estimator, data)

    @property
    def points(self) -> Sequence[Params]:
        """Every setting, if they are known before any rows are seen."""
        return ()

    def params_of(self, candidate: Candidate) -> Params:
        """Return the parameters of a candidate, which may have been stored and read again."""
        return candidate.params if candidate.position is None else self.points[candidate.position]


@dataclass(frozen=True)
class Grid(Search):
    """Refit the estimator for every combination of `values`, as `GridSearchCV` does.

    A value that fails is skipped, and a note names it.

    Parameters
    ----------
    values : dict, default {}
        For each parameter, the values to try. The first of equally good ones is chosen.
    shortcuts : dict, default {}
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

    @cached_property
    def points(self) -> Sequence[Params]:
        return list(ParameterGrid(dict(self.values)))

    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal]:
        # A user's grid is searched in full. An empty one has only scalings to choose between.
        patience = NEVER if self.values else BEHIND
        return [Proposal(estimator, params, patience, self.shortcuts) for params in self.points]

    def confirm(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal]:
        return [Proposal(estimator, params, BEHIND, self.shortcuts) for params in leaders[:2]]


@dataclass(frozen=True)
class RacingGrid(Grid):
    """A grid that drops a setting once it is behind, and takes only the best to other scalings."""

    proposal: type[Proposal] = Proposal
    suits: Callable[[Params, TuningSet], bool] | None = None
    """Says whether a setting makes sense for these rows."""
    on_angles: Mapping[str, Any] = field(default_factory=dict)
    """Further parameters, for inputs that may be angles in radians."""

    def explore(self, estimator: Any, data: TuningSet) -> Iterable[Proposal]:
        return [
            self._proposed(estimator, params, data)
            for params in self.points
            if self.suits is None or self.suits(params, data)
        ]

    def refine(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params], most: int
    ) -> Iterable[Proposal]:
        return self.confirm(estimator, data, leaders)

    def confirm(
        self, estimator: Any, data: TuningSet, leaders: Sequence[Params]
    ) -> Iterable[Proposal]:
        return [self._proposed(estimator, leaders[0], data)]

    def _proposed(self, estimator: Any, params: Params, data: TuningSet) -> Proposal:
        if self.on_angles:
            params = {name: value for name, value in params.items() if name not in self.on_angles}
            params |= self.on_angles if data.may_be_angles else {}
        return self.proposal(estimator, params, BEHIND, self.shortcuts)


def under(path: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return `params` with the names that they have in the nested estimator at `path`."""
    return {f"{path}__{name}": value for name, value in params.items()}


def grid_under(path: str, grid: Grid) -> Grid:
    """Return the grid that searches the same values in the nested estimator at `path`."""
    return Grid(under(path, grid.values), under(path, grid.shortcuts))
