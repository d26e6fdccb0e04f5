"""Workers on a Dask cluster."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from qverdict.errors import InputError, require
from qverdict.execution.keys import versions
from qverdict.execution.tasks import Failure, Keyed, Record, attempt


class DaskWorkers:
    """Dask gives a dead worker's task to another. Only this process writes to the results folder.

    A thread cannot be stopped from outside, so there is no time limit here.
    """

    def __init__(self, address: str) -> None:
        self._dask = require("distributed", "dask")
        try:
            self._client = self._dask.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', and "
                "give the address that it prints."
            ) from error

    def run(self, tasks: Iterator[Keyed]) -> Iterator[tuple[str, Record | Failure]]:
        """Two tasks a thread are under way at a time, so that no worker waits for this process."""
        running: dict[Any, str] = {}
        finished = self._dask.as_completed(loop=self._client.loop)
        while True:
            room = 2 * max(1, sum(self._client.nthreads().values())) - len(running)
            for key, task in islice(tasks, max(room, 0)):
                future = self._client.submit(_attempt_if_alike, task, versions(), pure=False)
                running[future] = key
                finished.add(future)
            if not running:
                return
            future = next(finished)
            yield running.pop(future), self._result(future)

    def close(self) -> None:
        self._client.close()

    def _result(self, future: Any) -> Record | Failure:
        try:
            return future.result()
        except self._dask.KilledWorker:
            return Failure.crashed()
        except Exception as error:
            raise InputError(
                f"The cluster failed ({type(error).__name__}: {error}). Finished trials are "
                "stored; put that right and run again."
            ) from error


def _attempt_if_alike(task: Any, expected: dict[str, str]) -> Record | Failure:
    """A result is stored under the coordinator's versions, so it must come from the same."""
    if versions() != expected:
        raise RuntimeError(f"a worker has {versions()}, and this machine {expected}")
    return attempt(task)
