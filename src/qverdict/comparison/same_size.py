"""Set each variational model beside a classical network with as many trained parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.comparison.trial import Trial
from qverdict.estimators.inspection import is_variational
from qverdict.estimators.sides import has_unknown_code, held_family
from qverdict.execution.keys import content_key
from qverdict.models.classical.sized_network import (
    SizedClassifier,
    SizedRegressor,
    nearest_layers,
    size_of,
)
from qverdict.models.contender import Contender
from qverdict.records.findings import SameSize
from qverdict.records.summary import parse
from qverdict.records.trial import Outcome, median_sized
from qverdict.stats.intervals import bonferroni

_NAME = "network of the same size"


@dataclass(frozen=True)
class Networks:
    plan: Plan
    board: Scoreboard

    def trials(self) -> dict[str, Trial]:
        return {key: trial for each in self._trials.values() for key, trial in each}

    def finding(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> list[SameSize]:
        return [self._beside(entry, records, failures) for entry in self._models]

    def _beside(
        self, entry: Entry, records: Mapping[str, Any], failures: Mapping[str, str]
    ) -> SameSize:
        found = SameSize(model=entry.name, n_parameters=entry.n_parameters)
        if not (trials := self._trials.get(entry.name)):
            return found
        if failure := failures.get(trials[0][1].group):
            return replace(found, failure=failure)
        outcomes = [parse(Outcome, records[key]) for key, _ in trials]
        network, median = Entry(trials[0][1].contender, (), outcomes), median_sized(outcomes)
        assert median is not None
        assert entry.n_parameters is not None
        layers, level = median.layer_sizes, bonferroni(len(self._trials))
        judged = replace(self.board, entries=[entry, network]).judgement(entry.name, level)
        return replace(
            found,
            network_parameters=size_of(layers),
            layer_sizes=layers,
            too_large=size_of(nearest_layers(0, layers[0], layers[-1])) > entry.n_parameters,
            network_score=self.board.score(outcomes),
            verdict=judged.verdict,
            difference=judged.difference,
            confidence=level,
        )

    @cached_property
    def _models(self) -> list[Entry]:
        return [
            entry
            for entry in self.board.entries
            if entry.outcomes and entry.contender.family == "quantum"
            if not entry.contender.variant_of and is_variational(entry.contender.estimator)
        ]

    @cached_property
    def _trials(self) -> dict[str, list[tuple[str, Trial]]]:
        """For each model of a known size, the key and the trial of its network on each split."""
        return {e.name: self._trials_for(e) for e in self._models if e.n_parameters is not None}

    def _trials_for(self, entry: Entry) -> list[tuple[str, Trial]]:
        """On each split, the network has the model's size there, and gets the model's inputs."""
        plan, trials = self.plan, []
        keys = [
            content_key(_NAME, key, o.n_parameters)
            for key, o in zip(entry.keys, entry.outcomes, strict=True)
        ]
        for key, split, outcome in zip(keys, plan.splits, entry.outcomes, strict=True):
            kind = SizedClassifier if plan.problem.classes else SizedRegressor
            network = _after_steps(entry.contender.estimator, kind(outcome.n_parameters or 0))
            kept = [each.n_components for each in outcome.reductions if each.method == "pca"]
            settings = plan.settings
            if kept and not isinstance(network, Pipeline):
                settings = replace(settings, components=min(kept))
            contender = plan.problem.kind.prepared(Contender(_NAME, network, "classical"))
            trials.append((key, Trial(plan.problem, contender, split, settings, keys[0])))
        return trials


def _after_steps(model: Any, network: Any) -> Any:
    """Put the network in place of a pipeline's last step, if the others are surely classical."""
    if not isinstance(model, Pipeline):
        return network
    *before, (name, _) = model.steps
    if held_family(before) or has_unknown_code(before):
        return network
    return clone(model).set_params(**{name: network})
