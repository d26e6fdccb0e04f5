"""Choose a backtest's origins, make their tasks, and score the forecasts."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.comparison.verdict import (
    SIDES,
    USUAL_MARGIN,
    eligible,
    judge,
    model_verdicts,
    own_models,
    standing,
)
from qverdict.datasets.series import Series
from qverdict.datasets.tables.calendar import format_dates
from qverdict.errors import InputError, option
from qverdict.execution.keys import content_key
from qverdict.execution.origins import implementation, versions
from qverdict.files import file_hashes
from qverdict.forecasting.baselines import Baseline, naive
from qverdict.forecasting.features import Features, filled, without_spikes
from qverdict.forecasting.origin import Origin, plausible
from qverdict.models.contender import Contender
from qverdict.records.findings import Findings, Judgement, ModelVerdict, WildValue
from qverdict.records.forecast import ForecasterScore, ForecastSummary
from qverdict.report.wording.forecast import worded_forecast
from qverdict.stats.intervals import CONFIDENCE, Interval
from qverdict.stats.series import diebold_mariano, error_bound

LEVEL = 0.9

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
        """Evenly spaced positions in the last 60% of the series, each with a whole horizon."""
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
    def histories(self) -> list[np.ndarray]:
        """The values up to each origin, and last the whole series.

        Wild values are found in each history anew, so that no later value has a part in it.
        """
        ends = [*self.origins, len(self.series.dates) - 1]
        return [without_spikes(self.series.values[: end + 1]) for end in ends]

    @cached_property
    def tasks(self) -> dict[str, dict[str, Origin]]:
        """Each model's tasks, one for each history."""
        tasks: dict[str, dict[str, Origin]] = {}
        for model in self.models:
            group = content_key(implementation(), model, self.features, self.seed)
            own = tasks[model.name] = {}
            for past in self.histories:
                watch = (
                    isinstance(model, Contender) and model.watched and past is self.histories[-1]
                )
                origin = Origin(past, model, self.features, self.seed, group, watch)
                own[content_key(group, past, watch)] = origin
        return tasks

    @property
    def series_key(self) -> str:
        return content_key("series", self.series.digest)

    def summary(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> ForecastSummary:
        reasons = {n: failures.get(next(iter(t.values())).group) for n, t in self.tasks.items()}
        done = {n: [records[key] for key in t] for n, t in self.tasks.items() if not reasons[n]}
        models = [
            model.on_side(done[model.name][-1]["family"])
            if isinstance(model, Contender) and model.name in done
            else model
            for model in self.models
        ]
        summary = _Scores(self, models, done, reasons).summary()
        return worded_forecast(summary, format_dates(self.series.dates))


@dataclass(frozen=True)
class _Scores:
    plan: Backtest
    models: Sequence[Contender | Baseline]
    """The plan's models, each on the side that it showed."""
    records: Mapping[str, Sequence[Any]]
    failures: Mapping[str, str | None]

    @cached_property
    def errors(self) -> dict[str, np.ndarray]:
        """Each model's errors, of shape (n_origins, horizon), with NaN at gaps and wild values."""
        return {
            name: np.array([record["forecast"] for record in records[:-1]]) - self.actual
            for name, records in self.records.items()
        }

    @cached_property
    def actual(self) -> np.ndarray:
        ahead = self.plan.origins[:, None] + np.arange(1, self.plan.horizon + 1)
        return self.plan.histories[-1][ahead, 0]

    @cached_property
    def pasts(self) -> list[np.ndarray]:
        return [filled(history[:, :1]) for history in self.plan.histories]

    @cached_property
    def scaled(self) -> dict[str, np.ma.MaskedArray]:
        return {name: self._scale(errors) for name, errors in self.errors.items()}

    def _scale(self, errors: np.ndarray) -> np.ma.MaskedArray:
        """Divide absolute errors by the naive one-step error up to each origin."""
        steps = np.ma.masked_equal([[abs(np.diff(past, axis=0)).mean()] for past in self.pasts], 0)
        scaled = abs(np.ma.masked_invalid(errors)) / steps[:-1]
        if scaled.count(axis=0).min() < _FEWEST_ORIGINS // 2:
            raise InputError(
                f"{self.plan.series.target!r} is constant or missing around too many origins to "
                f"score a forecast. Use {option('since')} to start where it moves."
            )
        return scaled

    @property
    def overlap(self) -> int:
        return math.ceil(self.plan.horizon / (self.plan.origins[1] - self.plan.origins[0]))

    def members(self, side: str) -> list[str]:
        return eligible((model for model in self.models if model.name in self.scaled), side)

    def champions(self, side: str) -> list[str]:
        """Return the side's best model so far, at each origin from number `overlap` on."""
        if not (names := self.members(side)):
            return []
        totals = np.cumsum([self.scaled[name].filled(0).sum(axis=1) for name in names], axis=1)
        return [names[k] for k in totals[:, : -self.overlap].argmin(axis=0)]

    def side_losses(self, side: str) -> np.ndarray:
        chosen = enumerate(self.champions(side), start=self.overlap)
        return _losses(self.scaled[name][k] for k, name in chosen)

    def model_losses(self, name: str) -> np.ndarray:
        return _losses(self.scaled[name][self.overlap :] if name in self.scaled else ())

    def lead(
        self, ours: np.ndarray, theirs: np.ndarray, confidence: float = CONFIDENCE
    ) -> Interval | None:
        """Return by how much our losses are lower than theirs, or None if either has none."""
        if not (len(ours) and len(theirs)):
            return None
        return diebold_mariano(theirs - ours, min(self.overlap, len(ours) // 2), confidence)

    def at_chance(self, losses: np.ndarray) -> bool:
        """Return True for losses that are not significantly below those of the naive forecast.

        A side that selects the naive forecast is therefore at chance, as is one that selects the
        majority class in a comparison. It has learnt nothing, however badly the other side does.
        """
        last_values = np.array([past[-1] for past in self.pasts[:-1]])
        lead = self.lead(losses, _losses(self._scale(last_values - self.actual)[self.overlap :]))
        return lead is not None and not lead.low > 0

    @cached_property
    def margin(self) -> float:
        """A share of the classical side's mean loss, which a jump in the series cannot inflate."""
        if not len(losses := self.side_losses("classical")):
            return 0.0
        return USUAL_MARGIN * float(min(losses.mean(), 2 * np.quantile(losses, 0.75)))

    def judgement(self, name: str | None = None, confidence: float = CONFIDENCE) -> Judgement:
        """Judge the quantum model `name`, or by default its side, against the classical side."""
        ours = self.side_losses("quantum") if name is None else self.model_losses(name)
        losses = {"quantum": ours, "classical": self.side_losses("classical")}
        lead = self.lead(ours, losses["classical"], confidence)
        return judge(lead, self.margin, confidence, [s for s in SIDES if self.at_chance(losses[s])])

    def summary(self) -> ForecastSummary:
        plan, series, found = self.plan, self.plan.series, self.judgement()
        verdicts = model_verdicts(self.models, self.judgement, self.scaled)
        best = min(self.scaled, key=lambda name: self.scaled[name].mean(), default=None)
        return ForecastSummary(
            verdict=found.verdict,
            sentence="",
            notes=[],
            findings=self._findings(found),
            difference=found.difference,
            metric="mase",
            margin=self.margin if found.difference else 0.0,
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
            models=[self._row(model, verdicts[model.name]) for model in self.models],
            champions={s: dict(Counter(self.champions(s))) for s in SIDES},
            best=best,
            level=LEVEL,
            forecast=self._outlook(best) if best else [],
            series=plan.series_key,
            versions=versions(),
            trials={name: list(plan.tasks[name]) for name in self.records},
        )

    def _findings(self, found: Judgement) -> Findings:
        selected, values = self.champions("quantum"), self.plan.series.values[:, 0]
        wild = np.flatnonzero(np.isnan(self.plan.histories[-1][:, 0]) & ~np.isnan(values))
        guessers = [m.name for m in self.models if isinstance(m, Baseline) and m.extend is naive]
        usual = Counter(self.champions("classical")).most_common(1)
        return Findings(
            members={side: self.members(side) for side in SIDES},
            hand_picked=self.plan.hand_picked or any(self.failures.values()),
            at_chance=found.at_chance,
            own=own_models(self.models, self.judgement, self.scaled),
            guesser=next((name for name, _ in usual if name in guessers), None),
            wild=[WildValue(int(row), float(values[row])) for row in wild],
            remarks=[
                remark
                for model in self.models
                for remark in standing(model, self.failures[model.name], selected)
            ],
        )

    def _row(self, model: Contender | Baseline, alone: ModelVerdict) -> ForecasterScore:
        errors = self.scaled.get(model.name)
        return ForecasterScore(
            **vars(alone),
            name=model.name,
            family=model.family,
            score=None if errors is None else float(errors.mean()),
            by_step=[] if errors is None else errors.mean(axis=0).tolist(),
            by_origin=[] if errors is None else errors.mean(axis=1).tolist(),
            seconds=sum(record["seconds"] for record in self.records.get(model.name, [])),
            failure=self.failures[model.name],
            uses_features=isinstance(model, Contender),
        )

    def _outlook(self, best: str) -> list[dict[str, Any]]:
        """Return the forecast's rows. Its interval scales with how fast the series is moving."""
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


def _losses(by_origin: Iterable[np.ma.MaskedArray]) -> np.ndarray:
    """Return the mean scaled error at each origin that has any."""
    return np.array([errors.mean() for errors in by_origin if errors.count()])
