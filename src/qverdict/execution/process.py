"""Worker processes that can be killed one at a time, and that are kept idle for later runs.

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
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qverdict.execution.origins import implementation
from qverdict.execution.serving import send
from qverdict.execution.tasks import Failure, Record
from qverdict.execution.threads import thread_variables

# Importing scikit-learn sets these. A worker started before that import must not seem outdated.
_SET_BY_SCIKIT_LEARN = {"KMP_DUPLICATE_LIB_OK": "True", "KMP_INIT_AT_FORK": "FALSE"}
_SERVE = "from qverdict.execution.serving import serve; import sys; serve(*sys.argv[1:])"


@dataclass(frozen=True)
class Setting:
    """Everything that a worker inherits. An idle worker is reused only if its setting is equal."""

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
        """`process` is a worker that is already running, with the interface of `Popen`."""
        self.setting = setting
        self._process = process
        self._warmed: set[bytes] = set()
        self._lock = threading.Lock()
        self._has_user_code = self._closed = False

    def run(
        self, task: bytes, timeout: float | None, warm_up: Sequence[bytes] = ()
    ) -> Record | Failure:
        """Run a pickled task. The time limit starts after the pickled warm-up steps.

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
        return self._process is not None and not (self._has_user_code or self._closed)

    def interrupt(self) -> None:
        """End the current task and refuse any other. Any thread may call this."""
        with self._lock:
            self._closed = True
        self._kill()

    def stop(self) -> None:
        self._kill()
        process, self._process = self._process, None
        self._warmed, self._has_user_code = set(), False
        if process is not None:
            for pipe in (process.stdin, process.stdout):
                with suppress(OSError):
                    pipe.close()
            process.wait()

    def _kill(self) -> None:
        if (process := self._process) is None or process.returncode is not None:
            return
        with suppress(OSError):
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)  # Kill a model's own children too.
            else:
                process.kill()

    def _call(self, pickled: bytes, timeout: float | None) -> Any:
        process, timed_out = self.start(), threading.Event()

        def give_up() -> None:
            timed_out.set()
            self._kill()

        timer = threading.Timer(min(timeout or threading.TIMEOUT_MAX, 1e6), give_up)
        timer.daemon = True
        if timeout is not None:
            timer.start()
        try:
            send(process.stdin, pickled)
            result, self._has_user_code = pickle.load(process.stdout)
        finally:
            timer.cancel()
            if timed_out.is_set():
                raise TimeoutError
        return result

    def start(self, *imports: str) -> Any:
        with self._lock:
            if self._closed:
                raise EOFError
            # In its own process group, the worker never sees Ctrl-C, even while it starts.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, *imports],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self.setting.environment,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            return self._process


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
