"""A worker imports this module within a task's time limit, so it imports little."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from qverdict.execution.runner import Execution


def test_stalls_and_crashes_cost_only_their_own_group(tmp_path):
    @dataclass
    class Task:
        group: str
        flag: Path = tmp_path / "tried"

        def run(self):
            first_try = self.group == "unlucky" and not self.flag.exists()
            if first_try:
                self.flag.touch()
            if first_try or self.group == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(1_000 * (self.group == "stall"))
            return {"value": self.group}

    tasks = {name: Task(name) for name in ("stall", "crash", "unlucky", "fine")}
    with Execution(n_jobs=2, timeout=4).start() as runner:
        failures = runner.run(tasks)
    assert set(runner.store.records) == {"unlucky", "fine"}
    assert "stalled" in failures["stall"]
    assert "crashed" in failures["crash"]
