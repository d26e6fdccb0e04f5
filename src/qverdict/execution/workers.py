"""Worker processes that can be stopped one at a time.

A solver stuck in compiled code cannot be interrupted, only killed, and killing a member of an
ordinary pool breaks the pool. So each worker is a pool of one.
"""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

import loky
from loky.process_executor import TerminatedWorkerError

from qverdict.execution.tasks import Failure, Keyed, Record, attempt

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
_MEMORY_SETTINGS = {
    # Loading the libraries would pass for a leak, and cause a restart.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",
    # glibc hands freed arrays back to the system at once, and faulting them in again can take a
    # third of a trial's time.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


class NoWorkers:
    """Runs tasks in this process, with no time limit."""

    def run(self, tasks: Iterator[Keyed]) -> Iterator[tuple[str, Record | Failure]]:
        return ((key, attempt(task)) for key, task in tasks)

    def close(self) -> None:
        pass


class LocalWorkers:
    """Up to `count` processes, started when first needed and kept until `close`.

    A task's clock starts once its worker has run `warm_up`. A task whose process dies gets one
    more try, since the cause may have been another task's memory or a stray signal.
    """

    def __init__(self, count: int, timeout: float | None, warm_up: Callable[[], object]) -> None:
        threads = max(1, loky.cpu_count() // count)
        self._workers = [_Worker(threads, timeout or math.inf, warm_up) for _ in range(count)]

    def run(self, tasks: Iterator[Keyed]) -> Iterator[tuple[str, Record | Failure]]:
        """Each key with its result, as they finish. A task is drawn only when a worker is free."""
        while True:
            for worker in self._workers:
                if worker.job is None and (job := next(tasks, None)):
                    worker.take(job)
            busy = {worker: worker.job[0] for worker in self._workers if worker.job}
            if not busy:
                return
            patience = min(worker.deadline for worker in busy) - time.monotonic()
            wait([worker.future for worker in busy], min(max(patience, 0), 60), FIRST_COMPLETED)
            for worker, key in busy.items():
                if (result := worker.poll()) is not None:
                    yield key, result

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


class _Worker:
    def __init__(self, threads: int, timeout: float, warm_up: Callable[[], object]) -> None:
        limits = {f"{library}_NUM_THREADS": str(threads) for library in _THREAD_LIMITS}
        self._environment = limits | _MEMORY_SETTINGS
        self._timeout, self._warm_up = timeout, warm_up
        self._pool: loky.ProcessPoolExecutor | None = None
        self._warming = self._crashed = False
        self.job: Keyed | None = None
        self.future: Future = Future()
        self.deadline = math.inf

    def take(self, job: Keyed) -> None:
        self.job, self._crashed = job, False
        self._submit()

    def poll(self) -> Record | Failure | None:
        """The job's result, or None while it is under way."""
        result: Record | Failure
        if not self.future.done():
            if time.monotonic() < self.deadline:
                return None
            self.stop()
            result = Failure.stalled(self._timeout)
        elif isinstance(error := self.future.exception(), TerminatedWorkerError):
            self.stop()
            if not self._crashed:
                self._crashed = True
                self._submit()
                return None
            result = Failure.crashed()
        elif error:
            # The task could not be sent, or not be rebuilt there; the latter breaks the pool.
            self.stop()
            result = Failure.of(error)
        elif self._warming:
            self._submit()
            return None
        else:
            result = self.future.result()
        self.job = None
        return result

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    def _submit(self) -> None:
        assert self.job is not None
        self._warming = self._pool is None
        if self._pool is None:
            self._pool = loky.ProcessPoolExecutor(1, initializer=_serve, env=self._environment)
            self.future, self.deadline = self._pool.submit(self._warm_up), math.inf
            return
        self.deadline = time.monotonic() + self._timeout
        try:
            self.future = self._pool.submit(attempt, self.job[1])
        except TerminatedWorkerError:  # it died while idle
            self.stop()
            self._submit()


def _serve() -> None:
    """Leave Ctrl-C and standard output to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
