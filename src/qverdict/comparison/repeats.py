"""Leave out the last repeat of the cross-validation if it could hardly change the verdict.

A third repeat narrows the interval by only a tenth. The verdict of two repeats is *settled* if it
is the same for an interval that is a quarter wider, and for one that is 30% narrower.
"""

from qverdict.comparison.driver import scoreboards
from qverdict.comparison.plan import Plan
from qverdict.comparison.scoreboard import Scoreboard
from qverdict.execution.runner import Runner
from qverdict.resampling.kfold import SETTLING_LEVELS


def with_enough_repeats(plan: Plan, runner: Runner) -> Plan:
    """Return `plan`, or the same without its last repeat if the others settle the verdict."""
    if not plan.resampling.may_stop_early:
        return plan
    shorter = plan.without_last_repeat()
    upcoming = [key for keys in plan.keys.values() for key in keys]
    return shorter if is_settled(scoreboards([shorter], runner, upcoming)[shorter]) else plan


def is_settled(board: Scoreboard) -> bool:
    """Judge the quantum side and the user's own quantum models. A quantum win gets every repeat."""
    own = [entry.name for entry in board.members("quantum") if not entry.contender.built_in]
    for name in (None, *own):
        verdicts = {board.judgement(name, level).verdict for level in SETTLING_LEVELS}
        if len(verdicts) > 1 or "quantum_better" in verdicts:
            return False
    return bool(board.members("quantum") and board.members("classical"))
