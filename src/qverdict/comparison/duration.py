"""Estimate a run's time before it starts, and refuse a model that cannot finish in its time."""

import logging
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any

from qverdict.circuits.sources import is_circuit, is_function
from qverdict.comparison.plan import Plan
from qverdict.engine.demand import Demand
from qverdict.errors import InputError, TooLargeError, option
from qverdict.estimators.inspection import main_part
from qverdict.estimators.open_settings import parts_of
from qverdict.estimators.protocol import EncodingModel
from qverdict.execution.store import Store
from qverdict.models.contender import Contender
from qverdict.models.kernel.encoding_search import EncodingSearch
from qverdict.phrases import counted, rough_duration

_LONG_SECONDS = 120
_SLACK = 0.7
"""A remedy aims at this share of the time limit, since the next estimate will differ a little."""

# The mean cost of a built-in model's trial, fitted to the tables of the `scaling` benchmark.
_PER_TRIAL, _PER_ROW, _PER_CELL, _PER_ROW_AND_CLASS = 5e8, 3.5e5, 9e3, 9e4
_PER_CIRCUIT = 4e7
"""The cost of screening one circuit of up to four qubits in an encoding search."""


def simulation(plan: Plan, model: Contender, n_rows: int | None = None) -> Demand:
    """Estimate the circuits in one trial of a user's model. Built-in models keep theirs cheap."""
    before, main = main_part(model.estimator)
    parts = () if model.built_in else parts_of(model.estimator).values()
    found = [Demand()]
    for part in (each for each in parts if isinstance(each, EncodingModel)):
        # After other steps, only a circuit of fixed width shows how many qubits there will be.
        source = getattr(part, "feature_map", None)
        if (part is main and not before) or (is_circuit(source) and not is_function(source)):
            with suppress(InputError):  # Its trials fail in the same way, and the others go on.
                resolved: Any = copy(part)
                resolved.set_params(**part.resolved_params(plan.width))
                found.append(resolved.demand(n_rows or len(plan.splits[-1].train), plan.width))
    return max(found)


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
        fitting = (
            bisect(range(1, n_rows), _SLACK * timeout, key=seconds) * len(plan.problem.y) // n_rows
        )
        fewer_rows = f"take a sample of at most {fitting:,} of the table's rows, "
        raise TooLargeError(
            f"'{model.name}' would take {rough_duration(seconds())} for each trial on {n_rows:,} "
            f"training rows, which is over the time limit of {timeout:g} s. It has "
            f"{counted(len(plan.splits), 'trial')}. Each qubit doubles the time of a statevector, "
            "so use "
            f"{math.ceil(math.log2(seconds() / timeout / _SLACK))} fewer. Otherwise, "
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
            if isinstance(model.search, EncodingSearch):
                cost += model.search.max_circuits * _PER_CIRCUIT * max(min(plan.width, 8) / 4, 1)
            seconds[model.name] += missing * Demand(cost).seconds / cores
            n_trials += missing
    if (total := sum(seconds.values())) > _LONG_SECONDS:
        slow = [name for name in seconds if seconds[name] > total / 2]
        most = f" Most of that is for '{slow[0]}'." if slow else ""
        logging.getLogger("qverdict").warning(
            f"This run has up to {n_trials:,} trials, which will take {rough_duration(total)} on "
            f"this machine.{most}"
        )
