"""One verdict across many series."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qverdict.comparison.verdict import SIDES, judge, model_verdicts, own_models
from qverdict.datasets.series import Panel
from qverdict.files import file_hashes
from qverdict.forecasting.lineup import Forecaster
from qverdict.forecasting.pooling import Leads, originals, pooled_lead, relatedness, weights_of
from qverdict.forecasting.scores import Scores, remarks_on
from qverdict.records.findings import Findings, Judgement, ModelVerdict
from qverdict.records.forecast import ForecasterScore, ForecastSummary, SeriesResult
from qverdict.report.wording.forecast import worded_across
from qverdict.stats.intervals import CONFIDENCE, Interval, bonferroni

Losses = Callable[[Scores], np.ndarray]

_ROUNDING = 1e-6
"""A MASE below this is a perfect forecast."""


@dataclass(frozen=True)
class Across:
    """A series' losses are divided by the mean of its two sides' MASE, so that none dominates.

    Dividing by one side's MASE instead would favour that side, by more as the series multiply.
    """

    panel: Panel
    boards: Mapping[str, Scores]

    @cached_property
    def counted(self) -> dict[str, Scores]:
        """The series on which both sides have a result, or failing those, on which either has."""
        n_sides = {n: sum(len(v) > 0 for v in b.sides.values()) for n, b in self.boards.items()}
        return {n: b for n, b in self.boards.items() if n_sides[n] == max(n_sides.values())}

    @cached_property
    def units(self) -> np.ndarray:
        means = ([v.mean() for v in b.sides.values() if len(v)] for b in self.counted.values())
        return np.array([max(np.mean(each or 1.0), _ROUNDING) for each in means])

    @cached_property
    def related(self) -> np.ndarray:
        return relatedness([board.pasts[-1][:, 0] for board in self.counted.values()])

    @cached_property
    def weights(self) -> np.ndarray:
        return weights_of(self.related)

    @cached_property
    def models(self) -> list[Forecaster]:
        return [*{m.name: m for board in self.boards.values() for m in board.models}.values()]

    @cached_property
    def failures(self) -> dict[str, str | None]:
        """A model has a score across the series only if it finished on all of them."""
        failures: dict[str, str | None] = {}
        for model in self.models:
            each = [(name, board.failures[model.name]) for name, board in self.boards.items()]
            failures[model.name] = next((f"on {n!r}, {why}" for n, why in each if why), None)
        return failures

    def relative(self, score: Callable[[Scores], Any]) -> np.ndarray:
        """Return the weighted mean over the series of a score, in each one's own unit."""
        return (self.weights / self.units) @ np.array([score(b) for b in self.counted.values()])

    def lead(self, ours: Losses, theirs: Losses, confidence: float) -> Interval | None:
        leads = []
        for board, unit in zip(self.counted.values(), self.units, strict=True):
            if not (len(ours(board)) and len(theirs(board))):
                return None
            times, origins = board.plan.series.timeline.times.to_numpy(), board.scored_origins
            starts, ends = times[origins], times[origins + board.plan.horizon - 1]
            leads.append(Leads((theirs(board) - ours(board)) / unit, starts, ends, board.overlap))
        return pooled_lead(leads, self.related, confidence)

    @cached_property
    def margin(self) -> float:
        return float(self.relative(lambda board: board.margin))

    def judgement(self, name: str | None = None, confidence: float = CONFIDENCE) -> Judgement:
        """Judge the quantum model `name`, or by default its side, against the classical side."""
        losses: dict[str, Losses] = {
            "quantum": lambda board: board.quantum_losses(name),
            "classical": lambda board: board.sides["classical"],
        }
        gains = {
            s: self.lead(losses[s], lambda board: board.naive_losses, CONFIDENCE) for s in SIDES
        }
        at_chance = [side for side, gain in gains.items() if gain and not gain.low > 0]
        lead = self.lead(losses["quantum"], losses["classical"], confidence)
        return judge(lead, self.margin, confidence, at_chance)

    def summary(self) -> ForecastSummary:
        panel, found, results = self.panel, self.judgement(), self._results()
        own = [each.summary for each in results]
        counted = [each.summary for each in results if each.weight]
        finished = [name for name, failure in self.failures.items() if not failure]
        verdicts = model_verdicts(self.models, self.judgement, finished)
        rows = [self._row(k, verdicts[model.name], own) for k, model in enumerate(self.models)]
        champions = {
            side: dict(sum((Counter(each.champions[side]) for each in counted), Counter()))
            for side in SIDES
        }
        scores = {row.name: row.score for row in rows if row.score is not None}
        summary = replace(
            own[0],
            findings=self._findings(found, finished, champions),
            verdict=found.verdict,
            difference=found.difference,
            metric="relative_mase",
            margin=self.margin if found.difference else 0.0,
            target=", ".join(dict.fromkeys(each.target for each in own)),
            n_rows=sum(each.n_rows for each in own),
            data_hash=panel.digest,
            file_hashes=file_hashes(panel.files),
            where=dict(panel.where),
            data_notes=list(panel.notes),
            origins=sum(each.origins for each in own),
            origin_dates=[],
            scored_origins=sum(each.scored_origins or 0 for each in counted),
            unscored_origins=sum(each.unscored_origins for each in own),
            sides={s: float(self.relative(_side_mean(s))) for s in SIDES if champions[s]},
            by_series=results,
            left_out=dict(panel.left_out),
            models=rows,
            champions=champions,
            best=min(scores, key=scores.__getitem__, default=None),
            forecast=[
                {"series": each.name, **dict([*row.items()][:4]), "model": each.summary.best}
                for each in results
                for row in each.summary.forecast
            ],
            series="",
            trials={name: [] for name in finished},
        )
        return worded_across(summary)

    def _results(self) -> list[SeriesResult]:
        names, first = list(self.counted), originals(self.related)
        level, results = bonferroni(len(names)), []
        for name, board in self.boards.items():
            summary, together = board.summary(), board.judgement(None, level)
            k = names.index(name) if name in self.counted else None
            lead = summary.difference
            results.append(
                SeriesResult(
                    name=name,
                    verdict=together.verdict,
                    difference=together.difference,
                    confidence=level,
                    uncorrected_verdict=summary.verdict,
                    weight=0.0 if k is None else float(self.weights[k]),
                    relative_lead=float(lead.estimate / self.units[k]) if lead else None,
                    copy_of=None if k is None or first[k] == k else names[first[k]],
                    summary=summary,
                )
            )
        return results

    def _row(self, k: int, alone: ModelVerdict, own: list[ForecastSummary]) -> ForecasterScore:
        name = self.models[k].name
        failure = self.failures[name]
        return replace(
            own[0].models[k],
            **vars(alone),
            family=self.models[k].family,
            score=None if failure else float(self.relative(lambda b: b.alone[name].mean())),
            by_step=[] if failure else self.relative(lambda b: b.by_step(name)).tolist(),
            by_origin=[],
            seconds=sum(each.models[k].seconds for each in own),
            failure=failure,
        )

    def _findings(
        self, found: Judgement, finished: list[str], champions: Mapping[str, Mapping[str, int]]
    ) -> Findings:
        boards = self.counted.values()
        remarks = remarks_on(self.models, self.failures, list(champions["quantum"]))
        warnings = {each.names[0]: each for board in boards for each in board.warnings}
        return Findings(
            members={s: [*dict.fromkeys(n for b in boards for n in b.members(s))] for s in SIDES},
            hand_picked=any(b.plan.hand_picked for b in boards) or any(self.failures.values()),
            at_chance=found.at_chance,
            own=own_models(self.models, self.judgement, finished),
            remarks=[*remarks, *warnings.values()],
        )


def _side_mean(side: str) -> Callable[[Scores], float]:
    return lambda board: board.sides[side].mean()
