"""A worker's main loop, which reads pickled tasks from stdin and writes results to stdout."""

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

from qverdict.execution.origins import is_user_file
from qverdict.execution.parcel import unpack
from qverdict.execution.tasks import Failure, Unsendable

IDLE_SECONDS = 300
"""A worker that has had no task for this long ends, and gives its memory back."""

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def send(stream: IO[bytes], message: Any) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def collect_rarely() -> None:
    """Collect garbage rarely in qverdict's processes. It takes a quarter of the import time."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def serve(*imports: str) -> None:
    """Run tasks. Each answer says whether a module that the user may edit has been loaded."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # A model's printed output must not mix with the results.
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        """Queue tasks, and exit when the pipe closes, which it does however the parent ends."""
        try:
            while True:
                waiting.put(pickle.load(orders))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    seen = set(sys.modules)
    has_user_code = False
    collect_rarely()
    _keep_freed_memory()
    for name in imports:
        import_module(name)
    try:
        while True:
            result = _run_pickled(waiting.get(timeout=IDLE_SECONDS))
            gc.collect(1)  # Free the reference cycles that hold the task's arrays.
            sys.stdout.flush()
            for name in sys.modules.keys() - seen:
                seen.add(name)
                file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
                has_user_code = has_user_code or is_user_file(file)
            send(answers, (result, has_user_code))
    finally:
        os._exit(0)


def _keep_freed_memory() -> None:
    """Stop glibc from releasing freed arrays. Faulting them in again is a third of a trial."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def _run_pickled(pickled: bytes) -> Any:
    try:
        work = unpack(pickled)
    except Exception as error:
        return Unsendable.of(error)
    try:
        return work()
    except Exception as error:
        return Failure.of(error)
