"""Whether this process can use a GPU, and how much of the GPU's memory it may take."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from joblib import cpu_count

from qverdict.engine.parallel import THREADS
from qverdict.errors import InputError, MissingExtraError, TooLargeError, require

_USE_THE_CPU = (
    "backend='exact' gives the same values on the CPU; for a fitted model, call "
    "set_params(backend='exact')."
)


def usable_memory() -> int:
    """Return the bytes that the GPU offers. Raise `InputError` if there is no GPU to use."""
    return _usable_memory(os.getpid())


def has_gpu() -> bool:
    try:
        return usable_memory() > 0
    except InputError:
        return False


def memory_share() -> int:
    """Return this process's share of half the GPU's memory, which is its share of the cores.

    A comparison's workers use one core each, so together they leave the other half free.
    """
    return usable_memory() * min(THREADS.get(), _cores()) // _cores() // 2


@contextmanager
def using_memory() -> Iterator[None]:
    """Explain a failed allocation, and afterwards release whatever exceeds this process's share."""
    cupy = require("cupy", "gpu")
    try:
        yield
    except cupy.cuda.memory.OutOfMemoryError as error:
        raise TooLargeError(
            f"The GPU's memory is full. {error} Close other programs that use the GPU, or use "
            "fewer workers (n_jobs) or fewer qubits (max_qubits)."
        ) from None
    finally:
        if (pool := cupy.get_default_memory_pool()).total_bytes() > memory_share():
            pool.free_all_blocks()


_cores = cache(cpu_count)


@cache
def _usable_memory(process: int) -> int:
    """Ask once in each process, since a forked child cannot use its parent's connection."""
    try:
        cupy = require("cupy", "gpu")
        total = cupy.cuda.runtime.memGetInfo()[1]
    except MissingExtraError as error:
        raise MissingExtraError(
            f"The GPU cannot be used. {error}. Otherwise, {_USE_THE_CPU}"
        ) from None
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"The GPU cannot be used ({str(error).strip()}). qverdict needs an NVIDIA GPU with a "
            "driver for CUDA 13, and a process that was not forked after its parent used the GPU "
            f"(start it with 'spawn'). Otherwise, {_USE_THE_CPU}"
        ) from error
    return cupy.get_default_memory_pool().get_limit() or total * 9 // 10
