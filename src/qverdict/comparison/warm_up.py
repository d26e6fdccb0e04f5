"""Load or compile the code that a line-up will run, so that no trial is charged for it.

The steps are independent, so that after installing the workers can compile side by side.
"""

from collections.abc import Iterable

import numpy as np

from qverdict.backends import Exact
from qverdict.execution.tasks import WarmUp
from qverdict.models.contender import Contender
from qverdict.models.kernel.fidelity import QuantumKernel
from qverdict.models.variational.classifier import VariationalClassifier
from qverdict.silence import silenced
from qverdict.solvers.svm import path_predictions
from qverdict.stats.sampling import Fold
from qverdict.tuning.kernels import KernelSearch


def warm_up_for(contenders: Iterable[Contender]) -> WarmUp:
    """Return the steps that these models need, the longest first."""
    models = list(contenders)
    recipes = [model.recipe for model in models]
    has_circuits = any(model.family in ("quantum", "control") for model in models)
    needed = {
        _statevectors: has_circuits,
        _gradients: any(model.tags.trains_circuit for model in models),
        _chains: has_circuits,
        _solver: any(isinstance((r.last_step or r).search, KernelSearch) for r in recipes),
    }
    return [step for step in needed if needed[step]]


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
    path_predictions(np.eye(2, dtype=np.float32), rows, np.ones(2), Fold(rows, rows), [1.0])
