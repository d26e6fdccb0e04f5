"""How many threads the libraries get. The user's environment variables take precedence."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from qverdict.silence import Shared

_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
_VARIABLES = (*(f"{name}_NUM_THREADS" for name in _LIBRARIES), "VECLIB_MAXIMUM_THREADS")


def thread_variables(threads: int) -> dict[str, str]:
    """Return each library's variable. As in BLAS, an unset one follows ``OMP_NUM_THREADS``."""
    given = {name: value for name in _VARIABLES if (value := os.environ.get(name))}
    usual = given.get("OMP_NUM_THREADS", "").partition(",")[0]
    return dict.fromkeys(_VARIABLES, usual if usual.isdecimal() else str(threads)) | given


def _count(variable: str) -> int:
    value = thread_variables(1)[variable].partition(",")[0]
    return max(1, int(value)) if value.isdecimal() else 1


_blas_limit = Shared(lambda: threadpool_limits(_count("OPENBLAS_NUM_THREADS"), "blas"))


@contextmanager
def on_one_core() -> Iterator[None]:
    """Limit the threads of this process, whose libraries have already read the environment."""
    from qverdict.engine.parallel import THREADS

    token = THREADS.set(_count("NUMBA_NUM_THREADS"))
    try:
        with _blas_limit(), threadpool_limits(_count("OMP_NUM_THREADS"), "openmp"):
            yield
    finally:
        THREADS.reset(token)
