"""Scores, champions and their difference, all derived from the trials' predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qverdict.comparison.problem import Problem
from qverdict.comparison.settings import USUAL_MARGIN, Settings
from qverdict.comparison.verdict import SIDES, decide
from qverdict.metrics import Metric, Predictions
from qverdict.models.contender import Contender
from qverdict.records.summary import Verdict
from qverdict.records.trial import Outcome
from qverdict.resampling import Resampling, Statistic
from qverdict.stats.intervals import CONFIDENCE, Interval, unseen_share


@dataclass(frozen=True)
class Entry:
    """One model's part: an outcome for every split, in order, or the reason for none."""

    contender: Contender
    keys: Sequence[str]
    outcomes: Sequence[Outcome] = ()
    failure: str | None = None

    @property
    def name(self) -> str:
        return self.contender.name

    @property
    def one_class_folds(self) -> int:
        """On how many folds it gave every row the same answer, although the rows differed."""
        return sum(len(set(o.predictions)) == 1 < len(set(o.truth)) for o in self.outcomes)

    @property
    def gradient_variance(self) -> float | None:
        found = [o.gradient_variance for o in self.outcomes if o.gradient_variance is not None]
        return float(np.median(found)) if found else None

    @property
    def inner_score(self) -> float:
        return float(np.mean([outcome.chosen.score for outcome in self.outcomes]))


@dataclass(frozen=True)
class Scoreboard:
    entries: Sequence[Entry]
    problem: Problem
    settings: Settings
    resampling: Resampling
    remarks: Sequence[str] = ()
    tuning_rows: int | None = None
    """If settings were searched on a sample: its size."""

    def members(self, side: str) -> list[Entry]:
        """Those that can be selected. A model with a caveat gives way to any without."""
        finished = [entry for entry in self.entries if entry.outcomes and not entry.contender.aside]
        found = [entry for entry in finished if entry.contender.family in SIDES[side]]
        return [entry for entry in found if not entry.contender.caveat] or found

    def champions(self, side: str) -> list[Entry]:
        """For each split, the side's model with the best inner score. Test rows have no say."""
        members = self.members(side)
        return [
            max(members, key=lambda entry: entry.outcomes[k].chosen.merit)
            for k in range(len(members[0].outcomes) if members else 0)
        ]

    def favourite(self, side: str) -> Entry | None:
        """The side's model with the best mean inner score."""
        return max(self.members(side), key=lambda entry: entry.inner_score, default=None)

    def side(self, side: str) -> list[Outcome]:
        """Each split's champion's outcome."""
        return [entry.outcomes[k] for k, entry in enumerate(self.champions(side))]

    def statistic(self, outcomes: Sequence[Outcome], metric: Metric | None = None) -> Statistic:
        scorer = self.problem.scorer(metric or self.settings.metric)
        answers = Predictions.joined([outcome.answers for outcome in outcomes])
        return lambda positions: scorer(self._truth[positions], answers.take(positions))

    def split_scores(self, outcomes: Sequence[Outcome]) -> np.ndarray:
        """NaN where a test set cannot be scored alone."""
        return np.array(list(map(self.statistic(outcomes), self.resampling.parts)))

    def score(self, outcomes: Sequence[Outcome]) -> Interval:
        """In the metric's own units."""
        interval = self._interval(self.statistic(outcomes), outcomes, CONFIDENCE)
        return interval.clipped(*self.settings.metric.bounds)

    def lead(
        self, ours: Sequence[Outcome], theirs: Sequence[Outcome], confidence: float = CONFIDENCE
    ) -> Interval | None:
        """Positive if `ours` are better, whichever way the metric runs."""
        if not (ours and theirs):
            return None
        metric, first, second = self.settings.metric, self.statistic(ours), self.statistic(theirs)
        lead = self._interval(lambda at: metric.sign * (first(at) - second(at)), theirs, confidence)
        return lead.clipped(*np.ptp(metric.bounds) * np.array([-1, 1]))

    def lead_over(self, side: str, confidence: float = CONFIDENCE) -> Interval | None:
        return self.lead(self.side("quantum"), self.side(side), confidence)

    def verdict(self, confidence: float = CONFIDENCE) -> Verdict:
        """A side that is not surely better than guessing cannot win."""
        verdict = decide(self.lead_over("classical", confidence), self.margin)
        side, _, better = verdict.partition("_")
        return "inconclusive" if better and not self.beats_chance(self.side(side)) else verdict

    def beats_chance(self, outcomes: Sequence[Outcome]) -> bool:
        """Whether the whole interval of their lead over guessing is above zero."""
        scorer, own = self.problem.scorer(self.settings.metric), self.statistic(outcomes)

        def lead(positions: np.ndarray) -> float:
            return scorer.metric.sign * (own(positions) - scorer.chance(self._truth[positions]))

        return self._interval(lead, outcomes, CONFIDENCE).low > 0

    @property
    def chance(self) -> float:
        return self.problem.scorer(self.settings.metric).chance(self._truth)

    @cached_property
    def margin(self) -> float:
        if self.settings.margin is not None:
            return float(self.settings.margin)
        return USUAL_MARGIN * self._scale(self.side("classical") or self.side("quantum"))

    @cached_property
    def _truth(self) -> np.ndarray:
        return self.problem.y[self.resampling.tested]

    @cached_property
    def _effective_rows(self) -> float:
        """Where each class counts alike, the rarest says how fine a score can be."""
        units = self.resampling.units
        if not self.settings.metric.balanced:
            return len(np.unique(units))
        sizes = [len(np.unique(units[self._truth == code])) for code in np.unique(self._truth)]
        return min(len(sizes) ** 2 / np.sum(1 / np.array(sizes)), len(np.unique(units)))

    def _scale(self, outcomes: Sequence[Outcome]) -> float:
        """What the margin and the least width are shares of."""
        if not (self.settings.metric.in_target_units and outcomes):
            return 1.0
        return self.resampling.estimate(self.statistic(outcomes))

    def _interval(
        self, statistic: Statistic, reference: Sequence[Outcome], confidence: float
    ) -> Interval:
        least = self._scale(reference) * unseen_share(self._effective_rows, confidence)
        return self.resampling.interval(statistic, least, confidence)
