"""Suppress and record warnings in the current thread only.

`warnings.catch_warnings` swaps the filters of the whole process, and threads that overlap restore
each other's. Here there is one filter, and it matches only in a thread that asked for silence.
"""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar

Held = list[tuple[type[Warning], Warning | None]]
"""Suppressed warnings: the category of each, and the warning itself if it came through `warn`."""

_HELD: ContextVar[Held | None] = ContextVar("held_warnings", default=None)


class Shared:
    """Share a process-wide context manager: the first thread enters it, and the last exits it."""

    def __init__(self, setting: Callable[[], AbstractContextManager]) -> None:
        self._setting = setting
        self._stack = ExitStack()
        self._lock = threading.Lock()
        self._users = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._stack.enter_context(self._setting())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._stack.close()


class _MatchesWhileSilenced(type):
    """Make every warning a subclass of `_WhileSilenced` in a silenced thread, and record it."""

    def __subclasscheck__(cls, category: type) -> bool:
        if (held := _HELD.get()) is not None and (category, None) not in held:
            held.append((category, None))
        return held is not None


class _WhileSilenced(Warning, metaclass=_MatchesWhileSilenced):
    pass


filters_restored = Shared(warnings.catch_warnings)
"""Restore the warning filters at the end, even if libraries' `catch_warnings` blocks overlapped."""


@contextmanager
def silenced() -> Iterator[Held]:
    """Suppress this thread's warnings, and yield the list in which they are recorded."""
    held: Held = []
    with filters_restored():
        if not warnings.filters or warnings.filters[0][2] is not _WhileSilenced:
            warnings.simplefilter("ignore", _WhileSilenced)
        token = _HELD.set(held)
        try:
            yield held
        finally:
            _HELD.reset(token)


def warn(warning: Warning, stacklevel: int) -> None:
    """Issue a warning, or under `silenced` keep it for a comparison's notes."""
    if (held := _HELD.get()) is None:
        warnings.warn(warning, stacklevel=stacklevel + 1)
    else:
        held.append((type(warning), warning))
