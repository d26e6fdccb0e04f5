"""Scores, champions and their difference, all derived from the trials' predictions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qverdict.backends import Backend, resolve
from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import Settings
from qverdict.comparison.verdict import SIDES, UNEXPLAINED_MARGIN, USUAL_MARGIN, eligible, judge
from qverdict.estimators.open_settings import settings_named
from qverdict.execution.keys import content_key
from qverdict.metrics import Metric, Predictions
from qverdict.metrics.regression import R2
from qverdict.models.contender import Contender
from qverdict.records.findings import Judgement, Remark, Verdict
from qverdict.records.trial import Outcome, median_sized
from qverdict.resampling import Resampling, Statistic
from qverdict.stats.intervals import CONFIDENCE, Interval, unseen_share

_ROUNDING = 1e-12
"""A smaller share of unexplained variance is rounding error."""


@dataclass(frozen=True)
class Entry:
    """One model's results: an outcome for every split, in order, or the reason that it failed."""

    contender: Contender
    keys: Sequence[str]
    outcomes: Sequence[Outcome] = ()
    failure: str | None = None

    @property
    def name(self) -> str:
        return self.contender.name

    @property
    def backend(self) -> Backend | None:
        """The back end that ran the model's circuits, if it has any."""
        if not (self.outcomes and self.outcomes[0].backend):
            return None
        given = settings_named(self.contender.estimator, "backend").values()
        return next(map(resolve, given), None)

    @property
    def gradient_variance(self) -> float | None:
        found = [o.gradient_variance for o in self.outcomes if o.gradient_variance is not None]
        return float(np.median(found)) if found else None

    @property
    def n_parameters(self) -> int | None:
        """The median over the splits of the number of trained values."""
        median = median_sized(self.outcomes)
        return median.n_parameters if median else None

    @property
    def inner_score(self) -> float:
        return float(np.mean([outcome.chosen.score for outcome in self.outcomes]))


@dataclass(frozen=True)
class Scoreboard:
    entries: Sequence[Entry]
    problem: Problem
    settings: Settings
    resampling: Resampling
    departures: Sequence[Remark] = ()
    tuning_rows: int | None = None
    """The size of the sample on which settings were searched, if it was not all the rows."""

    def members(self, side: str) -> list[Entry]:
        """Return the entries that `side` can select."""
        names = eligible((entry.contender for entry in self.entries if entry.outcomes), side)
        return [entry for entry in self.entries if entry.name in names]

    def equivalent(self, model: Contender) -> Contender:
        """Return the line-up's contender that runs just as `model` does, or else `model` itself."""

        def key(each: Contender) -> str:
            return content_key(each.estimator, each.recipe, each.quadratic, each.min_columns)

        alike = (
            e.contender
            for e in self.entries
            if type(e.contender.estimator) is type(model.estimator)
        )
        return next((each for each in alike if key(each) == key(model)), model)

    def champions(self, side: str) -> list[Entry]:
        """Return the side's best model on each split, by its inner score and no test row.

        Predictions from elsewhere have no inner score, and stand for a side that has nothing else.
        """
        members = self.members(side)
        return [
            max(members, key=lambda e: (e.contender.is_trained, e.outcomes[k].chosen.merit))
            for k in range(len(members[0].outcomes) if members else 0)
        ]

    def constant_folds(self, entry: Entry) -> int:
        """Count the folds on which a model predicted one value although the targets vary."""
        # A detector that flags no row of a small test set may still rank the rows well.
        outcomes = () if self.problem.one_class else entry.outcomes
        return sum(len(set(o.predictions)) == 1 < len(set(o.truth)) for o in outcomes)

    def selections(self, side: str) -> Counter[str]:
        """Count the splits on which each of the side's models is the champion."""
        return Counter(entry.name for entry in self.champions(side))

    def favourite(self, side: str) -> Entry | None:
        """Return the side's single model with the best mean inner score, of those that run here."""
        singles = (
            e for e in self.members(side) if not (e.contender.is_ensemble or e.contender.elsewhere)
        )
        return max(singles, key=lambda entry: entry.inner_score, default=None)

    def side(self, side: str) -> list[Outcome]:
        """Return the outcome of the side's champion on each split."""
        return [entry.outcomes[k] for k, entry in enumerate(self.champions(side))]

    @cached_property
    def side_scores(self) -> dict[str, Interval]:
        """The score of each side that has a result."""
        return {side: self.score(self.side(side)) for side in SIDES if self.side(side)}

    def statistic(self, outcomes: Sequence[Outcome], metric: Metric | None = None) -> Statistic:
        scorer = self.problem.scorer(metric or self.settings.metric)
        answers = Predictions.joined([outcome.answers for outcome in outcomes])
        return self._on_scored_rows(lambda at: scorer(self._truth[at], answers.take(at)))

    def split_scores(self, outcomes: Sequence[Outcome]) -> np.ndarray:
        """Return each split's score, or NaN where a test set cannot be scored alone."""
        return np.array(list(map(self.statistic(outcomes), self.resampling.parts)))

    def estimate(self, outcomes: Sequence[Outcome], metric: Metric | None = None) -> float:
        return self.resampling.estimate(self.statistic(outcomes, metric))

    def score(self, outcomes: Sequence[Outcome]) -> Interval:
        """Return the score and its interval, in the metric's own units."""
        interval = self._interval(self.statistic(outcomes), outcomes, CONFIDENCE)
        return interval.clipped(*self.settings.metric.bounds)

    def lead(
        self, ours: Sequence[Outcome], theirs: Sequence[Outcome], confidence: float = CONFIDENCE
    ) -> Interval | None:
        """Return the lead of `ours`, which is positive if they are better, even for a loss."""
        if not (ours and theirs):
            return None
        metric, first, second = self.settings.metric, self.statistic(ours), self.statistic(theirs)
        lead = self._interval(lambda at: metric.sign * (first(at) - second(at)), theirs, confidence)
        return lead.clipped(*np.ptp(metric.bounds) * np.array([-1, 1]))

    def lead_over(self, side: str, confidence: float = CONFIDENCE) -> Interval | None:
        return self.lead(self.side("quantum"), self.side(side), confidence)

    def verdict(self, confidence: float = CONFIDENCE) -> Verdict:
        return self.judgement(None, confidence).verdict

    def judgement(self, name: str | None = None, confidence: float = CONFIDENCE) -> Judgement:
        """Judge the quantum model `name`, or by default its side, against the classical side."""
        if (name, confidence) not in self._judged:
            ours = self.side("quantum") if name is None else self.entry(name).outcomes
            guesses = {"quantum": self._at_chance(ours), "classical": self._classical_at_chance}
            lead = self.lead(ours, self.side("classical"), confidence)
            at_chance = [side for side in SIDES if guesses[side]]
            self._judged[name, confidence] = judge(lead, self.margin, confidence, at_chance)
        return self._judged[name, confidence]

    def least_reach(self, reference: Sequence[Outcome], confidence: float = CONFIDENCE) -> float:
        """Return the half-width below which no interval of a lead over `reference` falls."""
        return self._scale(reference) * unseen_share(self._effective_rows, confidence)

    def entry(self, name: str) -> Entry:
        return next(entry for entry in self.entries if entry.name == name)

    @property
    def chance(self) -> float:
        return self._chance_in(self.settings.metric)(np.arange(len(self._truth)))

    @cached_property
    def margin(self) -> float:
        if self.settings.margin is not None:
            return float(self.settings.margin)
        scale = self._scale(self.side("classical") or self.side("quantum"))
        if self.settings.metric is R2:
            return min(USUAL_MARGIN, UNEXPLAINED_MARGIN * scale)
        return USUAL_MARGIN * scale

    @cached_property
    def wild_rows(self) -> np.ndarray:
        """The tested rows whose continuous target is wild, which no score counts.

        One such row would swamp every model's error. The rows are found from the targets alone,
        so leaving them out favours neither side.
        """
        wild = self.problem.wild_targets
        rest = ~np.isin(self.resampling.tested, wild)
        parts = [slice(None)] if self.resampling.pooled else self.resampling.parts
        if all(rest[part].sum() > 1 for part in parts):
            return np.intersect1d(wild, self.resampling.tested)
        return np.empty(0, int)

    @cached_property
    def _judged(self) -> dict[tuple[str | None, float], Judgement]:
        """The judgements so far. On a large test set, each takes many passes over the rows."""
        return {}

    def _on_scored_rows(self, statistic: Statistic) -> Statistic:
        if not len(self.wild_rows):
            return statistic
        scored = ~np.isin(self.resampling.tested, self.wild_rows)
        return lambda at: statistic(at[scored[at]]) if scored[at].any() else np.nan

    def _chance_in(self, metric: Metric) -> Statistic:
        scorer = self.problem.scorer(metric)
        return self._on_scored_rows(lambda at: scorer.chance(self._truth[at]))

    def _at_chance(self, outcomes: Sequence[Outcome]) -> bool:
        """Return True for results whose lead over guessing has an interval that reaches zero."""
        if not outcomes:
            return False
        # A constant answer wins a metric such as recall, so another one tells what was learnt.
        metric = self.settings.metric.selected_by or self.settings.metric
        sign, own, chance = metric.sign, self.statistic(outcomes, metric), self._chance_in(metric)
        lead = self._interval(lambda at: sign * (own(at) - chance(at)), outcomes, CONFIDENCE)
        return not lead.low > 0

    @cached_property
    def _classical_at_chance(self) -> bool:
        return self._at_chance(self.side("classical"))

    @cached_property
    def _truth(self) -> np.ndarray:
        return self.problem.y[self.resampling.tested]

    @cached_property
    def _effective_rows(self) -> float:
        """The rows that set a score's resolution. In a balanced metric, rare classes limit it."""
        units = self.resampling.units
        if not self.settings.metric.balanced:
            return len(np.unique(units))
        sizes = [len(np.unique(units[self._truth == code])) for code in np.unique(self._truth)]
        return min(len(sizes) ** 2 / np.sum(1 / np.array(sizes)), len(np.unique(units)))

    def _scale(self, outcomes: Sequence[Outcome]) -> float:
        """Return the unit of the margin and of the least width: 1, or the size of an error."""
        if self.settings.metric is R2 and outcomes:
            return float(np.clip(1 - self.estimate(outcomes), _ROUNDING, 1))
        if not (self.settings.metric.in_target_units and outcomes):
            return 1.0
        return self.estimate(outcomes)

    def _interval(
        self, statistic: Statistic, reference: Sequence[Outcome], confidence: float
    ) -> Interval:
        least = self.least_reach(reference, confidence)
        return self.resampling.interval(statistic, least, confidence)
