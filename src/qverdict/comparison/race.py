"""How settings stand on the inner folds, so that one that is behind can be given up early."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from qverdict.metrics import Predictions, Scorer
from qverdict.models.calibration import fit_calibration


@dataclass
class Race:
    scorer: Scorer
    truths: Sequence[np.ndarray]
    """For each inner fold."""
    _leader: list[float] = field(default_factory=list)
    """The best setting's score on the first fold, on the first two, and so on."""

    def finish(self, found: Sequence[Predictions]) -> float:
        """The score of a setting that ran on every fold."""
        score = inner_score(self.scorer, self.truths, found)
        if np.isfinite(score) and (not self._leader or score > self._leader[-1]):
            self._leader = [*(self._so_far(found[:k]) for k in range(1, len(found))), score]
        return score

    def lag(self, found: Sequence[Predictions]) -> float:
        """Behind the leader on the first folds, in an accuracy's largest standard errors."""
        if not self._leader:
            return 0.0
        lead, n_rows = self._leader[len(found) - 1], sum(map(len, self.truths[: len(found)]))
        unit = (abs(lead) if self.scorer.metric.in_target_units else 1.0) / (2 * np.sqrt(n_rows))
        gap = round((lead - self._so_far(found)) / (unit or 1.0), 9)
        return 0.0 if np.isnan(gap) else float(gap)

    def _so_far(self, found: Sequence[Predictions]) -> float:
        return inner_score(self.scorer, self.truths[: len(found)], found)


def inner_score(
    scorer: Scorer, truths: Sequence[np.ndarray], found: Sequence[Predictions]
) -> float:
    """Higher is better. Folds are pooled, but for scores, whose scale differs from fit to fit."""
    truth, pooled = np.concatenate(truths), Predictions.joined(found)
    if scorer.response == "scores":
        values = np.array(list(map(scorer, truths, found)))
        if np.isfinite(values).any():
            return scorer.metric.sign * float(np.nanmean(values))
    if scorer.response == "probabilities" and pooled.probabilities is None:
        calibration = fit_calibration(truth, pooled, scorer.n_classes)
        pooled = replace(pooled, probabilities=calibration(pooled))
    return scorer.metric.sign * scorer(truth, pooled)
