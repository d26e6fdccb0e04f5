"""The origins, their keyed tasks, and what their errors say."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.comparison.verdict import SIDES, Sides, decide, no_verdict, state, tally
from qverdict.datasets.series import Series
from qverdict.datasets.tables.calendar import format_dates
from qverdict.errors import InputError, option
from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation, versions
from qverdict.files import file_hashes
from qverdict.forecasting.baselines import Baseline
from qverdict.forecasting.features import Features, filled
from qverdict.forecasting.origin import Origin, plausible
from qverdict.models.contender import Contender
from qverdict.records.forecast import ForecasterScore, ForecastSummary
from qverdict.stats.intervals import Interval
from qverdict.stats.series import diebold_mariano, error_bound

LEVEL = 0.9
MARGIN = 0.02
"""As a share of the classical side's error."""

_FEWEST_ORIGINS = 10


@dataclass(frozen=True)
class Backtest:
    series: Series
    models: Sequence[Contender | Baseline]
    horizon: int
    most_origins: int
    seed: int
    hand_picked: bool = False

    @cached_property
    def features(self) -> Features:
        season = self.series.calendar.season
        return Features(
            season if max(3 * season, 40) <= len(self.series.dates) else 1, self.horizon
        )

    @cached_property
    def origins(self) -> np.ndarray:
        """Evenly spaced, in the last three fifths of the series, and each with a whole horizon."""
        n, lookback = len(self.series.dates), self.features.lookback
        first, last = max(2 * n // 5, lookback + 8), n - 1 - self.horizon
        # On a long series, origins keep to the recent part.
        widest = min(math.ceil((last - first + 1) / self.most_origins), 2 * self.horizon + 1)
        for spacing in range(widest, 0, -1):
            found = np.arange(last, first - 1, -spacing)[: self.most_origins][::-1]
            enough = len(found) >= max(_FEWEST_ORIGINS, 4 * math.ceil(self.horizon / spacing))
            # They must not all fall on the same day of the week, or month of the year.
            if enough and (self.features.season == 1 or spacing % self.features.season):
                return found
        raise InputError(
            f"{n} dates are too few to backtest {self.horizon} steps ahead. Lower "
            f"{option('horizon')}, raise {option('origins')}, or add history."
        )

    @cached_property
    def tasks(self) -> dict[str, dict[str, Origin]]:
        """For each model: a task for each origin, and last one from the end of the series."""
        tasks: dict[str, dict[str, Origin]] = {}
        for model in self.models:
            group = content_key(implementation(), model, self.features, self.seed)
            pasts = [
                self.series.values[: end + 1] for end in [*self.origins, len(self.series.dates)]
            ]
            tasks[model.name] = {
                content_key(group, past): Origin(past, model, self.features, self.seed, group)
                for past in pasts
            }
        return tasks

    @property
    def series_key(self) -> str:
        return content_key("series", self.series.digest)

    def summary(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> ForecastSummary:
        reasons = {n: failures.get(next(iter(t.values())).group) for n, t in self.tasks.items()}
        done = {n: [records[key] for key in t] for n, t in self.tasks.items() if not reasons[n]}
        return _Scores(self, done, reasons).summary()


@dataclass(frozen=True)
class _Scores:
    plan: Backtest
    records: Mapping[str, Sequence[Any]]
    failures: Mapping[str, str | None]

    @cached_property
    def errors(self) -> dict[str, np.ndarray]:
        """For each model, of shape (n_origins, horizon). NaN where the series has a gap."""
        ahead = self.plan.origins[:, None] + np.arange(1, self.plan.horizon + 1)
        actual = self.plan.series.values[ahead, 0]
        return {
            name: np.array([record["forecast"] for record in records[:-1]]) - actual
            for name, records in self.records.items()
        }

    @cached_property
    def pasts(self) -> list[np.ndarray]:
        ends = [*self.plan.origins, len(self.plan.series.dates)]
        return [filled(self.plan.series.values[: end + 1, :1]) for end in ends]

    @cached_property
    def scaled(self) -> dict[str, np.ma.MaskedArray]:
        """Absolute errors over the naive one-step error up to each origin."""
        naive = np.ma.masked_equal([[abs(np.diff(past, axis=0)).mean()] for past in self.pasts], 0)
        scaled = {n: abs(np.ma.masked_invalid(e)) / naive[:-1] for n, e in self.errors.items()}
        if any(errors.count(axis=0).min() < _FEWEST_ORIGINS // 2 for errors in scaled.values()):
            raise InputError(
                f"{self.plan.series.target!r} is constant or missing around too many origins to "
                f"score a forecast. Use {option('since')} to start where it moves."
            )
        return scaled

    @property
    def overlap(self) -> int:
        return math.ceil(self.plan.horizon / (self.plan.origins[1] - self.plan.origins[0]))

    def champions(self, side: str) -> list[str]:
        """From origin `overlap` on: the side's best model over the origins resolved by then."""
        members = [m for m in self.plan.models if m.name in self.scaled and m.family in SIDES[side]]
        names = [model.name for model in members if not model.caveat] or [m.name for m in members]
        if not names:
            return []
        totals = np.cumsum([self.scaled[name].filled(0).sum(axis=1) for name in names], axis=1)
        return [names[k] for k in totals[:, : -self.overlap].argmin(axis=0)]

    def side_losses(self, side: str) -> np.ndarray:
        chosen = enumerate(self.champions(side), start=self.overlap)
        return np.array([self.scaled[n][k].mean() for k, n in chosen if self.scaled[n][k].count()])

    def summary(self) -> ForecastSummary:
        plan, series = self.plan, self.plan.series
        quantum, classical = self.side_losses("quantum"), self.side_losses("classical")
        difference: Interval | None = None
        margin, sentence = 0.0, no_verdict(has_quantum=len(quantum) > 0)
        if len(quantum) and len(classical):
            overlap = min(self.overlap, len(quantum) // 2)
            difference = diebold_mariano(classical - quantum, overlap)
            margin = MARGIN * float(classical.mean())
            sentence = state(difference, margin, "classical minus quantum MASE", self._sides())
        best = min(self.scaled, key=lambda name: self.scaled[name].mean(), default=None)
        return ForecastSummary(
            verdict=decide(difference, margin),
            sentence=sentence,
            difference=difference,
            metric="mase",
            margin=margin,
            data=series.name,
            target=series.target,
            n_rows=len(series.dates),
            n_features=len(plan.features.row(filled(series.values))),
            data_hash=series.digest,
            file_hashes=file_hashes(series.files),
            where=dict(series.where),
            covariates=list(series.covariates),
            data_notes=list(series.notes),
            horizon=plan.horizon,
            origins=len(plan.origins),
            origin_dates=format_dates(series.dates[plan.origins]),
            seed=plan.seed,
            models=[self._row(model) for model in plan.models],
            champions={s: dict(Counter(self.champions(s))) for s in ("quantum", "classical")},
            best=best,
            level=LEVEL,
            forecast=self._outlook(best) if best else [],
            notes=list(self._notes(difference)),
            series=plan.series_key,
            versions=versions(),
            trials={name: list(plan.tasks[name]) for name in self.records},
        )

    def _sides(self) -> Sides:
        def side(name: str) -> list[str]:
            return [
                m.name
                for m in self.plan.models
                if m.name in self.scaled and m.family in SIDES[name]
            ]

        caveats = {
            m.name: m.caveat
            for m in self.plan.models
            if m.caveat and m.name in self.champions("quantum")
        }
        return Sides(side("quantum"), side("classical"), self.plan.hand_picked, caveats)

    def _row(self, model: Contender | Baseline) -> ForecasterScore:
        errors = self.scaled.get(model.name)
        return ForecasterScore(
            name=model.name,
            family=model.family,
            score=None if errors is None else float(errors.mean()),
            by_step=[] if errors is None else errors.mean(axis=0).tolist(),
            by_origin=[] if errors is None else errors.mean(axis=1).tolist(),
            seconds=sum(record["seconds"] for record in self.records.get(model.name, [])),
            failure=self.failures[model.name],
        )

    def _outlook(self, best: str) -> list[dict[str, Any]]:
        """Backtest errors are taken relative to how fast the series was moving at their origin."""
        series, past = self.plan.series, self.pasts[-1][:, 0]
        floor = 0.05 * abs(np.diff(past)).mean()
        sizes = np.array([self.plan.features.size(values) for values in self.pasts]) + floor
        relative = self.errors[best] / sizes[:-1]
        reach = np.maximum.accumulate([error_bound(step, LEVEL) for step in relative.T]) * sizes[-1]
        paths = {name: np.array(records[-1]["forecast"]) for name, records in self.records.items()}
        columns = {
            "date": format_dates(series.calendar.after(series.dates[-1], self.plan.horizon)),
            "forecast": paths[best].tolist(),
            "low": plausible(paths[best] - reach, past).tolist(),
            "high": (paths[best] + reach).tolist(),
        }
        columns |= {n if n not in columns else f"{n} (model)": p.tolist() for n, p in paths.items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _notes(self, difference: Interval | None) -> Iterator[str]:
        if difference:
            sides = " against ".join(tally(self.champions(s)) for s in ("quantum", "classical"))
            yield f"Chosen on earlier errors alone, origin by origin: {sides}."
        for model in self.plan.models:
            if self.failures[model.name]:
                yield f"{model.name} is left out of the verdict: {self.failures[model.name]}"
            elif model.caveat and model.name in self.champions("quantum"):
                yield f"{model.name} was the selected quantum model, but {model.caveat}."
