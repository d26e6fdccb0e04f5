"""Start a command's workers before it reads any data, so that it waits for imports only once."""

import contextvars
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from qverdict.execution.process import Setting, Worker, acquire_worker, release_worker
from qverdict.execution.serving import serve
from qverdict.execution.threads import thread_variables

_MOST_SPAWNED = 8
"""Further workers start later, when the size of the table shows how many fit in memory."""

# pandas imports PyArrow, whose allocator would start a thread just to return freed memory.
_NO_ALLOCATOR_THREAD = {"JE_ARROW_MALLOC_CONF": "background_thread:false"}


def start_early(n_jobs: int | None, module: str) -> None:
    """Start idle workers that have imported `module`.

    On Linux, this process imports the module and then forks. A lock that another thread holds
    would stay locked in the child, so the workers are spawned instead if any other thread runs.
    """
    variables = thread_variables(1) | _NO_ALLOCATOR_THREAD
    # Once NumPy is loaded, the variables cannot limit the threads that a forked worker uses.
    if "numpy" not in sys.modules and variables["OPENBLAS_NUM_THREADS"] == "1" and _can_fork():
        added = {name: value for name, value in variables.items() if name not in os.environ}
        os.environ.update(added)
        import_module(module)
        gc.freeze()  # Otherwise each child's garbage collector would copy these pages.
        forks: list[_Fork] = []
        while len(forks) < _count(n_jobs) and _can_fork():
            forks.append(_Fork(forks))
        for name in added:
            del os.environ[name]
        for fork in forks:
            release_worker(Worker(Setting.now(threads=1), fork))
        if forks:
            return
    setting = Setting.now(threads=1)
    for worker in [acquire_worker(setting) for _ in range(min(_count(n_jobs), _MOST_SPAWNED))]:
        worker.start(module)
        release_worker(worker)


def _can_fork() -> bool:
    """Return whether this is Linux and no other thread runs, not even a library's native one."""
    return sys.platform == "linux" and len([*Path("/proc/self/task").glob("*")]) == 1


def _count(n_jobs: int | None) -> int:
    from joblib import cpu_count

    return min(n_jobs, cpu_count()) if n_jobs and n_jobs > 0 else cpu_count()


class _Fork:
    """A forked worker, with the part of `Popen`'s interface that `Worker` uses."""

    def __init__(self, siblings: "list[_Fork]") -> None:
        (orders, to_child), (from_child, answers) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")
        self.returncode: int | None = None
        # Block Ctrl-C until the child has its own process group, so that only the parent gets it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        self.pid = os.fork()
        if not self.pid:
            try:
                os.setsid()
                for fork in (*siblings, self):
                    fork.stdin.close()
                    fork.stdout.close()
                os.dup2(orders, 0)
                os.dup2(answers, 1)
                contextvars.Context().run(serve)
            finally:
                os._exit(1)
        os.close(orders)
        os.close(answers)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def poll(self, options: int = getattr(os, "WNOHANG", 1)) -> int | None:
        if self.returncode is None and (ended := os.waitpid(self.pid, options))[0]:
            self.returncode = ended[1]
        return self.returncode

    def wait(self) -> None:
        with suppress(ChildProcessError):
            self.poll(0)
