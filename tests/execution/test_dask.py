"""A Dask cluster of worker processes on loopback."""

import os
import signal
import time
from dataclasses import dataclass

import dask
import pytest
from distributed import LocalCluster

from qverdict.errors import InputError
from qverdict.execution.runner import Execution

pytestmark = pytest.mark.filterwarnings("ignore")


def cluster(n_workers, **scheduler):
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, **scheduler},
    )


def tasks(*groups):
    @dataclass
    class Task:
        group: str

        def run(self):
            if self.group == "ends its Dask worker":
                os.kill(os.getppid(), signal.SIGKILL)
            if self.group == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(0.1 if self.group == "fine" else 1_000)
            return {}

    return {f"{k}": Task(group) for k, group in enumerate(groups)}


def test_a_crash_or_a_stall_costs_no_healthy_task(tmp_path):
    file = str(tmp_path / "scheduler.json")
    work = tasks("ends its Dask worker", "fine", "crash", "fine", "stall", "fine")
    with (
        cluster(1, allowed_failures=0, scheduler_file=file),
        # The time limit also covers the import of this module by each new process.
        Execution(scheduler=file, timeout=10).start() as runner,
    ):
        failures = runner.run(work)
    assert set(runner.store.records) == {"1", "3", "5"}
    assert "crashed" in failures["ends its Dask worker"]
    assert "crashed" in failures["crash"]
    assert "stalled" in failures["stall"]


def test_waiting_is_announced_and_ends(tmp_path, caplog):
    with cluster(0) as empty, dask.config.set({"distributed.scheduler.no-workers-timeout": "1s"}):
        for address in (empty.scheduler_address, str(tmp_path / "absent.json")):
            with (
                pytest.raises(InputError, match="Waited 1 s"),
                Execution(scheduler=address).start() as runner,
            ):
                runner.run(tasks("fine"))
    assert "Waiting up to 1 s for a Dask worker" in caplog.text
