"""Worker processes that can be stopped one at a time.

A solver stuck in compiled code cannot be interrupted, only killed, and killing a member of an
ordinary pool breaks the pool. So each worker is a pool of one.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import loky

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")


class Task(Protocol):
    def run(self) -> Any: ...


T = TypeVar("T", bound=Task)


@dataclass(frozen=True)
class Failure:
    reason: str


def run_here(tasks: Iterable[T]) -> Generator[tuple[T, Any], None, None]:
    """Each task with its result or `Failure`, in this process and with no time limit."""
    return ((task, _attempt(task)) for task in tasks)


def run_in_workers(
    tasks: Iterable[T], n_workers: int, timeout: float | None, warm_up: Callable[[], None]
) -> Generator[tuple[T, Any], None, None]:
    """Each task with its result or `Failure`, as they finish.

    A task is drawn only when a worker is free. Its clock starts after the worker's `warm_up`.
    """
    threads = max(1, loky.cpu_count() // n_workers)
    waiting = iter(tasks)
    workers = [_Worker(threads, warm_up) for _ in range(n_workers)]
    try:
        while workers:
            deadline = min(worker.deadline for worker in workers)
            patience = None if deadline == float("inf") else max(0, deadline - time.monotonic())
            wait([worker.future for worker in workers], patience, FIRST_COMPLETED)
            for worker in list(workers):
                if not worker.future.done() and time.monotonic() < worker.deadline:
                    continue
                if worker.task is None:
                    worker.future.result()
                else:
                    lost = not worker.future.done() or worker.future.exception()
                    yield worker.task, _collect(worker.future, timeout)
                    if lost:
                        workers.remove(worker)
                        worker.stop()
                        workers.append(_Worker(threads, warm_up))
                        continue
                if (task := next(waiting, None)) is None:
                    workers.remove(worker)
                    worker.stop()
                else:
                    worker.start(task, timeout)
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, threads: int, warm_up: Callable[[], None]) -> None:
        limits = {f"{library}_NUM_THREADS": str(threads) for library in _THREAD_LIMITS}
        self._pool = loky.ProcessPoolExecutor(1, initializer=_serve, env=limits)
        self.future: Future = self._pool.submit(warm_up)
        self.task: Any = None
        self.deadline = float("inf")

    def start(self, task: Task, timeout: float | None) -> None:
        self.task, self.future = task, self._pool.submit(_attempt, task)
        self.deadline = time.monotonic() + (timeout or float("inf"))

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)


def _collect(future: Future, timeout: float | None) -> Any:
    if not future.done():
        return Failure(f"it stalled, and was stopped after {timeout:g} s on one fold (--timeout).")
    if isinstance(future.exception(), loky.process_executor.TerminatedWorkerError):
        return Failure("its process crashed, or ran out of memory.")
    return _failure(error) if (error := future.exception()) else future.result()


def _attempt(task: Task) -> Any:
    try:
        return task.run()
    except Exception as error:
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    return Failure(f"it failed with {type(error).__name__}: {' '.join(str(error).split())}")


def _serve() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
