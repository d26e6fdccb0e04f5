"""Run the tasks that a results folder lacks, and store each as it finishes."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from numbers import Integral
from typing import Protocol

import joblib

from qverdict.errors import InputError
from qverdict.execution.backlog import Backlog
from qverdict.execution.cluster import DaskWorkers
from qverdict.execution.folder import Job
from qverdict.execution.notebook import notebook_progress
from qverdict.execution.store import Store, open_store
from qverdict.execution.tasks import Failure, Record, Task, Unsendable, WarmUp, attempt
from qverdict.execution.threads import on_one_core
from qverdict.execution.workers import LocalWorkers, NoWorkers
from qverdict.memory import usable_memory

# A worker's memory holds an interpreter with its libraries, and the simulator's tiles.
_WORKER_BYTES = 450 * 2**20
_RUNS_HERE = (
    "A model, or something that its code refers to, cannot be sent to a worker (%s). Its trials "
    "run in this process instead, one at a time and with no time limit."
)


@dataclass(frozen=True)
class Progress:
    """Counts of trials. `done` includes skipped trials and trials `resumed` from earlier runs."""

    done: int
    total: int
    resumed: int


class Workers(Protocol):
    def run(self, tasks: Backlog) -> Iterator[tuple[str, Record | Failure]]: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Runner:
    store: Store
    workers: Workers
    progress: Callable[[Progress], None] | None = None
    _unsendable: set[str] = field(default_factory=set, init=False)
    _ran: set[str] = field(default_factory=set, init=False)
    _upcoming: set[str] = field(default_factory=set, init=False)
    _failures: dict[str, str] = field(default_factory=dict, init=False)

    def run(
        self, tasks: Mapping[str, Task], announce: bool = True, upcoming: Collection[str] = ()
    ) -> dict[str, str]:
        """Run the tasks that the store lacks, and return the reason for each failed group.

        A group that failed in an earlier call is not tried again. The keys in `upcoming` count
        towards the progress, since a later call may run them. If it does not, they are skipped.
        """
        failures, every_key = self._failures, {*tasks, *upcoming}
        missing = {key for key in every_key if not self.store.has(key)}
        resumed = len(every_key - missing - self._ran)
        pending = {k: t for k, t in tasks.items() if k in missing and t.group not in failures}
        unsettled, n_later = set(pending), len(missing - tasks.keys())
        self._upcoming.update(upcoming)
        total = len(every_key | self._upcoming)

        def report() -> None:
            if self.progress and announce and tasks:
                self.progress(Progress(total - len(unsettled) - n_later, total, resumed))

        report()
        for key, result in self.workers.run(Backlog(pending, failures)):
            if isinstance(result, Unsendable):
                if result.reason not in self._unsendable:
                    self._unsendable.add(result.reason)
                    logging.getLogger("qverdict").warning(_RUNS_HERE, result.reason)
                result = attempt(pending[key])
            if isinstance(result, Failure):
                group = pending[key].group
                failures.setdefault(group, result.reason)
                unsettled = {other for other in unsettled if pending[other].group != group}
            else:
                self.store.add(key, result)
                self._ran.add(key)
                unsettled.discard(key)
            report()
        return {t.group: failures[t.group] for t in tasks.values() if t.group in failures}

    def complete(self, tasks: Mapping[str, Task], announce: bool = True) -> None:
        """Call `run`, and raise an error if any task fails."""
        for reason in self.run(tasks, announce).values():
            raise InputError(f"A task did not finish: {reason} The finished tasks are stored.")


@dataclass(frozen=True)
class Execution:
    """Where and how tasks run. Nothing here can change a result."""

    out: str | os.PathLike | None = None
    n_jobs: int | None = None
    timeout: float | None = 600
    progress: Callable[[Progress], None] | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler, in place of local processes."""

    def __post_init__(self) -> None:
        if self.timeout is not None and not self.timeout > 0:
            raise InputError(f"timeout must be a positive number of seconds; it is {self.timeout}.")
        jobs = self.n_jobs
        if not (jobs in (None, -1) or (isinstance(jobs, Integral) and int(jobs) >= 1)):
            raise InputError(f"The number of jobs must be at least 1, or -1 for all; it is {jobs}.")

    @contextmanager
    def start(
        self, job: Job | None = None, task_bytes: int = 0, warm_up: WarmUp = ()
    ) -> Iterator[Runner]:
        """Lock the folder and provide workers, for tasks that each take up to `task_bytes`."""
        with (
            open_store(self.out, job) as store,
            closing(self._workers(task_bytes, warm_up)) as workers,
            on_one_core() if self.n_jobs == 1 else nullcontext(),
            notebook_progress() if self.progress is None else nullcontext(self.progress) as bar,
        ):
            yield Runner(store, workers, bar)

    def _workers(self, task_bytes: int, warm_up: WarmUp) -> Workers:
        if self.scheduler is not None:
            return DaskWorkers(self.scheduler, self.timeout, warm_up)
        if self.n_jobs == 1 and self.timeout is None:
            return NoWorkers()
        return LocalWorkers(*self.layout(task_bytes), self.timeout, warm_up)

    def layout(self, task_bytes: int) -> tuple[int, int]:
        """Return the number of local workers, and the threads that each has."""
        if self.n_jobs not in (None, -1):
            return self.n_jobs or 1, 1
        cores = joblib.cpu_count()
        count = max(1, min(cores, usable_memory() // (_WORKER_BYTES + task_bytes)))
        return count, cores // count
