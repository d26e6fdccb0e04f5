"""Each side's ensemble: a weighted average of its models, chosen on training rows alone.

No model is fitted here. Every trial stores its votes, and an ensemble averages them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qverdict.backends import Cost
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.splits import Split
from qverdict.comparison.trial import outcome_of
from qverdict.comparison.verdict import SIDES
from qverdict.estimators.counting import total
from qverdict.estimators.ensemble import Ensemble, averaged
from qverdict.execution.keys import content_key
from qverdict.execution.store import Store
from qverdict.metrics import Scorer
from qverdict.models.contender import Contender
from qverdict.records.summary import as_document, parse
from qverdict.records.trial import Candidate, Outcome, ensemble_name
from qverdict.stats.blending import greedy_weights
from qverdict.stats.sampling import Fold

_CHECKING_FOLDS = 5
_LEAST_WEIGHT = 0.05
"""A model of a lower weight is left out, since each member needs its control and its surrogate."""


def with_ensembles(plan: Plan, board: Scoreboard, store: Store) -> Scoreboard:
    """Return `board` with an entry for each side that has two or more models to average."""
    entries = []
    for contender, members in _teams(board):
        names = [member.name for member in members]
        keys = [
            content_key(contender.name, names, keys)
            for keys in zip(*(m.keys for m in members), strict=True)
        ]
        for k, key in enumerate(keys):
            if not store.has(key):
                outcomes = {member.name: member.outcomes[k] for member in members}
                outcome = Blend(plan, plan.splits[k], outcomes).outcome(contender.name)
                store.add(key, as_document(outcome))
        entries.append(Entry(contender, keys, [parse(Outcome, store.records[key]) for key in keys]))
    return replace(board, entries=[*board.entries, *entries])


def sent_models(board: Scoreboard, side: str) -> list[list[Entry]]:
    """Return, for each split, the model that the side sent, or the members of its ensemble."""
    return [
        [board.entry(name) for name in entry.outcomes[k].members]
        if entry.contender.is_ensemble
        else [entry]
        for k, entry in enumerate(board.champions(side))
    ]


def together(plan: Plan, split: int, outcomes: Sequence[Outcome]) -> Outcome:
    """Return the ensemble of some models' outcomes on one split, or the only outcome."""
    if len(outcomes) == 1:
        return outcomes[0]
    members = {str(k): outcome for k, outcome in enumerate(outcomes)}
    return Blend(plan, plan.splits[split], members).outcome("ensemble")


def sent_ensembles(board: Scoreboard, side: str) -> list[Outcome]:
    """Return the outcomes of the side's ensemble, on the splits where the side sent it."""
    champions = enumerate(board.champions(side))
    return [entry.outcomes[k] for k, entry in champions if entry.contender.is_ensemble]


def mean_weights(ensembles: Sequence[Outcome], least: float = 0.0) -> dict[str, float]:
    """Return the members' mean weights, largest first. Members below `least` are left out."""
    totals = sum((Counter(outcome.members) for outcome in ensembles), Counter[str]())
    kept = {name: total for name, total in totals.most_common() if total >= least * len(ensembles)}
    return {name: total / sum(kept.values()) for name, total in kept.items()}


def _teams(board: Scoreboard) -> Iterator[tuple[Contender, list[Entry]]]:
    """Yield each ensemble with its candidates, and again for each further back end."""
    taken = {entry.name for entry in board.entries}
    for side in SIDES:
        name = ensemble_name(side)
        trained = (entry for entry in board.members(side) if entry.contender.is_trained)
        members = [entry for entry in trained if not entry.contender.tags.is_baseline]
        # Models with a caveat decide only by default, and their average would hide the caveat.
        if len(members) < 2 or name in taken or members[0].contender.caveat:
            continue
        ensemble = Contender(name, Ensemble(), side, is_ensemble=True, built_in=True)
        yield ensemble, members
        variants = {
            (e.contender.variant_of, e.outcomes[0].backend): e
            for e in board.entries
            if e.outcomes and any(e.contender.variant_of == member.name for member in members)
        }
        for backend in dict.fromkeys(backend for _, backend in variants):
            there = [variants.get((m.name, backend), m) for m in members]
            yield replace(ensemble, name=f"{name}@{backend}", variant_of=name, aside=True), there


@dataclass(frozen=True)
class Blend:
    """The ensemble of some models on one split."""

    plan: Plan
    split: Split
    candidates: Mapping[str, Outcome]

    def outcome(self, name: str) -> Outcome:
        """Return the ensemble's predictions for the test rows.

        The inner score is the best candidate's, plus what averaging gains on rows that did not
        choose the weights. So the ensemble becomes a side's champion only if that gain is positive.
        """
        weights = self._weights
        shares = {n: float(w) for n, w in zip(self._voters, weights, strict=True) if w}
        members = [self.candidates[member] for member in shares]
        gain = self._gain() if len(members) > 1 else 0.0
        chosen = Candidate(None, {"weights": shares}, self._best.chosen.score + gain)
        found = averaged(np.array([test for *_, test in self._voters.values()]), weights)
        n_weights = len(members) if members[1:] else 0
        return outcome_of(
            name,
            self.plan.problem,
            self.split,
            self._scorer,
            found,
            search=[chosen],
            seconds=sum(member.seconds for member in members),
            backend=next((member.backend for member in members if member.backend), None),
            cost=sum((member.cost for member in members), Cost()),
            n_parameters=total([*(member.n_parameters for member in members), n_weights]),
        )

    def _gain(self) -> float:
        """Return the ensemble's lead over the best single model, with both chosen on other rows.

        The lead is in the metric's units. For classes it is the fall in the smooth loss instead,
        unless the metric itself is clearly worse than the best model's inner score.
        """
        votes, blended, alone = self._inner, [], []
        for (train, test), weights in self._choices:
            blended.append(np.tensordot(weights, votes[:, test], 1))
            alone.append(max(votes, key=lambda each: self._score(each[train], train))[test])
        tested = np.concatenate([fold.test for fold, _ in self._choices])
        both = np.array([np.concatenate(blended), np.concatenate(alone)])
        score, rival = (self._score(each, tested) for each in both)
        if not self._scorer.n_classes:
            return float(np.nan_to_num(score - rival))
        # The best model's inner score is itself too high, since it is the largest of many.
        if score < self._best.chosen.score - 2 * self._scorer.largest_error(score, len(tested)):
            return 0.0
        return float(np.diff(self._loss(tested)(both))[0])

    @cached_property
    def _choices(self) -> list[tuple[Fold, np.ndarray]]:
        """Folds of the held-out predictions, each with the weights that its training part chose."""
        rows, rng = self.split.train[self._rows], np.random.default_rng(self.split.seed)
        return [
            (fold, greedy_weights(self._inner[:, fold.train], self._loss(fold.train)))
            for fold in self.plan.resampling.inner(rows, rng, _CHECKING_FOLDS)
        ]

    @cached_property
    def _weights(self) -> np.ndarray:
        """The mean of the folds' weights, which is steadier than one choice on all the rows."""
        if not self._choices:
            return np.array([float(self.candidates[name] is self._best) for name in self._voters])
        mean = np.mean([weights for _, weights in self._choices], axis=0)
        kept = np.where(mean >= min(_LEAST_WEIGHT, mean.max()), mean, 0)
        return kept / kept.sum()

    def _loss(self, rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a smooth loss of several sets of votes. A count of errors would be too noisy."""
        truth, metric = self._truth[rows], self._scorer.metric
        importance = self._scorer.row_weights(truth)
        importance /= importance.sum()
        if not self._scorer.n_classes:
            size, power = np.ptp(truth) or 1.0, 1 if metric.name == "mae" else 2
            return lambda votes: abs((votes - truth) / size) ** power @ importance
        if metric.name == "log_loss":
            return lambda votes: -np.log(votes[:, np.arange(len(rows)), truth] + 1e-15) @ importance
        right = np.eye(self._scorer.n_classes)[truth]
        return lambda votes: ((votes - right) ** 2).sum(axis=2) @ importance / 2

    def _score(self, votes: np.ndarray, rows: np.ndarray) -> float:
        found = averaged(votes[None], np.ones(1))
        return self._scorer.metric.sign * self._scorer(self._truth[rows], found)

    @cached_property
    def _best(self) -> Outcome:
        return max(self.candidates.values(), key=lambda outcome: outcome.chosen.merit)

    @cached_property
    def _voters(self) -> dict[str, list[np.ndarray]]:
        """The votes of the candidates that were scored on the same rows as the best one."""
        assert self._best.votes is not None
        return {
            name: outcome.votes.arrays()
            for name, outcome in self.candidates.items()
            if outcome.votes and outcome.votes.rows == self._best.votes.rows
        }

    @cached_property
    def _rows(self) -> np.ndarray:
        return next(iter(self._voters.values()))[0]

    @cached_property
    def _inner(self) -> np.ndarray:
        return np.array([inner for _, inner, _ in self._voters.values()])

    @cached_property
    def _truth(self) -> np.ndarray:
        return self.plan.problem.y[self.split.train[self._rows]]

    @cached_property
    def _scorer(self) -> Scorer:
        return self.plan.problem.inner_scorer(self.plan.settings.metric)
