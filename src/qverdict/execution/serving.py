"""What a worker process runs: it takes pickled tasks on standard input, and answers on output."""

import atexit
import ctypes
import gc
import os
import pickle
import platform
import queue
import sys
import threading
from importlib import import_module
from typing import IO, Any

from qverdict.execution.origins import is_own_file
from qverdict.execution.tasks import Failure

IDLE_SECONDS = 300
"""A worker that has had no task for this long ends, and gives its memory back."""

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def send(stream: IO[bytes], message: Any) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def collect_rarely() -> None:
    """For a process of qverdict's own. Python's usual pace costs a quarter of the imports' time."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def serve(*imports: str) -> None:
    """Each answer says whether the user's own modules, which may be edited, are now loaded."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a model prints is no part of the result
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        """The pipe closes when the parent ends, however and whenever that happens."""
        try:
            while True:
                waiting.put(pickle.load(orders))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    seen, has_own = set(sys.modules), False
    collect_rarely()
    _keep_freed_memory()
    for name in imports:
        import_module(name)
    try:
        while True:
            result = _called(waiting.get(timeout=IDLE_SECONDS))
            gc.collect(1)  # cycles that hold a task's arrays
            sys.stdout.flush()
            for name in sys.modules.keys() - seen:
                seen.add(name)
                file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
                has_own = has_own or is_own_file(file)
            send(answers, (result, has_own))
    finally:
        os._exit(0)


def _keep_freed_memory() -> None:
    """glibc hands freed arrays back at once, and faulting them in again is a third of a trial."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def _called(pickled: bytes) -> Any:
    try:
        return pickle.loads(pickled)()
    except Exception as error:
        return Failure.of(error)
