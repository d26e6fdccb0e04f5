"""Run tasks on this machine, in worker processes or in the current process."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial

from qverdict.execution.backlog import Backlog
from qverdict.execution.configuration import Configuration
from qverdict.execution.parcel import pack
from qverdict.execution.process import Setting, Worker, acquire_worker, release_worker
from qverdict.execution.tasks import (
    Failure,
    Record,
    Task,
    Unsendable,
    WarmUp,
    attempt,
    packed,
    packed_steps,
)


class NoWorkers:
    """Runs tasks in this process, with no time limit."""

    def run(self, tasks: Backlog) -> Iterator[tuple[str, Record | Failure]]:
        return ((key, attempt(task)) for key, task in iter(tasks.take, None))

    def close(self) -> None:
        pass


class LocalWorkers:
    """Runs up to `count` processes of `threads` threads each, with a thread to wait for each."""

    def __init__(self, count: int, threads: int, timeout: float | None, warm_up: WarmUp) -> None:
        setting = Setting.now(threads)
        self._timeout = timeout
        self._configuration = Configuration.now(count)
        self._warm_up = packed_steps(warm_up)
        self._steps_to_share = list(self._warm_up) if count > 1 else []
        self._waiters = ThreadPoolExecutor(count)
        self._free = [acquire_worker(setting) for _ in range(count)][::-1]
        self._busy: dict[Future, tuple[str, Worker]] = {}

    def run(self, tasks: Backlog) -> Iterator[tuple[str, Record | Failure]]:
        """Yield each key with its result as it finishes. A task is drawn when a worker is free."""
        if tasks:
            self._share_out_warm_up()
        while True:
            while self._free and (job := tasks.take(self._free[-1])):
                self._submit(job[0], partial(self._attempt, task=job[1]))
            if not self._busy:
                return
            yield from self._finished()

    def _share_out_warm_up(self) -> None:
        """One worker compiles each step, and the others then find it in Numba's cache."""
        steps, nothing = self._steps_to_share, pack(tuple)
        while steps or self._busy:
            while steps and self._free:
                step = steps.pop(0)
                self._submit("", partial(Worker.run, task=nothing, timeout=None, warm_up=[step]))
            list(self._finished())

    def _submit(self, key: str, work: Callable[[Worker], Record | Failure]) -> None:
        worker = self._free.pop()
        self._busy[self._waiters.submit(work, worker)] = key, worker

    def _finished(self) -> Iterator[tuple[str, Record | Failure]]:
        # On Windows, Ctrl-C does not end a wait.
        for future in wait(self._busy, 1, FIRST_COMPLETED).done:
            key, worker = self._busy.pop(future)
            self._free.append(worker)
            yield key, future.result()

    def close(self) -> None:
        busy = [worker for _, worker in self._busy.values()]
        for worker in busy:
            worker.interrupt()
        self._waiters.shutdown(wait=bool(busy))
        for worker in (*busy, *self._free):
            release_worker(worker)

    def _attempt(self, worker: Worker, task: Task) -> Record | Failure:
        job = packed(task, self._configuration)
        if isinstance(job, Unsendable):
            return job
        return worker.run(job, self._timeout, self._warm_up)
