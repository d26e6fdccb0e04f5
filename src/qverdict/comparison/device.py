"""Send to a device only the model that each fold chose on the simulator."""

from dataclasses import replace

from qverdict.backends import Backend, Cost
from qverdict.comparison.lineup import on_backend
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Entry, Scoreboard
from qverdict.errors import InputError
from qverdict.execution.store import Store
from qverdict.records.findings import Remark
from qverdict.records.summary import parse
from qverdict.records.trial import Outcome


def replay_on_device(plan: Plan, board: Scoreboard, device: Backend, store: Store) -> Scoreboard:
    """Return `board` with the device's results standing for the quantum side.

    The trials run in this process, which holds the connection, and a refusal stops them all.
    """
    able = [entry for entry in board.members("quantum") if entry.contender.backend_settings]
    if not able:
        raise InputError(f"No model that runs on {device.name} has a result. Add qsvm.")
    champions = [entry.name for entry in replace(board, entries=able).champions("quantum")]
    by_name, trials, cost = {entry.name: entry for entry in able}, {}, Cost()
    for k, (name, split) in enumerate(zip(champions, plan.splits, strict=True)):
        rehearsal = by_name[name].outcomes[k]
        contender = on_backend(by_name[name].contender, device)
        trial = replace(plan.single(contender, split), rehearsal=by_name[name].contender)
        trials[trial.group] = trial
        cost += Cost() if store.has(trial.group) else rehearsal.cost
    if cost.circuits:
        device.approve(cost)
    for key, trial in trials.items():
        if not store.has(key):
            store.add(key, trial.run())

    name = f"{champions[0] if len(set(champions)) == 1 else 'chosen'}@{device.name}"
    outcomes = [parse(Outcome, store.records[key]) for key in trials]
    built_in = any(by_name[champion].contender.built_in for champion in champions)
    first = replace(by_name[champions[0]].contender, variant_of=champions[0], built_in=built_in)
    measured = Entry(replace(first, name=name), list(trials), outcomes)
    others = [
        replace(e, contender=replace(e.contender, aside=e.contender.family != "classical"))
        for e in board.entries
    ]
    remark = Remark("device", [device.tuning_backend.name, device.name])
    return replace(board, entries=[measured, *others], departures=[remark, *board.departures])
