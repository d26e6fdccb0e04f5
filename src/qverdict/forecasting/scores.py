"""Score the forecasts of one backtest, and judge the sides."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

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
from qverdict.datasets.timeline import UnusableSeriesError
from qverdict.errors import option
from qverdict.execution.origins import versions
from qverdict.files import file_hashes
from qverdict.forecasting.backtest import FEWEST_ORIGINS, Backtest
from qverdict.forecasting.baselines import Baseline, naive
from qverdict.forecasting.features import Levels, filled
from qverdict.forecasting.lineup import Forecaster, reads_window
from qverdict.forecasting.origin import plausible
from qverdict.models.contender import Contender
from qverdict.records.findings import Findings, Judgement, ModelVerdict, Remark, WildValue
from qverdict.records.forecast import ForecasterScore, ForecastSummary, Inputs
from qverdict.report.wording.forecast import worded_forecast
from qverdict.stats.intervals import CONFIDENCE, Interval
from qverdict.stats.series import diebold_mariano, error_bound

LEVEL = 0.9


@dataclass(frozen=True)
class Scores:
    """Every score is a mean over the same origins: those at which a side can choose a model."""

    plan: Backtest
    models: Sequence[Forecaster]
    """The plan's models, each on the side that it showed."""
    records: Mapping[str, Sequence[Any]]
    failures: Mapping[str, str | None]

    @classmethod
    def of(cls, plan: Backtest, records: Mapping[str, Any], failures: Mapping[str, str]) -> Self:
        reasons = {n: failures.get(next(iter(t.values())).group) for n, t in plan.tasks.items()}
        done = {n: [records[key] for key in t] for n, t in plan.tasks.items() if not reasons[n]}
        models = [
            model.on_side(done[model.name][-1]["family"])
            if isinstance(model, Contender) and model.name in done
            else model
            for model in plan.models
        ]
        return cls(plan, models, done, reasons)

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

    @cached_property
    def _steps(self) -> np.ma.MaskedArray:
        """The naive one-step error up to each origin."""
        return np.ma.masked_equal([[abs(np.diff(p, axis=0)).mean()] for p in self.pasts[:-1]], 0)

    def _scale(self, errors: np.ndarray) -> np.ma.MaskedArray:
        return abs(np.ma.masked_invalid(errors)) / self._steps

    @cached_property
    def _naive(self) -> np.ma.MaskedArray:
        return self._scale(np.array([past[-1] for past in self.pasts[:-1]]) - self.actual)

    def check_scorable(self) -> None:
        """Raise if too few origins have a value to predict and a scale. No record is needed."""
        counts = self._naive.count(axis=0), self._naive[self.overlap :].count(axis=0)
        if counts[0].min() < FEWEST_ORIGINS // 2 or counts[1].min() < 2:
            raise UnusableSeriesError(
                f"{self.plan.series.target!r} is constant or missing around too many origins to "
                f"score a forecast. Use {option('since')} to start where it moves."
            )

    @cached_property
    def scored_origins(self) -> np.ndarray:
        return self.plan.origins[self.overlap :][self._naive[self.overlap :].count(axis=1) > 0]

    @cached_property
    def naive_losses(self) -> np.ndarray:
        return _losses(self._naive[self.overlap :])

    @cached_property
    def sides(self) -> dict[str, np.ndarray]:
        """Each side's loss at the scored origins. A side without a result has none."""
        chosen = {side: enumerate(self.champions(side), start=self.overlap) for side in SIDES}
        return {s: _losses(self.scaled[name][k] for k, name in chosen[s]) for s in SIDES}

    @cached_property
    def alone(self) -> dict[str, np.ndarray]:
        """Each finished model's loss at the scored origins."""
        return {name: _losses(errors[self.overlap :]) for name, errors in self.scaled.items()}

    def by_step(self, name: str) -> list[float | None]:
        return self.scaled[name][self.overlap :].mean(axis=0).tolist()

    def quantum_losses(self, name: str | None) -> np.ndarray:
        return self.sides["quantum"] if name is None else self.alone.get(name, np.zeros(0))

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
        lead = self.lead(losses, self.naive_losses)
        return lead is not None and not lead.low > 0

    @cached_property
    def margin(self) -> float:
        """A share of the classical side's mean loss, which a jump in the series cannot inflate."""
        if not len(losses := self.sides["classical"]):
            return 0.0
        return USUAL_MARGIN * float(min(losses.mean(), 2 * np.quantile(losses, 0.75)))

    def judgement(self, name: str | None = None, confidence: float = CONFIDENCE) -> Judgement:
        """Judge the quantum model `name`, or by default its side, against the classical side."""
        losses = {"quantum": self.quantum_losses(name), "classical": self.sides["classical"]}
        lead = self.lead(losses["quantum"], losses["classical"], confidence)
        return judge(lead, self.margin, confidence, [s for s in SIDES if self.at_chance(losses[s])])

    def summary(self) -> ForecastSummary:
        plan, series, found = self.plan, self.plan.series, self.judgement()
        verdicts = model_verdicts(self.models, self.judgement, self.scaled)
        best = min(self.alone, key=lambda name: self.alone[name].mean(), default=None)
        labels, features = series.timeline.labels, plan.features
        kind: Any = "changes" if features.as_window else "summary"
        summary = ForecastSummary(
            verdict=found.verdict,
            sentence="",
            notes=[],
            findings=self._findings(found),
            difference=found.difference,
            metric="mase",
            margin=self.margin if found.difference else 0.0,
            data=series.name,
            target=series.target,
            n_rows=len(series.values),
            n_features=plan.n_features,
            data_hash=series.digest,
            file_hashes=file_hashes(series.files),
            where=dict(series.where),
            covariates=list(series.covariates),
            data_notes=list(series.notes),
            horizon=plan.horizon,
            origins=len(plan.origins),
            origin_dates=[labels[origin] for origin in plan.origins],
            scored_origins=len(self.scored_origins),
            unscored_origins=self.overlap,
            sides={side: float(each.mean()) for side, each in self.sides.items() if len(each)},
            dated=series.timeline.calendar is not None,
            inputs=Inputs(
                "levels" if isinstance(features, Levels) else kind,
                features.n_steps,
                features.training_rows,
                plan.origins_per_tuning,
            ),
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
        return worded_forecast(summary, labels)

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
            remarks=[*remarks_on(self.models, self.failures, selected), *self.warnings],
        )

    @property
    def warnings(self) -> list[Remark]:
        """What each model's last fit warned of, such as keeping only principal components."""
        return [
            Remark("model note", [name], text=text)
            for name, records in self.records.items()
            for text in records[-1].get("notes", ())
        ]

    def _row(self, model: Forecaster, alone: ModelVerdict) -> ForecasterScore:
        errors, records = self.scaled.get(model.name), self.records.get(model.name, [])
        return ForecasterScore(
            **vars(alone),
            name=model.name,
            family=model.family,
            score=None if errors is None else float(self.alone[model.name].mean()),
            by_step=[] if errors is None else self.by_step(model.name),
            by_origin=[] if errors is None else errors.mean(axis=1).tolist(),
            seconds=sum(record["seconds"] for record in records),
            failure=self.failures[model.name],
            uses_features=isinstance(model, Contender),
            reads_window=reads_window(model),
            backend=records[-1].get("backend") if records else None,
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
            series.timeline.unit: series.timeline.after(self.plan.horizon),
            "forecast": paths[best].tolist(),
            "low": plausible(paths[best] - reach, past).tolist(),
            "high": (paths[best] + reach).tolist(),
        }
        columns |= {n if n not in columns else f"{n} (model)": p.tolist() for n, p in paths.items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def remarks_on(
    models: Sequence[Forecaster], failures: Mapping[str, str | None], selected: Sequence[str]
) -> list[Remark]:
    remarks = [r for model in models for r in standing(model, failures[model.name], selected)]
    return remarks + [
        Remark("model note", [model.name], text=model.remark)
        for model in models
        if isinstance(model, Contender) and model.remark and not model.variant_of
    ]


def _losses(by_origin: Iterable[np.ma.MaskedArray]) -> np.ndarray:
    """Return the mean scaled error at each origin that has any."""
    return np.array([known.mean() for row in by_origin if len(known := row.compressed())])
