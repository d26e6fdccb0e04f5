"""Workers respect the user's threads and warnings, and never outlive their parent."""

import os
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import psutil
import pytest
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_info

from qverdict import compare
from qverdict.execution.process import stop_idle_workers
from qverdict.execution.runner import Execution

VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


def ask(question, **execution):
    @dataclass
    class Task:
        group = "only"

        def run(self):
            return {"answer": question()}

    with Execution(**execution).start() as runner:
        runner.complete({"key": Task()})
    return runner.store.records["key"]["answer"]


@pytest.fixture(autouse=True)
def no_thread_settings(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


def test_one_job_is_one_thread_unless_the_user_says_otherwise(monkeypatch):
    names = [*VARIABLES, "VECLIB_MAXIMUM_THREADS"]
    assert ask(lambda: [os.environ[name] for name in names], n_jobs=1) == ["1"] * 4
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    assert ask(lambda: [os.environ[name] for name in names], n_jobs=1) == ["3", "3", "2", "3"]


def test_one_job_in_this_process_is_one_thread():
    pools = ask(threadpool_info, n_jobs=1, timeout=None)
    assert {pool["num_threads"] for pool in pools} == {1}


def test_a_worker_serves_the_next_call_too():
    """The models are built in, since a worker that has imported a user's module is not kept."""

    def children():
        compare(*load_iris(return_X_y=True), ["majority"], cv=2, n_jobs=1, refit=False)
        return {child.pid for child in psutil.Process().children()}

    stop_idle_workers()
    before = {child.pid for child in psutil.Process().children()}
    assert children() - before == children() - before != set()


def ended(processes):
    for _ in range(200):
        try:
            if all(p.status() == psutil.STATUS_ZOMBIE for p in processes if p.is_running()):
                return True
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_while_a_worker_starts_leaves_no_process_and_no_traceback(tmp_path, number):
    command = [sys.executable, "-m", "qverdict", "compare", "iris", "--out", tmp_path]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (workers := psutil.Process(process.pid).children()):
            time.sleep(0.005)
        os.killpg(process.pid, number)  # as a terminal sends Ctrl-C
        assert b"Traceback" not in process.stderr.read()
    assert ended(workers)


def test_kept_workers_end_with_the_program():
    script = (
        "import psutil, qverdict; qverdict.compare(qverdict.datasets.load_builtin('iris'), None,"
        "['majority']);"
        "print(*[child.pid for child in psutil.Process().children()])"
    )
    workers = subprocess.check_output([sys.executable, "-c", script]).split()
    assert workers
    assert not any(psutil.pid_exists(int(pid)) for pid in workers)


def test_comparisons_in_threads_leave_the_warning_filters_as_they_were():
    X, y = load_iris(return_X_y=True)
    settings = {"models": ["logistic"], "repeats": 1, "n_jobs": 1, "timeout": None}
    compare(X, y, **settings)  # libraries add filters of their own when they are imported
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: compare(X, y, random_state=seed, **settings), range(4)))
    assert warnings.filters == before


def test_the_engine_runs_where_no_cache_can_be_written():
    script = (
        "import tempfile\n"
        "def refuse(*args, **kwargs): raise PermissionError\n"
        "tempfile.TemporaryFile = refuse\n"  # Numba's own test of a folder
        "import qverdict\n"
        "print(qverdict.QuantumKernel()([[0.1, 0.2]])[0, 0].round(9))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1.0"
