"""Run the trials that a store lacks, and store each as it finishes."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral

import loky
import numpy as np

from qverdict.comparison.trial import Trial
from qverdict.errors import InputError
from qverdict.limits import WORKERS_MEMORY
from qverdict.models.kernels import QuantumKernel
from qverdict.study.store import Store
from qverdict.study.workers import Failure, run_here, run_in_workers

# An interpreter with its libraries, and the simulator's tiles.
_WORKER_BYTES = 450 * 2**20


@dataclass(frozen=True)
class Progress:
    """Counts of trials. `done` includes those `resumed` from an earlier run, and those given up."""

    done: int
    total: int
    resumed: int


def run_trials(
    trials: Mapping[str, Trial],
    store: Store,
    n_jobs: int | None,
    timeout: float | None,
    progress: Callable[[Progress], None] | None = None,
) -> dict[str, str]:
    """Returns why each model that failed did so. Its other trials are given up."""
    if timeout is not None and not timeout > 0:
        raise InputError(f"timeout must be a positive number of seconds; it is {timeout}.")
    n_workers = _worker_count(n_jobs, max(len(trial.split.train) for trial in trials.values()))
    pending = {id(trial): key for key, trial in trials.items() if key not in store.outcomes}
    resumed = len(trials) - len(pending)
    failures: dict[str, str] = {}

    def report() -> None:
        settled = (k in store.outcomes or t.contender.name in failures for k, t in trials.items())
        if progress:
            progress(Progress(sum(settled), len(trials), resumed))

    report()
    if not pending:
        return failures
    tasks = (trials[key] for key in pending.values() if trials[key].contender.name not in failures)
    if n_jobs == 1 and timeout is None:
        results = run_here(tasks)
    else:
        results = run_in_workers(tasks, min(n_workers, len(pending)), timeout, _warm_up)
    with closing(results):
        for trial, result in results:
            if isinstance(result, Failure):
                failures.setdefault(trial.contender.name, result.reason)
            else:
                store.add(pending[id(trial)], result)
            report()
    return failures


def _worker_count(n_jobs: int | None, n_rows: int) -> int:
    """By default one per core, but no more than can hold a Gram matrix each."""
    if n_jobs is None or n_jobs == -1:
        return max(1, min(loky.cpu_count(), WORKERS_MEMORY // (_WORKER_BYTES + 8 * n_rows**2)))
    if not isinstance(n_jobs, Integral) or n_jobs < 1:
        raise InputError(f"The number of jobs must be at least 1, or -1 for all; it is {n_jobs}.")
    return n_jobs


def _warm_up() -> None:
    """Load or compile both routes of the engine, so that no trial is charged for it."""
    for n_qubits in (2, 4, 30):
        QuantumKernel()(np.eye(2, n_qubits))
