"""Estimate a run's time before it starts, and refuse a model that cannot finish in its time."""

import logging
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from qverdict.comparison.plan import Plan
from qverdict.engine.demand import Demand
from qverdict.errors import InputError, TooLargeError, option
from qverdict.estimators.inspection import main_part
from qverdict.estimators.protocol import EncodingModel
from qverdict.execution.store import Store
from qverdict.models.contender import Contender
from qverdict.phrases import rough_duration

_LONG_SECONDS = 120

# The mean cost of a built-in model's trial, fitted to the tables of the `scaling` benchmark.
_PER_TRIAL, _PER_ROW, _PER_CELL, _PER_ROW_AND_CLASS = 5e8, 3.5e5, 9e3, 9e4


def simulation(plan: Plan, model: Contender, n_rows: int | None = None) -> Demand:
    """Estimate the circuits in one trial of a user's model. Built-in models keep theirs cheap."""
    before, main = main_part(model.estimator)
    if isinstance(main, EncodingModel) and not (model.built_in or before):
        with suppress(InputError):  # Its trials fail in the same way, and the other models go on.
            return main.demand(n_rows or len(plan.splits[-1].train), plan.width)
    return Demand()


def check_finishes(plan: Plan, timeout: float, threads: int) -> None:
    """Raise `TooLargeError` if one trial of some model would pass the time limit.

    The estimates count the simulation alone, and so err on the short side.
    """
    for model in plan.contenders:

        def seconds(n_rows: int | None = None, model: Contender = model) -> float:
            return simulation(plan, model, n_rows).seconds / threads

        if seconds() <= timeout:
            continue
        n_rows = len(plan.splits[-1].train)
        fitting = bisect(range(1, n_rows), timeout, key=seconds) * len(plan.problem.y) // n_rows
        fewer_rows = f"take a sample of at most {fitting:,} of the table's rows, "
        raise TooLargeError(
            f"'{model.name}' would take {rough_duration(seconds())} for each of its "
            f"{len(plan.splits)} trials on {n_rows:,} training rows, and the time limit of a trial "
            f"is {timeout:g} s. Each qubit doubles the time of a statevector, so use "
            f"{math.ceil(math.log2(seconds() / timeout))} fewer. Otherwise, "
            f"{fewer_rows if fitting >= 20 else ''}couple only neighbouring qubits in a shallow "
            f"circuit, or give {option('timeout', 100 * math.ceil(2 * seconds() / 100))}."
        )


def announce_if_long(plans: Sequence[Plan], store: Store, cores: int) -> None:
    """Log how long the trials that the store lacks will take, if that is long."""
    seconds: dict[str, float] = defaultdict(float)
    n_trials = 0
    for plan in plans:
        problem, n_rows = plan.problem, len(plan.splits[-1].train)
        per_row = _PER_ROW + _PER_CELL * plan.width
        per_row += _PER_ROW_AND_CLASS * max(len(problem.classes) - 2, 0)
        for model in plan.contenders:
            missing = sum(not store.has(key) for key in plan.keys[model.name])
            cost = _PER_TRIAL + n_rows * per_row + simulation(plan, model).cost
            seconds[model.name] += missing * Demand(cost).seconds / cores
            n_trials += missing
    if (total := sum(seconds.values())) > _LONG_SECONDS:
        slow = [name for name in seconds if seconds[name] > total / 2]
        most = f" Most of that is for '{slow[0]}'." if slow else ""
        logging.getLogger("qverdict").warning(
            f"This run has up to {n_trials:,} trials, which will take {rough_duration(total)} on "
            f"this machine.{most}"
        )
