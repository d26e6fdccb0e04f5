"""How much of the machine's memory qverdict plans to use."""

from contextvars import ContextVar
from functools import cache
from pathlib import Path

import psutil

from qverdict.limits import MEMORY_BUDGET

N_WORKERS: ContextVar[int] = ContextVar("n_workers", default=1)
"""The number of processes that share the machine's memory."""

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@cache
def usable_memory() -> int:
    """Return half the bytes of the machine's memory, or of a container's if that is less."""
    total = psutil.virtual_memory().total
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        total = min(total, int(limit))
    return total // 2


def simulator_memory() -> int:
    """Return the bytes that this process's simulator may take by default."""
    return max(MEMORY_BUDGET, usable_memory() // N_WORKERS.get())
