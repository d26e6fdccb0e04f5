"""Load or compile the code that a line-up will run, so that no trial is charged for it.

The steps are independent, so that after installing the workers can compile side by side.
"""

from collections.abc import Callable, Iterable

import numpy as np

from qverdict.backends import Exact
from qverdict.execution.tasks import WarmUp
from qverdict.models.contender import Contender
from qverdict.models.foreign import capabilities
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.kernel.search import KernelSearch
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.silence import silenced
from qverdict.solvers.svm import held_out_answers
from qverdict.stats.sampling import Fold


def warm_up_for(contenders: Iterable[Contender]) -> WarmUp:
    """The longest step first."""
    contenders, steps = list(contenders), list[Callable[[], object]]()
    circuits = any(contender.family in ("quantum", "control") for contender in contenders)
    steps += [_statevectors] * circuits
    steps += [_gradients] * any(capabilities(c.estimator).trains_circuit for c in contenders)
    steps += [_chains] * circuits
    return steps + [_solver] * any(isinstance(c.search, KernelSearch) for c in contenders)


def _gradients() -> None:
    with silenced():
        VariationalClassifier(max_iter=1).fit(np.eye(2, 4), [0, 1])


def _statevectors() -> None:
    for backend in (Exact(), Exact().single_precision):
        QuantumKernel(entanglement="full", backend=backend)(np.eye(4))


def _chains() -> None:
    for backend in (Exact(), Exact().single_precision):
        QuantumKernel("z", backend=backend)(np.eye(2, 12))


def _solver() -> None:
    rows = np.arange(2)
    held_out_answers(np.eye(2), rows, np.ones(2), [Fold(rows, rows)], [1.0])
