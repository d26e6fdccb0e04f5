"""Choose a backtest's origins, make their tasks, and run them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from qverdict.datasets.series import Series
from qverdict.datasets.timeline import UnusableSeriesError
from qverdict.errors import option
from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation
from qverdict.execution.runner import Runner
from qverdict.forecasting.features import Changes, Levels, best_inputs, filled, without_spikes
from qverdict.forecasting.lineup import Forecaster, reads_window, with_window
from qverdict.forecasting.origin import Origin
from qverdict.models.contender import Contender
from qverdict.records.forecast import StoredSeries
from qverdict.records.summary import as_document, parse
from qverdict.records.trial import Candidate

FEWEST_ORIGINS = 10

_ORIGINS_PER_TUNING, _GROWTH = 10, 1.33
"""A large backtest tunes again after so many origins, or once the history has grown so much."""


@dataclass(frozen=True)
class Backtest:
    series: Series
    models: Sequence[Forecaster]
    horizon: int
    most_origins: int
    seed: int
    hand_picked: bool = False
    one_of_many: bool = False
    window_for_all: bool = False

    @cached_property
    def _changes(self) -> Changes:
        season, n = self.series.timeline.season, len(self.series.values)
        return Changes(season if max(3 * season, 40) <= n else 1, self.horizon)

    @cached_property
    def features(self) -> Changes:
        """The inputs of all models, which are chosen on the values before the first origin."""
        found = best_inputs(self._changes, filled(self.histories[0]))
        return replace(found, as_window=True) if self.window_for_all else found

    @property
    def n_features(self) -> int:
        return len(self.features.row(filled(self.histories[0])))

    @property
    def is_large(self) -> bool:
        return self.one_of_many or isinstance(self.features, Levels)

    @property
    def origins_per_tuning(self) -> int:
        return _ORIGINS_PER_TUNING if self.is_large else 1

    @cached_property
    def origins(self) -> np.ndarray:
        """Evenly spaced positions in the last 60% of the series, each with a whole horizon."""
        n, season = len(self.series.values), self._changes.season
        first, last = max(2 * n // 5, self._changes.lookback + 8), n - 1 - self.horizon
        # On a long series, origins keep to the recent part.
        widest = min(math.ceil((last - first + 1) / self.most_origins), 2 * self.horizon + 1)
        for spacing in range(widest, 0, -1):
            found = np.arange(last, first - 1, -spacing)[: self.most_origins][::-1]
            enough = len(found) >= max(FEWEST_ORIGINS, 4 * math.ceil(self.horizon / spacing))
            # They must not all fall on the same day of the week, or month of the year.
            if enough and (season == 1 or spacing % season):
                return found
        raise UnusableSeriesError(
            f"{n} values are too few to backtest {self.horizon} steps ahead. Lower "
            f"{option('horizon')}, raise {option('origins')}, or add history."
        )

    @cached_property
    def histories(self) -> list[np.ndarray]:
        """The values up to each origin, and last the whole series.

        Wild values are found in each history anew, so that no later value has a part in it.
        """
        ends = [*self.origins, len(self.series.values) - 1]
        return [without_spikes(self.series.values[: end + 1]) for end in ends]

    @cached_property
    def tasks(self) -> dict[str, dict[str, Origin]]:
        """Each model's tasks, one for each history."""
        tasks: dict[str, dict[str, Origin]] = {}
        pasts = [content_key(past) for past in self.histories]
        # A model that fails on one of many series goes on with the others.
        scope = self.series.digest if self.one_of_many else None
        for model in self.models:
            features = self.features
            if isinstance(model, Contender) and reads_window(model):
                features = replace(features, as_window=True)
                model = with_window(model, self.series.values.shape[1], features.n_steps)
            group = content_key(implementation(), model, features, self.seed, scope)
            own = tasks[model.name] = {}
            for k, past in enumerate(self.histories):
                is_last = k == len(self.origins)
                key = content_key(group, pasts[k], pasts[self.tuned_at[k]], is_last)
                own[key] = Origin(past, model, features, self.seed, group, is_last)
        return tasks

    def with_models(self, models: Sequence[Forecaster]) -> Self:
        """Return the plan with `models`, and without working out its histories again."""
        plan = replace(self, models=models)
        vars(plan).update(histories=self.histories, features=self.features)
        return plan

    @cached_property
    def tuned_at(self) -> list[int]:
        """For each history, the number of the history on which its setting is chosen."""
        found = [0]
        for k, past in enumerate(self.histories[1:], start=1):
            has_grown = len(past) > _GROWTH * len(self.histories[found[-1]])
            found.append(k if has_grown or k - found[-1] >= self.origins_per_tuning else found[-1])
        return found

    @property
    def series_key(self) -> str:
        return content_key("series", self.series.digest)


def run_backtests(plans: Sequence[Backtest], runner: Runner) -> Mapping[str, str]:
    """Run the tasks, and return the reason for each failed group. The series are stored too."""
    tuning: dict[str, Origin] = {}
    later: dict[str, tuple[Origin, str]] = {}
    for plan in plans:
        keys = {name: list(tasks) for name, tasks in plan.tasks.items()}
        for k in range(len(plan.histories)):
            for name, own in keys.items():
                task = plan.tasks[name][own[k]]
                if plan.tuned_at[k] == k:
                    tuning[own[k]] = task
                else:
                    later[own[k]] = task, own[plan.tuned_at[k]]
        if not runner.store.has(plan.series_key):
            values = [None if math.isnan(v) else v for v in plan.series.values[:, 0].tolist()]
            stored = StoredSeries(plan.series.timeline.labels, values)
            runner.store.add(plan.series_key, as_document(stored))
    failures = runner.run(tuning, upcoming=later)
    if not later:
        return failures
    refits = {}
    for key, (task, tuned) in later.items():
        setting = runner.store.records.get(tuned, {}).get("setting")
        refits[key] = replace(task, setting=setting and parse(Candidate, setting))
    return runner.run(tuning | refits)
