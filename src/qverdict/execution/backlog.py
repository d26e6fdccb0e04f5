"""The order in which tasks are handed out."""

from collections import deque
from collections.abc import Container, Hashable, Mapping

from qverdict.execution.tasks import Keyed, Task


class Backlog:
    """Queues tasks by their `locality`, since equal ones share work that a process caches.

    A worker keeps to one queue. It joins another worker's queue only when no queue is untouched.
    """

    def __init__(self, tasks: Mapping[str, Task], given_up: Container[str]) -> None:
        """Tasks are skipped if their group is in `given_up`, which may grow during the run."""
        self._given_up = given_up
        queues: dict[Hashable, deque[Keyed]] = {}
        for key, task in tasks.items():
            queues.setdefault(getattr(task, "locality", None), deque()).append((key, task))
        self._untouched = deque(queues.values())
        self._own: dict[Hashable, deque[Keyed]] = {}

    def __bool__(self) -> bool:
        return bool(self._untouched or any(self._own.values()))

    def take(self, worker: Hashable = None) -> Keyed | None:
        while True:
            if not (queue := self._own.get(worker)):
                longest = max(self._own.values(), key=len, default=None)
                if not (queue := self._untouched.popleft() if self._untouched else longest):
                    return None
                self._own[worker] = queue
            if (job := queue.popleft())[1].group not in self._given_up:
                return job
