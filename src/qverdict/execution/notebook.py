"""A progress bar for Jupyter. It uses IPython's display alone, since Rich's would need widgets."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_BETWEEN_UPDATES = 0.25


@contextmanager
def notebook_progress() -> Iterator[Callable[[Any], None] | None]:
    """Yield a function that shows a `Progress` in the running cell, or None outside a notebook."""
    ipython = sys.modules.get("IPython")
    if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        yield None
        return
    from IPython.display import DisplayHandle

    handle, started = DisplayHandle(), time.monotonic()
    done, shown_at = 0, None

    def update(progress: Any) -> None:
        nonlocal done, shown_at
        done, now = progress.done, time.monotonic()
        if shown_at is None or done == progress.total or now - shown_at > _SECONDS_BETWEEN_UPDATES:
            show = handle.display if shown_at is None else handle.update
            show(_bar(done, progress.total, now - started), raw=True)
            shown_at = now

    yield update
    if shown_at is not None:  # A repeat that was not needed is no longer part of the total.
        handle.update(_bar(done, done, time.monotonic() - started), raw=True)


def _bar(done: int, total: int, seconds: float) -> dict[str, str]:
    text = f"Trials: {done:,} of {total:,}, {seconds:,.0f} s"
    bar = f'<progress value="{done}" max="{total}" style="width: 20em"></progress>'
    return {"text/plain": text, "text/html": f"{bar} {text}"}
