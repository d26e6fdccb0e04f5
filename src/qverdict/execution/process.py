"""A worker process that can be stopped on its own, and the idle ones that are kept for later runs.

A solver stuck in compiled code cannot be interrupted, only killed, and killing a member of an
ordinary pool breaks the pool.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from qverdict.execution.origins import implementation
from qverdict.execution.serving import send
from qverdict.execution.tasks import Failure, Record
from qverdict.execution.threads import thread_variables

# On import. Without them here, a worker that was started before it would seem outdated.
_SET_BY_SCIKIT_LEARN = {"KMP_DUPLICATE_LIB_OK": "True", "KMP_INIT_AT_FORK": "FALSE"}
_SERVE = "from qverdict.execution.serving import serve; import sys; serve(*sys.argv[1:])"


@dataclass(frozen=True)
class Setting:
    """All that a worker inherits. One that was started in another setting is not used again."""

    environment: dict[str, str]
    folder: Path
    implementation: str

    @classmethod
    def now(cls, threads: int) -> "Setting":
        path = {"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)}
        environment = {**_SET_BY_SCIKIT_LEARN, **os.environ, **thread_variables(threads), **path}
        return cls(environment, Path.cwd(), implementation())


class Worker:
    """Runs one task at a time, in a process that is started when needed."""

    def __init__(self, setting: Setting, process: Any = None) -> None:
        self.setting = setting
        self._process: subprocess.Popen | None = process
        self._warmed: set[bytes] = set()
        self._lock = threading.Lock()
        self._has_own_code = self._closed = False

    def run(
        self, task: bytes, timeout: float | None, warm_up: Sequence[bytes] = ()
    ) -> Record | Failure:
        """`task` and `warm_up` are from `pickled`. The clock starts after the warm-up.

        A task whose process dies gets one more try, since the cause may have been another task's
        memory or a stray signal.
        """
        if self._process is not None and self._process.poll() is not None:
            self.stop()
        for _ in range(2):
            try:
                for step in warm_up:
                    if step not in self._warmed:
                        self._call(step, None)
                        self._warmed.add(step)
                return self._call(task, timeout)
            except TimeoutError:
                self.stop()
                return Failure.stalled(timeout or 0)
            except (EOFError, OSError, pickle.UnpicklingError):
                self.stop()
        return Failure.crashed()

    @property
    def reusable(self) -> bool:
        return self._process is not None and not (self._has_own_code or self._closed)

    def interrupt(self) -> None:
        """From any thread: end the task under way, and start no other."""
        with self._lock:
            self._closed = True
        self._kill()

    def stop(self) -> None:
        self._kill()
        process, self._process = self._process, None
        self._warmed, self._has_own_code = set(), False
        if process is not None:
            with suppress(OSError), process:  # closes the pipes, and waits
                pass

    def _kill(self) -> None:
        if (process := self._process) is None or process.returncode is not None:
            return
        with suppress(OSError):
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)  # with any processes that a model started
            else:
                process.kill()

    def _call(self, pickled: bytes, timeout: float | None) -> Any:
        process, late = self.start(), threading.Event()
        assert process.stdin is not None
        assert process.stdout is not None

        def give_up() -> None:
            late.set()
            self._kill()

        clock = threading.Timer(min(timeout or threading.TIMEOUT_MAX, 1e6), give_up)
        clock.daemon = True
        if timeout is not None:
            clock.start()
        try:
            send(process.stdin, pickled)
            result, self._has_own_code = pickle.load(process.stdout)
        finally:
            clock.cancel()
            if late.is_set():
                raise TimeoutError
        return result

    def start(self, *imports: str) -> subprocess.Popen:
        with self._lock:
            if self._closed:
                raise EOFError
            # In a group of its own, it never sees a Ctrl-C, not even while it starts.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, *imports],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self.setting.environment,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            return self._process


def pickled(function: Callable[[], object]) -> bytes:
    """Classes and functions from a script or a notebook go with it."""
    return cloudpickle.dumps(function)


_idle: list[Worker] = []
_idle_lock = threading.Lock()


def acquire_worker(setting: Setting) -> Worker:
    with _idle_lock:
        while _idle:
            if (worker := _idle.pop()).setting == setting:
                return worker
            worker.stop()
    return Worker(setting)


def release_worker(worker: Worker) -> None:
    if worker.reusable:
        with _idle_lock:
            _idle.append(worker)
    else:
        worker.stop()


@atexit.register
def stop_idle_workers() -> None:
    with _idle_lock:
        while _idle:
            _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
