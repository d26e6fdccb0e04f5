"""Take proposals through the inner folds, and drop those that fall behind."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from qverdict.metrics import Predictions
from qverdict.records.trial import Candidate, Screened, best
from qverdict.tuning.evaluator import Evaluator
from qverdict.tuning.proposals import NEVER, Proposal

Runs = dict[Proposal, list[Any]]
"""For each proposal that is still in the race, what it returned on each fold so far."""


@dataclass(frozen=True)
class HeldOut:
    """A setting's out-of-fold predictions: each row's comes from a fit that did not see it."""

    rows: np.ndarray
    """Positions in the training rows."""
    predictions: Predictions


@dataclass
class Racer:
    """The state of one model's search, across all its scalings."""

    budget: int | None = None
    """No proposal is started after this many runs on a fold, once one setting has finished."""
    candidates: list[Candidate] = field(default_factory=list)
    """The settings that ran on every fold."""
    held_out: list[HeldOut] = field(default_factory=list)
    """The predictions of each of `candidates`."""
    screened: list[Screened] = field(default_factory=list)
    failures: dict[str, Exception] = field(default_factory=dict)
    """The errors of the proposals that failed, by their labels."""
    refusals: list[Exception] = field(default_factory=list)
    """The errors on the user's own table, which count only if every other input fails too."""
    out_of_budget: bool = False
    """The budget kept some proposal from starting."""
    _spent: int = 0
    _leader: list[float] = field(default_factory=list)
    """The best setting's score on the first fold, on the first two, and so on."""
    _confirming: bool = False

    def race(
        self,
        evaluator: Evaluator,
        proposed: Iterable[Proposal | Screened],
        finalists: int | None = None,
    ) -> None:
        """Run the proposals one after another; or side by side, of which `finalists` go on."""
        proposals = self._to_run(proposed)
        for heat in [list(proposals)] if finalists else ([each] for each in proposals):
            if self._leader and self.budget is not None and self._spent >= self.budget:
                self.out_of_budget = True
                return
            runs: Runs = {proposal: [] for proposal in heat}
            for k in range(len(evaluator.folds)):
                if k:
                    runs = self._survivors(evaluator, runs, finalists)
                self._run_fold(evaluator, runs, k)
            for proposal, done in runs.items():
                for params, found in evaluator.answers(proposal, done):
                    self._finish(evaluator, params, found)

    @property
    def winner(self) -> tuple[Candidate, HeldOut]:
        """The best setting, with its out-of-fold predictions."""
        top = best(self.candidates)
        place = next(k for k, candidate in enumerate(self.candidates) if candidate is top)
        return top, self.held_out[place]

    def start_confirming(self) -> None:
        """Begin a race on other folds, whose scores cannot be compared with those so far."""
        self._leader, self._confirming = [], True

    def _to_run(self, proposed: Iterable[Proposal | Screened]) -> Iterator[Proposal]:
        for each in proposed:
            if isinstance(each, Screened):
                self.screened.append(each)
            else:
                yield each

    def _run_fold(self, evaluator: Evaluator, runs: Runs, k: int) -> None:
        for proposal in list(runs):
            self._spent += 1
            try:
                runs[proposal].append(evaluator.run(proposal, k))
            except Exception as error:  # a user's estimator may raise anything
                self.failures.setdefault(proposal.label(evaluator.data), error)
                del runs[proposal]

    def _survivors(self, evaluator: Evaluator, runs: Runs, finalists: int | None) -> Runs:
        if not finalists and (not self._leader or all(p.patience == NEVER for p in runs)):
            return runs
        scores = {
            proposal: max(evaluator.score(found) for _, found in evaluator.answers(proposal, done))
            for proposal, done in runs.items()
        }
        ranked = sorted(runs, key=lambda proposal: -round(scores[proposal], 12))[:finalists]
        return {
            proposal: runs[proposal]
            for proposal in ranked
            if self._lag(evaluator, scores[proposal], len(runs[proposal])) <= proposal.patience
        }

    def _lag(self, evaluator: Evaluator, score: float, n_folds: int) -> float:
        """Return how far a score on the first folds is behind the leader's, in standard errors."""
        if not self._leader:
            return 0.0
        lead = self._leader[n_folds - 1]
        lag = round((lead - score) / evaluator.standard_error(lead, n_folds), 9)
        return 0.0 if np.isnan(lag) else lag

    def _finish(self, evaluator: Evaluator, params: dict, found: Sequence[Predictions]) -> None:
        if not np.isfinite(score := evaluator.score(found)):
            return
        scaling, per_feature = evaluator.data.scaling, evaluator.per_feature
        self.candidates.append(Candidate(scaling, params, score, per_feature, self._confirming))
        self.held_out.append(HeldOut(evaluator.tested, Predictions.joined(found)))
        if not self._leader or score > self._leader[-1]:
            self._leader = [*(evaluator.score(found[:k]) for k in range(1, len(found))), score]
