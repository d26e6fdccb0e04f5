"""However trials are run, killed and resumed, they give the same predictions, once each."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from distributed import LocalCluster

from qverdict import phase_diagram, run_study
from qverdict.errors import InputError

STUDY = """
data = ["iris", "grid-circle"]
models = ["qsvm", "vqc", "rbf-svm"]
backends = ["exact"]
protocol = {folds = 4, repeats = 1}
"""


def predictions(folder):
    records = [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]
    # Each of the 8 splits also has an ensemble, and a network of the same size as vqc.
    assert len(records) == len({record["key"] for record in records}) == 24 + 8 + 8
    return {record["key"]: record["predictions"] for record in records}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def serial(study):
    run_study(study, out=study.parent, n_jobs=1)
    return predictions(study.parent)


def test_a_killed_coordinator_resumes_in_parallel(study, serial, tmp_path):
    journal = tmp_path / "trials.jsonl"
    command = [sys.executable, "-m", "qverdict", "run", study, "--out", tmp_path, "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            journal.exists() and journal.read_bytes().count(b"\n") >= 3
        ):
            time.sleep(0.01)
        process.kill()
    kept, seen = journal.read_bytes(), []
    run_study(study, out=tmp_path, n_jobs=2, progress=seen.append)
    assert 3 <= seen[0].resumed < 24
    assert journal.read_bytes().startswith(kept)
    assert predictions(tmp_path) == serial


@pytest.mark.filterwarnings("ignore")
def test_dask_with_a_worker_killed_midway(study, serial, tmp_path):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **settings) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_one(progress):
            if progress.done == 5 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        run_study(study, out=tmp_path, scheduler=cluster.scheduler_address, progress=kill_one)
        grid = [0, 1], [5, 20], (3, 4), 20
        remote = phase_diagram(*grid, scheduler=cluster.scheduler_address)
    assert not victims
    assert predictions(tmp_path) == serial
    assert remote.table.round(9).equals(phase_diagram(*grid, n_jobs=1).table.round(9))


def test_a_scheduler_address_that_makes_no_sense_is_named(study):
    with pytest.raises(InputError, match="No Dask scheduler"):
        run_study(study, scheduler="nonsense://127.0.0.1:1")
