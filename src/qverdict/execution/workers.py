"""Tasks on this machine: in worker processes, or in this one."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from qverdict.execution.process import Setting, Worker, hire, pickled, release
from qverdict.execution.tasks import Failure, Keyed, Record, Task, attempt


class NoWorkers:
    """Runs tasks in this process, with no time limit."""

    def run(self, tasks: Iterator[Keyed]) -> Iterator[tuple[str, Record | Failure]]:
        return ((key, attempt(task)) for key, task in tasks)

    def close(self) -> None:
        pass


class LocalWorkers:
    """Up to `count` processes of `threads` threads each. A thread here waits for each."""

    def __init__(
        self, count: int, threads: int, timeout: float | None, warm_up: Callable[[], object]
    ) -> None:
        self._count, self._setting = count, Setting.now(threads)
        self._timeout, self._warm_up = timeout, pickled(warm_up)
        self._waiters = ThreadPoolExecutor(count)
        self._free: list[Worker] = []
        self._busy: dict[Future, tuple[str, Worker]] = {}

    def run(self, tasks: Iterator[Keyed]) -> Iterator[tuple[str, Record | Failure]]:
        """Each key with its result, as they finish. A task is drawn only when a worker is free."""
        while True:
            while len(self._busy) < self._count and (job := next(tasks, None)):
                worker = self._free.pop() if self._free else hire(self._setting)
                self._busy[self._waiters.submit(self._attempt, worker, job[1])] = job[0], worker
            if not self._busy:
                return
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
            release(worker)

    def _attempt(self, worker: Worker, task: Task) -> Record | Failure:
        try:
            job = pickled(task.run)
        except Exception as error:
            return Failure.of(error)
        return worker.run(job, self._timeout, self._warm_up)
