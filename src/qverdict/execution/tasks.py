"""Units of work, and the ways in which one can fail."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from qverdict.errors import option

Record = dict[str, Any]
"""A task's result, as plain data that JSON can hold."""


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
        return cls(f"it failed with {type(error).__name__}: {' '.join(str(error).split())}")

    @classmethod
    def stalled(cls, timeout: float) -> "Failure":
        return cls(
            f"it stalled, and was stopped after {timeout:g} s on one trial ({option('timeout')})."
        )

    @classmethod
    def crashed(cls) -> "Failure":
        return cls("its process crashed or ran out of memory, and did so again on a second try.")


def attempt(task: Task) -> Record | Failure:
    try:
        return task.run()
    except Exception as error:
        return Failure.of(error)
