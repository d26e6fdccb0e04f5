"""Units of work, and the ways in which one can fail."""

import textwrap
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from qverdict.errors import option
from qverdict.execution.configuration import Configuration, seeded
from qverdict.execution.parcel import pack

Record = dict[str, Any]
"""A task's result, as plain data that JSON can hold."""

_LONGEST_MESSAGE = 600


class Task(Protocol):
    @property
    def group(self) -> str:
        """A label for related tasks. When one task fails, the rest of its group is skipped."""

    def run(self) -> Record: ...


Keyed = tuple[str, Task]

WarmUp = Sequence[Callable[[], object]]
"""Steps that each worker takes once, before any task and outside its time limit."""


@dataclass(frozen=True)
class Failure:
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        # Another library's message may go on to print the rows.
        message = textwrap.shorten(str(error), _LONGEST_MESSAGE, placeholder=" ...")
        return cls(f"it failed with {type(error).__name__}: {message}")

    @classmethod
    def stalled(cls, timeout: float) -> "Failure":
        return cls(
            f"it stalled, and was stopped after {timeout:g} s on one trial ({option('timeout')})."
        )

    @classmethod
    def crashed(cls) -> "Failure":
        return cls("its process crashed or ran out of memory, and did so again on a second try.")


class Unsendable(Failure):
    """A task that a worker cannot be given as the caller has it. The caller must run it."""

    @classmethod
    def of(cls, error: BaseException) -> "Unsendable":
        return cls(f"{type(error).__name__}: {' '.join(str(error).split())}")


def attempt(task: Task) -> Record | Failure:
    """Run a task. Its draws from global generators depend on neither its process nor its turn."""
    try:
        with seeded(zlib.crc32(repr(getattr(task, "locality", None)).encode())):
            return task.run()
    except Exception as error:
        return Failure.of(error)


def packed(task: Task, configuration: Configuration) -> bytes | Unsendable:
    """Return the bytes with which a worker runs `task` as the caller would."""
    try:
        return pack(partial(_attempt_with, configuration, task))
    except Exception as error:  # Pickling runs the object's own code, which may raise anything.
        return Unsendable.of(error)


def packed_steps(warm_up: WarmUp) -> list[bytes]:
    """Pack the warm-up steps. One that cannot be sent is left out, since it only saves time."""
    steps = []
    for step in warm_up:
        with suppress(Exception):
            steps.append(pack(step))
    return steps


def _attempt_with(configuration: Configuration, task: Task) -> Record | Failure:
    configuration.adopt()
    return attempt(task)
