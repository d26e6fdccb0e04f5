"""Compiled loops, and the threads that run them.

The loops release the GIL and run on ordinary Python threads. Numba's own `prange` would tie the
process to a threading layer, and the ones always at hand are unsafe under threads or under fork.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

import numba
from numba.extending import register_jitable


def compiler(*fastmath: str, **more: Any) -> Callable[[Callable], Any]:
    """Return a `numba.njit` decorator that caches on disk if Numba has a folder to write to."""
    options = {"nogil": True, "fastmath": set(fastmath), "error_model": "numpy", **more}

    def compile(function: Callable) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return numba.njit(**options)(function)

    return compile


compiled = compiler("contract")

inner: Callable[[Callable], Any] = register_jitable(fastmath={"contract"}, error_model="numpy")
"""Decorates a function that only compiled code calls. It gets no wrapper or cache of its own."""

# Counting the references to arrays takes atomic operations, which would dominate on small states.
_UNCOUNTED: dict[str, Any] = {"_nrt": False, "fastmath": {"contract"}, "error_model": "numpy"}
compiled_in_place = compiler("contract", _nrt=False)
inner_in_place: Callable[[Callable], Any] = register_jitable(forceinline=True, **_UNCOUNTED)
"""Like `compiled` and `inner`, for functions that allocate no array."""

THREADS: ContextVar[int] = ContextVar("threads", default=numba.config.NUMBA_NUM_THREADS)
"""The most threads to start: every usable core, unless ``NUMBA_NUM_THREADS`` says fewer."""

# Starting a thread takes about as long as this many amplitude updates.
_WORK_PER_THREAD = 1_000_000


def thread_count(work: float) -> int:
    """Return how many threads are worth starting for `work` amplitude updates."""
    return int(max(1, min(THREADS.get(), work // _WORK_PER_THREAD)))


def in_threads(task: Callable[[int], None], count: int) -> None:
    """Run `task(0)` to `task(count - 1)` at the same time."""
    if count == 1:
        task(0)
        return
    with ThreadPoolExecutor(count - 1) as pool:
        others = [pool.submit(task, thread) for thread in range(1, count)]
        task(0)
        for other in others:
            other.result()
