"""Workers for a command that has only just started, so that nobody waits for imports twice."""

import contextvars
import gc
import os
import signal
import sys
from importlib import import_module
from types import TracebackType

from qverdict.execution.process import Setting, Worker, acquire_worker, release_worker
from qverdict.execution.serving import serve
from qverdict.execution.threads import thread_variables

_MOST_SPAWNED = 8
"""More wait until the table shows how many fit in memory."""


def start_early(n_jobs: int | None, module: str) -> None:
    """Import `module`, and have idle workers that hold it too.

    On Linux they are forked. That is safe only while no library has started threads, so it is done
    only if NumPy was not yet loaded. Elsewhere they import it while this process does.
    """
    if sys.platform != "linux" or "numpy" in sys.modules:
        setting = Setting.now(threads=1)
        for worker in [acquire_worker(setting) for _ in range(min(_count(n_jobs), _MOST_SPAWNED))]:
            worker.start(module)
            release_worker(worker)
        return
    added = {name: value for name, value in thread_variables(1).items() if name not in os.environ}
    os.environ.update(added)
    import_module(module)
    gc.freeze()  # or each fork would copy these pages, only to find no garbage in them
    forks: list[_Fork] = []
    for _ in range(_count(n_jobs)):
        forks.append(_Fork(forks))
    for name in added:
        del os.environ[name]
    for fork in forks:
        release_worker(Worker(Setting.now(threads=1), fork))


def _count(n_jobs: int | None) -> int:
    from joblib import cpu_count

    return min(n_jobs, cpu_count()) if n_jobs and n_jobs > 0 else cpu_count()


class _Fork:
    """A forked worker, with as much of the interface of `Popen` as a `Worker` uses."""

    def __init__(self, siblings: "list[_Fork]") -> None:
        (orders, to_child), (from_child, answers) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")
        self.returncode: int | None = None
        # A Ctrl-C waits until the child has a group of its own, and then reaches the parent alone.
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

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: BaseException | type | TracebackType | None) -> None:
        with self.stdin, self.stdout:
            self.poll(0)
