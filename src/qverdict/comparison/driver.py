"""Run the trials of some plans, then their follow-up trials, and judge the results."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from qverdict.backends import Backend
from qverdict.comparison.controls import Controls
from qverdict.comparison.device import replay_on_device
from qverdict.comparison.duration import announce_if_long, check_finishes, simulation
from qverdict.comparison.elsewhere import check_splits
from qverdict.comparison.ensembles import with_ensembles
from qverdict.comparison.experiments import experiments_of
from qverdict.comparison.plan import Plan
from qverdict.comparison.same_size import Networks
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.comparison.summary import summarise
from qverdict.comparison.surrogate import Surrogates
from qverdict.comparison.warm_up import warm_up_for
from qverdict.execution.folder import Job
from qverdict.execution.runner import Execution, Runner
from qverdict.execution.tasks import Task
from qverdict.records.comparison import ComparisonSummary


class FollowUp(Protocol):
    """Further trials that depend on a plan's results, and the finding that they give."""

    def trials(self) -> Mapping[str, Task]: ...

    def finding(self, records: Mapping[str, Any], failures: Mapping[str, str]) -> Any:
        """Return the finding from the stored trials, or None if the follow-up did not apply."""


FollowUps = Mapping[str, Callable[[Plan, Scoreboard], FollowUp]]

FOLLOW_UPS: FollowUps = {"entanglement": Controls, "surrogate": Surrogates, "same_size": Networks}
"""The follow-ups of a comparison, by the field of its findings or summary that each one fills."""


@dataclass(frozen=True)
class Judged:
    """The results of one plan."""

    board: Scoreboard
    """The scores that give the verdict."""
    simulated: Scoreboard
    """The scores before any replay on a device. Without a device, this is `board`."""
    follow_ups: Mapping[str, Any]
    """The finding of each follow-up."""
    experiments: Mapping[str, Any] = field(default_factory=dict)
    """The findings of the plan's `Experiments`."""

    @cached_property
    def summary(self) -> ComparisonSummary:
        return summarise(self.board, self.experiments, **self.follow_ups)


@contextmanager
def start_runner(
    execution: Execution, plans: Sequence[Plan], job: Job | None = None
) -> Iterator[Runner]:
    """Open the results folder, and provide workers that suit the models and sizes of `plans`."""
    plans = [each for plan in plans for each in (plan, *experiments_of(plan).plans)]
    for plan in plans:
        check_splits(plan)
    models = [(plan, model) for plan in plans for model in plan.contenders]
    task_bytes = max((p.task_bytes + simulation(p, model).memory for p, model in models), default=0)
    n_workers, threads = execution.layout(task_bytes)
    is_local = execution.scheduler is None
    if is_local and execution.timeout:
        for plan in plans:
            check_finishes(plan, execution.timeout, threads)
    with execution.start(job, task_bytes, warm_up_for(model for _, model in models)) as runner:
        if is_local:
            announce_if_long(plans, runner.store, n_workers * threads)
        yield runner


def scoreboards(
    plans: Sequence[Plan], runner: Runner, upcoming: Collection[str] = (), ensembles: bool = True
) -> dict[Plan, Scoreboard]:
    """Run every plan's trials in one batch, and score them. `upcoming` is as for `Runner.run`."""
    trials = {key: trial for plan in plans for key, trial in plan.trials().items()}
    failures = runner.run(trials, upcoming=upcoming)
    boards = {plan: plan.scoreboard(runner.store.records, failures) for plan in plans}
    if not ensembles:
        return boards
    return {plan: with_ensembles(plan, board, runner.store) for plan, board in boards.items()}


def run_plans(
    plans: Sequence[Plan],
    runner: Runner,
    follow_ups: FollowUps = FOLLOW_UPS,
    *,
    only_scored: Sequence[Plan] = (),
    device: Backend | None = None,
) -> dict[Plan, Judged]:
    """Run every plan's trials in one batch, and all their follow-up trials in a second.

    The plans in `only_scored` join the first batch and get no follow-ups. With a `device`, each
    split's quantum model is replayed there for the verdict, and follow-ups stay on the simulator.
    Neither side then sends an ensemble, since each quantum member would be paid for.
    """
    experiments = {plan: experiments_of(plan) for plan in plans}
    further = [each for plan in plans for each in experiments[plan].plans]
    every_plan, store = [*plans, *only_scored, *further], runner.store
    simulated = scoreboards(every_plan, runner, ensembles=device is None)
    boards = dict(simulated)
    if device is not None:
        boards |= {plan: replay_on_device(plan, simulated[plan], device, store) for plan in plans}

    started = [
        (plan, name, start(plan, simulated[plan]))
        for plan in plans
        for name, start in follow_ups.items()
    ]
    trials = {key: trial for _, _, each in started for key, trial in each.trials().items()}
    failures = runner.run(trials, announce=False)
    findings: dict[Plan, dict[str, Any]] = {plan: {} for plan in every_plan}
    for plan, name, follow_up in started:
        findings[plan][name] = follow_up.finding(store.records, failures)
    found = {plan: each.findings(simulated) for plan, each in experiments.items()}
    return {
        plan: Judged(boards[plan], simulated[plan], findings[plan], found.get(plan, {}))
        for plan in (*plans, *only_scored)
    }
