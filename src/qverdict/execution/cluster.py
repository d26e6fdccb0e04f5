"""Workers on a Dask cluster."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import joblib

from qverdict.errors import InputError, require
from qverdict.execution.backlog import Backlog
from qverdict.execution.configuration import Configuration
from qverdict.execution.origins import implementation, versions
from qverdict.execution.process import Setting, acquire_worker, release_worker
from qverdict.execution.tasks import Failure, Record, Unsendable, WarmUp, packed, packed_steps

PATIENCE_SECONDS = 60
"""How long to wait for a scheduler file or a first worker, unless Dask's configuration says."""

_PATIENCE_SETTING = "distributed.scheduler.no-workers-timeout"

_Packed = tuple[str, bytes]
"""A task's key and its bytes."""

_log = logging.getLogger("qverdict")


class DaskWorkers:
    """Each thread of a Dask worker hands its task to a process of its own, as a local run does.

    A task can thus be killed, and its crash ends no other task. Only the coordinating process
    writes to the results folder.
    """

    def __init__(self, address: str, timeout: float | None, warm_up: WarmUp) -> None:
        self._dask, dask = require("distributed", "dask"), require("dask", "dask")
        patience = dask.config.get(_PATIENCE_SETTING, None) or PATIENCE_SECONDS
        self._patience = dask.utils.parse_timedelta(patience)
        self._task_arguments = timeout, packed_steps(warm_up), implementation()
        self._configuration = Configuration.now(n_workers=joblib.cpu_count())
        self._task_finished = threading.Event()
        place = {"address": address}
        if address.endswith(".json"):
            self._wait_for(Path(address).exists, f"the scheduler file {address}")
            place = {"scheduler_file": address}
        try:
            self._client = self._dask.Client(**place, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', and "
                "give the address that it prints, or its --scheduler-file."
            ) from error

    def run(self, tasks: Backlog) -> Iterator[tuple[str, Record | Failure]]:
        """Keep two tasks submitted for each thread, so that no worker waits for this process.

        Dask blames a worker's death on every task that was queued there. A task that Dask abandons
        is therefore only a suspect, and fails only if it is abandoned again when it runs alone.
        """
        running: dict[Any, _Packed] = {}
        suspects: deque[_Packed] = deque()
        while True:
            capacity = 2 * max(1, self._threads())
            while len(running) < capacity and (taken := tasks.take()):
                key, parcel = taken[0], packed(taken[1], self._configuration)
                if isinstance(parcel, Unsendable):
                    yield key, parcel
                else:
                    running[self._submit(parcel)] = key, parcel
            if alone := not running:
                if not suspects:
                    return
                suspect = suspects.popleft()
                running[self._submit(suspect[1])] = suspect
            for future in self._finished(list(running)):
                job, result = running.pop(future), self._result(future)
                if result is None and not alone:
                    suspects.append(job)
                else:
                    yield job[0], Failure.crashed() if result is None else result

    def close(self) -> None:
        self._client.close()

    def _submit(self, task: bytes) -> Any:
        future = self._client.submit(_attempt, task, *self._task_arguments, pure=False)
        future.add_done_callback(lambda _: self._task_finished.set())
        return future

    def _finished(self, futures: list[Any]) -> list[Any]:
        while not (done := [future for future in futures if future.done()]):
            self._wait_for(self._threads, "a Dask worker")
            self._task_finished.wait(1)
            self._task_finished.clear()
        return done

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise _failed(error) from error

    def _wait_for(self, is_ready: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + self._patience
        if not is_ready():
            _log.warning("Waiting up to %g s for %s.", self._patience, what)
        while not is_ready():
            if time.monotonic() > deadline:
                raise InputError(
                    f"Waited {self._patience:g} s for {what}, but it did not appear. Start the "
                    f"cluster and run again, or raise Dask's setting {_PATIENCE_SETTING}. Finished "
                    "trials are stored."
                )
            time.sleep(0.2)

    def _result(self, future: Any) -> Record | Failure | None:
        """Return the task's result, or None if its workers kept dying."""
        try:
            return future.result()
        except self._dask.KilledWorker:
            return None
        except Exception as error:
            raise _failed(error) from error


def _failed(error: Exception) -> InputError:
    return InputError(
        f"The cluster failed ({type(error).__name__}: {error}). Finished trials are stored, so fix "
        "the cause and run again to resume."
    )


def _attempt(
    task: bytes, timeout: float | None, warm_up: list[bytes], expected: str
) -> Record | Failure:
    """Run a task on a Dask worker, whose code must be the code that the task's key names."""
    setting = Setting.now(threads=1)
    if setting.implementation != expected:
        raise RuntimeError(
            f"a worker has other code than this machine; the worker's versions are {versions()}"
        )
    worker = acquire_worker(setting)
    try:
        return worker.run(task, timeout, warm_up)
    finally:
        release_worker(worker)
